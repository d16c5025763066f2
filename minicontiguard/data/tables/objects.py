"""Tables in JSON or JSON Lines. Every object that has the text's key is a row, at any depth."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from minicontiguard.data.tables.rows import (
    LONGEST_JSON,
    TEXT_COLUMNS,
    Row,
    Table,
    TableOptions,
    as_text,
    find_text_column,
    matching,
)
from minicontiguard.errors import UserError
from minicontiguard.system.terminal import say

COLUMNS_WITHIN = 1000  # objects; JSON has no header, so their keys stand for one
DECODER = json.JSONDecoder(parse_constant=lambda name: None)  # NaN is how Python programs write a missing value
MISSING = object()

Object = dict[str, Any]
Item = tuple[int, Any]  # the number of a value's line in JSON Lines, or else 0, and the value


def read_objects(name: str, lines: Iterator[str], options: TableOptions) -> Table:
    items = ((line, {"text": each} if isinstance(each, str) else each) for line, each in _items(name, lines, options))
    top = list(islice(items, COLUMNS_WITHIN))
    if not top:
        return Table(["text"], "text", iter([]))
    outermost = [value for _, value in top]
    column = _text_column(name, outermost, options)
    objects = _flattened(name, chain(top, items), column, are_rows=any(_has(value, column) for value in outermost))
    top = list(islice(objects, COLUMNS_WITHIN))
    columns = list(dict.fromkeys(key for _, cells in top if isinstance(cells, dict) for key in cells))
    return Table(columns, column, _rows(name, chain(top, objects), column))


def _items(name: str, lines: Iterator[str], options: TableOptions) -> Iterator[Item]:
    """Either suffix is used for either form. It is JSON Lines if there are several, and the first is whole."""
    filled = ((number, line) for number, line in enumerate(lines, 1) if line.strip())
    top = list(islice(filled, 2))
    if len(top) == 2 and _is_whole(top[0][1]):
        yield from ((number, _parse(line.rstrip(), name, number)) for number, line in chain(top, filled))
    elif top:
        gap = "\n" * (top[-1][0] - top[0][0] - 1)  # so that errors name the right line
        start = gap.join(line for _, line in top)
        document = _parse(_joined(name, chain([start], lines)), name, first_line=top[0][0])
        yield from ((0, value) for value in _listed(document, options))


def _is_whole(line: str) -> bool:
    try:
        DECODER.decode(line)
    except (ValueError, RecursionError):
        return False
    return True


def _joined(name: str, lines: Iterable[str]) -> str:
    kept, size = [], 0
    for line in lines:
        kept.append(line)
        size += len(line)
        if size > LONGEST_JSON:
            raise UserError(f"{name} is one JSON value of over {LONGEST_JSON:,} characters; save it as JSON Lines")
    return "".join(kept)


def _parse(text: str, name: str, first_line: int) -> Any:
    try:
        return DECODER.decode(text)
    except json.JSONDecodeError as error:
        place = f"{name}, line {first_line + error.lineno - 1}"
        raise UserError(f"{place}: bad JSON ({error.msg}); write an array of objects, or one object a line") from error
    except RecursionError as error:
        raise UserError(f"{name}, line {first_line}: nested too deeply; write flat objects") from error
    except ValueError as error:
        raise UserError(f"{name}, line {first_line}: a number has thousands of digits; quote it") from error


def _listed(document: Any, options: TableOptions) -> list[Any]:
    """A whole file such as {"content": [...]} is a list of rows, and not the pieces of a single text."""
    for key in matching(document, options.text_names) if isinstance(document, dict) else []:
        kinds = set(map(type, document[key])) if isinstance(document[key], list) else set()
        if kinds == {str}:
            return document[key]
        if kinds == {dict}:
            document = {f"list of {key}" if name == key else name: value for name, value in document.items()}
    return document if isinstance(document, list) else [document]


def _text_column(name: str, level: list[Any], options: TableOptions) -> str:
    """It is looked for from the outside in, until two objects have a text: a single one may be a status message."""
    keys: dict[str, None] = {}
    with_text = 0
    while level and with_text < 2:
        objects, level = [value for value in level if isinstance(value, dict)], []
        for cells in objects:
            if options.text_column and _has(cells, options.text_column):
                return options.text_column
            text_keys = matching(cells, options.text_names)
            keys |= dict.fromkeys(cells)
            with_text += bool(text_keys)
            for value in (cells[key] for key in cells if key not in text_keys):
                level += value if isinstance(value, list) else [value]
    return find_text_column(name, list(keys), options) if keys else "text"


def _flattened(name: str, items: Iterable[Item], column: str, are_rows: bool) -> Iterator[Item]:
    try:
        for line, value in items:
            yield from ((line, cells) for cells in _rows_in(value, column, are_rows) or [value])
    except RecursionError as error:
        raise UserError(f"{name}: nested too deeply; write flat objects") from error


def _rows(name: str, objects: Iterable[Item], column: str) -> Iterator[Row]:
    number = blank = 0
    for line, cells in objects:
        number = max(number + 1, line)
        place = f"{name}, line {line}" if line else f"{name}, item {number}"
        if not isinstance(cells, dict):
            raise UserError(f'{place}: not an object; write each row as {{"text": ...}}')
        text = _text(_under(cells, column)) if _has(cells, column) else ""
        if isinstance(text, dict):
            raise UserError(f"{place}: the text is an object; name its key, as in --text-column {column}.KEY")
        blank += text == ""
        yield Row(number, place, as_text(text, column, place), cells)
    if blank:
        say(f"{name}: rows with no text under {column!r}: {blank:,}.")


def _rows_in(value: Any, column: str, is_row: bool = False) -> list[Object]:
    """In the file's order. An object without the text, such as a photo, is a row if others in its list have one."""
    if isinstance(value, list):
        are_rows = any(_has(item, column) for item in value)
        return [row for item in value for row in _rows_in(item, column, are_rows)]
    if not isinstance(value, dict):
        return []
    inner_rows = []
    for key, inner in list(value.items()):
        rows = [] if key == column else _rows_in(inner, column)
        if rows and not _are_pieces(rows, value, column):
            inner_rows += rows
            if isinstance(inner, list):
                del value[key]  # or every reply would be written out again with its parent
    return [value, *inner_rows] if is_row or _has(value, column) else inner_rows


def _are_pieces(objects: list[Object], parent: Object, column: str) -> bool:
    """Whether they only spell the parent's text again, with its formatting. A reply that repeats it has an id."""
    if any("id" in each for each in objects):
        return False
    return _text([_under(each, column) for each in objects]) == _text(_under(parent, column))


def _has(value: Any, column: str) -> bool:
    return isinstance(value, dict) and _under(value, column) is not MISSING


def _under(cells: Object, column: str) -> Any:
    """The value of a key, or else at the end of a dotted path."""
    value: Any = cells
    for key in [column] if column in cells else column.split("."):
        value = value.get(key, MISSING) if isinstance(value, dict) else MISSING
    return value


def _text(value: Any) -> Any:
    """A list's pieces joined, and the text inside an object such as {"type": "bold", "text": ...}."""
    if isinstance(value, list):
        return "".join(piece for piece in map(_text, value) if isinstance(piece, str))
    if isinstance(value, dict) and len(keys := matching(value, TEXT_COLUMNS)) == 1:
        return _text(value[keys[0]])
    return value
