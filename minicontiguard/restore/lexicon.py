"""Which words exist, and the cost of each: how surprising it is, in nats."""

import math
import re
from collections.abc import Mapping, Sequence
from heapq import nsmallest
from operator import eq

from minicontiguard.network.speller import LONGEST
from minicontiguard.restore.settings import RestorerSettings
from minicontiguard.scripts import MARKS, UNSPACED

LETTERS = rf"(?:[^\W\d_{UNSPACED}]|[{MARKS}])+"
WORD = re.compile(rf"{LETTERS}(?:'{LETTERS})?")
STRETCHED = re.compile(r"([^\W\d_])\1{2,}", re.IGNORECASE)
MOST_PIECES = 4  # that a word falls into, at a letter which also stands for the spaces


class Lexicon:
    """Immutable. Its words are in lower case."""

    def __init__(
        self,
        prior: Mapping[str, float],
        counts: Mapping[str, int],
        terms: Mapping[str, float],
        settings: RestorerSettings,
    ) -> None:
        """`prior` is the encoder's vocabulary, `counts` are from the data, and `terms` are a site's own."""
        self.prior, self.counts, self.terms, self.settings = prior, counts, terms, settings
        self.size = sum(counts.values()) + settings.prior_words  # of the text that the costs stand for
        share = max(settings.prior_floor, settings.prior_words / self.size)
        chances = {word: share * math.exp(-cost) for word, cost in prior.items()}
        chance_of_one_use = (1 - share) / max(1, self.size - settings.prior_words)
        for word, count in counts.items():
            chances[word] = chances.get(word, 0) + count * chance_of_one_use
        self.costs = {word: -math.log(chance) for word, chance in chances.items()}
        self.costs |= {word: min(cost, self.costs.get(word, cost)) for word, cost in terms.items()}

    def __contains__(self, word: object) -> bool:
        return word in self.costs

    def cost(self, word: str) -> float:
        return self.costs.get(word) or self.unknown_cost(word)

    def unknown_cost(self, spelling: str) -> float:
        """A doubled letter costs no more than a single one."""
        settings, length = self.settings, length_without_repeats(spelling)
        beyond_usual = max(0, length - settings.usual_length)
        return settings.unknown_cost + settings.letter_cost * length + settings.long_letter_cost * beyond_usual

    def expected_uses(self, word: str) -> float:
        return self.size * math.exp(-self.costs.get(word, math.inf))

    def readable_words(self) -> set[str]:
        """Those that speak for a language which the model reads.

        A multilingual vocabulary has many other languages too, so it counts only until the data outweighs it.
        """
        if not self.settings.multilingual:
            return set(filter(str.isascii, self.costs))
        is_well_read = sum(self.counts.values()) > self.settings.prior_words
        return {*self.counts, *self.terms} if is_well_read else set(self.costs)

    def candidates(self) -> dict[str, float]:
        """The words that the speller chooses among, with their costs. Any mask would resemble "xxx"."""
        commonest = nsmallest(self.settings.candidates, filter(str.isascii, self.prior), key=self.prior.__getitem__)
        words = {*commonest, *filter(str.isascii, self.counts), *filter(str.isascii, self.terms)}
        return {word: self.costs[word] for word in sorted(words) if not STRETCHED.search(word)}

    def split(self, letters: str, limit: float) -> tuple[float, list[str]]:
        """Letters and digits without their spaces, as the likeliest words, by Viterbi's algorithm.

        There are none if they would cost as much as the `limit`.
        """
        lower, costs, settings = letters.lower(), self.costs, self.settings
        least = [0.0] + [limit] * len(lower)  # for each count of the first characters: their cost,
        starts = [0] * len(least)  # and where their last word starts
        for start in range(len(lower)):
            if (so_far := least[start] + settings.word_cost) >= limit:
                continue
            for stop in range(start + 1, min(start + LONGEST, len(lower)) + 1):
                cost = costs.get(lower[start:stop], settings.symbol_cost if stop == start + 1 else limit)
                if so_far + cost < least[stop]:
                    least[stop], starts[stop] = so_far + cost, start
        return least[-1], [letters[word] for word in traced_back(starts)] if least[-1] < limit else []

    def split_at(self, letter: str, text: str) -> list[str]:
        """The likeliest words, if this letter stands for every space, and also for itself."""
        pieces = text.split(letter)
        best = [(0.0, 0)]  # for each count of the first pieces: their least cost, and where their last word starts
        for stop in range(1, len(pieces) + 1):
            options = []
            for start in range(max(0, stop - MOST_PIECES), stop):
                word = letter.join(pieces[start:stop]).lower().strip(self.settings.punctuation)
                options.append((best[start][0] + self.cost(word), start))
            best.append(min(options))
        return [letter.join(pieces[word]) for word in traced_back([start for _, start in best])]


def traced_back(starts: Sequence[int]) -> list[slice]:
    """The words of a whole, from where the last word of each of its beginnings starts."""
    words, stop = [], len(starts) - 1
    while stop:
        words.append(slice(starts[stop], stop))
        stop = starts[stop]
    return words[::-1]


def length_without_repeats(spelling: str) -> int:
    return len(spelling) - sum(map(eq, spelling, spelling[1:]))
