"""The front door for labelled data: from what follows `--data` to domains with their three splits."""

import math
import random
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from pathlib import Path

from minicontiguard.data import dynescape, sources, starter
from minicontiguard.data import open as open_data
from minicontiguard.data.names import choose
from minicontiguard.data.splits import NO_HISTORY, History
from minicontiguard.data.tables import DEFAULTS, TableOptions
from minicontiguard.errors import UserError
from minicontiguard.records import SPLITS, Dataset, Domain, Example

ENGLISH = ("en",)
VALID_PER_TRAINING_ROW = 0.05
SOURCES_HINT = "give a file, a folder, 'starter', 'dynescape' or 'open'"


def load(
    source: str | Sequence[str],
    names: Sequence[str] | None = None,
    fraction: float = 1.0,
    seed: int = 0,
    options: TableOptions = DEFAULTS,
    languages: Collection[str] = ENGLISH,
) -> Dataset:
    """The named domains, or all, of one source or several, ready to be learnt.

    Of the open sets, "all" is those that are in the `languages`.
    Every split has both labels: in each domain, or over all of them where they are learnt together.
    `seed` only picks the `fraction` of the training split. The splits themselves depend on the data alone.
    """
    if not 0 < fraction <= 1:
        raise UserError(f"the fraction is {fraction}; choose one above 0 and at most 1")
    dataset = _read_all(source, names, test_only=False, options=options, languages=languages)
    if dataset.together:
        _require_both_labels(f"the data chosen from {_title(source)}", _joined("all", dataset.domains))
    else:
        for domain in dataset.domains:
            _require_both_labels(f"the domain '{domain.name}' of {_title(source)}", domain)
    if fraction == 1:
        return dataset
    note = f"Training uses {fraction * 100:g}% of each label in each training split, drawn with seed {seed}."
    thinned = [thin(domain, fraction, seed) for domain in dataset.domains]
    return replace(dataset, domains=thinned, notes=[*dataset.notes, note])


def load_test(
    source: str | Sequence[str],
    names: Sequence[str] | None = None,
    options: TableOptions = DEFAULTS,
    languages: Collection[str] = ENGLISH,
    history: History = NO_HISTORY,
) -> Dataset:
    """The test splits alone. One label is enough here.

    Of a file that has no splits, it is every row but those that the models of the `history` learnt from.
    """
    dataset = _read_all(source, names, test_only=True, options=options, languages=languages, history=history)
    for domain in dataset.domains:
        if not domain.test:
            subject = f"the domain '{domain.name}' of {_title(source)}"
            raise UserError(f"{subject} has no test split; add one, or leave it out")
    return dataset


def _listed(source: str | Sequence[str]) -> list[str]:
    return [source] if isinstance(source, str) else list(dict.fromkeys(source))


def _title(source: str | Sequence[str]) -> str:
    return " and ".join(_listed(source))


def _read_all(
    source: str | Sequence[str],
    names: Sequence[str] | None,
    test_only: bool,
    options: TableOptions,
    languages: Collection[str],
    history: History = NO_HISTORY,
) -> Dataset:
    """Several sources make one data set, in which the domains of one name are one domain."""
    listed = _listed(source)
    if not listed:
        raise UserError(f"no data is named; {SOURCES_HINT}")
    if len(listed) == 1:
        return _read(listed[0], names, test_only, options, languages, history)
    parts = [_read(each, None, test_only, options, languages, history) for each in listed]
    by_name = defaultdict(list)
    for part in parts:
        for domain in part.domains:
            by_name[domain.name].append(domain)
    chosen = list(by_name) if names is None else choose(names, by_name)
    return Dataset(
        domains=[_joined(name, by_name[name]) for name in chosen],
        notes=[note for part in parts for note in part.notes],
        together=any(part.together for part in parts),
    )


def _read(
    source: str,
    names: Sequence[str] | None,
    test_only: bool,
    options: TableOptions,
    languages: Collection[str],
    history: History,
) -> Dataset:
    if source.lower() == "starter":
        return starter.read(names, test_only)
    if source.lower() == "dynescape":
        return dynescape.read(names, test_only)
    if source.lower() == "open":
        return open_data.read(None, names, test_only, languages)
    path = Path(source).expanduser()
    if not source or not path.exists():
        raise UserError(f"found no data at '{source}'; {SOURCES_HINT}")
    if not path.is_dir():
        return sources.read_file(path, names, test_only, options, history)
    if open_data.is_laid_out_in(path):
        return open_data.read(path, names, test_only, languages)
    return sources.read_folder(path, names, test_only, options)


def _joined(name: str, domains: Sequence[Domain]) -> Domain:
    return Domain(name, *([example for domain in domains for example in getattr(domain, split)] for split in SPLITS))


def _require_both_labels(subject: str, domain: Domain) -> None:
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
    train = _drawn(domain.train, lambda count: max(1, round(fraction * count)), f"{seed}/{domain.name}")
    return replace(domain, train=train)


def capped(domain: Domain, per_label: int, seed: int) -> Domain:
    """Keep at most that many training rows of each label, and validation rows in proportion."""
    valid_per_label = math.ceil(VALID_PER_TRAINING_ROW * per_label)
    train = _drawn(domain.train, lambda _: per_label, f"{seed}/{domain.name}")
    valid = _drawn(domain.valid, lambda _: valid_per_label, f"{seed}/{domain.name}")
    return replace(domain, train=train, valid=valid)


def _drawn(examples: Sequence[Example], how_many: Callable[[int], int], seed: str) -> list[Example]:
    """Some of each label, in their order. `how_many` is told how many there are."""
    rng = random.Random(seed)
    kept: list[int] = []
    for label in (0, 1):
        indices = [index for index, example in enumerate(examples) if example.label == label]
        rng.shuffle(indices)
        kept += indices[: how_many(len(indices))]
    return [examples[index] for index in sorted(kept)]
