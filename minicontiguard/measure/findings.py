"""What `eval` finds beyond a run's figures: thresholds, mistakes, and how two models differ. It quotes users' text."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from minicontiguard.detector import Detector
from minicontiguard.measure import metrics, paired
from minicontiguard.measure.evaluation import Scored, columns, figures_of, finer_columns, summarise

ROUND_THRESHOLDS = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)


@dataclass(frozen=True)
class Trial:
    """A model's assessments of labelled texts, and the thresholds at which they are judged."""

    model: str
    rows: list[Scored]
    thresholds: dict[str, float]  # for "toxic" and each finer label
    chosen: dict[str, dict[str, Any]]  # the operating points of those that were chosen on these rows

    @property
    def threshold(self) -> float:
        return self.thresholds["toxic"]


def trial_of(detector: Detector, rows: list[Scored], wanted_rate: float | None) -> Trial:
    """At the detector's own thresholds, or else at those that give a `wanted_rate` of false positives."""
    chosen = {}
    if wanted_rate:
        chosen["toxic"] = metrics.operating_point(*columns(rows), wanted_rate)
        for name, (scores, labels) in finer_columns(rows).items():
            if any(labels) and metrics.false_positives_allowed(labels, wanted_rate):
                chosen[name] = metrics.operating_point(scores, labels, wanted_rate)
    thresholds = detector.thresholds | {name: point["threshold"] for name, point in chosen.items()}
    return Trial(detector.id, rows, thresholds, chosen)


def findings(trial: Trial, rival: Trial | None, base_rate: float | None, examples: int) -> dict[str, Any]:
    """Everything that `eval` reports, as its JSON has it."""
    scores, labels = columns(trial.rows)

    def at(threshold: float) -> dict[str, Any]:
        return {"threshold": threshold, **metrics.count(scores, labels, threshold, base_rate).figures()}

    found = {
        "model": trial.model,
        **summarise(trial.rows, trial.threshold),
        "overall": figures_of(trial.rows, trial.threshold),
        "base_rate": base_rate or fmean(labels),
        "counts_among": metrics.EXPECTED_AMONG if base_rate else len(labels),
        "at_base_rate": at(trial.threshold),
        "average_precision": metrics.average_precision(scores, labels, base_rate),
        "by_threshold": [at(threshold) for threshold in sorted({*ROUND_THRESHOLDS, trial.threshold})],
        "finer_labels": finer_labels(trial),
        "mistakes": worst_mistakes(trial, examples),
    }
    if trial.chosen:
        found["chosen"] = trial.chosen["toxic"]
    if rival:
        found["against"] = comparison(trial, rival, base_rate)
    return found


def finer_labels(trial: Trial) -> dict[str, dict[str, Any]]:
    return {
        name: {
            "threshold": trial.thresholds[name],
            "chosen": name in trial.chosen,
            **metrics.count(scores, labels, trial.thresholds[name]).figures(),
        }
        for name, (scores, labels) in finer_columns(trial.rows).items()
    }


def worst_mistakes(trial: Trial, count: int) -> dict[str, list[dict[str, Any]]]:
    """The wrong verdicts of which the model was surest, each text once."""
    wrong = {(row.example.text, row.example.label): row for row in trial.rows if not row.is_right(trial.threshold)}
    surest_first = sorted(wrong.values(), key=lambda row: -abs(row.found.score - row.example.label))
    false_positives = [row for row in surest_first if not row.example.label]
    false_negatives = [row for row in surest_first if row.example.label]
    return {
        "false_positives": [quoted(row) for row in false_positives[:count]],
        "false_negatives": [quoted(row) for row in false_negatives[:count]],
    }


def quoted(row: Scored) -> dict[str, Any]:
    domain, example, found = row
    return {
        "domain": domain,
        "label": example.label,
        "score": found.score,
        "readable": found.readable,
        "text": example.text,
    }


def comparison(trial: Trial, rival: Trial, base_rate: float | None) -> dict[str, Any]:
    """The rival's figures on the same rows, the p-value of each difference, and every verdict that flipped."""
    scores, labels = columns(trial.rows)
    rival_scores, _ = columns(rival.rows)

    def mcnemar_among(*wanted: int) -> float | None:
        ours, theirs = rightness(trial, wanted), rightness(rival, wanted)
        return paired.mcnemar(ours, theirs) if ours else None

    return {
        "model": rival.model,
        "threshold": rival.threshold,
        "overall": figures_of(rival.rows, rival.threshold),
        "at_base_rate": metrics.count(rival_scores, labels, rival.threshold, base_rate).figures(),
        "p_values": {
            "accuracy": mcnemar_among(0, 1),
            "recall": mcnemar_among(1),
            "false_positive_rate": mcnemar_among(0),
            "auc": paired.delong(scores, rival_scores, labels),
        },
        "flips": flips(trial, rival),
    }


def rightness(trial: Trial, labels: Sequence[int]) -> list[bool]:
    return [row.is_right(trial.threshold) for row in trial.rows if row.example.label in labels]


def flips(trial: Trial, rival: Trial) -> dict[str, list[dict[str, Any]]]:
    """The texts that only this model gets right, and those that only the rival does. The largest moves come first."""
    pairs = zip(trial.rows, rival.rows, strict=True)
    fixed: list[dict[str, Any]] = []
    broken: list[dict[str, Any]] = []
    for ours, theirs in sorted(pairs, key=lambda pair: -abs(pair[0].found.score - pair[1].found.score)):
        right = ours.is_right(trial.threshold)
        if right != theirs.is_right(rival.threshold):
            (fixed if right else broken).append(quoted(ours) | {"against_score": theirs.found.score})
    return {"fixed": fixed, "broken": broken}
