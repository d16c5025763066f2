"""From the views' log-odds for each window to one probability for the text."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

PRIOR_PRECISION = 10.0  # enough that a handful of validation rows cannot swing the weights
MIN_WEIGHT = 0.05  # a view may lose its say, but never counts backwards


def sigmoid(x: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(x / 2)


@dataclass(frozen=True)
class Calibration:
    weights: list[float]  # one for each view
    precision: list[list[float]]  # how firmly the validation data so far holds them there
    length_penalty: float

    @classmethod
    def initial(cls, views: int, length_penalty: float) -> "Calibration":
        return cls([1 / views] * views, (PRIOR_PRECISION * np.eye(views)).tolist(), length_penalty)

    def worst(self, views: np.ndarray) -> int:
        """Which of a text's windows [W, views] decides. It is the worst one, so that padding dilutes nothing."""
        return int((views @ self.weights).argmax())

    def allowance(self, views: np.ndarray) -> float:
        """The worst of many windows looks worse than the worst of a few by chance alone. This takes that back."""
        return self.length_penalty * math.log(len(views))

    def log_odds(self, views: np.ndarray) -> float:
        return float(views[self.worst(views)] @ self.weights) - self.allowance(views)

    def updated(self, texts: Sequence[np.ndarray], labels: Sequence[int]) -> "Calibration":
        """Logistic regression on one domain's validation texts, with the earlier domains' fit as its prior.

        It has no intercept, so that the share of toxic texts in one domain cannot move the threshold for all.
        """
        x = np.array([views[self.worst(views)] for views in texts], np.float64)
        allowances = np.array([self.allowance(views) for views in texts])
        before, prior = np.array(self.weights), np.array(self.precision)
        weights, bound = before, prior + x.T @ x / 4  # no curvature exceeds this, so each step descends
        for _ in range(200):
            p = sigmoid(x @ weights - allowances)
            weights = weights - np.linalg.solve(bound, x.T @ (p - labels) + prior @ (weights - before))
        precision = prior + (x.T * p * (1 - p)) @ x
        return replace(self, weights=np.maximum(weights, MIN_WEIGHT).tolist(), precision=precision.tolist())
