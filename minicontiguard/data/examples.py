"""Labelled examples out of a table's rows: which column means what, and how labels are spelt."""

from collections.abc import Callable
from pathlib import Path

from minicontiguard.data.tables import DEFAULTS, Row, Table, TableOptions, excerpt, open_table
from minicontiguard.data.tables.rows import column_name, matching, only_column
from minicontiguard.errors import UserError
from minicontiguard.records import FINE_LABELS, Example
from minicontiguard.system.terminal import say

LABEL_COLUMNS = ("label", "toxic", "is_toxic", "toxicity", "target")
TOXIC_WORDS = ("toxic", "offensive", "abusive", "harmful", "hateful", "hate")
HARMLESS_WORDS = ("harmless", "clean", "benign", "safe", "normal", "neutral", "ok")
LABEL_WORDS = (
    dict.fromkeys(("true", "yes", "y", *TOXIC_WORDS), 1)
    | dict.fromkeys(("false", "no", "n", *HARMLESS_WORDS), 0)
    | {negation + word: 0 for negation in ("non", "not") for word in TOXIC_WORDS}
)


def read_examples(path: str | Path, options: TableOptions = DEFAULTS) -> list[Example]:
    """Every row of a labelled file, in order."""
    return [example for _, example in labelled_rows(Path(path), options, tell=lambda note: None)]


def labelled_rows(
    path: Path, options: TableOptions = DEFAULTS, *, skip_unlabelled: bool = False, tell: Callable[[str], None] = say
) -> list[tuple[Row, Example]]:
    """Each example with the row that it came from, for callers that read further columns.

    `tell` hears which columns were used. A blank label is an error, unless `skip_unlabelled`.
    """
    table = open_table(path, options)
    rows = list(table.rows)
    if not any(row.text.strip() for row in rows):
        raise UserError(f"{path} has no rows with a text; give it a 'text' and a 'label' for each comment")
    label_column = _find_label_column(path, table, rows, options.label_column)
    tell(f"The texts are in the column {excerpt(table.text_column)}, and the labels in {excerpt(label_column)}.")

    if keyless := [row for row in rows if label_column not in row.cells]:  # in JSON, such as a quoted parent comment
        tell(f"Rows left out for having no {excerpt(label_column)}: {len(keyless):,}, first at {keyless[0].place}.")
        rows = [row for row in rows if label_column in row.cells]
    if skip_unlabelled:
        labelled = [row for row in rows if _filled(row, label_column)]
        if not labelled:
            raise UserError(f"{path} has no labels yet; write 1 (toxic) or 0 in the column {excerpt(label_column)}")
        if len(labelled) < len(rows):
            tell(f"Rows left out for having no label: {len(rows) - len(labelled):,} of {len(rows):,}.")
        rows = labelled
    if textless := [row for row in rows if not row.text.strip()]:
        tell(f"Rows with a label and no text: {len(textless):,}, first at {textless[0].place}.")
    disguised = column_name(table.text_column) == "pert_comment_text"
    return [(row, _example(row, label_column, disguised)) for row in rows]


def _find_label_column(path: Path, table: Table, rows: list[Row], named: str | None) -> str:
    others = [heading for heading in table.columns if heading != table.text_column]
    if named is not None:
        candidates = matching(others, [column_name(named)])
    else:
        # Jigsaw's `target` is the label, but in many hate speech data sets it is the group that is attacked.
        groups = [heading for heading in matching(others, ["target"]) if not _holds_labels(rows, heading)]
        candidates = [heading for heading in matching(others, LABEL_COLUMNS) if heading not in groups]
    return only_column(str(path), "label", named, candidates, table.columns)


def _holds_labels(rows: list[Row], column: str) -> bool:
    values = (row.cells.get(column) for row in rows)
    spellings = {str(value).strip() for value in values if value is not None} - {""}
    return bool(spellings) and all(_parse_label(spelling) is not None for spelling in spellings)


def _example(row: Row, label_column: str, disguised: bool) -> Example:
    original = _filled(row, "original")
    if disguised:  # in DynEscape, Jigsaw's comment_text is the comment before it was disguised
        original = original or _filled(row, "comment_text")
    fine = tuple(_label(row, name, name) if _filled(row, name) else None for name in FINE_LABELS)
    return Example(row.text, _label(row, label_column, "label"), original, fine)


def _filled(row: Row, column: str) -> str | None:
    cell = row.get(column)
    return cell if cell and cell.strip() else None


def _label(row: Row, column: str, name: str) -> int:
    cell = row.get(column) or ""
    label = _parse_label(cell)
    if label is None:
        raise row.error(f"the {name} is {excerpt(cell)}; use 0/1, true/false, toxic/non-toxic or a score from 0 to 1")
    return label


def _parse_label(cell: str) -> int | None:
    word = "".join(cell.lower().replace("-", " ").replace("_", " ").split())
    if word in LABEL_WORDS:
        return LABEL_WORDS[word]
    try:
        score = float(cell.replace(",", "."))  # between 0 and 1, a comma can only be the decimal one
    except ValueError:
        return None
    return int(score >= 0.5) if 0 <= score <= 1 else None
