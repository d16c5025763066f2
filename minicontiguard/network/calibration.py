"""From each window's logits to a probability, by logistic regression on validation texts.

A view is one opinion of a window: the network's logit, and the n-gram model's if there is one.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

PRIOR_PRECISION = 10.0  # enough that a handful of validation rows cannot swing the weights
MIN_WEIGHT = 0.05  # a view may lose its say, but never counts backwards
MOST_PENALTY = 2.0  # less than the logit of 0.9, so that no length clears a window that is so sure
HALF_PENALTY_AT = 4  # windows, for a new model
STEPS = 200


def sigmoid(x: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(x / 2)


def importance(labels: np.ndarray, toxic_share: float) -> np.ndarray:
    """What each text counts for, if the toxic ones are to have that share. With 0, each counts once."""
    if not toxic_share or labels.all() or not labels.any():
        return np.ones(len(labels))
    return np.where(labels, toxic_share / labels.mean(), (1 - toxic_share) / (1 - labels.mean()))


@dataclass(frozen=True)
class Calibration:
    weights: list[float]  # one for each view
    length_penalty: float  # the worst of many windows looks worse by chance alone
    bias: float
    precision: list[list[float]]  # how firmly the validation data so far holds all of those
    half_penalty_at: int = 2  # windows; the default is for folders that do not say

    @classmethod
    def initial(cls, views: int) -> "Calibration":
        return cls([1 / views] * views, 0.0, 0.0, (PRIOR_PRECISION * np.eye(views + 2)).tolist(), HALF_PENALTY_AT)

    @property
    def border(self) -> float:
        """A text of one window scores one half if each view gives it this logit."""
        return -self.bias / sum(self.weights)

    def lengths(self, window_counts: np.ndarray) -> np.ndarray:
        """0 for one window, and never 1: no amount of padding takes more than `length_penalty` off a logit."""
        return (window_counts - 1) / (window_counts + self.half_penalty_at - 2)

    def logits(self, views: np.ndarray, window_counts: np.ndarray) -> np.ndarray:
        """[W], for windows with these views [W, views], from texts that have that many windows [W]."""
        return views @ self.weights - self.length_penalty * self.lengths(window_counts) + self.bias

    def updated(self, texts: Sequence[np.ndarray], labels: Sequence[int], toxic_share: float = 0) -> "Calibration":
        """Fitted to the views [W, views] of some texts, each by its worst window, with this fit as the prior.

        With a `toxic_share`, the texts are weighted as if that share of them were toxic.
        """
        counts = importance(np.array(labels), toxic_share)
        worst = [views[(views @ self.weights).argmax()] for views in texts]
        lengths = self.lengths(np.array([len(views) for views in texts]))
        x = np.column_stack([worst, -lengths, np.ones(len(texts))])

        before, prior = np.array([*self.weights, self.length_penalty, self.bias]), np.array(self.precision)
        curvature_bound = prior + (x.T * counts) @ x / 4  # no curvature exceeds this, so each step descends
        fit = before
        for _ in range(STEPS):
            p = sigmoid(x @ fit)
            gradient = x.T @ (counts * (p - labels)) + prior @ (fit - before)
            fit = fit - np.linalg.solve(curvature_bound, gradient)

        *weights, length_penalty, bias = fit.tolist()
        precision = prior + (x.T * counts * p * (1 - p)) @ x
        weights = [max(weight, MIN_WEIGHT) for weight in weights]
        length_penalty = min(max(length_penalty, 0.0), MOST_PENALTY)
        return Calibration(weights, length_penalty, bias, precision.tolist(), self.half_penalty_at)
