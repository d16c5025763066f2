"""Most windows are plain cases, and a head on the first layers tells which. Only the others go through them all."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from minicontiguard.network.windows import Window


@dataclass(frozen=True)
class EarlyExit:
    """The early head's logit stands if it is outside these bounds."""

    harmless_below: float
    toxic_above: float

    @classmethod
    def fit(cls, early: np.ndarray, final: np.ndarray, misses: float, false_alarms: float) -> "EarlyExit | None":
        """From both heads' logits: the bounds at which exits overturn those shares of toxic and harmless verdicts.

        False alarms should be far rarer: one layer cannot tell a mention of a group from an attack on it.
        """
        toxic = final > 0
        if toxic.all() or not toxic.any():
            return None
        harmless_below = min(0.0, float(np.quantile(early[toxic], misses)))
        toxic_above = max(0.0, float(np.quantile(early[~toxic], 1 - false_alarms)))
        return cls(harmless_below, toxic_above)

    def unsettled(self, windows: Sequence[Window], early: np.ndarray) -> list[int]:
        """The windows that must go on, given the early head's logits. The gate comes after the last layer."""
        doubtful = (self.harmless_below <= early) & (early <= self.toxic_above)
        enriched = [bool(window.aux) for window in windows]
        return np.flatnonzero(doubtful | enriched).tolist()


ALWAYS = EarlyExit(math.inf, math.inf)  # with which an engine gives the early head's answer for every window
