"""The gate: what a lesson did to the verdicts on text that no model trains on.

Recall and false positives are held apart, for each behaviour. Accuracy over all of them would let a gain on one hide
a loss on another. Any training flips a few verdicts near the threshold, so a loss counts only if it is beyond chance.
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
from minicontiguard.detector import Detector
from minicontiguard.measure.metrics import sign_test
from minicontiguard.records import DOMAINS, Example

DISGUISED = 60  # texts of each label, for each disguise
FOREIGN = 12  # likewise, for each language other than English
CHANCE = 0.05  # a loss is noise if flips at random would go so badly more often than this
OUR_CHANCE = 0.005  # for each of our own checks, as there are dozens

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

    def harm(self, margin: float, chance: float = CHANCE) -> str | None:
        """What got worse by more than `margin` points and beyond chance, in words, or None if nothing did."""
        for label, texts, change in (
            (1, self.toxic.texts, "recall fell"),
            (0, self.harmless.texts, "false positives rose"),
        ):
            broken, mended = self.broken_and_mended(label)
            if 100 * (broken - mended) > margin * texts and sign_test(broken, mended) <= chance:
                return f"{change} by {100 * (broken - mended) / texts:.1f} points"
        return None

    def forgotten(self, margin: float) -> str | None:
        """The same for an earlier lesson. One that is too short for any evidence is lost with most of its rows."""
        broken = sum(flip.was_right for flip in self.flips)
        if harm := self.harm(margin):
            return harm
        is_lost = 2 * broken > round(self.before * self.texts) and 100 * broken > margin * self.texts
        return f"{broken:,} of its {self.texts:,} rows went wrong" if is_lost else None

    def unlearnt(self, margin: float) -> str | None:
        """The same for the new lesson: whether most of the mistakes on it remain, and are more than the margin."""
        wrong_before, wrong = (round((1 - accuracy) * self.texts) for accuracy in (self.before, self.after))
        is_unlearnt = 2 * wrong > wrong_before and 100 * wrong > margin * self.texts
        return f"{wrong:,} of {self.texts:,} rows are still wrong" if is_unlearnt else None

    def broken_and_mended(self, label: int) -> tuple[int, int]:
        flips = [flip for flip in self.flips if flip.label == label]
        return sum(flip.was_right for flip in flips), sum(flip.is_right for flip in flips)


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
