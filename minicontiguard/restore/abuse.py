"""The words that people disguise in order to get them past a filter.

An odd word that is nothing like any of them is a typo or a name, and is left alone without a search.
"""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import islice, zip_longest
from typing import Any

from minicontiguard.restore.lexicon import Lexicon
from minicontiguard.restore.wordsets import ALPHABET, WordSet

RUN = re.compile(r"(.)(?=\1)")  # a letter that the next one repeats


class Abuse:
    def __init__(self, state: Mapping[str, Any], lexicon: Lexicon) -> None:
        self.lexicon, self.settings = lexicon, lexicon.settings
        self.censored = frozenset(state["censored"])  # the swear words, which people also star out
        stems = self.censored.union(state["abusive"])
        self.words = frozenset(stem + ending for stem in stems for ending in ("", *lexicon.inflections))
        self.known = sorted(self.words & lexicon.costs.keys())
        self.vowels = re.compile(f"[{self.settings.vowels}]+")
        self.bleeped = re.compile(self.settings.bleeped)
        self.sounds = [(re.compile(pattern), sound) for pattern, sound in self.settings.sounds]

    @cached_property
    def censored_set(self) -> WordSet:
        return self.lexicon.sets.of(self.censored)

    @cached_property
    def abusive_set(self) -> WordSet:
        return self.lexicon.sets.of(self.words)

    @cached_property
    def variants(self) -> set[str]:
        """Two words that are one slip apart have a deletion in common."""
        shortened = {variant for word in self.known for variant in deletions(word)}
        return shortened | {variant for word in self.known for variant in (word, word[::-1])}

    @cached_property
    def by_sound(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for word in self.known:
            found.setdefault(self.sound(word), []).append(word)
        return found

    @cached_property
    def inside(self) -> re.Pattern[str]:
        """Finds one of the words among other letters. Grouping them by first letter makes that much quicker."""
        endings: dict[str, list[str]] = {}
        for word in self.known:
            endings.setdefault(word[0], []).append(word[1:])
        return re.compile("|".join(f"{initial}(?:{'|'.join(rest)})" for initial, rest in endings.items()))

    def likeliest(
        self, words: WordSet, written: str, edits: float, limit: float, is_sure: bool, favoured: bool = True
    ) -> Iterator[tuple[str, float]]:
        """The likeliest of the `words` that fit what was `written`, each with its price. Swear words may be `favoured`.

        Where too few letters are left to be sure of any word, the way it is bleeped may still tell of a swear word.
        """
        settings, is_starred = self.settings, self.settings.star in written
        groups = [(words, edits)] if is_sure else []
        if favoured and (is_sure or self.bleeped.match(written)):
            bonus = settings.star_bonus if is_starred else settings.censored_bonus
            groups.insert(0, (words & self.censored_set, edits - bonus))
        for group, spent in groups:
            for word, cost in islice(self.lexicon.sets.members(group), settings.max_readings):
                if spent + cost > limit:
                    break
                limit = min(limit, spent + cost + settings.margin)
                yield word, spent + cost

    def sound(self, letters: str) -> str:
        """What "fuck", "fok" and "phukk" have in common."""
        for pattern, sound in self.sounds:
            letters = pattern.sub(sound, letters)
        return undoubled(letters)

    def sound_alikes(self, letters: str) -> Iterator[str]:
        """The swear words that differ from some letters in one vowel at most, and in how their consonants are spelt."""
        for word in self.by_sound.get(self.sound(letters), ()):
            vowels = zip_longest(self.vowels.findall(letters), self.vowels.findall(word))
            is_near = abs(len(word) - len(letters)) <= self.settings.sound_slack and sum(a != b for a, b in vowels) <= 1
            if is_near and word in self.censored and word != letters:
                yield word

    def fits(self, symbols: str) -> bool:
        """Whether one of the words has these letters in these places, whatever the other symbols stand for."""
        if len(symbols) > self.settings.longest_word:
            return False
        sets = self.lexicon.sets
        fitting = self.abusive_set & sets.of_length[len(symbols)]
        for char, having in zip(symbols, sets.having, strict=False):
            if char in ALPHABET:
                fitting &= having[char]
        return fitting != 0

    def resembles(self, letters: str) -> bool:
        return (
            letters in self.variants
            or not self.variants.isdisjoint(deletions(letters))
            or self.inside.search(letters) is not None
            or self.sound(letters) in self.by_sound
        )


def deletions(word: str) -> list[str]:
    return [word[:i] + word[i + 1 :] for i in range(len(word))]


def undoubled(letters: str) -> str:
    return RUN.sub("", letters)
