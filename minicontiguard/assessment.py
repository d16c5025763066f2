"""What the detector says of a text."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

THRESHOLD = 0.5  # unless others were saved with the model


class Span(NamedTuple):
    """An offending part of a text, with offsets into the text as it was written."""

    start: int
    end: int
    score: float  # the probability that the passage around it is toxic


@dataclass(frozen=True)
class Assessment:
    score: float  # the probability that the text is toxic
    labels: dict[str, float]  # that of each finer label which the training data had
    enriched: bool = False  # whether an LLM's answer went into it
    readable: bool = True  # if not, a low score says nothing: the text is in a language or alphabet that it lacks
    spans: tuple[Span, ...] = ()  # in order and apart; none unless the text is flagged

    def masked(self, text: str) -> str:
        """The assessed text with a star for each character of its spans, but for spaces."""
        characters = list(text)
        for start, end, _ in self.spans:
            characters[start:end] = [char if char.isspace() else "*" for char in text[start:end]]
        return "".join(characters)


def merged(spans: Iterable[Span], text: str) -> tuple[Span, ...]:
    """In order, with those that overlap or have only spaces between them joined."""
    joined: list[Span] = []
    for span in sorted(spans):
        if joined and not text[joined[-1].end : span.start].strip(" "):
            last = joined.pop()
            span = Span(last.start, max(last.end, span.end), max(last.score, span.score))
        joined.append(span)
    return tuple(joined)
