"""Keeps a server that is down from costing every text a timeout."""

import threading
import time
from collections.abc import Callable

FAILURES_IN_A_ROW = 3  # more than one, so that a single text which a server chokes on does not stop the others
PAUSE = 30.0


class CircuitBreaker:
    """After some failures in a row, it lets one attempt through per pause, until one succeeds."""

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
