"""The lesson book: a table of every row that a model was taught. It lies beside the model's folder, and never in it.

Its name has the model's id, so it is found when the folder has been renamed, and never taken for another model's.
"""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from minicontiguard.data.examples import labelled_rows
from minicontiguard.data.splits import fingerprints
from minicontiguard.data.tables import DEFAULTS, Row, TableOptions
from minicontiguard.data.tables.sheets import ENCODING, SheetWriter
from minicontiguard.detector import Detector
from minicontiguard.records import FINE_LABELS, Example
from minicontiguard.system.files import atomic

OWNER_ONLY = 0o600


class Lesson(NamedTuple):
    name: str  # of the folder that it was first taught to
    examples: list[Example]


def path_for(folder: Path, model_id: str) -> Path:
    return folder.with_name(f"{folder.name}.book-{model_id}.csv")


def find(detector: Detector) -> Path | None:
    """A link is followed, and a copy with other thresholds has its original's book."""
    source = detector.loaded_from()
    model_id = source.saved.manifest.about.get("copy_of", detector.id)
    folder = source.folder.resolve()
    own = path_for(folder, model_id)
    return own if own.is_file() else min(folder.parent.glob(f"*.book-{model_id}.csv"), default=None)


def lessons_at(path: Path | None) -> list[Lesson]:
    """Those in the book that `find` found, if any."""
    return lessons_in(labelled_rows(path, skip_unlabelled=True, tell=lambda note: None)) if path else []


def read(path: Path, options: TableOptions = DEFAULTS) -> list[Lesson]:
    """A book's lessons. Any other labelled table is one lesson, without a name."""
    return lessons_in(labelled_rows(path, options, skip_unlabelled=True))


def lessons_in(rows: Sequence[tuple[Row, Example]]) -> list[Lesson]:
    """In the order of their numbers, however the rows were sorted. Rows that were added by hand come last."""
    numbered: dict[tuple[int, str], list[Example]] = defaultdict(list)
    unnumbered = []
    for row, example in rows:
        number, name = (row.get("lesson") or "").strip(), row.get("learnt_as")
        if number.isdecimal() and name is not None:
            numbered[int(number), name].append(example)
        else:
            unnumbered.append(example)
    lessons = [Lesson(name, examples) for (_, name), examples in sorted(numbered.items())]
    return [*lessons, Lesson("", unnumbered)] if unnumbered else lessons


def overruled(lessons: Sequence[Lesson], later: Sequence[Lesson] = ()) -> list[Lesson]:
    """Each text stays only in the last lesson that has it, and in none if one of the `later` ones has it."""
    seen = {fingerprints(example)[0] for lesson in later for example in lesson.examples}
    kept = []
    for name, examples in reversed(lessons):
        own = {fingerprints(example)[0]: example for example in examples}
        kept.append(Lesson(name, [example for key, example in own.items() if key not in seen]))
        seen.update(own)
    return [lesson for lesson in reversed(kept) if lesson.examples]


def rows_of(lessons: Sequence[Lesson]) -> list[Example]:
    return [example for lesson in lessons for example in lesson.examples]


def write(path: Path, lessons: Sequence[Lesson]) -> None:
    with atomic(path) as scratch:
        scratch.touch(OWNER_ONLY)
        with scratch.open("w", encoding=ENCODING, newline="") as file:
            sheet = SheetWriter(file, ["lesson", "learnt_as", "label", "text", "original", *FINE_LABELS])
            rows = ((number, name, example) for number, (name, own) in enumerate(lessons, 1) for example in own)
            for row, (number, name, example) in enumerate(rows, 1):
                cells = {"lesson": number, "learnt_as": name, "label": int(example.label)}
                texts = {"text": example.text, "original": example.original}
                sheet.write(row, cells | texts | dict(zip(FINE_LABELS, example.fine, strict=True)))
