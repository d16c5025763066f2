"""Stage 3: the loop of Algorithm 1, run on many comments at once so that the detector gets batches.

The paper throws away whatever fails to fool the detector. Few harmless comments ever do, so the domains would be nearly
all toxic. Here a row whose candidates all fail is filled with its first attempt, and marked.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from minicontiguard.data.build.comments import Comment
from minicontiguard.data.build.pairs import Slot
from minicontiguard.data.build.perturbator import Disguise, Perturbator
from minicontiguard.data.build.scores import THRESHOLD, Scores
from minicontiguard.data.build.settings import Settings


@dataclass(frozen=True, slots=True)
class Outcome:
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

    attacked: list[Outcome]  # one for each comment that had its turn
    kept: list[Outcome]  # one for each slot, in order


def attack_domain(
    slots: Sequence[Slot], perturbator: Perturbator, detector: Scores, settings: Settings
) -> dict[str, Attack]:
    """The toxic comments go first: the harmless ones are levelled to what those took to get through."""
    toxic_queues = [[(pair.toxic, None) for pair in slot] for slot in slots]
    toxic = _fill(toxic_queues, perturbator, detector, settings.tries)
    harmless_queues = [
        [(pair.harmless, partner.disguise if settings.level else None) for pair in slot]
        for slot, partner in zip(slots, toxic.kept, strict=True)
    ]
    harmless = _fill(harmless_queues, perturbator, detector, settings.tries)
    return {"toxic": toxic, "harmless": harmless}


Candidate = tuple[Comment, Disguise | None]  # with the disguise that it is levelled to, if any


def _fill(queues: Sequence[Sequence[Candidate]], perturbator: Perturbator, detector: Scores, tries: int) -> Attack:
    """Go through each queue until a candidate fools the detector."""
    attacked: list[Outcome] = []
    kept: dict[int, Outcome] = {}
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
) -> list[Outcome]:
    """For each comment, the first attempt that fools the detector, or else the first of all.

    The closest miss would be a harder row, but would tie the label to whichever symbols the detector is alarmed by.
    The paper's loop, read literally, makes six attempts. Its text says five, which is the default of `tries`.
    """
    before = detector([comment.text for comment, _ in candidates])
    outcomes: dict[int, Outcome] = {}
    waiting = list(range(len(candidates)))
    for attempt in range(tries):
        detector.skip(len(candidates) - len(waiting))
        disguises = [perturbator.disguise(*candidates[n]) for n in waiting]
        scores = detector([disguise.text for disguise in disguises])
        for n, disguise, after in zip(waiting, disguises, scores, strict=True):
            outcome = Outcome(disguise, before[n], after)
            if outcome.fooled or attempt == 0:
                outcomes[n] = outcome
        waiting = [n for n in waiting if not outcomes[n].fooled]
    return list(outcomes.values())
