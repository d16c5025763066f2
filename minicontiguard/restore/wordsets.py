"""Sets of words as integers, with a bit for each word, so that "those with an o in third place" is one AND.

The commonest word has the highest bit, so a set's `bit_length` names its likeliest member.
"""

import math
from collections.abc import Collection, Iterator, Mapping

import numpy as np

from minicontiguard.restore.settings import Settings

ALPHABET = "abcdefghijklmnopqrstuvwxyz'"
ANY, VOWEL = ".", "V"  # the wildcards of a pattern

WordSet = int


class WordSets:
    def __init__(self, costs: Mapping[str, float], settings: Settings) -> None:
        words, width = sorted(costs, key=costs.__getitem__, reverse=True), settings.longest_word + 1
        self.by_bit = ["", *words]  # index: a set's bit_length
        self.cost_by_bit = [math.inf, *map(costs.__getitem__, words)]
        self.letters = np.array(words, f"S{width}").view(np.uint8).reshape(-1, width)  # [words, places]
        self.everything = as_set(np.ones(len(words), bool))
        self.having = [by_letter(place, settings.vowels) for place in np.ascontiguousarray(self.letters.T)]
        lengths = np.count_nonzero(self.letters, axis=1)
        self.of_length = [as_set(lengths == length) for length in range(width)]

    def of(self, words: Collection[str]) -> WordSet:
        return as_set(np.array([word in words for word in self.by_bit[1:]]))

    def members(self, words: WordSet) -> Iterator[tuple[str, float]]:
        """Each word with its cost, cheapest first."""
        while bit := words.bit_length():
            yield self.by_bit[bit], self.cost_by_bit[bit]
            words ^= 1 << (bit - 1)

    def but_for_a_letter(self, letters: str, replaced: int) -> Iterator[tuple[int, str]]:
        """The words that have one letter in the place of `replaced` of the `letters` (0 or 1), each with that place."""
        size = len(letters) + 1 - replaced
        if size >= len(self.of_length):
            return
        heads = [self.of_length[size]]  # by how many letters are known to be right
        for having, letter in zip(self.having[: size - 1], letters, strict=False):
            if not (words := heads[-1] & having[letter]):
                break
            heads.append(words)
        tails = heads[0]
        for place in reversed(range(size)):
            if place < len(heads) and (words := tails & heads[place]):
                yield from ((place, word) for word, _ in self.members(words))
            if not (tails := tails & self.having[place][letters[place - 1 + replaced]]):
                return


def as_set(chosen: np.ndarray) -> WordSet:
    return int.from_bytes(np.packbits(chosen, bitorder="little").tobytes(), "little")


def by_letter(place: np.ndarray, vowels: str) -> dict[str, WordSet]:
    """For one place in a word: the words that have each letter, or each wildcard, there."""
    having = {letter: as_set(place == ord(letter)) for letter in ALPHABET}
    return having | {ANY: as_set(place != 0), VOWEL: sum(having[vowel] for vowel in vowels)}
