"""Verified, resumable downloads.

A file gets its final name only once its checksum is right, and a file that is right is never asked for again.
"""

import errno
import time
from http import HTTPStatus
from pathlib import Path
from urllib.parse import urlsplit

import requests
from requests.auth import HTTPBasicAuth

from minicontiguard.errors import UserError
from minicontiguard.system.files import exclusive, matches
from minicontiguard.system.terminal import Progress, say
from minicontiguard.system.waiting import ATTEMPTS, LONGEST_WAIT, backoff, wait_asked

DEFAULT_TIMEOUT = 30.0
CHUNK = 1 << 16
BACKOFF_SCALE = 8  # so that the waits add up to a minute or more, the usual window of a rate limit
RESUME = "run the same command again to resume"


class HttpError(UserError):
    """A server said no. A caller that knows the server may find a better reason in the reply."""

    def __init__(self, message: str, reply: requests.Response) -> None:
        super().__init__(message)
        self.reply = reply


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
                    f"{shown_url(url)} had the wrong checksum and was discarded; try again, or check your proxy"
                )
            partial.replace(path)
    except OSError as error:
        mend = f"free some space and {RESUME}" if error.errno in (errno.ENOSPC, errno.EDQUOT) else "mend that"
        raise UserError(f"cannot write {path}: {error.strerror}; {mend}, or set MINICONTIGUARD_CACHE") from error


def _receive(url: str, partial: Path, headers: dict[str, str], timeout: float) -> None:
    """Append the rest of the remote file to `partial`."""
    done = partial.stat().st_size if partial.exists() else 0
    if done:
        headers = headers | {"Range": f"bytes={done}-"}
    with request("GET", url, headers, timeout) as reply:
        if done and reply.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            return  # nothing is missing; the checksum has the last word
        require_success(reply, url)
        if reply.status_code != HTTPStatus.PARTIAL_CONTENT:
            done = 0  # the server sends the whole file
        length = reply.headers.get("Content-Length", "")
        total = done + int(length) if length.isdecimal() else 0
        size = f" ({total / 1e6:.1f} MB)" if total > 1e5 else ""
        say(f"{'Resuming' if done else 'Downloading'} {shown_url(url)}{size}")
        progress = Progress(total)
        cut_off = UserError(f"the download of {shown_url(url)} was cut off; {RESUME}")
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


class _Session(requests.Session):
    """A session that never reads ~/.netrc, where a `default` entry would replace our token and go to every host."""

    def __init__(self) -> None:
        super().__init__()
        self.auth = self._from_address  # requests falls back on ~/.netrc where this is not set

    @staticmethod
    def _from_address(prepared: requests.PreparedRequest) -> requests.PreparedRequest:
        user, password = requests.utils.get_auth_from_url(prepared.url or "")
        return HTTPBasicAuth(user, password)(prepared) if user else prepared

    def rebuild_auth(self, prepared_request: requests.PreparedRequest, response: requests.Response) -> None:
        """Credentials do not follow a redirect to another host, which keeps the hub's token from its CDN."""
        if self.should_strip_auth(response.url, prepared_request.url or ""):
            prepared_request.headers.pop("Authorization", None)


def request(
    method: str, url: str, headers: dict[str, str], timeout: float, follow_redirects: bool = True
) -> requests.Response:
    """The reply, with its body yet to be read. `timeout` is the longest silence allowed.

    A rate limit is waited out. If it lasts too long, the reply is its HTTP 429.
    """
    for attempt in range(1, ATTEMPTS + 1):
        reply = _send(method, url, headers, timeout, follow_redirects)
        if reply.status_code != HTTPStatus.TOO_MANY_REQUESTS or attempt == ATTEMPTS:
            break
        wait = wait_asked(reply.headers)
        if wait is None:
            wait = BACKOFF_SCALE * backoff(attempt)
        if wait > LONGEST_WAIT:
            break
        reply.close()
        say(f"{_host(url)} limits the rate of requests; waiting {wait:.0f} s")
        time.sleep(wait)
    return reply


def _host(url: str) -> str:
    return urlsplit(url).netloc.rpartition("@")[2]


def _send(method: str, url: str, headers: dict[str, str], timeout: float, follow_redirects: bool) -> requests.Response:
    host = _host(url)
    headers = headers | {"Accept-Encoding": "identity"}  # ranges count the bytes of the file itself
    try:
        with _Session() as session:
            return session.request(
                method, url, headers=headers, timeout=timeout, stream=True, allow_redirects=follow_redirects
            )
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
        raise HttpError(f"{shown_url(url)} answered with HTTP {reply.status_code}; {mend}", reply)


def shown_url(url: str) -> str:
    """Without the name and password that a mirror's address may hold."""
    parts = urlsplit(url)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
