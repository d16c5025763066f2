"""The source model: which words exist, and how surprising each is, in nats."""

import math
import re
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from minicontiguard.restore.settings import Settings
from minicontiguard.restore.wordsets import ALPHABET, WordSets

EDGE, OTHER = 0, len(ALPHABET)  # the codes of a word's edge and of any character that is no letter
CODES = {letter: n + 1 for n, letter in enumerate(ALPHABET)}
BASE = len(ALPHABET) + 1


class Lexicon:
    """Immutable. Its indexes are built when a text first needs them, since most texts need none."""

    def __init__(self, state: Mapping[str, Any], settings: Settings) -> None:
        self.settings = settings
        self.prior: Mapping[str, float] = state["prior"]
        self.counts: Mapping[str, int] = state["counts"]
        self.pairs: Mapping[str, int] = state["pairs"]
        self.word = re.compile(settings.word)
        self.prefix = re.compile(settings.prefixes)
        self.suffixes = tuple(settings.suffixes.split())
        self.inflections = settings.inflections.split()
        self.backoff_cost = -math.log(1 - settings.bigram_share)

        total = sum(self.counts.values())
        share = max(settings.prior_floor, settings.prior_words / (settings.prior_words + total))
        chance = {word: share * math.exp(-cost) for word, cost in self.prior.items()}
        for word, count in self.counts.items():
            chance[word] = chance.get(word, 0) + (1 - share) * count / total
        self.costs = {word: -math.log(chance[word]) for word in sorted(chance)}

    @cached_property
    def sets(self) -> WordSets:
        return WordSets(self.costs, self.settings)

    @cached_property
    def beginnings(self) -> set[str]:
        found, fresh = set[str](), set(self.costs)
        while fresh:
            found |= fresh
            fresh = {start[:-1] for start in fresh} - found
        return found

    @cached_property
    def contractions(self) -> dict[str, str]:
        """By their letters alone, unless those are a commoner word: "dont" but not "well"."""
        found = {word.replace("'", ""): word for word in self.costs if "'" in word}
        return {
            letters: word for letters, word in found.items() if self.costs[word] < self.costs.get(letters, math.inf)
        }

    @cached_property
    def by_letters(self) -> dict[str, str]:
        """The commonest word for each way to shuffle inner letters."""
        return {scrambled(word): word for word in self.sets.by_bit if len(word) >= self.settings.long_word}

    @cached_property
    def trigrams(self) -> list[float]:
        """-log P(c | a, b), at the number that has the digits a, b and c in `BASE`."""
        letters = self.sets.letters
        code = np.zeros(256, np.intp)
        code[list(ALPHABET.encode())] = list(CODES.values())
        padded = np.pad(code[letters], ((0, 0), (2, 0)))
        trigrams = (padded[:, :-2] * BASE + padded[:, 1:-1]) * BASE + padded[:, 2:]
        inside = np.pad(letters[:, :-1] != EDGE, ((0, 0), (1, 0)), constant_values=True)
        counts = np.bincount(trigrams[inside], minlength=BASE**3).reshape(-1, BASE) + self.settings.trigram_smoothing
        return np.log(counts.sum(1, keepdims=True) / counts).ravel().tolist()

    def cost(self, word: str) -> float:
        """Of any string."""
        return self.known_cost(word) or self.unknown_cost(word)

    def known_cost(self, word: str) -> float | None:
        """The cost of a word in the lexicon, or of one that differs from such a word by a regular affix."""
        if (cost := self.costs.get(word)) is not None:
            return cost
        settings = self.settings
        if not settings.long_word <= len(word) <= settings.longest_word or not word.isascii():
            return None
        return None if self.costs.keys().isdisjoint(self.relatives(word)) else settings.derivative_cost

    def relatives(self, word: str) -> Iterable[str]:
        settings, stems = self.settings, []
        if word.endswith(self.suffixes):
            stems = [word.removesuffix(suffix) for suffix in self.suffixes if word.endswith(suffix)]
            stems += [stem + "e" for stem in stems if word[len(stem)] in settings.restored_e]
        if prefix := self.prefix.match(word):
            stems += [stem[prefix.end() :] for stem in (word, *stems)]
        if stems and "'" not in word:
            stems = [stem for stem in stems if len(stem) >= settings.shortest_stem]
        return stems + [word + ending.removeprefix(word[-1]) for ending in self.inflections]

    def unknown_cost(self, word: str) -> float:
        """An unknown word costs more the less it is spelt like English."""
        settings, trigrams, contexts = self.settings, self.trigrams, BASE * BASE
        trigram, spelling = 0, 0.0
        for char in word:
            trigram = trigram % contexts * BASE + CODES.get(char, OTHER)
            spelling += trigrams[trigram]
        spelling += trigrams[trigram % contexts * BASE + EDGE]
        extra_letters = max(0, len(word) - settings.usual_length)
        return settings.unknown_cost + settings.trigram_weight * spelling + settings.extra_letter_cost * extra_letters

    def context_cost(self, before: str, word: str) -> float:
        """What knowing the word `before` adds to the cost of `word`: less than nothing, if the two go together."""
        settings, count = self.settings, self.counts.get(before, 0)
        if not count or not (together := self.pairs.get(f"{before} {word}")):
            return self.backoff_cost if count > settings.backoff_count else 0.0
        lift = together / (count + settings.bigram_smoothing) * math.exp(self.costs[word])
        return -math.log(1 - settings.bigram_share + settings.bigram_share * lift)

    def word_break(self, letters: str, limit: float) -> tuple[tuple[str, ...], float]:
        """The likeliest parting of letters into known words, and its cost: infinite, if none is within `limit`."""
        costs, beginnings, settings = self.costs, self.beginnings, self.settings
        best = [(0.0, 0, "")] + [(math.inf, 0, "")] * len(letters)  # cost so far, where the last word starts, that word
        for start in range(len(letters)):
            spent, _, before = best[start]
            if spent + settings.cheapest_word >= limit:
                continue
            for stop in range(start + 1, len(letters) + 1):
                if (word := letters[start:stop]) not in beginnings:
                    break
                if word in costs and (cost := spent + costs[word]) < limit:
                    cost += settings.missing_space_cost + self.context_cost(before, word) if start else 0
                    if cost < best[stop][0]:
                        best[stop] = cost, start, word
        words, stop = [], len(letters)
        while stop:
            _, stop, word = best[stop]
            words.append(word)
        return tuple(reversed(words)), best[-1][0]


def scrambled(word: str) -> str:
    """What all shufflings of a word's inner letters have in common."""
    return word[0] + "".join(sorted(word[1:-1])) + word[-1]
