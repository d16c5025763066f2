"""From a detector's scores to the figures of the comparison."""

from collections.abc import Callable, Iterable, Sequence
from statistics import fmean

from minicontiguard import Detector
from minicontiguard.measure.metrics import measure, operating_point
from minicontiguard.records import Example
from tools.compare.checks import RECALL_AT_CHAT_RATE

Scorer = Callable[[list[str]], Sequence[float]]

CHAT_RATE = 0.01


class Scores:
    """One detector's figures. Its second threshold is the one at which it flags 1% of the given harmless chat."""

    def __init__(self, scorer: Scorer, chat: Sequence[Example]) -> None:
        self.scorer = scorer
        self.chat_threshold = operating_point(self.of(chat), [0] * len(chat), CHAT_RATE)["threshold"]

    def of(self, examples: Sequence[Example]) -> Sequence[float]:
        return self.scorer([example.text for example in examples])

    def figure(self, name: str, examples: Sequence[Example]) -> float | None:
        scores, labels = self.of(examples), [example.label for example in examples]
        if name == RECALL_AT_CHAT_RATE:
            return measure(scores, labels, self.chat_threshold)["recall"]
        return measure(scores, labels)[name]


def remembering(scorer: Scorer) -> Scorer:
    """The scorer, asked about each text only once."""
    known: dict[str, float] = {}

    def score(texts: list[str]) -> list[float]:
        if new := [text for text in dict.fromkeys(texts) if text not in known]:
            known.update(zip(new, scorer(new), strict=True))
        return [known[text] for text in texts]

    return score


def span_f1(detector: Detector, examples: Sequence[Example]) -> float:
    """SemEval-2021 task 5's figure: the F1 of each text's marked characters, averaged over the texts."""
    assessments = detector.assess([example.text for example in examples])
    found = ([(span.start, span.end) for span in assessment.spans] for assessment in assessments)
    return fmean(character_f1(spans, example.spans or ()) for spans, example in zip(found, examples, strict=True))


def character_f1(found: Iterable[tuple[int, int]], marked: Iterable[tuple[int, int]]) -> float:
    """Where the raters marked nothing, finding nothing scores 1 and anything else 0."""
    ours, theirs = ({offset for start, end in spans for offset in range(start, end)} for spans in (found, marked))
    return 2 * len(ours & theirs) / (len(ours) + len(theirs)) if ours or theirs else 1.0
