"""Integrated gradients (Sundararajan et al., 2017) of the network's log-odds, from a window's word embeddings.

Shapes: S points on the path, T tokens, D hidden width.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

import torch
from torch import Tensor

from minicontiguard.kernels import reference
from minicontiguard.network.batches import Tokens
from minicontiguard.network.mixtures import Token
from minicontiguard.network.model import Model

STEPS = (16, 32, 64, 128, 256)  # tried in turn, until the gap is within tolerance
TOLERANCE = 0.05  # in log-odds: about one point of probability at even odds, and less elsewhere
TOKENS_AT_ONCE = 512  # the backward pass holds every layer's activations for this many


@dataclass(frozen=True)
class Integral:
    log_odds: float  # the network's part of the score's, for the window
    baseline: float  # the same with the window's tokens blanked
    gap: float  # the attributions' sum less (log_odds - baseline); zero for an exact integral
    steps: int  # Gauss-Legendre nodes


@dataclass(frozen=True)
class Network:
    """The network as a score used it."""

    model: Model
    weights: Mapping[int, float]  # of the logit after each of some layers: its share, times the calibration's weight

    def log_odds(self, words: Tensor) -> Tensor:
        """Word embeddings [S, T, D] give the log-odds of toxicity [S]."""
        model, total = self.model, words.new_zeros(len(words))
        tokens = Tokens.of([[0] * words.shape[1]] * len(words), words.device)
        needed = islice(model.encoder.states(tokens, words.flatten(0, 1)), max(self.weights))
        for layer, states in enumerate(needed, 1):
            if layer in self.weights:
                head = model.head if layer == len(model.encoder.layers) else model.early_head
                features, _ = model.pool(states, tokens, head)
                total = total + self.weights[layer] * head.toxicity(features)[:, 0]
        return total


@torch.enable_grad()
def integrate(network: Network, blank: Tensor, words: Tensor, steps: int) -> Tensor:
    """Each token's attribution [T], along the straight path from `blank` to `words`, both [T, D]."""
    slope = torch.zeros_like(words)
    path = reference.quadrature(steps, words.device)
    for betas, weights in path.split(max(1, TOKENS_AT_ONCE // len(words)), dim=1):
        points = blank.lerp(words, betas[:, None, None]).requires_grad_()  # [S, T, D]
        slope += torch.autograd.grad(network.log_odds(points) @ weights, points)[0].sum(0)
    return (slope * (words - blank)).sum(1)


@torch.no_grad()
def attribute(network: Network, ids: Sequence[Token]) -> tuple[list[float], Integral]:
    """The attribution of each token between [CLS] and [SEP], and how well they add up.

    The baseline keeps those two tokens and every position, and has zeros for the other word embeddings.
    """
    words = network.model.encoder.embed(Tokens.of([ids], network.model.device))
    blank = words.clone()
    blank[1:-1] = 0
    baseline, reached = network.log_odds(torch.stack([blank, words])).tolist()
    for steps in STEPS:
        attributions = integrate(network, blank, words, steps)[1:-1].tolist()
        gap = sum(attributions) - (reached - baseline)
        if abs(gap) <= TOLERANCE:
            break
    return attributions, Integral(reached, baseline, gap, steps)
