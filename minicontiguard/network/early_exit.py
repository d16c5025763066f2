"""Most windows are plain cases, and a head on the first layers tells which. Only the others go through them all."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from minicontiguard.network.architecture import Engine, Prediction
from minicontiguard.network.windows import Window


@dataclass(frozen=True)
class EarlyExit:
    """The early head's logit stands if it is outside these bounds."""

    harmless_below: float
    toxic_above: float

    @classmethod
    def fit(cls, engine: Engine, windows: Sequence[Window], error: float) -> "EarlyExit | None":
        """The bounds at which exits overturn the share `error` of the whole network's verdicts of each kind."""
        early = engine(windows, early=True).logits[:, 0]
        toxic = engine(windows).logits[:, 0] > 0
        if toxic.all() or not toxic.any():
            return None
        harmless_below = min(0.0, float(np.quantile(early[toxic], error)))
        toxic_above = max(0.0, float(np.quantile(early[~toxic], 1 - error)))
        return cls(harmless_below, toxic_above)

    def settles(self, early: Prediction) -> np.ndarray:
        logits = early.logits[:, 0]
        return (logits < self.harmless_below) | (logits > self.toxic_above)

    def predict(self, engine: Engine, windows: Sequence[Window]) -> Prediction:
        prediction = engine(windows, early=True)
        enriched = [bool(window.aux) for window in windows]  # the gate comes after the last layer
        if rest := np.flatnonzero(~self.settles(prediction) | enriched).tolist():
            final = engine([windows[n] for n in rest])
            prediction.logits[rest] = final.logits
            prediction.evidence[rest, : final.evidence.shape[1]] = final.evidence
        return prediction
