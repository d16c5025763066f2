"""Rows out of CSV, TSV, JSON and JSON Lines files, and texts out of those or plain text."""

import csv
import io
import json
import re
import sys
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, product
from pathlib import Path
from typing import Any, TextIO

from minicontiguard.errors import UserError

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
SUFFIXES = (".csv", ".tsv", *JSON_SUFFIXES)
TEXT_COLUMNS = ("pert_comment_text", "text", "comment_text", "comment")  # the first one present is the text
LABEL_COLUMNS = ("label", "toxic", "is_toxic", "toxicity", "target")  # likewise
SEPARATORS = "\t,;|"
HEADER_WITHIN = 50  # lines; titles and blank lines may come above the header
LONGEST_LINE = 10_000_000  # characters, for a cell too
LARGEST_ARRAY = 1_000_000_000  # bytes; a JSON array is the one form that is read whole


@dataclass(frozen=True)
class TableOptions:
    """What the user says about a file. A column that is not named is found by its heading."""

    text_column: str | None = None
    label_column: str | None = None
    encoding: str = "utf-8-sig"  # UTF-8, with or without a byte-order mark


DEFAULTS = TableOptions()


@dataclass(frozen=True, slots=True)
class Row:
    place: str  # for messages, such as "comments.csv, line 7"
    cells: dict[str, object]  # by lower-case column name

    def get(self, *columns: str) -> str | None:
        """The cell of the first of these columns that the row has, as text."""
        column = next((column for column in columns if column in self.cells), None)
        if column is None:
            return None
        value = self.cells[column]
        if isinstance(value, list | dict):
            raise self.error(f"'{column}' holds a list or an object; give it a single value")
        # JSON can spell half of a surrogate pair, which nothing downstream can encode.
        return "" if value is None else str(value).encode(errors="replace").decode()

    def require(self, name: str, columns: Sequence[str]) -> str:
        value = self.get(*columns)
        if value is None:
            raise self.error(f"no '{name}' column among {excerpt(', '.join(self.cells))}; add or rename one")
        return value

    def error(self, problem: str) -> UserError:
        return UserError(f"{self.place}: {problem}")


def excerpt(text: str) -> str:
    """Quote a user's value in a message without flooding it."""
    return repr(text if len(text) <= 80 else text[:80] + "…")


def read_texts(path_or_dash: str, options: TableOptions = DEFAULTS) -> Iterator[str]:
    """Stream the text column of a table, or else every line, blank ones too, of a file or standard input."""
    if path_or_dash == "-":
        stdin = io.TextIOWrapper(sys.stdin.buffer, encoding="utf-8-sig", newline="\n")
        try:
            yield from (line.rstrip("\r\n") for line in _lines(stdin, "standard input"))
        finally:
            stdin.detach()  # or the wrapper would close it
    elif (path := Path(path_or_dash)).suffix.lower() in SUFFIXES:
        yield from (row.require("text", TEXT_COLUMNS) for row in read_rows(path))
    else:  # a stray carriage return must not make two results out of one line
        yield from (line.rstrip("\r\n") for line in _file_lines(path, newline="\n"))


def read_rows(path: Path) -> Iterator[Row]:
    """Stream the rows of a table that has a text column, leaving out empty ones."""
    return _json_rows(path) if path.suffix.lower() in JSON_SUFFIXES else _separated_rows(path)


def _file_lines(path: Path, newline: str = "", longest: int | None = None) -> Iterator[str]:
    try:
        with path.open(encoding="utf-8-sig", newline=newline) as file:
            yield from _lines(file, str(path), longest)
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}; check the path") from error


def _lines(file: TextIO, name: str, longest: int | None = None) -> Iterator[str]:
    longest = longest or LONGEST_LINE
    try:
        for number, line in enumerate(iter(lambda: file.readline(longest + 1), ""), 1):
            if len(line) > longest:
                raise UserError(f"{name}, line {number}: longer than {longest:,} characters; shorten it")
            yield line
    except UnicodeDecodeError as error:
        raise UserError(f"{name} is not UTF-8 text; save it as that (in a spreadsheet, 'CSV UTF-8')") from error


def _column(heading: str) -> str:
    return "_".join(heading.lower().replace("-", " ").split())


def _separated_rows(path: Path) -> Iterator[Row]:
    csv.field_size_limit(LONGEST_LINE)
    lines = _file_lines(path)
    top = list(islice(lines, HEADER_WITHIN))
    if not any(line.strip() for line in top):
        return
    above, separator, columns = _find_header(path, top)
    quoted = separator != "\t" or not path.is_file() or _quotes_pair_up(islice(_file_lines(path), above, None))
    reader = csv.reader(
        chain(top[above + 1 :], lines),
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=separator != "\t",
        strict=True,
    )
    number = above + 2  # the line on which the next row starts
    try:
        for cells in reader:
            row = Row(f"{path}, line {number}", dict(zip(columns, chain(cells, [""] * len(columns)), strict=False)))
            if "".join(cells[len(columns) :]).strip():
                raise row.error(
                    f"{len(cells)} cells under {len(columns)} headings; quote cells that hold {separator!r}"
                )
            if "".join(cells).strip() or len(cells) == len(columns) == 1:  # a lone "" is an empty text
                yield row
            number = above + 2 + reader.line_num
    except csv.Error as error:
        mend = f"close every quoted cell within {LONGEST_LINE:,} characters, and double the quotes inside it"
        raise UserError(f"{path}, line {number}: {error}; {mend}") from error


def _find_header(path: Path, top: list[str]) -> tuple[int, str, list[str]]:
    """The first line that names a text column: its index, the separator under which it does, and its columns."""
    for index, separator in product(range(len(top)), SEPARATORS):
        columns = _headings(top[index], separator)
        if not any(column in TEXT_COLUMNS for column in columns):
            continue
        named = list(filter(None, columns))
        above = list(filter(None, _headings(top[index - 1], separator))) if index else []
        if len(above) >= len(named) > 1 and not any(column in LABEL_COLUMNS for column in columns):
            break  # the line above is too full for a title, so this is data with a cell that happens to say "text"
        if len(set(named)) < len(named):
            raise UserError(f"{path}, line {index + 1}: two columns have the same heading; rename one")
        return index, separator, columns
    first = next(line.strip() for line in top if line.strip())
    raise UserError(f"{path} has no 'text' column (it starts with {excerpt(first)}); begin with a header that has one")


def _headings(line: str, separator: str) -> list[str]:
    return [_column(cell) for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]


def _quotes_pair_up(lines: Iterable[str]) -> bool:
    """Spreadsheets quote the cells of a tab-separated file; most scripts do not, and then a quote is just text."""
    try:
        deque(csv.reader(lines, delimiter="\t", strict=True), maxlen=0)
    except csv.Error:
        return False
    return True


def _json_rows(path: Path) -> Iterator[Row]:
    """Either suffix is used for either form, so the first character tells an array from JSON Lines."""
    lines = enumerate(_file_lines(path, "\n", LARGEST_ARRAY if path.suffix.lower() == ".json" else None), 1)
    for index, (number, line) in enumerate((number, line) for number, line in lines if line.strip()):
        if index == 0 and re.match(r"\s*\[", line):
            if path.stat().st_size > LARGEST_ARRAY:
                raise UserError(f"{path} is an array of over {LARGEST_ARRAY:,} bytes; save it as JSON Lines")
            array = _parse(line + "".join(rest for _, rest in lines), path, number)
            yield from (_json_row(f"{path}, item {count}", item) for count, item in enumerate(array, 1))
        else:
            yield _json_row(f"{path}, line {number}", _parse(line.rstrip(), path, number))


def _parse(text: str, path: Path, first_line: int) -> Any:
    try:
        return json.loads(text, parse_int=str, parse_float=str)  # numbers stay as written, as in a CSV
    except json.JSONDecodeError as error:
        place = f"{path}, line {first_line + error.lineno - 1}"
        raise UserError(f"{place}: bad JSON ({error.msg}); write an array of objects, or one object a line") from error
    except RecursionError as error:
        raise UserError(f"{path}, line {first_line}: nested too deeply; write flat objects") from error


def _json_row(place: str, item: object) -> Row:
    if isinstance(item, str):
        return Row(place, {"text": item})
    if not isinstance(item, dict):
        raise UserError(f'{place}: not an object; write each row as {{"text": ...}}')
    return Row(place, {_column(key): value for key, value in item.items()})
