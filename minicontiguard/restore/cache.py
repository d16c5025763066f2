"""A function's results, kept in a dictionary, which `map` and `str.translate` look up without running any Python."""

from collections.abc import Callable, Iterable, Mapping
from typing import TypeVar

Key = TypeVar("Key")
Value = TypeVar("Value")

MAX_ENTRIES = 1 << 16
LONGEST_KEY = 64


class Cache(dict[Key, Value]):
    """Its memory is bounded: it keeps no long string, and starts again when it is full."""

    def __init__(self, function: Callable[[Key], Value]) -> None:
        self.function = function

    def __missing__(self, key: Key) -> Value:
        return self.keep(key, self.function(key))

    def many(self, keys: Iterable[Key], function: Callable[[list[Key]], Mapping[Key, Value]]) -> dict[Key, Value]:
        """The values of these keys. Those that it lacks come from one call of `function`."""
        cached = {key: self.get(key) for key in keys}
        found = {key: value for key, value in cached.items() if value is not None}
        missing = [key for key in cached if key not in found]
        return found | {key: self.keep(key, value) for key, value in function(missing).items()}

    def keep(self, key: Key, value: Value) -> Value:
        if len(self) >= MAX_ENTRIES:
            self.clear()
        if not isinstance(key, str) or len(key) <= LONGEST_KEY:
            self[key] = value
        return value
