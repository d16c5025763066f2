"""Stages 2 and 3: Algorithm 1 of the DynEscape paper, run on many comments at once so that the detector gets batches.

The paper throws away whatever fails to fool the detector. Few harmless comments ever do, so the domains would be nearly
all toxic. Here a row whose candidates all fail is filled with its first attempt, and marked.
"""

import random
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import groupby

from minicontiguard.data.build.comments import Comment, Slot
from minicontiguard.data.build.selectors import THRESHOLD, Scores
from minicontiguard.data.materials import Materials
from minicontiguard.data.perturb import RATES, WORD, parse_kinds, perturb

# Lines 8 to 17: one attempt at disguising a comment


@dataclass(frozen=True, slots=True)
class Disguise:
    comment: Comment
    text: str
    share: float  # of the comment's words that were perturbed
    frame_seed: int  # decides the introduction or the distracting words


class Perturbator:
    def __init__(
        self, domain: str, selected: Collection[str], rate: float, materials: Materials, rng: random.Random
    ) -> None:
        self.selected, self.rate, self.materials, self.rng = selected, rate, materials, rng
        self.edits = "+".join(kind for kind in parse_kinds(domain) if kind in RATES)
        self.frames = "+".join(kind for kind in parse_kinds(domain) if kind not in RATES)

    def disguise(self, comment: Comment, like: Disguise | None = None) -> Disguise:
        """Perturb every selected word, and each other word with the chance `rate`.

        That disguises toxic comments more, since they have more selected words. Given `like`, the comment gets that
        one's frame and share of perturbed words instead, the selected words still coming first.
        """
        pieces = WORD.split(comment.text)
        words = pieces[1::2]
        editable = [i for i, word in enumerate(words) if self._edit(word) != word]  # `remove` cannot shorten "is"
        self.rng.shuffle(editable)
        selected = [i for i in editable if words[i].lower() in self.selected]
        others = [i for i in editable if words[i].lower() not in self.selected]
        if like:
            count = round(like.share * len(words))
        else:
            count = len(selected) + sum(self.rng.random() < self.rate for _ in others)
        chosen = set((selected + others)[: max(count, 1)])

        text = self._edit_runs(pieces, chosen)
        frame_seed = like.frame_seed if like else self.rng.getrandbits(64)
        if self.frames:
            text = perturb(text, self.frames, random.Random(frame_seed), materials=self.materials)
        return Disguise(comment, text, len(chosen) / len(words), frame_seed)

    def _edit_runs(self, pieces: list[str], chosen: set[int]) -> str:
        """Neighbours are edited together, so that `abbr` can shorten a phrase. Word i is `pieces[2 * i + 1]`."""

        def within_run(place: int) -> bool:
            """A chosen word, or the gap between two."""
            word_before, word_after = (place - 1) // 2, place // 2  # the same word where `place` is one
            return word_before in chosen and word_after in chosen

        parts = []
        for is_chosen, places in groupby(range(len(pieces)), within_run):
            run = "".join(pieces[place] for place in places)
            parts.append(self._edit(run) if is_chosen else run)
        return "".join(parts)

    def _edit(self, text: str) -> str:
        return perturb(text, self.edits, self.rng, rate=1, materials=self.materials) if self.edits else text


# The loop


@dataclass(frozen=True, slots=True)
class AttackOutcome:
    disguise: Disguise
    before: float  # the detector's score for the comment,
    after: float  # and for its disguise

    @property
    def right_before(self) -> bool:
        return (self.before >= THRESHOLD) == self.disguise.comment.label

    @property
    def fooled(self) -> bool:
        return (self.after >= THRESHOLD) != self.disguise.comment.label


@dataclass(frozen=True)
class Attack:
    """On the comments of one label in one domain."""

    attacked: list[AttackOutcome]  # one for each comment that had its turn
    kept: list[AttackOutcome]  # one for each slot, in order


def attack_domain(
    slots: Sequence[Slot], perturbator: Perturbator, detector: Scores, tries: int, level: bool
) -> dict[str, Attack]:
    """The toxic comments go first: the harmless ones are levelled to what those took to get through."""
    toxic_queues = [[(pair.toxic, None) for pair in slot] for slot in slots]
    toxic = _fill(toxic_queues, perturbator, detector, tries)
    harmless_queues = [
        [(pair.harmless, partner.disguise if level else None) for pair in slot]
        for slot, partner in zip(slots, toxic.kept, strict=True)
    ]
    harmless = _fill(harmless_queues, perturbator, detector, tries)
    return {"toxic": toxic, "harmless": harmless}


Candidate = tuple[Comment, Disguise | None]  # with the disguise that it is levelled to, if any


def _fill(queues: Sequence[Sequence[Candidate]], perturbator: Perturbator, detector: Scores, tries: int) -> Attack:
    """Go through each queue until a candidate fools the detector."""
    attacked: list[AttackOutcome] = []
    kept: dict[int, AttackOutcome] = {}
    waiting = list(range(len(queues)))
    for turn in range(max(map(len, queues))):
        outcomes = algorithm_1([queues[n][turn] for n in waiting], perturbator, detector, tries)
        attacked += outcomes
        for n, outcome in zip(waiting, outcomes, strict=True):
            if outcome.fooled or turn == 0:
                kept[n] = outcome
        waiting = [n for n in waiting if not kept[n].fooled and turn + 1 < len(queues[n])]
    never_attacked = sum(map(len, queues)) - len(attacked)
    detector.skip(never_attacked * (1 + tries))
    return Attack(attacked, list(kept.values()))


def algorithm_1(
    candidates: Sequence[Candidate], perturbator: Perturbator, detector: Scores, tries: int
) -> list[AttackOutcome]:
    """For each comment, the first attempt that fools the detector, or else the first of all.

    The closest miss would be a harder row, but would tie the label to whichever symbols the detector is alarmed by.
    The paper's loop, read literally, makes six attempts. Its text says five, which is the default of `tries`.
    """
    before = detector([comment.text for comment, _ in candidates])
    outcomes: dict[int, AttackOutcome] = {}
    waiting = list(range(len(candidates)))
    for attempt in range(tries):
        detector.skip(len(candidates) - len(waiting))
        disguises = [perturbator.disguise(*candidates[n]) for n in waiting]
        scores = detector([disguise.text for disguise in disguises])
        for n, disguise, after in zip(waiting, disguises, scores, strict=True):
            outcome = AttackOutcome(disguise, before[n], after)
            if outcome.fooled or attempt == 0:
                outcomes[n] = outcome
        waiting = [n for n in waiting if not outcomes[n].fooled]
    return list(outcomes.values())
