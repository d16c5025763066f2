"""Finding the header of a CSV or TSV file, which also says how its cells are separated."""

import csv
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass

from minicontiguard.data.tables.rows import TableOptions, column_name, excerpt, matching
from minicontiguard.errors import UserError
from minicontiguard.system.terminal import say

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
