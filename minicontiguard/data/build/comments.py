"""The comments that a benchmark is made from."""

from dataclasses import dataclass
from pathlib import Path

from minicontiguard.data.examples import labelled_rows
from minicontiguard.data.perturb import WORD
from minicontiguard.data.tables import DEFAULTS, TableOptions


@dataclass(frozen=True, slots=True)
class Comment:
    id: str
    text: str
    label: int  # 1 is toxic
    fine: tuple[int | None, ...]  # as in `Example`

    @property
    def words(self) -> list[str]:
        """In lower case, and split as the perturbations split them."""
        return [word.lower() for word in WORD.findall(self.text)]


def read_comments(path: Path, options: TableOptions = DEFAULTS) -> list[Comment]:
    """A row without an id gets its number. A row that is disguised already gives its original."""
    return [
        Comment(row.get("id") or str(number), example.original or example.text, example.label, example.fine)
        for number, (row, example) in enumerate(labelled_rows(path, options), 1)
    ]
