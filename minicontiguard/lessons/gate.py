"""The gate: what a lesson did to the verdicts on text that no model trains on.

Recall and false positives are held apart, for each behaviour. Accuracy over all of them would let a gain on one hide
a loss on another.
"""

import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain
from typing import NamedTuple

from minicontiguard.data.counterfactuals import foreign_lines
from minicontiguard.data.frames import rows, unmark
from minicontiguard.data.perturb import perturb
from minicontiguard.data.records import DOMAINS, Example
from minicontiguard.detector import Detector

DISGUISED = 60  # texts of each label, for each disguise
FOREIGN = 12  # likewise, for each language other than English
# The margin for one of our checks is a share of at least this many texts. Some have two dozen, and a single
# verdict on the edge of the threshold would be four points of those.
LEAST_TEXTS = 150

ALL_BEHAVIOURS, ALL_DISGUISES = "what it knew: all behaviours", "what it knew: the nine disguises"
LANGUAGE, ALL_LANGUAGES = "language: ", "what it knew: other languages"


class Verdicts(NamedTuple):
    """One text, as the parent and the child judge it."""

    text: str
    label: int
    before: float  # scores
    after: float
    was_right: bool
    is_right: bool


@dataclass(frozen=True)
class Flagged:
    """How many texts of one label are flagged."""

    texts: int
    before: int
    after: int


@dataclass(frozen=True)
class Change:
    """What a lesson did to some texts."""

    texts: int
    before: float  # accuracy, from 0 to 1
    after: float
    toxic: Flagged  # which gives the recall
    harmless: Flagged  # and the false positives
    flips: tuple[Verdicts, ...]  # the texts whose verdict changed

    @classmethod
    def of(cls, verdicts: Sequence[Verdicts]) -> "Change":
        toxic = [each for each in verdicts if each.label]
        harmless = [each for each in verdicts if not each.label]
        return cls(
            texts=len(verdicts),
            before=sum(each.was_right for each in verdicts) / len(verdicts),
            after=sum(each.is_right for each in verdicts) / len(verdicts),
            toxic=Flagged(len(toxic), sum(each.was_right for each in toxic), sum(each.is_right for each in toxic)),
            harmless=Flagged(
                len(harmless), sum(not each.was_right for each in harmless), sum(not each.is_right for each in harmless)
            ),
            flips=tuple(each for each in verdicts if each.was_right != each.is_right),
        )

    def harm(self, margin: float, least_texts: int = 0) -> str | None:
        """What got worse by more than `margin` points, in words, or None if nothing did."""
        newly_missed = self.toxic.before - self.toxic.after
        if 100 * newly_missed > margin * max(self.toxic.texts, least_texts):
            return f"recall fell by {100 * newly_missed / self.toxic.texts:.1f} points"
        newly_flagged = self.harmless.after - self.harmless.before
        if 100 * newly_flagged > margin * max(self.harmless.texts, least_texts):
            return f"false positives rose by {100 * newly_flagged / self.harmless.texts:.1f} points"
        return None


class Judge:
    """A detector at a threshold. It scores a text once, however many checks hold it."""

    def __init__(self, detector: Detector, threshold: float) -> None:
        self.detector, self.threshold = detector, threshold
        self.scores: dict[str, float] = {}

    def __call__(self, examples: Sequence[Example]) -> list[tuple[float, bool]]:
        """Each example's score, and whether its verdict is right."""
        unscored = list(dict.fromkeys(example.text for example in examples if example.text not in self.scores))
        self.scores.update(zip(unscored, self.detector.score(unscored), strict=True))
        return [(self.scores[e.text], (self.scores[e.text] >= self.threshold) == e.label) for e in examples]


def compare(parent: Judge, child: Judge, examples: Sequence[Example]) -> Change:
    verdicts = []
    for example, (before, was_right), (after, is_right) in zip(
        examples, parent(examples), child(examples), strict=True
    ):
        verdicts.append(Verdicts(example.text, example.label, before, after, was_right, is_right))
    return Change.of(verdicts)


@cache
def own_checks() -> dict[str, list[Example]]:
    """By name. They are model-written and model-labelled, and neither trained on nor rehearsed."""
    behaviours = defaultdict(list)
    for row in rows("behaviour-check"):
        behaviours[row["behaviour"].replace("_", " ").replace("self ", "self-")].append(example_of(row))
    plain = [example for examples in behaviours.values() for example in examples]
    identity = [example for example in map(example_of, rows("fairness-check")) if not example.label]
    disguises = {f"disguise: {way}": disguised(plain, way) for way in DOMAINS}
    return {
        **behaviours,
        "harmless identity sentences": identity,
        **disguises,
        ALL_BEHAVIOURS: plain,
        ALL_DISGUISES: [example for examples in disguises.values() for example in examples],
    }


def language_checks(languages: Sequence[str]) -> dict[str, list[Example]]:
    """By name. The model was trained on these sentences, but a lesson does not rehearse them, so they show its harm."""
    checks = {}
    for language in languages:
        if lines := [Example(unmark(line.text)[0], line.label) for line in foreign_lines([language])]:
            checks[LANGUAGE + language] = balanced(lines, FOREIGN, random.Random(language))
    return checks | {ALL_LANGUAGES: list(chain.from_iterable(checks.values()))} if checks else {}


def balanced(examples: Sequence[Example], each: int, rng: random.Random) -> list[Example]:
    """So many of each label."""
    drawn = []
    for label in (0, 1):
        drawn += rng.sample([example for example in examples if example.label == label], each)
    return drawn


def example_of(row: dict[str, str]) -> Example:
    return Example(row["text"], int(row["label"]))


def disguised(plain: Sequence[Example], way: str) -> list[Example]:
    rng = random.Random(way)
    drawn = balanced(plain, DISGUISED, rng)
    return [Example(perturb(example.text, way, rng), example.label, original=example.text) for example in drawn]
