"""How long to wait before asking an HTTP server again."""

import random
import re
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime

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
