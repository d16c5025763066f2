"""Two guards that keep a sick server from holding up its client."""

import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress

FAILURES_IN_A_ROW = 3  # more than one, so that a single text which a server chokes on does not stop the others
PAUSE = 30.0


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


class Breaker:
    """A circuit breaker: after some failures in a row, it lets one attempt through per pause, until one succeeds."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock, self._lock = clock, threading.Lock()
        self._failures, self._next_try = 0, 0.0

    def allows(self) -> bool:
        with self._lock:
            if self._failures < FAILURES_IN_A_ROW:
                return True
            if due := self._clock() >= self._next_try:
                self._next_try = self._clock() + PAUSE
            return due

    def succeeded(self) -> None:
        with self._lock:
            self._failures = 0

    def failed(self) -> None:
        with self._lock:
            self._failures += 1
            self._next_try = self._clock() + PAUSE
