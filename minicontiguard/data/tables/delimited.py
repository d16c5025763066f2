"""Tables whose cells are separated by commas, tabs, semicolons or bars.

Cells are quoted as spreadsheets quote them. Spaces after a separator are dropped only if the header has them too.
A tab-separated or one-column file may go without quoting: if its quotes do not pair up around cells, they are all read
as text. Where a pair of quotes encloses lines that could each be a row, a tab-separated file is read in that way too,
and any other file keeps the lines as one cell. The user is told of each of these cases.
"""

import csv
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from minicontiguard.data.tables.header import HEADER_WITHIN, NO_SEPARATOR, Header, find_header, is_blank
from minicontiguard.data.tables.lines import LONGEST_LINE, read_lines
from minicontiguard.data.tables.rows import Row, Table, TableOptions, find_text_column
from minicontiguard.data.tables.sheets import is_our_sheet, unescape
from minicontiguard.errors import UserError
from minicontiguard.system.terminal import say

MOST_DOUBTS = 3  # places that are named in a warning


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
