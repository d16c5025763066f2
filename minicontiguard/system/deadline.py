"""A time limit on a whole exchange over a socket, however slowly the other side sends."""

import socket
import threading
from contextlib import suppress


class Deadline:
    """Cuts off the sockets that it watches when time is up.

    A socket's own timeout starts afresh with every byte, so a server that drips them never meets it.
    """

    def __init__(self, seconds: float) -> None:
        self.passed = False
        self._sockets: list[socket.socket] = []
        self._lock = threading.Lock()
        self._timer = threading.Timer(seconds, self._expire)
        self._timer.daemon = True

    def __enter__(self) -> None:
        self._timer.start()

    def __exit__(self, *_: object) -> None:
        self._timer.cancel()
        with self._lock:
            while self._sockets:
                self._sockets.pop().close()

    def watch(self, connected: socket.socket) -> socket.socket:
        with self._lock:
            self._sockets.append(connected.dup())  # TLS takes the original's descriptor away
        if self.passed:
            self._expire()
        return connected

    def _expire(self) -> None:
        with self._lock:
            self.passed = True
            for watched in self._sockets:
                with suppress(OSError):
                    watched.shutdown(socket.SHUT_RDWR)
