"""An input's other columns, carried through to a command's output so that results join back."""

from collections.abc import Iterable
from typing import Any

from minicontiguard.data.tables.rows import Row, Table, column_name, excerpt
from minicontiguard.system.terminal import say

PREFIX = "input_"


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
