"""From a text to its score, its restored reading and the attributions of its own words."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from minicontiguard.detector import Detector
from minicontiguard.explain.gradients import Integral, attribute
from minicontiguard.network.calibration import sigmoid
from minicontiguard.network.reader import Window
from minicontiguard.restore import Restoration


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
    windows: int  # the distinct windows and close-ups that were scored; 0 if there was nothing to read
    reading: str = ""  # its part of the restored text
    encoder: Integral | None = None
    ngrams: float | None = None  # the n-gram view's log-odds, which the spans do not cover
    settled: bool = False  # whether that view was so sure that the score does not use the encoder
    spans: list[Span] = field(default_factory=list)  # in order, without overlap


class Explainer:
    """Explains a saved detector's scores, as they are without an LLM."""

    def __init__(self, detector: Detector) -> None:
        self.detector, self.model = detector, detector.model().requires_grad_(False)

    def explain(self, text: str) -> Explanation:
        detector, reader = self.detector, self.detector.reader
        restoration = reader.restore(text)
        windows = reader.windows_of(restoration)
        if not windows[0].text:
            return Explanation(detector.id, text, restoration.text, score=0.0, windows=0)

        [(looks, views, _)] = detector.consult([windows])
        log_odds = detector.calibration.log_odds(views)
        worst, cheap, settled, _ = looks[log_odds.argmax()]
        attributions, integral = attribute(self.model, worst.ids)
        return Explanation(
            model=detector.id,
            text=text,
            restored=restoration.text,
            score=float(sigmoid(log_odds).max()),
            windows=len(looks),
            reading=worst.text,
            encoder=integral,
            ngrams=cheap if detector.ngrams else None,
            settled=settled,
            spans=self.spans(text, restoration, worst, attributions),
        )

    def spans(self, text: str, restoration: Restoration, window: Window, attributions: Sequence[float]) -> list[Span]:
        """Tokens add up to one span where they are pieces of a word, or were read from the same written characters."""
        encoding = self.detector.reader.tokens(restoration.text)
        own = slice(window.start, window.start + len(attributions))
        offsets, words = encoding.offsets[own], encoding.word_ids[own]
        origins = [restoration.origin(*offset) for offset in offsets]
        borders = [n for n in range(1, len(words)) if words[n] != words[n - 1] and origins[n][0] >= origins[n - 1][1]]
        spans = []
        for first, stop in zip([0, *borders], [*borders, len(words)], strict=True):
            start, end = origins[first][0], origins[stop - 1][1]
            reading = restoration.text[offsets[first][0] : offsets[stop - 1][1]]
            spans.append(Span(start, end, text[start:end], reading, sum(attributions[first:stop])))
        return spans
