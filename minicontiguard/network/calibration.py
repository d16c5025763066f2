"""From the views' log-odds for each window to one probability for the text."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

PRIOR_PRECISION = 10.0  # enough that a handful of validation rows cannot swing the weights
DOUBT = 4.0  # a window at even odds counts as one more chance to be wrong
MIN_WEIGHT = 0.05  # a view may lose its say, but never counts backwards


def sigmoid(x: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(x / 2)


@dataclass(frozen=True)
class Calibration:
    weights: list[float]  # one for each view
    bias: float
    precision: list[list[float]]  # how firmly the validation data so far holds the weights and the bias
    length_penalty: float
    doubt: float = 12.0  # what a model folder means if it does not say

    @classmethod
    def initial(cls, views: int, length_penalty: float) -> "Calibration":
        return cls([1 / views] * views, 0.0, (PRIOR_PRECISION * np.eye(views + 1)).tolist(), length_penalty, DOUBT)

    def log_odds(self, views: np.ndarray) -> np.ndarray:
        """A text's windows [W, views] give [W]. The highest is the text's, so padding averages nothing away."""
        return views @ self.weights + self.bias - self.allowance(views)

    def allowance(self, views: np.ndarray) -> float:
        """Among many doubtful windows, one will look bad by chance alone. Plainly harmless ones earn no allowance."""
        others = sigmoid(np.sort(views @ self.weights)[:-1])
        return self.length_penalty * math.log1p(self.doubt * float(others @ (1 - others)))

    def updated(self, texts: Sequence[np.ndarray], labels: Sequence[int]) -> "Calibration":
        """Logistic regression on one domain's validation texts, with the earlier domains' fit as its prior."""
        x = np.array([[*views[self.log_odds(views).argmax()], 1] for views in texts], np.float64)
        allowances = np.array([self.allowance(views) for views in texts])
        before, prior = np.array([*self.weights, self.bias]), np.array(self.precision)
        fit, bound = before, prior + x.T @ x / 4  # no curvature exceeds this, so each step descends
        for _ in range(200):
            p = sigmoid(x @ fit - allowances)
            fit = fit - np.linalg.solve(bound, x.T @ (p - labels) + prior @ (fit - before))
        weights, precision = np.maximum(fit[:-1], MIN_WEIGHT), prior + (x.T * p * (1 - p)) @ x
        return replace(self, weights=weights.tolist(), bias=float(fit[-1]), precision=precision.tolist())
