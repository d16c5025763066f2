"""How sure a figure is. Outcomes are one boolean a test text, figures are percentages, and intervals hold 95%.

All of it is about the draw of test texts. What another seed would change is measured by training again.
"""

import math
from collections.abc import Mapping, Sequence
from statistics import NormalDist, fmean

from minicontiguard.experiments.result import Figure
from minicontiguard.measure.metrics import discordant, wilson

Z = NormalDist().inv_cdf(0.975)


def percentage(outcomes: Sequence[bool]) -> Figure:
    return Figure(100 * sum(outcomes) / len(outcomes))


def share(outcomes: Sequence[bool]) -> Figure:
    """The percentage that is true, with Wilson's interval."""
    return mean_share([outcomes])


def mean_share(runs: Sequence[Sequence[bool]]) -> Figure:
    """The same over several runs. They judge the same texts, so the interval is as wide as one run's."""
    p = fmean(map(fmean, runs))
    low, high = wilson(p, len(runs[0]), Z)
    return Figure(100 * p, interval=(100 * low, 100 * high))


def difference(first: Sequence[bool], second: Sequence[bool]) -> Figure:
    """The first's lead on the same texts, with the interval of Agresti and Min, which adds half a text to each cell."""
    (wins, losses), n = discordant(first, second), len(first) + 2
    centre, half = (wins - losses) / n, Z * math.sqrt(wins + losses + 1 - (wins - losses) ** 2 / n) / n
    return Figure(100 * (wins - losses) / len(first), "+.1f", (100 * (centre - half), 100 * (centre + half)))


def holm(p_values: Mapping[str, float]) -> dict[str, float]:
    """The p-values, raised so that they allow for how many tests there are."""
    corrected, highest = {}, 0.0
    for rank, name in enumerate(sorted(p_values, key=p_values.__getitem__)):
        corrected[name] = highest = min(1.0, max(highest, (len(p_values) - rank) * p_values[name]))
    return corrected
