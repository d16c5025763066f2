"""Measuring a detector on test splits: the figures that `train` and `eval` both report. They quote no text."""

import random
from collections.abc import Sequence
from statistics import fmean
from typing import Any, NamedTuple

from minicontiguard.detector import Assessment, Detector
from minicontiguard.measure import metrics
from minicontiguard.records import FINE_LABELS, Domain, Example
from minicontiguard.system.terminal import Progress

PROGRESS_STEP = 256  # texts. They come in batches, so the time that the first one took says nothing of the pace


class Scored(NamedTuple):
    domain: str
    example: Example
    found: Assessment

    def is_right(self, threshold: float) -> bool:
        return (self.found.score >= threshold) == self.example.label


def sample(domain: Domain, size: int) -> list[int]:
    """Which of a domain's test texts stand for it between moments: the same ones at every moment, in every run."""
    return random.Random(domain.name).sample(range(len(domain.test)), min(size, len(domain.test)))


def accuracy(detector: Detector, examples: Sequence[Example]) -> float:
    scores = detector.score(example.text for example in examples)
    return metrics.measure(scores, [example.label for example in examples])["accuracy"]


def sampled_accuracies(detector: Detector, domains: Sequence[Domain], size: int) -> list[float]:
    """One row of the accuracy matrix."""
    return [accuracy(detector, [domain.test[n] for n in sample(domain, size)]) for domain in domains]


def evaluate(detector: Detector, domains: Sequence[Domain], by_text: bool = False) -> dict[str, Any]:
    """The figures on the whole of each test split.

    `by_text` adds, for paired comparisons, whether each verdict was right: a string of 0s and 1s for each domain.
    """
    rows = score_test_splits(detector, domains)
    figures = {"model": detector.id, **summarise(rows, detector.threshold)}
    if by_text:
        figures["right"] = {
            name: "".join("1" if row.is_right(detector.threshold) else "0" for row in own)
            for name, own in by_domain(rows).items()
        }
    return figures


def score_test_splits(detector: Detector, domains: Sequence[Domain], workers: int | None = 1) -> list[Scored]:
    """The detector is given the text and nothing else."""
    examples = [(domain.name, example) for domain in domains for example in domain.test]
    assessments = detector.assess([example.text for _, example in examples], workers=workers)
    progress, rows = Progress(len(examples)), []
    for (name, example), found in zip(examples, assessments, strict=True):
        rows.append(Scored(name, example, found))
        if len(rows) % PROGRESS_STEP == 0:
            progress.update(len(rows), f"testing on {name}")
    return rows


def summarise(rows: Sequence[Scored], threshold: float) -> dict[str, Any]:
    """Each domain's figures, their mean accuracy, and calibration and the finer labels over all the texts."""
    domains = {name: figures_of(own, threshold) for name, own in by_domain(rows).items()}
    return {
        "threshold": threshold,
        "domains": domains,
        "mean_accuracy": fmean(figures["accuracy"] for figures in domains.values()),
        "calibration_error": metrics.calibration_error(*columns(rows)),
        "fine_auc": {name: metrics.auc(*own) for name, own in finer_columns(rows).items()},
        "enriched": fmean(row.found.enriched for row in rows),
    }


def figures_of(rows: Sequence[Scored], threshold: float) -> dict[str, Any]:
    scores, labels = columns(rows)
    return {
        **metrics.measure(scores, labels, threshold),
        **metrics.count(scores, labels, threshold).figures(),
        "unreadable": unreadable(rows),
        "hate_only": any(row.example.hate_only for row in rows),
    }


def unreadable(rows: Sequence[Scored]) -> float:
    return fmean(not row.found.readable for row in rows)


def by_domain(rows: Sequence[Scored]) -> dict[str, list[Scored]]:
    domains: dict[str, list[Scored]] = {}
    for row in rows:
        domains.setdefault(row.domain, []).append(row)
    return domains


def columns(rows: Sequence[Scored]) -> tuple[list[float], list[int]]:
    """The scores, and the labels."""
    return [row.found.score for row in rows], [row.example.label for row in rows]


def finer_columns(rows: Sequence[Scored]) -> dict[str, tuple[list[float], list[int]]]:
    """The same for each finer label that both the data and the model have, from the rows where it is known."""
    finer: dict[str, tuple[list[float], list[int]]] = {}
    for column, name in enumerate(FINE_LABELS):
        for _, example, found in rows:
            label = example.fine[column]
            if label is not None and name in found.labels:
                scores, labels = finer.setdefault(name, ([], []))
                scores.append(found.labels[name])
                labels.append(label)
    return finer
