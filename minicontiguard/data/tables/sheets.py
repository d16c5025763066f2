"""Writing CSV that is safe to open in a spreadsheet or show in a terminal, and that reads back to the same text."""

import csv
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TextIO

from minicontiguard.data.tables.rows import Row, Table, column_name, excerpt
from minicontiguard.system.terminal import say

ENCODING = "utf-8-sig"  # of a file for a person to edit: without the mark, Excel garbles every new alphabet

# Only a file with these columns of `predict`, of `review` or of a lesson book is surely ours and has our escapes.
OUR_HEADERS = (
    {"row", "score", "readable", "spans", "model"},
    {"row", "reason", "score", "copies"},
    {"row", "lesson", "learnt_as"},
)

# A spreadsheet that splits on semicolons or tabs ignores our quotes, so a cell may begin after those or a line break.
CELL_START = r"(?:^|(?<=[;\t\n]))"
# It looks past spaces and quotes for the sign of a formula. Past apostrophes too here, so that ours can be told apart.
FORMULA = r"""(?:['"]|[^\S\t\n])*+[-+=@－＋＝＠]"""
NEEDS_APOSTROPHE = re.compile(rf"{CELL_START}(?={FORMULA})|^(?='*+[\t\r])")
OUR_APOSTROPHE = re.compile(rf"{CELL_START}'(?={FORMULA})|^'(?='*+[\t\r])")
NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")

# Control characters, those that reorder a line, and surrogates, which UTF-8 cannot hold. Tabs and line ends stay.
UNSAFE = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]|\r(?!\n)"
CODE = r"x[0189][0-9a-f]|x5c|x7f|u202[a-e]|u206[6-9]"  # those that are read back: all but surrogates; 5c is a backslash
NEEDS_CODE = re.compile(rf"{UNSAFE}|\\(?={CODE})")  # a text's own backslash must not pass for one of ours
OUR_CODE = re.compile(rf"\\({CODE})")

PREFIX = "input_"


class SheetWriter:
    """Writes `row` and then `columns`. Open `file` with `encoding="utf-8"` and `newline=""`."""

    def __init__(self, file: TextIO, columns: Sequence[str]) -> None:
        self.columns = columns
        self.known = set(columns)
        self.writer = csv.writer(file, lineterminator="\n")
        self.writer.writerow(["row", *map(escape, columns)])

    def write(self, number: int, cells: Mapping[str, object]) -> None:
        """A missing cell is left blank. One with no column, as a late key of a JSON file has, is reported."""
        for column in sorted(cells.keys() - self.known):
            self.known.add(column)
            say(f"The column {excerpt(column)} is left out: it first appears in row {number:,}, after the header.")
        self.writer.writerow([number, *(_cell(cells.get(column)) for column in self.columns)])


def _cell(value: object) -> object:
    if isinstance(value, str):
        return escape(value)
    if isinstance(value, (list, dict)):
        return escape(json.dumps(value, ensure_ascii=False))
    return value


def escape(text: str) -> str:
    r"""Write ESC as \x1b and the like, and put an apostrophe wherever a spreadsheet could see a formula begin."""
    if NUMBER.fullmatch(text):
        return text  # a negative score or id is no formula
    return NEEDS_APOSTROPHE.sub("'", NEEDS_CODE.sub(_code, text))


def is_our_sheet(headings: Sequence[str]) -> bool:
    """In any order and letter case, since a person may have saved it again."""
    names = set(map(column_name, headings))
    return any(header <= names for header in OUR_HEADERS)


def unescape(cell: str) -> str:
    return OUR_CODE.sub(_character, OUR_APOSTROPHE.sub("", cell))


def _code(character: re.Match[str]) -> str:
    point = ord(character[0])
    return f"\\x{point:02x}" if point < 0x100 else f"\\u{point:04x}"


def _character(code: re.Match[str]) -> str:
    return chr(int(code[1][1:], 16))


# An input's other columns, which are carried through so that results join back


class CarriedColumns:
    """Every column but the text's. One that is named like a column of `ours` gets a prefix, so that neither is lost."""

    def __init__(self, table: Table, ours: Iterable[str]) -> None:
        self.text_column = table.text_column
        self.ours = set(ours)
        self.taken = self.ours | set(map(column_name, table.columns))
        self.renamed: dict[str, str] = {}
        self.columns = [self.heading(column) for column in table.columns if column != table.text_column]

    def of(self, row: Row) -> dict[str, Any]:
        return {self.heading(column): value for column, value in row.cells.items() if column != self.text_column}

    def heading(self, column: str) -> str:
        if column not in self.renamed and column_name(column) in self.ours:
            heading = PREFIX + column
            while column_name(heading) in self.taken:
                heading = PREFIX + heading
            self.taken.add(column_name(heading))
            self.renamed[column] = heading
            say(f"The input's column {excerpt(column)} is written as {excerpt(heading)}.")
        return self.renamed.get(column, column)
