"""Verified, resumable downloads, and encoders from the Hugging Face hub.

A file gets its final name only once its checksum is right, and a file that is right is never asked for again.
"""

import errno
import json
import os
import re
from http import HTTPStatus
from pathlib import Path
from typing import TypedDict
from urllib.parse import urlsplit

import requests

from minicontiguard.errors import UserError
from minicontiguard.system.digests import matches
from minicontiguard.system.files import cache_dir, weights_dir, write_atomic
from minicontiguard.system.locks import exclusive
from minicontiguard.system.terminal import Progress, say

ALIASES = {"bert-base-uncased": "google-bert/bert-base-uncased"}
HUB_NAME = re.compile(r"(\w[\w.-]{0,95}/)?\w[\w.-]{0,95}", re.ASCII)
DEFAULT_TIMEOUT = 30.0
LONGEST_TIMEOUT = 3600.0  # people write a huge number for "never", and sockets overflow on it
CHUNK = 1 << 16
RESUME = "run the same command again to resume"


class Pin(TypedDict):
    """One commit of a hub repository, with the checksum of each file that we need from it."""

    commit: str
    files: dict[str, str]


def encoder_folder(name_or_dir: str) -> Path:
    """A folder holding a BERT checkpoint: the one named, or the cached copy of a hub repository."""
    if name_or_dir and (local := Path(name_or_dir).expanduser()).is_dir():
        return local
    name = ALIASES.get(name_or_dir, name_or_dir)
    if not HUB_NAME.fullmatch(name) or local.exists():
        raise UserError(
            f"the encoder '{name}' is neither a folder nor a hub name such as {ALIASES['bert-base-uncased']}"
        )
    home = cache_dir() / "encoders" / name.replace("/", "@")
    pin = known_encoders().get(name) or _pin_main(name, home / "main.json")
    folder = home / pin["commit"]
    for file in sorted(pin["files"]):  # config.json comes first, so another architecture costs no weights
        if not matches(folder / file, pin["files"][file]):
            url = _hub_url(name, pin["commit"], file)
            download(url, folder / file, pin["files"][file], _hub_headers(), _timeout("HF_HUB_DOWNLOAD_TIMEOUT"))
        if file == "config.json":
            _require_bert(name, folder / file)
    return folder


def known_encoders() -> dict[str, Pin]:
    return json.loads((weights_dir() / "encoders.json").read_bytes())


def download(
    url: str, path: Path, digest: str, headers: dict[str, str] | None = None, timeout: float = DEFAULT_TIMEOUT
) -> None:
    """Make `path` the file with this digest, going on from whatever an earlier attempt received."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        with exclusive(path):
            if matches(path, digest):  # another process fetched it while we waited
                return
            _receive(url, partial, headers or {}, timeout)
            if not matches(partial, digest):
                partial.unlink(missing_ok=True)
                raise UserError(
                    f"{url} arrived with the wrong checksum and was discarded; try again, or check your proxy"
                )
            partial.replace(path)
    except OSError as error:
        mend = f"free some space and {RESUME}" if error.errno in (errno.ENOSPC, errno.EDQUOT) else "mend that"
        raise UserError(f"cannot write {path}: {error.strerror}; {mend}, or set MINICONTIGUARD_CACHE") from error


def _receive(url: str, partial: Path, headers: dict[str, str], timeout: float) -> None:
    """Append the rest of the remote file to `partial`."""
    done = partial.stat().st_size if partial.exists() else 0
    with _request("GET", url, headers | ({"Range": f"bytes={done}-"} if done else {}), timeout) as reply:
        if done and reply.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            return  # nothing is missing; the checksum has the last word
        _require_success(reply, url)
        if reply.status_code != HTTPStatus.PARTIAL_CONTENT:
            done = 0  # the server sends the whole file
        length = reply.headers.get("Content-Length", "")
        total = done + int(length) if length.isdecimal() else 0
        say(f"{'Resuming' if done else 'Downloading'} {url}" + (f" ({total / 1e6:.1f} MB)" if total > 1e5 else ""))
        progress = Progress(total, done)
        cut_off = UserError(f"the download of {url} was cut off; {RESUME}")
        with partial.open("ab" if done else "wb") as file:
            try:
                for chunk in reply.iter_content(CHUNK):
                    done += file.write(chunk)
                    if total:
                        progress.update(done, f"{done / 1e6:.0f} of {total / 1e6:.0f} MB")
            except requests.RequestException as error:
                raise cut_off from error
        if done < total:  # urllib3 before version 2 does not count
            raise cut_off


def _request(method: str, url: str, headers: dict[str, str], timeout: float) -> requests.Response:
    """Follow redirects. requests drops Authorization when one leaves the host, which keeps the token from the CDN."""
    host = urlsplit(url).netloc.rpartition("@")[2]
    try:
        headers = headers | {"Accept-Encoding": "identity"}  # ranges count the bytes of the file itself
        return requests.request(method, url, headers=headers, timeout=timeout, stream=True)
    except requests.Timeout as error:
        raise UserError(f"{host} did not answer within {timeout:g} s; try again later") from error
    except requests.exceptions.SSLError as error:
        raise UserError(f"no secure connection to {host}; behind a proxy, set REQUESTS_CA_BUNDLE") from error
    except requests.RequestException as error:
        raise UserError(f"cannot reach {host}; check the network, or name a local folder instead") from error


def _require_success(reply: requests.Response, url: str) -> None:
    if reply.status_code not in (HTTPStatus.OK, HTTPStatus.PARTIAL_CONTENT):
        passing = reply.status_code >= 500 or reply.status_code in (408, 429)
        mend = "try again later" if passing else "check your access to it, or name a local folder instead"
        raise UserError(f"{url} answered with HTTP {reply.status_code}; {mend}")


def _pin_main(name: str, saved: Path) -> Pin:
    """Pin the repository's main branch on first use, so that later runs get the same files without asking."""
    if saved.exists():
        return json.loads(saved.read_bytes())
    config = _describe(name, "main", "config.json")
    if config is None:
        raise UserError(
            f"found no folder and no hub model called '{name}'; check the name, or set HF_TOKEN if it is private"
        )
    pin = config
    for choices in (["model.safetensors"], ["tokenizer.json", "vocab.txt"]):
        found = next(filter(None, (_describe(name, pin["commit"], file) for file in choices)), None)
        if found is None:
            raise UserError(f"{name} has no {' or '.join(choices)}; choose a BERT checkpoint that has")
        pin["files"] |= found["files"]
    if found := _describe(name, pin["commit"], "tokenizer_config.json"):
        pin["files"] |= found["files"]
    write_atomic(saved, json.dumps(pin, indent=2))
    return pin


def _describe(name: str, revision: str, file: str) -> Pin | None:
    """What the hub says about one file, or None if it has none to show us."""
    url = _hub_url(name, revision, file)
    with _request("HEAD", url, _hub_headers(), _timeout("HF_HUB_ETAG_TIMEOUT")) as last:
        for reply in [*last.history, last]:  # the hub's own reply names the commit; a CDN's ETag is no checksum
            commit = reply.headers.get("X-Repo-Commit", "")
            etag = reply.headers.get("X-Linked-Etag") or (reply.headers.get("ETag", "") if reply is last else "")
            digest = etag.removeprefix("W/").strip('"')
            if reply.ok and re.fullmatch("[0-9a-f]{40}", commit) and re.fullmatch("[0-9a-f]{40}|[0-9a-f]{64}", digest):
                return {"commit": commit, "files": {file: digest}}
        if last.status_code in (401, 403, 404):  # a private repository and a missing one look alike
            return None
        _require_success(last, url)
    raise UserError(f"{url} came without a checksum, so it cannot be verified; check HF_ENDPOINT and your proxy")


def _require_bert(name: str, config: Path) -> None:
    try:
        kind = json.loads(config.read_bytes()).get("model_type")
    except (ValueError, AttributeError):
        kind = None
    if kind != "bert":
        raise UserError(f"{name} is not a BERT (its model_type is {kind}); choose one of {', '.join(known_encoders())}")


def _hub_url(name: str, revision: str, file: str) -> str:
    """Every request to the hub starts here, so this is where offline mode says no."""
    if os.environ.get("HF_HUB_OFFLINE", "").lower() in ("1", "true", "yes", "on"):
        raise UserError(
            f"{name} is not in the cache and HF_HUB_OFFLINE is set; unset it, or name a local folder instead"
        )
    endpoint = os.environ.get("HF_ENDPOINT") or "https://huggingface.co"
    if not re.match(r"https?://\w", endpoint):
        raise UserError(f"HF_ENDPOINT is '{endpoint}'; set it to an address such as https://huggingface.co")
    return f"{endpoint.rstrip('/')}/{name}/resolve/{revision}/{file}"


def _hub_headers() -> dict[str, str]:
    token = os.environ.get("HF_TOKEN", "").strip()
    if not (token.isascii() and token.isprintable()):
        raise UserError("HF_TOKEN holds characters that no token has; copy it again")
    return {"Authorization": f"Bearer {token}"} if token else {}


def _timeout(variable: str) -> float:
    value = os.environ.get(variable, "").strip() or str(DEFAULT_TIMEOUT)
    if not re.fullmatch(r"\d+(\.\d*)?", value) or float(value) == 0:
        raise UserError(f"{variable} is '{value}'; set it to a number of seconds above 0")
    return min(float(value), LONGEST_TIMEOUT)
