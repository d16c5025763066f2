"""What the readers share: a file's rows in, examples out, and splits that depend on the data alone."""

import csv
import hashlib
import io
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from minicontiguard.data.open.words import is_rude, swears
from minicontiguard.records import FINE_LABELS, Example

Row = dict[str, str]
Rule = Callable[[Row], Example | None]  # what a row becomes; None drops it

MOST_VALID, MOST_TEST = 1000, 3000
NO_FINE_LABELS = (0,) * len(FINE_LABELS)


class Splits(NamedTuple):
    train: list[Example]
    valid: list[Example]
    test: list[Example]


def read_table(path: Path, delimiter: str = ",") -> Iterator[Row]:
    content = path.read_bytes().decode()
    content = re.sub(r"\r(?!\n)", " ", content)  # DynaHate leaves these unquoted, where they would end the row
    return csv.DictReader(io.StringIO(content, newline=""), delimiter=delimiter)


def examples(rows: Iterable[Row], rule: Rule) -> list[Example]:
    return [example for row in rows if (example := rule(row)) and example.text]


def toxic(text: str, **fine: bool | None) -> Example:
    return Example(text, 1, fine=fine_labels(**fine))


def toxic_if_rude(text: str, **fine: bool | None) -> Example | None:
    """For a kind that is often milder than toxicity, or shows only in its thread: keep the rows that are plainly so."""
    return toxic(text, **fine) if is_rude(text) else None


def harmless(text: str) -> Example | None:
    """Swearing is toxic to us, so a row that a set calls harmless in spite of it is dropped."""
    return None if swears(text) else Example(text, 0, fine=NO_FINE_LABELS)


def harmless_if_polite(text: str) -> Example | None:
    """For a row that nobody checked for insults."""
    return None if is_rude(text) else Example(text, 0, fine=NO_FINE_LABELS)


def fine_labels(**known: bool | None) -> tuple[int | None, ...]:
    return tuple(None if (value := known.get(name)) is None else int(value) for name in FINE_LABELS)


def shuffle_key(text: str) -> bytes:
    """Sorting by this shuffles alike on every machine, and whatever the order of the rows."""
    return hashlib.sha1(text.encode()).digest()


def shuffled(rows: Iterable[Example]) -> list[Example]:
    return sorted(rows, key=lambda example: shuffle_key(example.text))


def published_splits(train: list[Example], valid: list[Example], test: list[Example]) -> Splits:
    """A set's own splits, but for the validation rows that we do not need, which are trained on."""
    valid = shuffled(valid)
    return Splits(train + valid[MOST_VALID:], valid[:MOST_VALID], test)


def grouped(rows: Iterable[Row], column: str, rule: Rule) -> dict[str, list[Example]]:
    """The examples of each thread, match or whatever else the column names."""
    groups: dict[str, list[Example]] = defaultdict(list)
    for row in rows:
        groups[row[column]] += examples([row], rule)
    return groups


def generated_splits(groups: dict[str, list[Example]]) -> Splits:
    """A tenth for validation and a fifth for the test, within their limits. No group is torn apart."""
    total = sum(map(len, groups.values()))
    return divide(groups, valid=min(total // 10, MOST_VALID), test=min(total // 5, MOST_TEST))


def divide(groups: dict[str, list[Example]], valid: int, test: int) -> Splits:
    """Deal whole groups to validation until it has that many rows, then to the test, and the rest to training."""
    splits = Splits([], [], [])
    for name in sorted(groups, key=shuffle_key):
        if len(splits.valid) < valid:
            splits.valid.extend(groups[name])
        elif len(splits.test) < test:
            splits.test.extend(groups[name])
        else:
            splits.train.extend(groups[name])
    return splits
