"""From a text to its score, its restored reading and the attributions of its own words.

Shapes: S points on the path, T tokens, D hidden width.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice, pairwise

import numpy as np
import torch
from torch import Tensor

from minicontiguard.detector import Detector
from minicontiguard.kernels import reference
from minicontiguard.network.batches import Tokens
from minicontiguard.network.mixtures import Token
from minicontiguard.network.model import Model
from minicontiguard.network.windows import Window
from minicontiguard.reader import Reading

# Integrated gradients (Sundararajan et al., 2017) of the network's log-odds, from a window's word embeddings

STEPS = (16, 32, 64, 128, 256)  # tried in turn, until the gap is within tolerance
TOLERANCE = 0.05  # in log-odds: about one point of probability at even odds, and less elsewhere
TOKENS_AT_ONCE = 512  # the backward pass holds every layer's activations for this many


@dataclass(frozen=True)
class Integral:
    log_odds: float  # the network's part of the score's, for the window
    baseline: float  # the same with the window's tokens blanked
    gap: float  # the attributions' sum less (log_odds - baseline); zero for an exact integral
    steps: int  # Gauss-Legendre nodes

    @property
    def is_rough(self) -> bool:
        return abs(self.gap) > TOLERANCE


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
        integral = Integral(reached, baseline, gap=sum(attributions) - (reached - baseline), steps=steps)
        if not integral.is_rough:
            break
    return attributions, integral


# From tokens back to the words as they were written

LEAST_PROBABILITY = 1e-12  # which keeps the log-odds of a score of 0 or 1 finite


@dataclass(frozen=True)
class AttributedSpan:
    start: int  # in the original text
    end: int
    text: str  # as it was written
    reading: str  # as the restorer read it
    attribution: float  # in the score's log-odds; positive is towards toxic


@dataclass(frozen=True)
class Explanation:
    """The fields from `reading` on describe the one window that decides the score."""

    model: str  # the detector's id
    text: str
    restored: str  # the whole text, as the restorer read it
    score: float
    windows: int  # how many were scored; 0 if there was nothing to read
    flagged_term: bool = False  # whether one of the site's own terms made the score 1, whatever the log-odds are
    reading: str = ""  # its part of the restored text
    log_odds: float | None = None  # of the score
    parts: dict[str, float] = field(default_factory=dict)  # which add up to those log-odds
    encoder: Integral | None = None
    ngrams: float | None = None  # the n-gram model's part, which the spans do not cover
    settled: bool = False  # whether early exits gave the score, so that the last layer played no part
    spans: list[AttributedSpan] = field(default_factory=list)  # in order, without overlap


class Explainer:
    """Explains a saved detector's scores, as they are without an LLM."""

    def __init__(self, detector: Detector) -> None:
        self.detector, self.model = detector, detector.loaded_from().model().requires_grad_(False)

    def explain(self, text: str) -> Explanation:
        detector = self.detector
        reading = detector.reader.read(text)
        restored = reading.restoration.text
        flagged_term = bool(reading.flagged_terms)
        if not reading.windows:
            return Explanation(detector.id, text, restored, float(flagged_term), windows=0, flagged_term=flagged_term)

        encoded = detector.encode(reading.windows)
        scores = detector.calibrate(encoded, [reading])[:, 0]
        worst = int(scores.argmax())
        window = reading.windows[worst]
        weights = self.weights_by_layer(window)
        attributions, integral = attribute(Network(self.model, weights), window.ids)
        parts = self.parts(encoded.views[worst], len(reading.windows), scores[worst], integral)
        return Explanation(
            model=detector.id,
            text=text,
            restored=restored,
            score=1.0 if flagged_term else float(scores[worst]),
            windows=len(reading.windows),
            flagged_term=flagged_term,
            reading=window.text.strip(),
            log_odds=sum(parts.values()),
            parts=parts,
            encoder=integral,
            ngrams=parts.get("ngrams"),
            settled=len(self.model.encoder.layers) not in weights,
            spans=self.spans(text, reading, window, attributions),
        )

    def weights_by_layer(self, window: Window) -> dict[int, float]:
        """Of each head that had a part in the window's score."""
        detector, architecture = self.detector, self.model.architecture
        [shares] = detector.engine([window], detector.early_exit).shares.tolist()
        layers = [*architecture.exit_layers[: len(shares) - 1], architecture.bert.num_hidden_layers]
        weight = detector.calibration.weights[0]
        return {layer: weight * share for layer, share in zip(layers, shares, strict=True) if share}

    def parts(self, views: np.ndarray, windows: int, score: float, integral: Integral) -> dict[str, float]:
        """The log-odds of a window's score, term by term, as `Detector.calibrate` adds them up."""
        calibration, counts = self.detector.calibration, np.array([windows])
        parts = {
            "blank": integral.baseline + calibration.bias,
            "words": integral.log_odds - integral.baseline + integral.gap,
        }
        if self.detector.ngrams:
            parts["ngrams"] = calibration.weights[1] * float(views[1])
        if windows > 1:
            parts["length"] = -calibration.length_penalty * calibration.lengths(counts).item()
        calibrated = calibration.logits(views[None], counts).item()
        error = calibrated - sum(parts.values())  # the completeness gap, and the engine's rounding
        if self.detector.allow_swearing:
            parts["swearing"] = logit(score) - calibrated
        return parts | {"error": error}

    def spans(self, text: str, reading: Reading, window: Window, attributions: Sequence[float]) -> list[AttributedSpan]:
        """Tokens add up to one span where they are pieces of a word, or were read from the same written characters."""
        tokens = range(window.start, window.start + len(attributions))
        restoration, words = reading.restoration, self.detector.reader.words(reading, tokens)
        origins = [restoration.origin(start, end) for start, end in words]
        borders = [n for n in range(1, len(words)) if words[n] != words[n - 1] and origins[n][0] >= origins[n - 1][1]]
        spans = []
        for first, stop in pairwise([0, *borders, len(words)]):
            start, end = origins[first][0], origins[stop - 1][1]
            meant = restoration.text[words[first][0] : words[stop - 1][1]]
            spans.append(AttributedSpan(start, end, text[start:end], meant, sum(attributions[first:stop])))
        return spans


def logit(probability: float) -> float:
    bounded = min(max(probability, LEAST_PROBABILITY), 1 - LEAST_PROBABILITY)
    return math.log(bounded / (1 - bounded))
