"""A function's results, kept in a dictionary, which `map` and `str.translate` look up without running any Python."""

from collections.abc import Callable
from typing import TypeVar

Key = TypeVar("Key")
Value = TypeVar("Value")

MAX_ENTRIES = 1 << 16
LONGEST_KEY = 64


class Bounded(dict[Key, Value]):
    """It keeps no long string, and starts again when it is full."""

    def keep(self, key: Key, value: Value) -> Value:
        if len(self) >= MAX_ENTRIES:
            self.clear()
        if not isinstance(key, str) or len(key) <= LONGEST_KEY:
            self[key] = value
        return value


class Cache(Bounded[Key, Value]):
    def __init__(self, function: Callable[[Key], Value]) -> None:
        self.function = function

    def __missing__(self, key: Key) -> Value:
        return self.keep(key, self.function(key))
