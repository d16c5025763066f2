"""What the accuracy matrix says of each domain: how much was learnt, and how much of that was forgotten."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any, NamedTuple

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
