"""Where an LLM is, and which key and proxy may be used to reach it."""

import hashlib
import ipaddress
import os
import re
from urllib.parse import SplitResult, urlsplit

from minicontiguard.errors import UserError

KEY_VARIABLE = "MINICONTIGUARD_LLM_KEY"
DEFAULT_PORTS = {"http": 80, "https": 443}


class Endpoint:
    """The address to post chat requests to. Messages show its host alone, as the rest may hold a secret."""

    def __init__(self, address: str) -> None:
        self.url = _chat_url(address)
        self.key = _key_for(self.url)

    def __str__(self) -> str:
        return self.url.netloc

    @property
    def id(self) -> str:
        """Tells endpoints apart in the cache. It is the same however the address was spelt, and reveals none of it."""
        url = self.url
        parts = (url.scheme, url.hostname, url.port or DEFAULT_PORTS[url.scheme], url.path, url.query)
        return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]

    @property
    def may_use_proxy(self) -> bool:
        """Only as a tunnel to another machine: a proxy would read plain HTTP, and its loopback is not ours."""
        try:
            local = ipaddress.ip_address(self.url.hostname or "").is_loopback
        except ValueError:
            local = self.url.hostname == "localhost"
        return self.url.scheme == "https" and not local


def _chat_url(address: str) -> SplitResult:
    try:
        url = urlsplit(address.strip())
        host, port = (url.hostname or "").encode("idna"), url.port  # either raises if it is malformed
        usable = url.scheme in DEFAULT_PORTS and bool(host) and port != 0
    except ValueError:
        usable = False
    if not usable:
        raise UserError("the LLM's address is not a URL; give one such as http://127.0.0.1:8080/v1")
    if "@" in url.netloc:
        raise UserError(f"the LLM's address holds credentials; leave them out, and put the key in {KEY_VARIABLE}")
    path = url.path.rstrip("/") or "/v1"
    return url._replace(path=path.removesuffix("/chat/completions") + "/chat/completions")


def _key_for(url: SplitResult) -> str:
    """OpenAI's variable is set on many machines, and no other server may be shown it."""
    is_openai = (url.scheme, url.hostname) == ("https", "api.openai.com")
    variable = "OPENAI_API_KEY" if is_openai and not os.environ.get(KEY_VARIABLE) else KEY_VARIABLE
    key = os.environ.get(variable, "").strip()
    if not re.fullmatch(r"[!-~]*", key):
        raise UserError(f"{variable} holds characters that no key has; copy it again")
    return key
