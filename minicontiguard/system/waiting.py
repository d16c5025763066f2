"""How long to wait for the other side of a connection, and before asking it again."""

import random
import re
import socket
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime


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


ATTEMPTS = 5
LONGEST_WAIT = 120.0  # seconds. If a server asks for more, it is better to tell the user


def backoff(attempt: int) -> float:
    """The seconds to wait after that many failed attempts. They double, with jitter."""
    return random.uniform(0.25, 0.5) * 2**attempt


def wait_asked(headers: Mapping[str, str]) -> float | None:
    """The seconds to wait, if the server says: in milliseconds, in seconds or as a date."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        value = headers.get(name, "").strip()
        if re.fullmatch(r"[0-9]+(\.[0-9]+)?", value):
            return float(value) * unit
    try:
        date = parsedate_to_datetime(headers.get("retry-after", ""))
        return max(0.0, date.timestamp() - time.time())
    except (ValueError, OverflowError):
        return None
