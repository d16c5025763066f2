"""Users' files: CSV, TSV, JSON, JSON Lines and plain text. What could be read in two ways is refused, or said aloud."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from minicontiguard.data.tables.delimited import read_delimited
from minicontiguard.data.tables.objects import read_objects
from minicontiguard.data.tables.rows import (
    DEFAULTS,
    LONGEST_JSON,
    LONGEST_LINE,
    Row,
    Table,
    TableOptions,
    excerpt,
    read_lines,
)
from minicontiguard.system.terminal import say

__all__ = [
    "DEFAULTS",
    "SUFFIXES",
    "Row",
    "Table",
    "TableOptions",
    "excerpt",
    "open_table",
    "open_texts",
    "read_texts",
    "table_of",
]

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
SUFFIXES = (".csv", ".tsv", *JSON_SUFFIXES)


def open_table(path: Path | None, options: TableOptions = DEFAULTS) -> Table:
    """The table in a file or, for None, on standard input. Its header is read now, and its rows as they are used."""
    name = str(path or "standard input")
    suffix = path.suffix.lower() if path else ""
    lines = read_lines(path, options.encoding, longest=LONGEST_JSON if suffix == ".json" else LONGEST_LINE)
    first = next(lines, "")
    lines = chain([first], lines)
    if suffix in JSON_SUFFIXES or (suffix not in SUFFIXES and first.startswith(("{", "["))):
        return read_objects(name, lines, options)
    return read_delimited(name, lines, options, path)


def open_texts(path_or_dash: str, options: TableOptions = DEFAULTS) -> Table:
    """What follows `--input`: a table if its suffix or a named column says so, or else one text a line."""
    path = None if path_or_dash == "-" else Path(path_or_dash)
    if options.text_column is None and (path is None or path.suffix.lower() not in SUFFIXES):
        lines = read_lines(path, options.encoding, newline="\n")  # a stray carriage return starts no new text
        return table_of(line.rstrip("\r\n") for line in lines)
    table = open_table(path, options)
    say(f"The texts are in the column {excerpt(table.text_column)}.")
    return table


def read_texts(path_or_dash: str, options: TableOptions = DEFAULTS) -> Iterator[str]:
    """The texts alone of what follows `--input`."""
    return (row.text for row in open_texts(path_or_dash, options).rows)


def table_of(texts: Iterable[str]) -> Table:
    """Bare texts as a table of one column."""
    rows = (Row(number, f"text {number}", text, {"text": text}) for number, text in enumerate(texts, 1))
    return Table(["text"], "text", rows)
