"""Tables in JSON: an array of objects, one object a line, or an export that holds one list of objects."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from minicontiguard.data.tables.lines import LONGEST_JSON
from minicontiguard.data.tables.rows import (
    TEXT_COLUMNS,
    Row,
    Table,
    TableOptions,
    as_text,
    by_name,
    excerpt,
    find_text_column,
    matching,
)
from minicontiguard.errors import UserError

COLUMNS_WITHIN = 1000  # objects; JSON has no header, so their keys stand for one
DECODER = json.JSONDecoder(parse_constant=lambda name: None)  # NaN is how Python programs write a missing value

Item = tuple[int, str, Any]  # a row's number, its place for messages, and its value


def read_objects(name: str, lines: Iterator[str], options: TableOptions) -> Table:
    objects = ((number, place, _as_object(value, place)) for number, place, value in _items(name, lines, options))
    top = list(islice(objects, COLUMNS_WITHIN))
    if not top:
        return Table(["text"], "text", iter([]))
    columns = list(dict.fromkeys(key for _, _, cells in top for key in cells))
    text_column = find_text_column(name, columns, options)
    headings = by_name(columns)
    rows = (
        Row(number, place, _text(cells, text_column, place), cells, headings)
        for number, place, cells in chain(top, objects)
    )
    return Table(columns, text_column, rows)


def _items(name: str, lines: Iterator[str], options: TableOptions) -> Iterator[Item]:
    """Either suffix is used for either form. It is JSON Lines if there are several, and the first is whole."""
    numbered = enumerate(lines, 1)
    filled = ((number, line) for number, line in numbered if line.strip())
    top = list(islice(filled, 2))
    if not top:
        return
    first_number, first_line = top[0]
    if len(top) == 2 and _is_whole(first_line):
        for number, line in chain(top, filled):
            yield number, f"{name}, line {number}", _parse(line.rstrip(), name, number)
        return

    gap = "\n" * (top[-1][0] - first_number - 1)  # so that errors name the right line
    start = gap.join(line for _, line in top)
    document = _parse(_joined(name, chain([start], lines)), name, first_number)
    for number, value in enumerate(_listed(name, document, options), 1):
        yield number, f"{name}, item {number}", value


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


def _listed(name: str, document: Any, options: TableOptions) -> list[Any]:
    """The rows of a whole file. Chat exports put theirs under one key, beside details of the channel."""
    if isinstance(document, list):
        return document
    if not isinstance(document, dict):
        return [document]
    lists = [key for key, value in document.items() if isinstance(value, list) and value and isinstance(value[0], dict)]
    own_texts = [key for key in matching(document, options.text_names) if key not in lists]
    with_texts = [key for key in lists if matching(document[key][0], options.text_names)]
    if with_texts and len(own_texts + with_texts) > 1:
        either = " or ".join(map(excerpt, own_texts + with_texts))
        raise UserError(f"{name}: the texts could be under {either}; save the rows that you mean as an array")
    if with_texts:
        return document[with_texts[0]]
    if len(lists) == 1 and not own_texts:
        return document[lists[0]]  # its keys are the ones to list when no text column is found
    return [document]


def _as_object(value: Any, place: str) -> dict[str, Any]:
    if isinstance(value, str):
        return {"text": value}
    if not isinstance(value, dict):
        raise UserError(f'{place}: not an object; write each row as {{"text": ...}}')
    return value


def _text(cells: dict[str, Any], column: str, place: str) -> str:
    if column not in cells:
        raise UserError(f"{place}: no {excerpt(column)} among {excerpt(', '.join(cells))}; give every row one")
    value = cells[column]
    if isinstance(value, dict) and len(inner := matching(value, TEXT_COLUMNS)) == 1:
        value = value[inner[0]]  # Twitch's chat has {"message": {"body": ...}}
    return as_text(value, column, place)
