"""What `eval` finds beyond a run's figures: thresholds, mistakes, and how two models differ. It quotes users' text."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from statistics import fmean
from typing import Any

from minicontiguard.detector import Detector
from minicontiguard.errors import UserError
from minicontiguard.measure import metrics
from minicontiguard.measure.evaluation import (
    Scored,
    by_domain,
    columns,
    figures_of,
    finer_columns,
    summarise,
    unreadable,
)

ROUND_THRESHOLDS = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)


@dataclass(frozen=True)
class Trial:
    """A model's assessments of labelled texts, and the thresholds at which they are judged."""

    model: str
    scored: list[Scored]
    thresholds: dict[str, float]  # for "toxic" and each finer label
    chosen: dict[str, dict[str, Any]]  # the operating points of those that were chosen on these rows
    allow_unreadable: bool

    @property
    def threshold(self) -> float:
        return self.thresholds["toxic"]

    def has_verdict(self, row: Scored) -> bool:
        """A low score says nothing of a text that could not be read."""
        return self.allow_unreadable or row.found.readable or row.found.score >= self.threshold

    @cached_property
    def rows(self) -> list[Scored]:
        """Those that the figures are of. The others are set apart."""
        rows = list(filter(self.has_verdict, self.scored))
        if not rows:
            raise UserError(f"the model {self.model} can read none of these texts; use one that knows their language")
        return rows

    def with_chosen(self, name: str, point: dict[str, Any]) -> "Trial":
        thresholds = self.thresholds | {name: point["threshold"]}
        return replace(self, thresholds=thresholds, chosen=self.chosen | {name: point})


def trial_of(detector: Detector, scored: list[Scored], wanted_rate: float | None, allow_unreadable: bool) -> Trial:
    """At the detector's own thresholds, or else at those that give a `wanted_rate` of false positives."""
    trial = Trial(detector.id, scored, detector.thresholds, {}, allow_unreadable)
    if not wanted_rate:
        return trial
    rows = scored
    while True:  # a higher threshold sets more rows apart, and the rate is to hold among those that are left
        trial = trial.with_chosen("toxic", metrics.operating_point(*columns(rows), wanted_rate))
        if len(trial.rows) >= len(rows):
            break
        rows = trial.rows
    for name, (scores, labels) in finer_columns(trial.rows).items():
        if any(labels) and metrics.false_positives_allowed(labels, wanted_rate):
            trial = trial.with_chosen(name, metrics.operating_point(scores, labels, wanted_rate))
    return trial


def findings(trial: Trial, rival: Trial | None, base_rate: float | None, examples: int) -> dict[str, Any]:
    """Everything that `eval` reports, as its JSON has it."""
    scores, labels = columns(trial.rows)

    def at(threshold: float) -> dict[str, Any]:
        return {"threshold": threshold, **metrics.count(scores, labels, threshold, base_rate).figures()}

    found: dict[str, Any] = {
        "model": trial.model,
        **summarise(trial.rows, trial.threshold),
        "overall": figures_of(trial.rows, trial.threshold) | {"unreadable": unreadable(trial.scored)},
        "set_apart": set_apart(trial),
        "base_rate": base_rate or fmean(labels),
        "counts_among": metrics.EXPECTED_AMONG if base_rate else len(labels),
        "at_base_rate": at(trial.threshold),
        "average_precision": metrics.average_precision(scores, labels, base_rate),
        "by_threshold": [at(threshold) for threshold in sorted({*ROUND_THRESHOLDS, trial.threshold})],
        "finer_labels": finer_labels(trial),
        "mistakes": worst_mistakes(trial, examples),
    }
    for name, own in by_domain(trial.scored).items():
        if name in found["domains"]:  # not if all of it is set apart
            found["domains"][name]["unreadable"] = unreadable(own)
    if trial.chosen:
        found["chosen"] = trial.chosen["toxic"]
    if rival:
        found["against"] = comparison(trial, rival, base_rate)
    return found


def set_apart(trial: Trial) -> dict[str, dict[str, int]]:
    """For each domain that has texts without a verdict, how many of each label."""
    counts = {}
    for name, own in by_domain([row for row in trial.scored if not trial.has_verdict(row)]).items():
        toxic = sum(row.example.label for row in own)
        counts[name] = {"toxic": toxic, "harmless": len(own) - toxic}
    return counts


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
    """Both models' figures on the rows that both judge, the p-value of each difference, and each flipped verdict."""
    apart_by_rival = set_apart(rival)
    trial, rival = on_shared_rows(trial, rival)
    scores, labels = columns(trial.rows)
    rival_scores, _ = columns(rival.rows)

    def figures(of: Trial) -> dict[str, Any]:
        at_base_rate = metrics.count(*columns(of.rows), of.threshold, base_rate)
        return {"overall": figures_of(of.rows, of.threshold), "at_base_rate": at_base_rate.figures()}

    def mcnemar_among(*wanted: int) -> float | None:
        ours, theirs = rightness(trial, wanted), rightness(rival, wanted)
        return metrics.mcnemar(ours, theirs) if ours else None

    return {
        "model": rival.model,
        "threshold": rival.threshold,
        **figures(rival),
        "set_apart": apart_by_rival,
        "this_model": figures(trial),
        "p_values": {
            "accuracy": mcnemar_among(0, 1),
            "recall": mcnemar_among(1),
            "false_positive_rate": mcnemar_among(0),
            "auc": metrics.delong(scores, rival_scores, labels),
        },
        "flips": flips(trial, rival),
    }


def on_shared_rows(trial: Trial, rival: Trial) -> tuple[Trial, Trial]:
    pairs = zip(trial.scored, rival.scored, strict=True)
    shared = [trial.has_verdict(ours) and rival.has_verdict(theirs) for ours, theirs in pairs]
    ours, theirs = (replace(each, scored=list(compress(each.scored, shared))) for each in (trial, rival))
    return ours, theirs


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
