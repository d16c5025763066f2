"""Where an LLM is, which key and proxy may be used to reach it, and one HTTP exchange with it."""

import hashlib
import ipaddress
import os
import queue
import re
import socket
import threading
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any
from urllib.parse import SplitResult, urlsplit

from minicontiguard.errors import UserError
from minicontiguard.system.waiting import Deadline

KEY_VARIABLE = "MINICONTIGUARD_LLM_KEY"
DEFAULT_PORTS = {"http": 80, "https": 443}

if TYPE_CHECKING:  # scoring works without requests, so only a call imports it
    from requests.adapters import HTTPAdapter

CONNECT_TIMEOUT = 10.0
LARGEST_REPLY = 1 << 20
CHUNK = 1 << 16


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


# One exchange, within a deadline and a size limit


@dataclass(frozen=True)
class Response:
    status: int
    headers: Mapping[str, str]
    text: str


def post(endpoint: Endpoint, request: dict[str, Any], timeout: float) -> Response:
    """The response within `timeout` seconds, or else a TimeoutError or ConnectionError that says what the server did.

    The exchange runs in a thread of its own, so that the caller leaves on time even while there is no socket to cut
    off, as during a name lookup. The deadline then ends that thread, and tells the server to stop writing.
    """
    outcomes: queue.SimpleQueue[Response | Exception] = queue.SimpleQueue()
    deadline = Deadline(timeout)

    def exchange() -> None:
        try:
            with deadline:
                outcomes.put(_send(endpoint, request, deadline, min(timeout, CONNECT_TIMEOUT)))
        except Exception as error:  # the caller's thread raises it
            outcomes.put(error)

    threading.Thread(target=exchange, daemon=True).start()
    try:
        outcome = outcomes.get(timeout=timeout)
    except queue.Empty:
        outcome = None
    if outcome is None or deadline.passed:
        raise TimeoutError(f"did not finish a reply within {timeout:g} s")
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def _send(endpoint: Endpoint, request: dict[str, Any], deadline: Deadline, connect_timeout: float) -> Response:
    """It goes through a bare adapter, as a session would follow redirects and send credentials from ~/.netrc."""
    import requests

    url = endpoint.url.geturl()
    headers = {"Accept-Encoding": "identity"}
    if endpoint.key:
        headers["Authorization"] = f"Bearer {endpoint.key}"
    with requests.Session() as session:  # only to read the proxy and the certificates that the environment names
        settings = dict[str, Any](session.merge_environment_settings(url, {}, stream=True, verify=None, cert=None))
    if not endpoint.may_use_proxy:
        settings["proxies"] = {}

    try:
        prepared = requests.Request("POST", url, headers, json=request).prepare()
        with (
            closing(_watched_adapter(deadline)) as adapter,
            adapter.send(prepared, timeout=(connect_timeout, None), **settings) as response,
        ):
            body = bytearray()
            for chunk in response.iter_content(CHUNK):
                body += chunk
                if len(body) > LARGEST_REPLY:
                    raise ConnectionError(f"sent a reply of over {LARGEST_REPLY:,} bytes")
            return Response(response.status_code, response.headers, body.decode("utf-8-sig", errors="replace"))
    except requests.Timeout:
        raise TimeoutError(f"did not take the connection within {connect_timeout:g} s") from None
    except requests.exceptions.SSLError:
        raise ConnectionError("offers no trusted secure connection (see REQUESTS_CA_BUNDLE)") from None
    except requests.RequestException:
        raise ConnectionError("cannot be reached, or dropped the connection") from None


def _watched_adapter(deadline: Deadline) -> "HTTPAdapter":
    """An adapter whose connections the deadline cuts off, by the public hooks of requests and urllib3."""
    from requests.adapters import HTTPAdapter

    class WatchedAdapter(HTTPAdapter):
        def cert_verify(self, conn: Any, *settings: Any, **more: Any) -> None:
            """The one hook that is handed the connection pool, `conn`, in every version of requests."""
            super().cert_verify(conn, *settings, **more)

            class WatchedConnection(conn.ConnectionCls):
                def connect(self) -> None:
                    super().connect()
                    with socket.socket(fileno=socket.dup(self.sock.fileno())) as beneath_tls:
                        deadline.watch(beneath_tls)

            conn.ConnectionCls = WatchedConnection

    return WatchedAdapter()
