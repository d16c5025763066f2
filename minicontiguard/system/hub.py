"""Encoders from the Hugging Face hub, pinned to a commit and kept in the cache."""

import json
import os
import re
from pathlib import Path
from typing import TypedDict

from minicontiguard.errors import UserError
from minicontiguard.system.digests import matches
from minicontiguard.system.downloads import DEFAULT_TIMEOUT, download, request, require_success
from minicontiguard.system.files import cache_dir, weights_dir, write_atomic

ALIASES = {"bert-base-uncased": "google-bert/bert-base-uncased"}
HUB_NAME = re.compile(r"(\w[\w.-]{0,95}/)?\w[\w.-]{0,95}", re.ASCII)
LONGEST_TIMEOUT = 3600.0  # people write a huge number for "never", and sockets overflow on it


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
    with request("HEAD", url, _hub_headers(), _timeout("HF_HUB_ETAG_TIMEOUT")) as last:
        for reply in [*last.history, last]:  # the hub's own reply names the commit; a CDN's ETag is no checksum
            commit = reply.headers.get("X-Repo-Commit", "")
            etag = reply.headers.get("X-Linked-Etag") or (reply.headers.get("ETag", "") if reply is last else "")
            digest = etag.removeprefix("W/").strip('"')
            if reply.ok and re.fullmatch("[0-9a-f]{40}", commit) and re.fullmatch("[0-9a-f]{40}|[0-9a-f]{64}", digest):
                return {"commit": commit, "files": {file: digest}}
        if last.status_code in (401, 403, 404):  # a private repository and a missing one look alike
            return None
        require_success(last, url)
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
