"""What every reader of tables shares: a file's lines, the rows made of them, and how headings tell the columns."""

import io
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, TextIO

from minicontiguard.errors import UserError
from minicontiguard.reader import check_length

TEXT_COLUMNS = ("text", "comment", "comment_text", "pert_comment_text", "message", "body", "content", "contents")


@dataclass(frozen=True)
class TableOptions:
    """What the user says about a file. A column that is not named is found by its heading."""

    text_column: str | None = None
    label_column: str | None = None
    encoding: str = "utf-8"

    @property
    def text_names(self) -> Sequence[str]:
        return TEXT_COLUMNS if self.text_column is None else [column_name(self.text_column)]


DEFAULTS = TableOptions()


@dataclass(slots=True)
class Row:
    number: int  # 1 is the first row under the header; empty rows count too
    place: str  # for messages, such as "comments.csv, line 7"
    text: str
    cells: dict[str, Any]  # by heading, as written; those of a JSON file keep their types

    def __post_init__(self) -> None:
        check_length(self.text, f"{self.place}: the text")

    def get(self, column: str) -> str | None:
        """The cell under a heading or a column name, as text. None if the row has no such cell."""
        heading = by_name(tuple(self.cells)).get(column, column)
        return as_text(self.cells[heading], heading, self.place) if heading in self.cells else None

    def error(self, problem: str) -> UserError:
        return UserError(f"{self.place}: {problem}")


@dataclass(frozen=True)
class Table:
    columns: list[str]  # the headings, as written
    text_column: str
    rows: Iterator[Row]


@lru_cache(maxsize=4096)
def column_name(heading: str) -> str:
    """'Comment Text' and 'comment-text' both name the column comment_text."""
    return "_".join(heading.lower().replace("-", " ").split())


@lru_cache(maxsize=64)
def by_name(headings: tuple[str, ...]) -> dict[str, str]:
    return {column_name(heading): heading for heading in headings}


def matching(headings: Iterable[str], names: Sequence[str]) -> list[str]:
    return [heading for heading in headings if column_name(heading) in names]


def find_text_column(place: str, headings: Sequence[str], options: TableOptions) -> str:
    candidates = matching(headings, options.text_names)
    if matching(candidates, ["pert_comment_text"]):  # in DynEscape, comment_text is the comment before its disguise
        candidates = [heading for heading in candidates if column_name(heading) != "comment_text"]
    return only_column(place, "text", options.text_column, candidates, headings)


def only_column(place: str, role: str, named: str | None, candidates: Sequence[str], headings: Sequence[str]) -> str:
    """The one column that can play a role, "text" or "label". Between two we do not guess."""
    if not candidates:
        listed = excerpt(", ".join(headings), limit=400)
        raise UserError(f"{place}: no {excerpt(named or role)} column among {listed}; name one with --{role}-column")
    if len(candidates) > 1:
        either = " or ".join(map(excerpt, candidates))
        raise UserError(f"{place}: the {role} could be the column {either}; choose one with --{role}-column")
    return candidates[0]


def as_text(value: object, heading: str, place: str) -> str:
    if isinstance(value, list | dict):
        raise UserError(f"{place}: {excerpt(heading)} holds a list or an object; give it a single value")
    if value is None:
        return ""
    # JSON can spell half of a surrogate pair, which nothing downstream can encode.
    return str(value).encode(errors="replace").decode()


def excerpt(text: str, limit: int = 80) -> str:
    """Quote a user's value in a message without flooding it."""
    return repr(text if len(text) <= limit else text[:limit] + "…")


# The lines of a file or of standard input: the one place where a user's bytes become text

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
