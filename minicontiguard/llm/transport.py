"""One HTTP exchange with an endpoint, within a deadline and a size limit."""

import queue
import socket
import threading
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from minicontiguard.llm.endpoint import Endpoint
from minicontiguard.system.deadline import Deadline

if TYPE_CHECKING:  # scoring works without requests, so only a call imports it
    from requests.adapters import HTTPAdapter

CONNECT_TIMEOUT = 10.0
LARGEST_REPLY = 1 << 20
CHUNK = 1 << 16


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
