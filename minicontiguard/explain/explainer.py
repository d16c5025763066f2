"""From a text to its score, its restored reading and the attributions of its own words."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from minicontiguard.detector import Detector
from minicontiguard.explain.gradients import Integral, attribute
from minicontiguard.network.early_exit import ALWAYS
from minicontiguard.network.windows import Window
from minicontiguard.reader import Reading


@dataclass(frozen=True)
class Span:
    start: int  # in the original text
    end: int
    text: str  # as it was written
    reading: str  # as the restorer read it
    attribution: float  # in the encoder's log-odds; positive is towards toxic


@dataclass(frozen=True)
class Explanation:
    """The fields from `reading` on describe the one window that decides the score."""

    model: str  # the detector's id
    text: str
    restored: str  # the whole text, as the restorer read it
    score: float
    windows: int  # how many were scored; 0 if there was nothing to read
    reading: str = ""  # its part of the restored text
    encoder: Integral | None = None
    ngrams: float | None = None  # the n-gram model's log-odds, which the spans do not cover
    settled: bool = False  # whether the early exit gave the score, so that the later layers played no part
    spans: list[Span] = field(default_factory=list)  # in order, without overlap


class Explainer:
    """Explains a saved detector's scores, as they are without an LLM."""

    def __init__(self, detector: Detector) -> None:
        self.detector, self.model = detector, detector.loaded_from().model().requires_grad_(False)

    def explain(self, text: str) -> Explanation:
        detector = self.detector
        reading = detector.reader.read(text)
        restored = reading.restoration.text
        if not reading.windows:
            return Explanation(detector.id, text, restored, score=0.0, windows=0)

        encoded = detector.encode(reading.windows)
        scores = detector.calibrate(encoded, [reading])[:, 0]
        worst = int(scores.argmax())
        window = reading.windows[worst]
        attributions, integral = attribute(self.model, window.ids)
        return Explanation(
            model=detector.id,
            text=text,
            restored=restored,
            score=float(scores[worst]),
            windows=len(reading.windows),
            reading=window.text.strip(),
            encoder=integral,
            ngrams=float(encoded.views[worst, 1]) if detector.ngrams else None,
            settled=self.exits_early(window),
            spans=self.spans(text, reading, window, attributions),
        )

    def exits_early(self, window: Window) -> bool:
        engine, early_exit = self.detector.engine, self.detector.early_exit
        return bool(early_exit and not early_exit.unsettled([window], engine([window], ALWAYS).logits[:, 0]))

    def spans(self, text: str, reading: Reading, window: Window, attributions: Sequence[float]) -> list[Span]:
        """Tokens add up to one span where they are pieces of a word, or were read from the same written characters."""
        tokens = range(window.start, window.start + len(attributions))
        restoration, words = reading.restoration, self.detector.reader.words(reading, tokens)
        origins = [restoration.origin(start, end) for start, end in words]
        borders = [n for n in range(1, len(words)) if words[n] != words[n - 1] and origins[n][0] >= origins[n - 1][1]]
        spans = []
        for first, stop in pairwise([0, *borders, len(words)]):
            start, end = origins[first][0], origins[stop - 1][1]
            meant = restoration.text[words[first][0] : words[stop - 1][1]]
            spans.append(Span(start, end, text[start:end], meant, sum(attributions[first:stop])))
        return spans
