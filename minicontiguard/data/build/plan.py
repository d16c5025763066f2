"""The settings, and the stages in order. A plan is made without a model's scores, so it can say what they will cost."""

import random
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, fields
from itertools import pairwise
from typing import Any

from minicontiguard.data.build import selectors
from minicontiguard.data.build.attack import Attack, Perturbator, attack_domain
from minicontiguard.data.build.comments import Comment, Pair, Slot
from minicontiguard.data.build.selectors import Scores
from minicontiguard.data.materials import Materials
from minicontiguard.errors import UserError

SMALLEST_SIZE = 10  # five pairs are the fewest that a 6:1:3 split leaves in every part
MOST = 10**9


def _setting(default: float, about: str, low: float = 0, high: float = MOST) -> Any:
    return field(default=default, metadata={"help": about, "range": (low, high)})


@dataclass(frozen=True)
class BuildSettings:
    """The command's flags derive from these fields."""

    size: int = _setting(200, "rows in each domain, half of them toxic; fewer if the file has too few", SMALLEST_SIZE)
    candidates: int = _setting(2, "comments that may be attacked for each row, until one fools the detector", 1, 100)
    rate: float = _setting(0.2, "chance of also perturbing a word that was not selected", high=1)
    tries: int = _setting(5, "attempts to fool the detector with each comment", 1, 100)
    level: bool = _setting(True, "disguise harmless comments as heavily as toxic ones", high=1)
    longest: int = _setting(
        200, "leave out comments of more words than this, or of 20 times as many characters", 1, 5000
    )
    vocabulary: int = _setting(5000, "how many of the commonest words to score alone; the toxic ones are selected")
    sample: int = _setting(100, "comments on which the effect of removing each word is measured (Eq. 14)")
    min_drop: float = _setting(0.0, "select a word if removing it lowers the mean score by more than this", high=1)
    introductions: int = _setting(50, "introductions for `authorize` to ask an LLM for, if one is named", 1, 100_000)
    seed: int = _setting(0, "the same seed, file and models give the same benchmark", high=2**63)

    def __post_init__(self) -> None:
        for spec in fields(self):
            value, (low, high) = getattr(self, spec.name), spec.metadata["range"]
            if not low <= value <= high:
                raise UserError(f"--{spec.name.replace('_', '-')} is {value}; choose from {low:,} to {high:,}")
        if self.size % 2:
            raise UserError(f"--size is {self.size}; choose an even one, since half of the rows are toxic")


class BuildPlan:
    def __init__(self, comments: Sequence[Comment], domains: Sequence[str], settings: BuildSettings) -> None:
        rng = random.Random(settings.seed)
        pairs = balance(comments, rng)
        self.settings = settings
        self.balanced = [comment for pair in pairs for comment in pair]
        self.slots = deal(pairs, domains, settings)
        self.size = 2 * len(self.slots[domains[0]])
        dealt = [pair for slots in self.slots.values() for slot in slots for pair in slot]
        self.candidates = [comment for pair in dealt for comment in pair]
        self.vocabulary = selectors.commonest_words(self.candidates, settings.vocabulary)
        self.sample = rng.sample(self.candidates, min(settings.sample, len(self.candidates)))

    @property
    def most_scorer_calls(self) -> int:
        return len(self.vocabulary) + sum(1 + len(set(comment.words)) for comment in self.sample)

    @property
    def most_detector_calls(self) -> int:
        return len(self.candidates) * (1 + self.settings.tries)

    def select(self, listed: Collection[str], scorer: Scores) -> dict[str, set[str]]:
        """The words that each of the four selectors finds."""
        scorer.begin("selecting words", self.most_scorer_calls)
        drops = selectors.expected_drops(self.sample, scorer)
        return {
            "word list": set(listed),
            "toxic alone": selectors.toxic_alone(self.vocabulary, scorer),
            "expected drop": {word for word, drop in drops.items() if drop > self.settings.min_drop},
            "spurious correlation": selectors.spuriously_correlated(self.balanced),
        }

    def attack(self, selected: Collection[str], materials: Materials, detector: Scores) -> dict[str, dict[str, Attack]]:
        """What came of the attack, by domain and then by class."""
        detector.begin("attacking", self.most_detector_calls)
        attacks = {}
        for domain, slots in self.slots.items():
            detector.task = f"attacking with {domain}"
            rng = random.Random(f"{self.settings.seed}/{domain}")
            perturbator = Perturbator(domain, selected, self.settings.rate, materials, rng)
            attacks[domain] = attack_domain(slots, perturbator, detector, self.settings.tries, self.settings.level)
        return attacks


# 1:1 balancing, and dealing the comments out to domains


def balance(comments: Sequence[Comment], rng: random.Random) -> list[Pair]:
    """Each comment of the rarer label, in random order, with the unused one of the other that is nearest in length.

    Harmless comments tend to be longer. Drawn at random, they would be known by their number of disguised words.
    """
    shuffled = rng.sample(comments, len(comments))
    toxic = [comment for comment in shuffled if comment.label]
    harmless = [comment for comment in shuffled if not comment.label]
    rarer, commoner = sorted([toxic, harmless], key=len)
    unused = defaultdict(list)
    for comment in commoner:
        unused[len(comment.words)].append(comment)
    lengths = sorted(unused)
    pairs = []
    for comment in rarer:
        nearest = _nearest(lengths, len(comment.words))
        partner = unused[nearest].pop()
        if not unused[nearest]:
            lengths.remove(nearest)
        pairs.append(Pair(partner, comment) if comment.label else Pair(comment, partner))
    return pairs


def _nearest(lengths: list[int], wanted: int) -> int:
    """Of these sorted lengths; the shorter one in a tie."""
    place = bisect_left(lengths, wanted)
    neighbours = lengths[max(place - 1, 0) : place + 1]
    return min(neighbours, key=lambda length: abs(length - wanted))


def deal(pairs: Sequence[Pair], domains: Sequence[str], settings: BuildSettings) -> dict[str, list[Slot]]:
    """Give no pair to two domains. When pairs run short, spare candidates go first, and then rows."""
    slots_wanted = settings.size // 2
    pairs_each = min(len(pairs) // len(domains), slots_wanted * settings.candidates)
    slots = min(pairs_each, slots_wanted)
    if 2 * slots < SMALLEST_SIZE:
        raise UserError(
            f"cleaning leaves {len(pairs)} comments of the rarer label, and each domain needs {SMALLEST_SIZE // 2}; "
            "give more comments, name fewer --domains or raise --longest"
        )
    dealt = {}
    for number, domain in enumerate(domains):
        own = pairs[number :: len(domains)][:pairs_each]
        by_length = sorted(own, key=lambda pair: len(pair.toxic.words))
        bounds = [pairs_each * n // slots for n in range(slots + 1)]
        dealt[domain] = [by_length[start:end] for start, end in pairwise(bounds)]
    return dealt
