"""How good scores are, given the labels. A figure that the labels leave undefined is None."""

import math
from collections.abc import Sequence
from statistics import fmean
from typing import Any

import numpy as np

from minicontiguard.data.records import FINE_LABELS, Example
from minicontiguard.detector import THRESHOLD, Assessment
from minicontiguard.errors import UserError

CALIBRATION_BINS = 15
THRESHOLD_STEPS = 10**6  # a chosen threshold has six decimals, so that it can be copied exactly
Z_95 = 1.645  # one-sided


def auc(scores: Sequence[float], labels: Sequence[int]) -> float | None:
    """The chance that a random positive outscores a random negative, a tie counting half."""
    score, positive = np.array(scores), np.array(labels) == 1
    if positive.all() or not positive.any():
        return None
    negatives = np.sort(score[~positive])
    beaten = negatives.searchsorted(score[positive], "left") + negatives.searchsorted(score[positive], "right")
    return float(beaten.mean() / 2 / len(negatives))


def calibration_error(scores: Sequence[float], labels: Sequence[int]) -> float:
    """The gap between the score and the share of toxic texts, averaged over equal-width bins of the score."""
    score = np.array(scores)
    bins = np.minimum((score * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)
    return float(np.abs(np.bincount(bins, score - labels)).sum() / len(score))


def measure(scores: Sequence[float], labels: Sequence[int], threshold: float = THRESHOLD) -> dict[str, Any]:
    flagged, toxic = np.array(scores) >= threshold, np.array(labels) == 1
    return {
        "texts": len(labels),
        "accuracy": float((flagged == toxic).mean()),
        "recall": float(flagged[toxic].mean()) if toxic.any() else None,
        "false_positive_rate": None if toxic.all() else float(flagged[~toxic].mean()),
        "auc": auc(scores, labels),
    }


def wilson(share: float, count: int, z: float) -> tuple[float, float]:
    """Wilson's interval for a share of that many trials, `z` standard errors to each side."""
    pseudo = z**2 / count
    centre, half = share + pseudo / 2, math.sqrt(pseudo * (share * (1 - share) + pseudo / 4))
    return max(0, (centre - half) / (1 + pseudo)), (centre + half) / (1 + pseudo)


def operating_point(scores: Sequence[float], labels: Sequence[int], wanted: float) -> dict[str, Any]:
    """The lowest threshold at which the false-positive rate is at most `wanted`, and what it gives."""
    harmless = sorted((score for score, label in zip(scores, labels, strict=True) if not label), reverse=True)
    n = len(harmless)
    if not (allowed := math.floor(round(wanted * n, 9))):
        needed = math.ceil(1 / wanted)
        raise UserError(f"{n} harmless texts cannot show a rate of {wanted:g}; give at least {needed}, or ask for more")
    threshold = min(1, (math.floor(harmless[min(allowed, n - 1)] * THRESHOLD_STEPS) + 1) / THRESHOLD_STEPS)
    found = measure(scores, labels, threshold)
    _, at_most = wilson(found["false_positive_rate"], n, Z_95)
    return {"threshold": threshold, **found, "false_positive_rate_at_most": at_most}


def columns(rows: list[tuple[Example, Assessment]]) -> tuple[list[float], list[int]]:
    return [assessment.score for _, assessment in rows], [example.label for example, _ in rows]


def summarise(domains: dict[str, list[tuple[Example, Assessment]]], threshold: float = THRESHOLD) -> dict[str, Any]:
    """Each domain's figures, their mean accuracy, and calibration and the finer labels over all the texts."""
    by_domain = {name: measure(*columns(rows), threshold) for name, rows in domains.items()}
    everything = [row for rows in domains.values() for row in rows]
    fine = {}
    for column, name in enumerate(FINE_LABELS):
        known = [(a.labels[name], y) for e, a in everything if (y := e.fine[column]) is not None and name in a.labels]
        if known:
            fine[name] = auc([score for score, _ in known], [label for _, label in known])
    return {
        "domains": by_domain,
        "mean_accuracy": fmean(figures["accuracy"] for figures in by_domain.values()),
        "calibration_error": calibration_error(*columns(everything)),
        "fine_auc": fine,
        "enriched": fmean(assessment.enriched for _, assessment in everything),
    }


def forgetting(matrix: Sequence[Sequence[float]]) -> float | None:
    """How far each earlier domain ends below its best at any earlier moment, on average (Chaudhry et al., 2018).

    Row t of `matrix` is the accuracy on domains 0 to t after learning domain t. A negative result is a gain.
    """
    *earlier, last = matrix
    drops = [max(row[domain] for row in earlier[domain:]) - last[domain] for domain in range(len(earlier))]
    return fmean(drops) if drops else None
