"""The lines of a file or of standard input: the one place where a user's bytes become text."""

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from minicontiguard.errors import UserError

LONGEST_LINE = 10_000_000  # characters, for a cell too
LONGEST_JSON = 1_000_000_000  # characters; a JSON array is read whole, and may be on one line
BYTE_ORDER_MARK = "\ufeff"


def read_lines(path: Path | None, encoding: str, newline: str = "", longest: int = LONGEST_LINE) -> Iterator[str]:
    """Stream the lines, with their ends, of a file or, for None, of standard input. `newline` is as for `open`."""
    name = path or "standard input"
    try:
        with _opened(path, encoding, newline) as file:
            for number, line in enumerate(iter(lambda: file.readline(longest + 1), ""), 1):
                if len(line) > longest:
                    raise UserError(f"{name}, line {number}: longer than {longest:,} characters; shorten it")
                yield line.removeprefix(BYTE_ORDER_MARK) if number == 1 else line
    except UnicodeError as error:
        mend = "name its encoding with --encoding, such as cp1252 or utf-16"
        raise UserError(f"{name} is not {encoding.upper()} text; {mend}") from error
    except OSError as error:
        raise UserError(f"cannot read {name}: {error.strerror}; check the path") from error


@contextmanager
def _opened(path: Path | None, encoding: str, newline: str) -> Iterator[TextIO]:
    if path:
        with path.open(encoding=encoding, newline=newline) as file:
            yield file
        return
    stdin = io.TextIOWrapper(sys.stdin.buffer, encoding=encoding, newline=newline)
    try:
        yield stdin
    finally:
        stdin.detach()  # or the wrapper would close it
