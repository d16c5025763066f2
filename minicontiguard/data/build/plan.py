"""The stages in order. A plan is made without a model's scores, so it can say what they will cost."""

import random
from collections.abc import Collection, Sequence

from minicontiguard.data.build import selectors
from minicontiguard.data.build.attack import Attack, attack_domain
from minicontiguard.data.build.comments import Comment
from minicontiguard.data.build.pairs import balance, deal
from minicontiguard.data.build.perturbator import Perturbator
from minicontiguard.data.build.scores import Scores
from minicontiguard.data.build.settings import Settings
from minicontiguard.data.materials import Materials


class Plan:
    def __init__(self, comments: Sequence[Comment], domains: Sequence[str], settings: Settings) -> None:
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
            attacks[domain] = attack_domain(slots, perturbator, detector, self.settings)
        return attacks
