"""The queue as a spreadsheet, which `learn` reads as it is once the labels are filled in."""

from collections.abc import Sequence
from typing import TextIO

from minicontiguard.data.examples import LABEL_COLUMNS
from minicontiguard.data.records import FINE_LABELS
from minicontiguard.data.tables import Table
from minicontiguard.data.tables.carried import CarriedColumns
from minicontiguard.data.tables.rows import TEXT_COLUMNS, column_name
from minicontiguard.data.tables.sheets import SheetWriter
from minicontiguard.review.queue import Entry

# An input's column with one of these names is renamed, or it would be taken for ours, or for what a person teaches.
RESERVED = ("row", "reason", "score", "copies", "original", "learnt_as", *TEXT_COLUMNS, *LABEL_COLUMNS, *FINE_LABELS)


def write_sheet(file: TextIO, queue: Sequence[Entry], table: Table) -> None:
    carried = CarriedColumns(table, RESERVED)
    text = table.text_column if column_name(table.text_column) in TEXT_COLUMNS else "text"
    sheet = SheetWriter(file, ["label", text, "reason", "score", "copies", *carried.columns])
    for comment, reason in queue:
        row, score = comment.row, round(comment.verdict.score, 3)
        ours = {text: row.text, "reason": reason, "score": score, "copies": comment.copies}
        sheet.write(row.number, ours | carried.of(row))
