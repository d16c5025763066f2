"""The noisy-channel search for the words that one chunk of text may stand for.

A* walks through the chunk, spelling a pattern such as "id.ot" as it goes. With the pattern goes the set of words that
fit it, so a wildcard costs one AND and not 26 branches. The commonest word in the set bounds the cost of anything that
the path can reach.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from heapq import heappop, heappush

from minicontiguard.restore.abuse import Abuse
from minicontiguard.restore.channel import NO_TRICK, Channel, Reading, Step
from minicontiguard.restore.lexicon import Lexicon
from minicontiguard.restore.tricks import MASK, NONE, Tricks
from minicontiguard.restore.wordsets import ANY, VOWEL, WordSet

# A lower bound on the price, the place in the chunk, the pattern, the price so far, the place where the word began,
# the tricks so far, and the words that fit.
State = tuple[float, int, str, float, int, Tricks, WordSet]


@dataclass
class Search:
    """The searches for one chunk."""

    written: str
    prevalent: Tricks
    lexicon: Lexicon
    channel: Channel
    abuse: Abuse
    work: int = 0  # states so far

    def run(self, allowed: Tricks, limit: float) -> list[Reading]:
        """The likeliest single words behind the chunk whose price is under `limit`, using only `allowed` tricks."""
        written, prevalent, settings, sets = self.written, self.prevalent, self.lexicon.settings, self.lexicon.sets
        steps = self.strides(allowed)
        letters = [i for i, char in enumerate(written) if char.isalnum()]
        closing = [math.inf] * (letters[-1] + 1)  # the cost of the word's ending at each place
        closing += [self.channel.edge_cost("", written[i:]) for i in range(len(closing), len(written) + 1)]
        floor = least_costs(steps, closing)
        limit = min(limit, floor[0] + settings.reach)
        distinct_letters = len(set(filter(str.isalpha, written)))
        likely = min(settings.likely_word_cost, settings.likely_letter_cost * (distinct_letters + 1))

        heap: list[State] = []
        for start in range(letters[0] + 1):
            cost = self.channel.edge_cost(written[:start], "")
            heappush(heap, (cost + floor[start] + likely, start, "", cost, start, NONE, sets.everything))
        visited: set[tuple[int, str]] = set()
        found: dict[str, tuple[float, Reading]] = {}
        having, cost_by_bit, longest = sets.having, sets.cost_by_bit, settings.longest_word

        while heap and len(visited) < settings.max_states:
            bound, i, pattern, spent, start, tricks, words = heappop(heap)
            if bound > limit:
                break
            if (i, pattern) in visited:
                continue
            visited.add((i, pattern))

            if closing[i] < math.inf and tricks and (whole := words & sets.of_length[len(pattern)]):
                for word, price in self.completions(pattern, tricks, whole, spent + closing[i], limit):
                    if word not in found or price < found[word][0]:
                        cost = price - self.channel.surcharge(tricks, prevalent)
                        found[word] = price, Reading(written[:start] + word + written[i:], (word,), cost, tricks)
                        limit = min(limit, price + settings.margin)

            room = limit - bound + floor[i]
            for cost, taken, added, trick in steps[i]:
                if cost > room:
                    break
                is_new = trick and trick not in tricks
                if is_new:
                    cost += settings.prevalent_cost if trick in prevalent else settings.novel_cost
                if cost + floor[i + taken] > room or len(pattern) + len(added) > longest:
                    continue
                left, place = words, len(pattern)
                for letter in added:
                    if not (left := left & having[place][letter]):
                        break
                    place += 1
                else:
                    least = spent + cost + floor[i + taken] + max(cost_by_bit[left.bit_length()], likely)
                    used = tricks | {trick} if is_new else tricks
                    heappush(heap, (least, i + taken, pattern + added, spent + cost, start, used, left))

        self.work += len(written) + len(visited)
        return self.channel.likeliest_first([reading for _, reading in found.values()], prevalent)

    def completions(
        self, pattern: str, tricks: Tricks, words: WordSet, spent: float, limit: float
    ) -> Iterator[tuple[str, float]]:
        """The likeliest of the `words` that fit a finished pattern, each with its price."""
        known = len(pattern) - pattern.count(ANY) - pattern.count(VOWEL)
        is_sure = tricks <= self.prevalent or known > self.lexicon.settings.min_known_share * len(pattern)
        favours_abuse = MASK in tricks or not tricks.isdisjoint(self.prevalent)
        return self.abuse.likeliest(words, self.written, spent, limit, is_sure, favours_abuse)

    def strides(self, allowed: Tricks) -> list[list[Step]]:
        """The steps from each place in the chunk. A run of letters that can only be themselves is one step."""
        written = self.written
        steps = [self.channel.steps(written, i, allowed) for i in range(len(written) + 1)]
        for i in reversed(range(len(written))):
            if len(steps[i]) == len(steps[i + 1]) == 1:
                (here,), (rest,) = steps[i], steps[i + 1]
                if here.trick == rest.trick == NO_TRICK:
                    steps[i] = [Step(0.0, 1 + rest.taken, here.letters + rest.letters, NO_TRICK)]
        return steps


def least_costs(steps: list[list[Step]], closing: list[float]) -> list[float]:
    """For each place, the least that the rest of the chunk can cost."""
    floor = closing.copy()
    for i in reversed(range(len(steps) - 1)):
        for cost, taken, _, _ in steps[i]:
            if taken and cost + floor[i + taken] < floor[i]:
                floor[i] = cost + floor[i + taken]
    return floor
