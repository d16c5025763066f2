"""Verified, resumable downloads.

A file gets its final name only once its checksum is right, and a file that is right is never asked for again.
"""

import errno
from http import HTTPStatus
from pathlib import Path
from urllib.parse import urlsplit

import requests

from minicontiguard.errors import UserError
from minicontiguard.system.digests import matches
from minicontiguard.system.locks import exclusive
from minicontiguard.system.terminal import Progress, say

DEFAULT_TIMEOUT = 30.0
CHUNK = 1 << 16
RESUME = "run the same command again to resume"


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
    with request("GET", url, headers | ({"Range": f"bytes={done}-"} if done else {}), timeout) as reply:
        if done and reply.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            return  # nothing is missing; the checksum has the last word
        require_success(reply, url)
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


def request(method: str, url: str, headers: dict[str, str], timeout: float) -> requests.Response:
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


def require_success(reply: requests.Response, url: str) -> None:
    if reply.status_code not in (HTTPStatus.OK, HTTPStatus.PARTIAL_CONTENT):
        passing = reply.status_code >= 500 or reply.status_code in (408, 429)
        mend = "try again later" if passing else "check your access to it, or name a local folder instead"
        raise UserError(f"{url} answered with HTTP {reply.status_code}; {mend}")
