"""From a text to its score, its restored reading and the attributions of its own words."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from minicontiguard.detector import Detector
from minicontiguard.explain.gradients import Integral, Network, attribute
from minicontiguard.network.windows import Window
from minicontiguard.reader import Reading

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
