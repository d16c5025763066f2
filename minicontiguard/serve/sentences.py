"""Perspective scores a comment's sentences. Ours come from the evidence behind the comment's own score."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from minicontiguard.detector import Span
from minicontiguard.scripts import SENTENCE_ENDS

UNSPACED_ENDS = "".join(end for end in SENTENCE_ENDS if not end.isascii())  # which need no space after them
SENTENCE = re.compile(rf"\S.*?(?:[.!?](?=\s)|[{UNSPACED_ENDS}]+[」』”）]*|$)\s*", re.MULTILINE)


class Sentence(NamedTuple):
    begin: int  # in UTF-16 units
    end: int
    weight: float  # the share of the comment's score that it is given


def sentence_starts(text: str) -> list[int]:
    """The first is 0, so that the sentences together are all of the text."""
    starts = [match.start() for match in SENTENCE.finditer(text)]
    return [0, *starts[1:]]


def weighted_sentences(text: str, starts: Sequence[int], spans: Sequence[Span]) -> list[Sentence]:
    """A sentence weighs what its strongest span does, against the strongest of all. With no span, all weigh 1."""
    evidence = [0.0] * len(starts)
    for span in spans:
        first = bisect_right(starts, span.start) - 1
        for sentence in range(first, bisect_left(starts, span.end)):
            evidence[sentence] = max(evidence[sentence], span.score)
    strongest = max(evidence)
    weights = [own / strongest if strongest else 1.0 for own in evidence]

    lengths = (utf16_length(text[start:stop]) for start, stop in pairwise([*starts, len(text)]))
    borders = pairwise(accumulate(lengths, initial=0))
    return [Sentence(begin, end, weight) for (begin, end), weight in zip(borders, weights, strict=True)]


def utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2
