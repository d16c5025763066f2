"""Most windows are plain cases, and a head on the first layers tells which. Only the others go through them all.

Shapes: W windows, E exits, which follow consecutive layers.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from minicontiguard.network.windows import Window

RAMP = 1.0  # logits beyond a bound, over which an exit takes over. So no rounding error can make a score jump


@dataclass(frozen=True)
class EarlyExit:
    """At each exit, the early head's logit stands if it is outside that exit's bounds."""

    harmless_below: Sequence[float]
    toxic_above: Sequence[float]

    @classmethod
    def never(cls, exits: int) -> "EarlyExit":
        return cls([-math.inf] * exits, [math.inf] * exits)

    @classmethod
    def fit(cls, logits: np.ndarray, border: float, misses: float, false_alarms: float) -> "EarlyExit | None":
        """From each head's logits [W, E + 1]: the bounds at which an exit overturns those shares of the verdicts.

        A logit above the `border` is a toxic verdict. False alarms should be far rarer than misses: one layer cannot
        tell a mention of a group from an attack on it.
        """
        early, toxic = logits[:, :-1], logits[:, -1] > border
        if toxic.all() or not toxic.any():
            return None
        harmless_below = np.quantile(early[toxic], misses, axis=0).clip(max=border)
        toxic_above = np.quantile(early[~toxic], 1 - false_alarms, axis=0).clip(min=border)
        return cls(harmless_below.tolist(), toxic_above.tolist())

    @property
    def exits(self) -> int:
        return len(self.harmless_below)

    def widened(self, other: "EarlyExit") -> "EarlyExit":
        harmless_below = np.minimum(self.harmless_below, other.harmless_below)
        return EarlyExit(harmless_below.tolist(), np.maximum(self.toxic_above, other.toxic_above).tolist())

    def trust(self, number: int, windows: Sequence[Window], logits: np.ndarray) -> np.ndarray:
        """[W]: how far that exit's logits stand, from 0 to 1. An enriched window needs the gate, which comes last."""
        beyond = np.maximum(self.harmless_below[number] - logits, logits - self.toxic_above[number])
        return (beyond / RAMP).clip(0, 1) * [not window.aux for window in windows]

    def unsettled(self, number: int, windows: Sequence[Window], logits: np.ndarray) -> list[int]:
        """The windows that must go on from that exit."""
        return np.flatnonzero(self.trust(number, windows, logits) < 1).tolist()
