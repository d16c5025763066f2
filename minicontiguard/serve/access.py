"""Who may ask: the key, and the names by which the server may be called."""

import hashlib
import hmac
import os
import re
from collections.abc import Mapping
from urllib.parse import parse_qs
from wsgiref.types import WSGIEnvironment

from minicontiguard.errors import UserError
from minicontiguard.serve.messages import Rejection

KEY_VARIABLE = "MINICONTIGUARD_SERVE_KEY"
AUTHORITY = r"(?P<name>[\w.-]+|\[[0-9a-f:.]+\])(:\d{1,5})?"
HOST = re.compile(AUTHORITY, re.ASCII | re.IGNORECASE)
URL = re.compile(rf"https?://{AUTHORITY}(/[\w./~-]*)?", re.ASCII | re.IGNORECASE)
NEEDS_NO_DNS = re.compile(r"localhost|\d+(\.\d+){3}|\[.*\]")


def digest(key: str) -> bytes:
    """Keys are compared by digest, so that the time taken tells nothing of their length either."""
    return hashlib.sha256(key.encode()).digest()


class Access:
    def __init__(self, public_url: str | None) -> None:
        key = os.environ.get(KEY_VARIABLE)
        if key is not None and not re.fullmatch("[!-~]+", key):
            raise UserError(f"{KEY_VARIABLE} is empty, or has spaces or non-ASCII characters; mend it or unset it")
        self.key_digest = digest(key) if key else None
        self.public_root = self.public_name = None
        if public_url is not None:
            if not (match := URL.fullmatch(public_url)):
                raise UserError("the public URL is malformed; give one such as https://moderation.example.com")
            self.public_root, self.public_name = public_url.rstrip("/") + "/", match["name"].lower()

    def has_key(self, query: str, headers: Mapping[str, str]) -> bool:
        """Whether a request carries the key, or none is needed. `headers` are named as in WSGI."""
        if not self.key_digest:
            return True
        offered = (
            parse_qs(query).get("key", [""])[0],
            headers.get("HTTP_X_GOOG_API_KEY", ""),
            re.sub("(?i)^bearer +", "", headers.get("HTTP_AUTHORIZATION", "")),
        )
        return any(hmac.compare_digest(digest(key), self.key_digest) for key in offered)

    def check_key(self, query: str, headers: Mapping[str, str]) -> None:
        if not self.has_key(query, headers):
            raise Rejection("the key is missing or wrong; send it as ?key= or as a bearer token", 401)

    def check_host(self, environ: WSGIEnvironment) -> None:
        """A web page can point its own name at this server (DNS rebinding), so without a key, names must be known."""
        if not (match := HOST.fullmatch(environ.get("HTTP_HOST", ""))):
            raise Rejection("the Host header is missing or malformed; send the server's name and port")
        name = match["name"].lower()
        if not (self.key_digest or name == self.public_name or NEEDS_NO_DNS.fullmatch(name)):
            raise Rejection(
                "this server does not go by that name; call it by address, or give it a key or a public URL", 403
            )

    def root(self, environ: WSGIEnvironment) -> str:
        """The URL by which the client reaches this server. The Host header must have been checked."""
        return self.public_root or f"{environ['wsgi.url_scheme']}://{environ['HTTP_HOST']}/"
