"""The front door for labelled data: from what follows `--data` to domains with their three splits."""

import random
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from minicontiguard.data import dynescape, sources, starter
from minicontiguard.data.records import SPLITS, Dataset, Domain
from minicontiguard.errors import UserError


def load(source: str, names: Sequence[str] | None = None, fraction: float = 1.0, seed: int = 0) -> Dataset:
    """The named domains, or all, ready to be learnt: every split of each has both labels.

    `seed` only picks the `fraction` of the training split. The splits themselves depend on the data alone.
    """
    if not 0 < fraction <= 1:
        raise UserError(f"the fraction is {fraction}; choose one above 0 and at most 1")
    dataset = _read(source, names, test_only=False)
    for domain in dataset.domains:
        _require_both_labels(source, domain)
    if fraction == 1:
        return dataset
    note = f"Training uses {fraction * 100:g}% of each label in each training split, drawn with seed {seed}."
    return Dataset([thin(domain, fraction, seed) for domain in dataset.domains], [*dataset.notes, note])


def load_test(source: str, names: Sequence[str] | None = None) -> Dataset:
    """The test splits alone, or every row of a file that has no splits. One label is enough here."""
    dataset = _read(source, names, test_only=True)
    for domain in dataset.domains:
        if not domain.test:
            raise UserError(f"the domain '{domain.name}' of {source} has no test split; add one, or leave it out")
    return dataset


def _read(source: str, names: Sequence[str] | None, test_only: bool) -> Dataset:
    if source.lower() == "starter":
        return starter.read(names, test_only)
    if source.lower() == "dynescape":
        return dynescape.read(names, test_only)
    path = Path(source).expanduser()
    if not source or not path.exists():
        raise UserError(f"found no data at '{source}'; give a file, a folder, 'starter' or 'dynescape'")
    return (sources.read_folder if path.is_dir() else sources.read_file)(path, names, test_only)


def _require_both_labels(source: str, domain: Domain) -> None:
    subject = f"the domain '{domain.name}' of {source}"
    labels = {split: {example.label for example in getattr(domain, split)} for split in SPLITS}
    for label, kind in enumerate(("harmless", "toxic")):
        if not any(label in present for present in labels.values()):
            raise UserError(f"{subject} has no {kind} comments; training needs both kinds")
    for split, present in labels.items():
        if len(present) < 2:
            lack = "has only one label" if present else "is empty"
            mend = "each split needs both labels, which takes at least 5 different comments of each in all"
            raise UserError(f"{subject} has too few rows: its {split} split {lack}; {mend}")


def thin(domain: Domain, fraction: float, seed: int) -> Domain:
    """Keep that share of each label, at least one row. Under one seed, a smaller share is part of a larger one."""
    rng = random.Random(f"{seed}/{domain.name}")
    kept: list[int] = []
    for label in (0, 1):
        indices = [index for index, example in enumerate(domain.train) if example.label == label]
        rng.shuffle(indices)
        kept += indices[: max(1, round(fraction * len(indices)))]
    return replace(domain, train=[domain.train[index] for index in sorted(kept)])
