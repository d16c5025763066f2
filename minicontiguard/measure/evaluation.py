"""Measuring a detector as it learns. Nothing here feeds back into training."""

import random
from collections.abc import Sequence
from typing import Any

from minicontiguard.data.records import Domain, Example
from minicontiguard.detector import THRESHOLD, Assessment, Detector
from minicontiguard.measure import metrics
from minicontiguard.system.terminal import Progress


def sample(domain: Domain, size: int) -> list[int]:
    """Which of a domain's test texts stand for it between moments: the same ones at every moment, in every run."""
    return random.Random(domain.name).sample(range(len(domain.test)), min(size, len(domain.test)))


def accuracy(detector: Detector, examples: Sequence[Example]) -> float:
    scores = detector.score(example.text for example in examples)
    return metrics.measure(scores, [example.label for example in examples])["accuracy"]


def sampled_accuracies(detector: Detector, domains: Sequence[Domain], size: int) -> list[float]:
    """One row of the accuracy matrix."""
    return [accuracy(detector, [domain.test[n] for n in sample(domain, size)]) for domain in domains]


def evaluate(
    detector: Detector,
    domains: Sequence[Domain],
    threshold: float = THRESHOLD,
    wanted_rate: float | None = None,
    by_text: bool = False,
) -> dict[str, Any]:
    """The figures on the whole of each test split. The detector is given the text and nothing else.

    With a `wanted_rate` of false positives, they are at the threshold that gives it. `by_text` adds, for paired
    comparisons, whether each verdict was right: a string of 0s and 1s for each domain.
    """
    progress, done = Progress(sum(len(domain.test) for domain in domains)), 0
    rows: dict[str, list[tuple[Example, Assessment]]] = {domain.name: [] for domain in domains}
    for domain in domains:
        for row in zip(domain.test, detector.assess(example.text for example in domain.test), strict=True):
            rows[domain.name].append(row)
            progress.update(done := done + 1, f"testing on {domain.name}")
    figures: dict[str, Any] = {"model": detector.id, "threshold": threshold}
    if wanted_rate:
        chosen = metrics.operating_point(*metrics.columns([row for own in rows.values() for row in own]), wanted_rate)
        figures |= {"threshold": chosen["threshold"], "chosen": chosen}
    if by_text:
        figures["right"] = {
            name: "".join("01"[(found.score >= figures["threshold"]) == example.label] for example, found in own)
            for name, own in rows.items()
        }
    return figures | metrics.summarise(rows, figures["threshold"])
