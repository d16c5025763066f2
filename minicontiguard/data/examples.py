"""Labelled examples out of a table's rows: which column means what, and how labels are spelt."""

import math
from pathlib import Path

from minicontiguard.data.records import FINE_LABELS, Example
from minicontiguard.data.tables import DEFAULTS, LABEL_COLUMNS, TEXT_COLUMNS, Row, TableOptions, excerpt, read_rows
from minicontiguard.errors import UserError

TOXIC_WORDS = ("toxic", "offensive", "abusive", "harmful", "hateful", "hate")
HARMLESS_WORDS = ("harmless", "clean", "benign", "safe", "normal", "neutral", "ok")
LABEL_WORDS = (
    dict.fromkeys(("true", "yes", "y", *TOXIC_WORDS), 1)
    | dict.fromkeys(("false", "no", "n", *HARMLESS_WORDS), 0)
    | {negation + word: 0 for negation in ("non", "not") for word in TOXIC_WORDS}
)


def read_examples(path: str | Path, options: TableOptions = DEFAULTS) -> list[Example]:
    """Every row of a labelled file, in order."""
    return [example for _, example in labelled_rows(Path(path), options)]


def labelled_rows(path: Path, options: TableOptions = DEFAULTS) -> list[tuple[Row, Example]]:
    """Each example with the row that it came from, for callers that read further columns."""
    table = [(row, _example(row)) for row in read_rows(path)]
    if not any(example.text.strip() for _, example in table):
        raise UserError(f"{path} has no rows with a text; give it a 'text' and a 'label' for each comment")
    return table


def _example(row: Row) -> Example:
    text = row.require("text", TEXT_COLUMNS)
    label = _label(row, "label", row.require("label", LABEL_COLUMNS))
    # In DynEscape, Jigsaw's comment_text is the comment before it was disguised.
    original = row.get("original", "comment_text") if "pert_comment_text" in row.cells else row.get("original")
    fine = tuple(_label(row, name, cell) if (cell := (row.get(name) or "").strip()) else None for name in FINE_LABELS)
    return Example(text, label, original if original and original.strip() else None, fine)


def _label(row: Row, name: str, cell: str) -> int:
    word = "".join(cell.lower().replace("-", " ").replace("_", " ").split())
    if word in LABEL_WORDS:
        return LABEL_WORDS[word]
    try:
        score = float(cell.replace(",", "."))  # between 0 and 1, a comma can only be the decimal one
    except ValueError:
        score = math.nan
    if not 0 <= score <= 1:
        raise row.error(f"the {name} is {excerpt(cell)}; use 0/1, true/false, toxic/non-toxic or a score from 0 to 1")
    return int(score >= 0.5)
