"""Spelling tricks that a lesson has taught, such as "ub" before each vowel: finding one, and reading through it.

They are undone before the language is told, since a text with a trick in every word passes for a foreign one.
"""

import math
from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from functools import cache
from itertools import product
from string import ascii_lowercase
from typing import NamedTuple

from minicontiguard.network.speller import LONGEST
from minicontiguard.restore.cache import Cache
from minicontiguard.restore.chunks import CHUNK
from minicontiguard.restore.lexicon import Lexicon
from minicontiguard.restore.restoration import Edit

MOST_GUESSES = 625  # at the letters of one spelling, which is four vowels
VOWELS = "aeiou"

# These decide only what is learnt.
LONGEST_MARK = 6  # characters
MOST_SPELLINGS = 300  # that are studied
SHORTEST_WORD, MIN_WORDS = 3, 3  # that count as evidence
MIN_EVIDENCE, CHANCE_EVIDENCE = 20.0, 0.3  # nats, and as much more for each spelling as some edit gains by chance


class Trick(NamedTuple):
    mark: str  # what is written
    letters: str  # in the place of any one of these; of nothing, if there are none

    def undone(self, spelling: str) -> Iterator[str]:
        """What the spelling may have been, if the trick was played in one place or wherever its mark is."""
        places = [n for n in range(len(spelling)) if spelling.startswith(self.mark, n)]
        splits = [[spelling[:n], spelling[n + len(self.mark) :]] for n in places]
        splits += [spelling.split(self.mark)] if len(places) > 1 else []
        for first, *others in splits:
            if len(self.letters) ** len(others) <= MOST_GUESSES:
                for letters in product(self.letters or [""], repeat=len(others)):
                    yield first + "".join(map(str.__add__, letters, others))

    def word(self, spelling: str, lexicon: Lexicon) -> str | None:
        """The likeliest of those, if any is a known word."""
        return min(filter(lexicon.costs.__contains__, self.undone(spelling)), key=lexicon.cost, default=None)


class Tricks:
    """Immutable, but for a bounded cache."""

    def __init__(self, learnt: Sequence[Sequence[str]], lexicon: Lexicon, slang: Container[str]) -> None:
        self.learnt, self.lexicon, self.slang = [Trick(*each) for each in learnt], lexicon, slang
        self.meant = Cache(self.without_trick)

    def edits(self, text: str) -> list[Edit]:
        chunks = CHUNK.finditer(text) if self.learnt else ()
        return [Edit(*chunk.span(), meant) for chunk in chunks if (meant := self.meant[chunk[0]]) != chunk[0]]

    def without_trick(self, chunk: str) -> str:
        written = chunk.strip(self.lexicon.settings.punctuation)
        if written.lower() in self.lexicon or written.lower() in self.slang or len(written) > LONGEST:
            return chunk
        words = filter(None, (trick.word(written.lower(), self.lexicon) for trick in self.learnt))
        return chunk.replace(written, min(words, key=self.lexicon.cost, default=written), 1)


def find_tricks(spellings: Sequence[str], lexicon: Lexicon) -> list[Trick]:
    """The edit that best turns these unknown spellings into words, then the best for the rest, and so on."""
    spellings = spellings[:MOST_SPELLINGS]
    words: dict[Trick, dict[str, str]] = defaultdict(dict)  # by their spellings
    for spelling in spellings:
        for trick in possible_tricks(spelling):
            if (word := trick.word(spelling, lexicon)) and len(word) >= SHORTEST_WORD:
                words[trick][spelling] = word

    @cache
    def rarity(mark: str) -> float:
        """In nats, beyond that of any letter. By chance, a spelling has a "q" no more often than a word does."""
        share = (1 + sum(mark in word for word in lexicon.costs)) / len(lexicon.costs)
        return max(0.0, -math.log(share) - lexicon.settings.letter_cost)

    def evidence(trick: Trick) -> float:
        """In nats: how much likelier its spellings are as its words, edited somewhere, than as unknown ones."""
        if len(set(words[trick].values())) < MIN_WORDS:
            return 0.0
        choices = max(1, len(trick.letters))
        as_words = sum(lexicon.cost(word) + math.log(len(word) * choices) for word in words[trick].values())
        return sum(lexicon.unknown_cost(spelling) + rarity(trick.mark) for spelling in words[trick]) - as_words

    tricks = []
    while words and evidence(best := max(words, key=evidence)) >= MIN_EVIDENCE + CHANCE_EVIDENCE * len(spellings):
        tricks.append(best)
        explained = words.pop(best)
        for others, spelling in product(words.values(), explained):
            others.pop(spelling, None)
    return tricks


def possible_tricks(spelling: str) -> Iterator[Trick]:
    marks = (spelling[start : start + size] for start in range(len(spelling)) for size in range(1, LONGEST_MARK + 1))
    for mark, letters in product(dict.fromkeys(marks), ("", *ascii_lowercase, VOWELS)):
        yield Trick(mark, letters)
