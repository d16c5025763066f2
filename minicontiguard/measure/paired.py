"""Tests of whether two models differ, on the same texts. Each gives a two-sided p-value."""

import math
from collections.abc import Sequence

import numpy as np

from minicontiguard.measure.metrics import share_beaten


def discordant(first: Sequence[bool], second: Sequence[bool]) -> tuple[int, int]:
    """How many texts only the first gets right, and how many only the second."""
    pairs = list(zip(first, second, strict=True))
    return pairs.count((True, False)), pairs.count((False, True))


def mcnemar(first: Sequence[bool], second: Sequence[bool]) -> float:
    """McNemar's exact test: the chance that a fair coin splits the discordant texts at least this unevenly."""
    wins, losses = discordant(first, second)
    tail = sum(fair_coin(heads, wins + losses) for heads in range(min(wins, losses) + 1))
    return min(1.0, 2 * tail)


def fair_coin(heads: int, tosses: int) -> float:
    """The chance of exactly that many heads, by way of logarithms so that nothing overflows."""
    log_ways = math.lgamma(tosses + 1) - math.lgamma(heads + 1) - math.lgamma(tosses - heads + 1)
    return math.exp(log_ways - tosses * math.log(2))


def delong(first: Sequence[float], second: Sequence[float], labels: Sequence[int]) -> float | None:
    """DeLong's test of two AUCs. It needs two texts of each label."""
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
