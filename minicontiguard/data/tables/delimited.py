"""Tables whose cells are separated by commas, tabs, semicolons or bars.

Cells are quoted as spreadsheets quote them. Spaces after a separator are dropped only if the header has them too.
A tab-separated or one-column file may go without quoting: if its quotes do not pair up around cells, they are all read
as text. Where a pair of quotes encloses lines that could each be a row, a tab-separated file is read in that way too,
and any other file keeps the lines as one cell. The user is told of each of these cases.
"""

import csv
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from minicontiguard.data.tables.rows import (
    LONGEST_LINE,
    Row,
    Table,
    TableOptions,
    column_name,
    excerpt,
    find_text_column,
    matching,
    read_lines,
)
from minicontiguard.data.tables.sheets import is_our_sheet, unescape
from minicontiguard.errors import UserError
from minicontiguard.system.terminal import say

MOST_DOUBTS = 3  # places that are named in a warning

SEPARATORS = "\t,;|"
NO_SEPARATOR = "\uffff"  # not a character of any text: in a table of one column, a comma is just a comma
HEADER_WITHIN = 50  # lines; titles and blank lines may come above the header


@dataclass(frozen=True)
class Header:
    """The headings, and how the lines under them are written."""

    columns: list[str]
    last_line: int  # a quoted heading may hold a line break
    separator: str
    spaced: bool  # whether a space follows each separator
    quoted: bool = True


class BadQuotes(UserError):
    """The quotes of a file do not pair up around its cells."""


class Record(NamedTuple):
    cells: list[str]
    first_line: int
    last_line: int


def read_delimited(name: str, lines: Iterator[str], options: TableOptions, path: Path | None) -> Table:
    csv.field_size_limit(LONGEST_LINE)
    top = list(islice(lines, HEADER_WITHIN))
    if not any(line.strip() for line in top):
        return Table(["text"], "text", iter([]))
    header = find_header(name, top, options)
    text_column = find_text_column(name, header.columns, options)

    # Scripts often write these two kinds with no quoting. A pipe cannot be read twice, so it is taken to have it.
    may_be_unquoted = header.separator in ("\t", NO_SEPARATOR)
    if may_be_unquoted and path and path.is_file() and not _is_quoted(name, read_lines(path, options.encoding), header):
        say(f"{name}: its quotes do not pair up around cells, so they are read as text, and each line as a row.")
        header = replace(header, quoted=False)
    records = _records(name, chain(top, lines), header)
    return Table(header.columns, text_column, _rows(name, records, header, text_column))


def _records(name: str, lines: Iterable[str], header: Header) -> Iterator[Record]:
    reader = csv.reader(
        islice(lines, header.last_line, None),
        delimiter=header.separator,
        quoting=csv.QUOTE_MINIMAL if header.quoted else csv.QUOTE_NONE,
        skipinitialspace=header.spaced,
        strict=True,
    )
    first_line = header.last_line + 1
    try:
        for cells in reader:
            last_line = header.last_line + reader.line_num
            yield Record(cells, first_line, last_line)
            first_line = last_line + 1
    except csv.Error as error:
        mend = f"close every quoted cell within {LONGEST_LINE:,} characters, and double the quotes inside it"
        raise BadQuotes(f"{name}, line {first_line}: {error}; {mend}") from error


def _is_quoted(name: str, lines: Iterable[str], header: Header) -> bool:
    """Whether a file's quotes enclose cells, as a spreadsheet's do. If not, they are part of the texts."""
    tabs = header.separator == "\t"  # texts seldom hold tabs, so rows within a cell mean that its quotes are stray
    try:
        return not any(tabs and _may_be_several_rows(record, header) for record in _records(name, lines, header))
    except BadQuotes:
        return False


def _may_be_several_rows(record: Record, header: Header) -> bool:
    """A quote that opens one text and another that ends a later one make one cell of all the rows between them."""
    if record.first_line == record.last_line:
        return False
    written = header.separator.join(record.cells)
    if not header.spaced and header.separator in ",;" and header.separator + " " in written:
        return False  # it is the punctuation of a sentence
    lines = [line for line in written.splitlines() if line.strip()]
    return all(line.count(header.separator) == len(header.columns) - 1 for line in lines)


def _rows(name: str, records: Iterable[Record], header: Header, text_column: str) -> Iterator[Row]:
    columns = header.columns
    escaped = is_our_sheet(columns)
    doubtful: list[str] = []
    for number, record in _numbered(records, len(columns)):
        place = f"{name}, line {record.first_line}"
        if len(record.cells) != len(columns):
            raise UserError(f"{place}: {_misfit(len(record.cells), header)}")
        if len(doubtful) < MOST_DOUBTS and _may_be_several_rows(record, header):
            doubtful.append(f"{record.first_line}-{record.last_line}")
        cells = dict(zip(columns, map(unescape, record.cells) if escaped else record.cells, strict=True))
        yield Row(number, place, cells[text_column], cells)
    if doubtful:
        mend = "if they are separate rows, quote each text and double the quotes inside it"
        say(f"{name}: quotes make one row of several lines, first at lines {', '.join(doubtful)}; {mend}.")


def _numbered(records: Iterable[Record], width: int) -> Iterator[tuple[int, Record]]:
    """Empty rows are counted and left out, except between the texts of a lone column, where they are empty texts."""
    previous = 0
    for number, record in enumerate(records, 1):
        empty = not record.cells if width == 1 else is_blank(record.cells)
        if empty:
            continue
        if width == 1:
            for skipped in range(previous + 1, number):
                line = record.first_line - (number - skipped)
                yield skipped, Record([""], line, line)
        yield number, record
        previous = number


def _misfit(cells: int, header: Header) -> str:
    problem = f"{cells} {'cell' if cells == 1 else 'cells'} under {len(header.columns)} headings"
    return f"{problem}; give the row one for each, and quote any that holds {header.separator!r} or a line break"


# Finding the header, which also says how the cells are separated


@dataclass(frozen=True)
class Candidate:
    """The first row that names a text column when the file is split at some separator."""

    separator: str
    cells: list[str]
    first_line: int
    last_line: int
    above: list[list[str]]


def find_header(name: str, top: list[str], options: TableOptions) -> Header:
    """The header is the first row that names a text column, provided that only titles come before it."""
    mend = "begin the file with its header, or name its column of texts with --text-column"
    candidates = [found for separator in SEPARATORS if (found := _candidate(separator, top, options))]
    if not candidates:
        wanted = excerpt(options.text_column or "text")
        first = excerpt(next(line.strip() for line in top if line.strip()), limit=400)
        raise UserError(f"{name} has no {wanted} column in its header (it starts with {first}); {mend}")

    found = min(candidates, key=lambda candidate: candidate.first_line)
    place, width = f"{name}, line {found.first_line}", len(found.cells)
    if not all(_is_title(row, width) for row in found.above):  # a cell of data may happen to say "text"
        raise UserError(f"{place} could be the header, but what is above it could be rows of data; {mend}")
    if not all(map(is_blank, found.above)):
        say(f"{place} is the header, and what is above it is left out.")

    columns = _columns(place, found.cells)
    if width == 1:
        return Header(columns, found.last_line, NO_SEPARATOR, spaced=False)
    spaces = top[found.first_line - 1].count(found.separator + " ")
    return Header(columns, found.last_line, found.separator, spaced=spaces >= width - 1)


def _candidate(separator: str, top: list[str], options: TableOptions) -> Candidate | None:
    reader = csv.reader(top, delimiter=separator, skipinitialspace=True)
    above: list[list[str]] = []
    first_line = 1
    with suppress(csv.Error):  # under the wrong separator, the quotes need not make sense
        for cells in reader:
            if matching(cells, options.text_names):
                return Candidate(separator, cells, first_line, reader.line_num, above)
            above.append(cells)
            first_line = reader.line_num + 1
    return None


def _is_title(cells: list[str], width: int) -> bool:
    """Whether a row cannot be part of a table of that width: it is blank, narrower, or fills its first cell alone."""
    if width == 1:
        return is_blank(cells)
    return len(cells) < width or is_blank(cells[1:])


def is_blank(cells: list[str]) -> bool:
    return not "".join(cells).strip()


def _columns(place: str, headings: list[str]) -> list[str]:
    """A column without a heading, such as pandas' index, is named for its place."""
    columns = [heading.strip() or f"column_{number}" for number, heading in enumerate(headings, 1)]
    commonest, count = Counter(map(column_name, columns)).most_common(1)[0]
    if count > 1:
        raise UserError(f"{place}: two columns are headed {excerpt(commonest)}; rename one")
    return columns
