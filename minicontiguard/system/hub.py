"""A client for the Hugging Face hub, which reads the same variables and saved token as huggingface_hub.

The saved token is read from HF_TOKEN_PATH, or else from `token` under HF_HOME. An expired token is not refreshed, and
neither HF_PROFILE nor ~/.netrc is read. TRANSFORMERS_OFFLINE counts where HF_HUB_OFFLINE is not set.
"""

import os
import re
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path
from urllib.parse import urljoin

import requests

from minicontiguard.errors import UserError
from minicontiguard.system import downloads
from minicontiguard.system.downloads import HttpError, shown_url

DEFAULT_ENDPOINT = "https://huggingface.co"
LONGEST_TIMEOUT = 3600.0  # people write a huge number for "never", and sockets overflow on it
MOST_REDIRECTS = 10
COMMIT = re.compile("[0-9a-f]{40}")
DIGEST = re.compile("[0-9a-f]{40}|[0-9a-f]{64}")  # a git blob id, or the SHA-256 of a large file
LOG_IN = "set HF_TOKEN or run `hf auth login`"


@dataclass(frozen=True)
class RemoteFile:
    commit: str
    digest: str


def describe(repository: str, revision: str, file: str) -> RemoteFile | None:
    """What the hub says about one file, or None if it has none to show us."""
    url = _url(repository, revision, file)
    reply = _head(url)
    _refuse_if_gated(repository, reply)
    if reply.status_code in (HTTPStatus.UNAUTHORIZED, HTTPStatus.NOT_FOUND):  # private and missing look alike
        return None
    if not reply.is_redirect:
        downloads.require_success(reply, url)

    commit = reply.headers.get("X-Repo-Commit", "")
    etag = reply.headers.get("X-Linked-Etag") or reply.headers.get("ETag", "")
    digest = etag.removeprefix("W/").strip('"')
    if not (COMMIT.fullmatch(commit) and DIGEST.fullmatch(digest)):
        raise UserError(
            f"{shown_url(url)} came without a checksum, so it cannot be verified; check HF_ENDPOINT and your proxy"
        )
    return RemoteFile(commit, digest)


def download(repository: str, commit: str, path: Path, digest: str) -> None:
    """Make `path` the repository's file of that name."""
    url = _url(repository, commit, path.name)
    try:
        downloads.download(url, path, digest, _authorization(), _timeout("HF_HUB_DOWNLOAD_TIMEOUT"))
    except HttpError as error:
        _refuse_if_gated(repository, error.reply)
        raise


def _head(url: str) -> requests.Response:
    """The hub's own reply about a file, after any redirects for a renamed repository.

    A redirect to the CDN is the answer itself. The CDN knows no checksum, and may refuse a HEAD.
    """
    headers, timeout = _authorization(), _timeout("HF_HUB_ETAG_TIMEOUT")
    hub = shown_url(urljoin(url, "/"))
    for _ in range(MOST_REDIRECTS):
        reply = downloads.request("HEAD", url, headers, timeout, follow_redirects=False)
        reply.close()
        if not reply.is_redirect or "X-Linked-Etag" in reply.headers:
            return reply
        url = urljoin(url, reply.headers["Location"])
        if not shown_url(url).startswith(hub):
            if "X-Repo-Commit" in reply.headers:
                return reply
            headers = {}  # a mirror hands the question to another hub, which the token is not for
    raise UserError(f"{hub} redirects without end; check HF_ENDPOINT and your proxy")


def _refuse_if_gated(repository: str, reply: requests.Response) -> None:
    """A gated repository answers 403 to someone who has not been let in, and 401 to someone with no token."""
    if reply.headers.get("X-Error-Code") == "GatedRepo":
        raise UserError(f"{repository} is gated; accept its terms at {DEFAULT_ENDPOINT}/{repository}, then {LOG_IN}")
    if reply.status_code == HTTPStatus.FORBIDDEN and not reply.history:
        raise UserError(
            f"access to {repository} is denied (HTTP 403); if it is gated, accept its terms at "
            f"{DEFAULT_ENDPOINT}/{repository}, then {LOG_IN}"
        )


def _url(repository: str, revision: str, file: str) -> str:
    """Every request to the hub starts here, so this is where offline mode says no."""
    offline = "HF_HUB_OFFLINE" if os.environ.get("HF_HUB_OFFLINE") else "TRANSFORMERS_OFFLINE"
    if _is_on(offline):
        raise UserError(f"{repository} is not in the cache and {offline} is set; unset it, or name a local folder")
    endpoint = os.environ.get("HF_ENDPOINT") or DEFAULT_ENDPOINT
    if not re.match(r"https?://\w", endpoint):
        raise UserError(f"HF_ENDPOINT is '{endpoint}'; set it to an address such as {DEFAULT_ENDPOINT}")
    return f"{endpoint.rstrip('/')}/{repository}/resolve/{revision}/{file}"


def _authorization() -> dict[str, str]:
    if _is_on("HF_HUB_DISABLE_IMPLICIT_TOKEN"):
        return {}
    source, token = _token()
    if not (token.isascii() and token.isprintable()):
        raise UserError(f"{source} holds characters that no token has; copy it again")
    return {"Authorization": f"Bearer {token}"} if token else {}


def _token() -> tuple[str, str]:
    """Where the token is from, and the token: a variable's, or else the one that `hf auth login` saved."""
    for variable in ("HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"):
        if token := os.environ.get(variable, "").strip():
            return variable, token
    caches = os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    home = os.environ.get("HF_HOME") or f"{caches}/huggingface"
    saved = Path(os.path.expandvars(os.environ.get("HF_TOKEN_PATH") or f"{home}/token")).expanduser()
    try:
        return str(saved), saved.read_text(encoding="ascii", errors="replace").strip()
    except OSError:  # public repositories need none
        return str(saved), ""


def _is_on(variable: str) -> bool:
    return os.environ.get(variable, "").lower() in ("1", "true", "yes", "on")


def _timeout(variable: str) -> float:
    value = os.environ.get(variable, "").strip() or str(downloads.DEFAULT_TIMEOUT)
    if not re.fullmatch(r"\d+(\.\d*)?", value) or float(value) == 0:
        raise UserError(f"{variable} is '{value}'; set it to a number of seconds above 0")
    return min(float(value), LONGEST_TIMEOUT)
