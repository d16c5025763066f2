"""The standard library's WSGI server, with a thread for each connection and limits on both their number and age."""

import socket
import threading
from contextlib import suppress
from socketserver import ThreadingMixIn
from typing import IO, Any, cast
from wsgiref.handlers import SimpleHandler
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer
from wsgiref.types import WSGIApplication

from minicontiguard.serve.body import PATIENCE, SOCKET, time_limit

MAX_CONNECTIONS = 128
MAX_LINE = 1 << 16


class Handler(WSGIRequestHandler):
    """Answers one request, and closes the connection."""

    server: "Server"
    protocol_version = "HTTP/1.1"  # so that `Expect: 100-continue` is answered
    default_request_version = "HTTP/1.0"  # so that a malformed request gets a status line
    timeout = PATIENCE  # for a client that does not read its reply
    disable_nagle_algorithm = True

    def handle(self) -> None:
        with suppress(OSError):  # the client has gone, or was cut off
            with time_limit(self.connection):
                self.raw_requestline = self.rfile.readline(MAX_LINE)
                understood = self.parse_request()
            if understood:
                environ = self.get_environ() | {SOCKET: self.connection}
                Exchange(self.rfile, cast(IO[bytes], self.wfile), self.get_stderr(), environ).run(self.server.app)
            self.linger()

    def linger(self) -> None:
        """Discard what was not read. Closing on it would reset the connection before the client saw its refusal."""
        self.connection.shutdown(socket.SHUT_WR)
        with time_limit(self.connection):
            while self.connection.recv(1 << 16):
                pass

    def send_error(self, code: int, message: str | None = None, explain: str | None = None) -> None:
        """The base class would quote the request, and answer an unknown HTTP version with a 5xx."""
        super().send_error(code if code < 500 else 400)

    def log_message(self, format: str, *args: Any) -> None:
        """The base class would log the request line, which may hold the key."""


class Exchange(SimpleHandler):
    os_environ: dict[str, str] = {}  # noqa: RUF012  # the base class would mix this process's variables with the headers


class Server(ThreadingMixIn, WSGIServer):
    """Clients past the limit wait in the system's queue. Closing waits for the requests in hand."""

    request_queue_size = 1024

    def __init__(self, app: WSGIApplication, host: str, port: int) -> None:
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        self.app, self.places = app, threading.Semaphore(MAX_CONNECTIONS)
        super().__init__((host, port), Handler)

    @property
    def url(self) -> str:
        host, port = self.socket.getsockname()[:2]
        return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"

    def process_request(self, request: Any, client_address: Any) -> None:
        self.places.acquire()
        super().process_request(request, client_address)

    def shutdown_request(self, request: Any) -> None:
        super().shutdown_request(request)
        self.places.release()
