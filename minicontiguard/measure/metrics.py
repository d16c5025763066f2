"""How good scores are, whether two models differ, and what was forgotten. A figure that is undefined is None."""

import math
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from minicontiguard.detector import THRESHOLD
from minicontiguard.errors import UserError

CALIBRATION_BINS = 15
THRESHOLD_STEPS = 10**6  # a chosen threshold has six decimals, so that it can be copied exactly
Z_95 = 1.645  # one-sided
EXPECTED_AMONG = 10_000  # counts at another base rate are those expected among this many texts


class Counts(NamedTuple):
    """A confusion matrix."""

    true_positives: float
    false_positives: float
    false_negatives: float
    true_negatives: float

    @property
    def accuracy(self) -> float:
        return (self.true_positives + self.true_negatives) / sum(self)

    @property
    def precision(self) -> float | None:
        return share_of(self.true_positives, rest=self.false_positives)

    @property
    def recall(self) -> float | None:
        return share_of(self.true_positives, rest=self.false_negatives)

    @property
    def false_positive_rate(self) -> float | None:
        return share_of(self.false_positives, rest=self.true_negatives)

    def figures(self) -> dict[str, Any]:
        rates = {"precision": self.precision, "recall": self.recall, "false_positive_rate": self.false_positive_rate}
        return rates | self._asdict()


def share_of(part: float, rest: float) -> float | None:
    return part / (part + rest) if part + rest else None


def weights(labels: Sequence[int], base_rate: float | None) -> np.ndarray:
    """How many texts each one stands for: itself, or its part of `EXPECTED_AMONG` of which `base_rate` are toxic."""
    toxic = np.array(labels) == 1
    if base_rate is None:
        return np.ones(len(toxic), dtype=int)
    if toxic.all() or not toxic.any():
        raise UserError("figures at another base rate need toxic and harmless texts; add the missing kind")
    return EXPECTED_AMONG * np.where(toxic, base_rate / toxic.sum(), (1 - base_rate) / (~toxic).sum())


def count(scores: Sequence[float], labels: Sequence[int], threshold: float, base_rate: float | None = None) -> Counts:
    flagged, toxic = np.array(scores) >= threshold, np.array(labels) == 1
    weight = weights(labels, base_rate)
    cells = (flagged & toxic, flagged & ~toxic, ~flagged & toxic, ~flagged & ~toxic)
    return Counts(*(weight[cell].sum().item() for cell in cells))


def measure(scores: Sequence[float], labels: Sequence[int], threshold: float = THRESHOLD) -> dict[str, Any]:
    counts = count(scores, labels, threshold)
    return {
        "texts": len(labels),
        "accuracy": counts.accuracy,
        "recall": counts.recall,
        "false_positive_rate": counts.false_positive_rate,
        "auc": auc(scores, labels),
    }


def share_beaten(scores: np.ndarray, rivals: np.ndarray) -> np.ndarray:
    """For each score, the share of the rivals that lie below it, a tie counting half."""
    ordered = np.sort(rivals)
    below, not_above = ordered.searchsorted(scores, "left"), ordered.searchsorted(scores, "right")
    return (below + not_above) / 2 / len(rivals)


def auc(scores: Sequence[float], labels: Sequence[int]) -> float | None:
    """The chance that a random toxic text outscores a random harmless one."""
    score, toxic = np.array(scores), np.array(labels) == 1
    if toxic.all() or not toxic.any():
        return None
    return float(share_beaten(score[toxic], score[~toxic]).mean())


def precision_recall_curve(
    scores: Sequence[float], labels: Sequence[int], base_rate: float | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Precision and recall with each distinct score as the threshold, from the highest down. Some text is toxic."""
    _, ranks = np.unique(-np.array(scores), return_inverse=True)
    weight = weights(labels, base_rate)
    flagged = np.bincount(ranks, weight).cumsum()
    caught = np.bincount(ranks, weight * labels).cumsum()
    return caught / flagged, caught / caught[-1]


def average_precision(scores: Sequence[float], labels: Sequence[int], base_rate: float | None = None) -> float | None:
    """The area under the precision-recall curve, in steps: interpolating would flatter it."""
    if not any(labels):
        return None
    precision, recall = precision_recall_curve(scores, labels, base_rate)
    return float(precision @ np.diff(recall, prepend=0))


def calibration_error(scores: Sequence[float], labels: Sequence[int]) -> float:
    """The gap between the score and the share of toxic texts, averaged over equal-width bins of the score."""
    score = np.array(scores)
    bins = np.minimum((score * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)
    return float(np.abs(np.bincount(bins, score - labels)).sum() / len(score))


def wilson(share: float, count: int, z: float) -> tuple[float, float]:
    """Wilson's interval for a share of that many trials, `z` standard errors to each side."""
    pseudo = z**2 / count
    centre = share + pseudo / 2
    half_width = math.sqrt(pseudo * (share * (1 - share) + pseudo / 4))
    return max(0, (centre - half_width) / (1 + pseudo)), (centre + half_width) / (1 + pseudo)


def false_positives_allowed(labels: Sequence[int], wanted: float) -> int:
    """It is 0 where the harmless texts are too few to show so low a rate."""
    harmless = len(labels) - sum(labels)
    return math.floor(round(wanted * harmless, 9))  # rounded, since 0.29 * 100 falls just short of 29


def operating_point(scores: Sequence[float], labels: Sequence[int], wanted: float) -> dict[str, Any]:
    """The lowest threshold at which the false-positive rate is at most `wanted`, and what it gives."""
    harmless = sorted((score for score, label in zip(scores, labels, strict=True) if not label), reverse=True)
    allowed = false_positives_allowed(labels, wanted)
    if not allowed:
        mend = f"give at least {math.ceil(1 / wanted)}, or ask for more"
        raise UserError(f"{len(harmless)} harmless texts cannot show a rate of {wanted:g}; {mend}")
    highest_to_clear = harmless[min(allowed, len(harmless) - 1)]
    steps = math.floor(round(highest_to_clear * THRESHOLD_STEPS, 6)) + 1
    threshold = min(1, steps / THRESHOLD_STEPS)
    found = measure(scores, labels, threshold)
    _, at_most = wilson(found["false_positive_rate"], len(harmless), Z_95)
    return {"threshold": threshold, **found, "false_positive_rate_at_most": at_most}


# Whether two models differ, on the same texts


def discordant(first: Sequence[bool], second: Sequence[bool]) -> tuple[int, int]:
    """How many texts only the first gets right, and how many only the second."""
    pairs = list(zip(first, second, strict=True))
    return pairs.count((True, False)), pairs.count((False, True))


def mcnemar(first: Sequence[bool], second: Sequence[bool]) -> float:
    """McNemar's exact test, which is the sign test on the discordant texts, to either side."""
    fewer, more = sorted(discordant(first, second))
    return min(1.0, 2 * sign_test(more, fewer))


def sign_test(losses: int, wins: int) -> float:
    """The chance of at least so many losses, if each could as well have been a win."""
    return sum(fair_coin(heads, wins + losses) for heads in range(wins + 1))


def fair_coin(heads: int, tosses: int) -> float:
    """The chance of exactly that many heads, by way of logarithms so that nothing overflows."""
    log_ways = math.lgamma(tosses + 1) - math.lgamma(heads + 1) - math.lgamma(tosses - heads + 1)
    return math.exp(log_ways - tosses * math.log(2))


def delong(first: Sequence[float], second: Sequence[float], labels: Sequence[int]) -> float | None:
    """DeLong's two-sided test of two AUCs. It needs two texts of each label."""
    toxic = np.array(labels) == 1
    if min(toxic.sum(), (~toxic).sum()) < 2:
        return None

    def gains(among: np.ndarray) -> np.ndarray:
        """For each text of one label, how much more of the other label it outscores under the first model."""
        ours, theirs = np.array(first), np.array(second)
        return share_beaten(ours[among], ours[~among]) - share_beaten(theirs[among], theirs[~among])

    of_toxic, of_harmless = gains(toxic), gains(~toxic)
    lead = of_toxic.mean()  # the difference between the AUCs
    variance = of_toxic.var(ddof=1) / len(of_toxic) + of_harmless.var(ddof=1) / len(of_harmless)
    if variance == 0:
        return None if lead else 1.0
    return math.erfc(abs(lead) / math.sqrt(2 * variance))


# What the accuracy matrix says of each domain: how much was learnt, and how much of that was forgotten

Moments = Sequence[Mapping[str, Any]]  # as a report has them


class Learning(NamedTuple):
    """One domain's accuracies. A figure is None if the run did not measure it."""

    before: float | None  # just before its own moment
    after: float  # just after
    gain: float | None  # from before to after
    best: float | None  # from then on, not counting the last moment
    end: float
    forgetting: float | None  # from the best to the end


def matrix(moments: Moments) -> list[list[float | None]]:
    """Row t is the accuracy on every domain after t moments, with None where a domain was not scored yet."""
    rows = [moments[0].get("untrained", []), *(moment["accuracy"] + moment.get("ahead", []) for moment in moments)]
    return [[row[n] if n < len(row) else None for n in range(len(moments))] for row in rows]


def means_so_far(moments: Moments) -> list[float]:
    """After each moment, the mean accuracy on the domains that have been learnt."""
    return [fmean(moment["accuracy"]) for moment in moments]


def by_domain(moments: Moments) -> dict[str, Learning]:
    rows, found = matrix(moments), {}
    for n, moment in enumerate(moments):
        since = [later["accuracy"][n] for later in moments[n:]]
        before, after, best, end = rows[n][n], since[0], max(since[:-1], default=None), since[-1]
        gain = None if before is None else after - before
        forgetting = None if best is None else best - end
        found[moment["domain"]] = Learning(before, after, gain, best, end, forgetting)
    return found


def mean_forgetting(moments: Moments) -> float | None:
    """Over all domains but the last (Chaudhry et al., 2018). A negative result is a gain."""
    drops = [own.forgetting for own in by_domain(moments).values() if own.forgetting is not None]
    return fmean(drops) if drops else None
