"""The source model: which words exist, and how surprising each is, in nats."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from pathlib import Path

import numpy as np

ALPHABET = "abcdefghijklmnopqrstuvwxyz'"
VOWELS = "aeiou"
ANY, VOWEL = ".", "V"  # the wildcards of a pattern
LONGEST = 20
WORD = re.compile(r"[a-z]+(?:'[a-z]+)?")
PREFIX = re.compile(r"un|re|non|anti|mis|over|pre|dis")
SUFFIXES = ("'s", "s", "es", "ed", "ing", "ings", "ly", "y", "er", "ers", "able", "ness", "less", "ish", "ism", "ist")

INFORMAL_COST = 10.0  # of the words in words.txt, which encyclopaedias and books rarely print
RARE_COST = 14.0  # of those in rare.txt, and of derivatives
PRIOR_WORDS = 50_000  # the prior counts for this many words of text,
PRIOR_FLOOR = 0.3  # and never for less than this share, so that no one site's habits take over
MIN_COMMENTS = 2  # a word or a pair that only one comment has is never stored
CONTEXT = 0.6  # the bigram's share of a word's probability
BACKOFF_COST = -math.log(1 - CONTEXT)


class Lexicon:
    """Immutable. Sets of words are integers with a bit for each word, the commonest word's being the highest."""

    def __init__(self, prior: Mapping[str, float], counts: Mapping[str, int], pairs: Mapping[str, int]) -> None:
        self.prior, self.counts, self.pairs = prior, counts, pairs
        total = sum(counts.values())
        share = max(PRIOR_FLOOR, PRIOR_WORDS / (PRIOR_WORDS + total))
        chance = {word: share * math.exp(-cost) for word, cost in prior.items()}
        for word, count in counts.items():
            chance[word] = chance.get(word, 0) + (1 - share) * count / total
        self.costs = {word: -math.log(chance[word]) for word in sorted(chance)}
        self.beginnings = beginnings(self.costs)
        self.by_bit = ["", *sorted(self.costs, key=self.costs.__getitem__, reverse=True)]  # index: a set's bit_length
        self.cost_by_bit = [math.inf, *(self.costs[word] for word in self.by_bit[1:])]
        self.by_letters = {scrambled(word): word for word in self.by_bit if len(word) > 4}

        letters = np.array(self.by_bit[1:], f"S{LONGEST + 1}").view(np.uint8).reshape(-1, LONGEST + 1)
        self.everything = (1 << len(letters)) - 1
        self.having = [columns(column) for column in np.ascontiguousarray(letters.T)]  # by position, then by letter
        lengths = np.count_nonzero(letters, axis=1)
        self.of_length = [bits(lengths == length) for length in range(LONGEST + 1)]
        self.rude = set(listed("censored"))  # the words that people star out
        self.censored = bits(np.array([word in self.rude for word in self.by_bit[1:]]))
        self.trigrams = trigram_costs(letters)

    @classmethod
    def from_vocabulary(cls, vocabulary: Mapping[str, int]) -> "Lexicon":
        """A WordPiece vocabulary lists its whole words by falling frequency, and Zipf's law does the rest."""
        tokens = (token.lower() for token in sorted(vocabulary, key=vocabulary.__getitem__))
        words = dict.fromkeys(token for token in tokens if WORD.fullmatch(token) and 1 < len(token) <= LONGEST)
        prior = dict.fromkeys(ALPHABET[:26], 11.0) | {"a": 4.0, "i": 4.5}
        prior |= {word: round(math.log(10 * (rank + 2)), 2) for rank, word in enumerate(words)}
        for word in listed("words") + listed("censored"):
            if WORD.fullmatch(word) and len(word) <= LONGEST:
                prior[word] = min(prior.get(word, math.inf), INFORMAL_COST)
        return cls(dict.fromkeys(listed("rare"), RARE_COST) | prior, {}, {})

    def extended(self, comments: Iterable[str]) -> "Lexicon":
        """This lexicon, having also read some undisguised comments. A comment counts once for each word or pair."""
        counts, pairs = Counter[str](), Counter[str]()
        for comment in dict.fromkeys(comments):
            words = [word for word in WORD.findall(comment.lower()) if len(word) <= LONGEST]
            counts.update(dict.fromkeys(words, 1))
            pairs.update(dict.fromkeys(map(" ".join, pairwise(words)), 1))
        counts = Counter({word: n for word, n in counts.items() if n >= MIN_COMMENTS or word in self.costs})
        pairs = Counter({pair: n for pair, n in pairs.items() if n >= MIN_COMMENTS})
        return Lexicon(self.prior, Counter(self.counts) + counts, Counter(self.pairs) + pairs)

    def known_cost(self, word: str) -> float | None:
        """The cost of a word in the lexicon, or of one that differs from such a word by a regular affix."""
        if (cost := self.costs.get(word)) is not None:
            return cost
        if not 4 < len(word) <= LONGEST:
            return None
        stems = [word.removesuffix(suffix) for suffix in SUFFIXES if word.endswith(suffix)]
        stems += [stem + "e" for stem in stems if word[len(stem)] in "aei"]
        if prefix := PREFIX.match(word):
            stems += [stem[prefix.end() :] for stem in (word, *stems)]
        relatives = [stem for stem in stems if len(stem) > 3 or "'" in word]
        relatives += [word + "s", word.removesuffix("e") + "ed", word + "ly"]
        return None if self.costs.keys().isdisjoint(relatives) else RARE_COST

    def cost(self, word: str) -> float:
        """Of any string."""
        return self.known_cost(word) or self.unknown_cost(word)

    def unknown_cost(self, word: str) -> float:
        """An unknown word costs more the less it is spelt like English."""
        trigram, spelling = 0, 0.0
        for char in word:
            trigram = trigram % 784 * 28 + (ALPHABET.find(char) + 1 or 27)
            spelling += self.trigrams[trigram]
        spelling += self.trigrams[trigram % 784 * 28]
        return 7.5 + 0.7 * spelling + 2 * max(0, len(word) - 12)

    def but_for_a_letter(self, letters: str, replaced: int) -> Iterator[tuple[int, str]]:
        """The words that have one letter in the place of `replaced` of the `letters` (0 or 1), each with that place."""
        size = len(letters) + 1 - replaced
        heads = [self.of_length[size] if size <= LONGEST else 0]  # by how many letters are known to be right
        for having, letter in zip(self.having[: size - 1], letters, strict=False):
            if not (words := heads[-1] & having[letter]):
                break
            heads.append(words)
        tails = heads[0]
        for i in reversed(range(size)):
            if not tails:
                return
            words = tails & heads[i] if i < len(heads) else 0
            while bit := words.bit_length():
                yield i, self.by_bit[bit]
                words ^= 1 << bit - 1
            tails &= self.having[i][letters[i - 1 + replaced]]

    def context_cost(self, before: str, word: str) -> float:
        """What knowing the word `before` adds to the cost of `word`: less than nothing, if the two go together."""
        if not (together := self.pairs.get(f"{before} {word}")):
            return BACKOFF_COST if self.counts.get(before, 0) > 20 else 0.0
        return -math.log(1 - CONTEXT + CONTEXT * together / (self.counts[before] + 5) * math.exp(self.costs[word]))


def listed(name: str) -> list[str]:
    return Path(__file__).with_name(f"{name}.txt").read_text("utf-8").split()


def beginnings(words: Iterable[str]) -> set[str]:
    found, fresh = set[str](), set(words)
    while fresh:
        found |= fresh
        fresh = {start[:-1] for start in fresh} - found
    return found


def scrambled(word: str) -> str:
    """What all shufflings of a word's inner letters have in common."""
    return word[0] + "".join(sorted(word[1:-1])) + word[-1]


def bits(flags: np.ndarray) -> int:
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")


def columns(column: np.ndarray) -> dict[str, int]:
    """For one position: the set of words that have each letter, or each wildcard, there."""
    having = {letter: bits(column == ord(letter)) for letter in ALPHABET}
    return having | {ANY: bits(column != 0), VOWEL: sum(having[vowel] for vowel in VOWELS)}


def trigram_costs(letters: np.ndarray) -> list[float]:
    """-log P(c | a, b) at 28²a + 28b + c, where 0 is a word's edge and 1 to 27 are the alphabet."""
    code = np.zeros(256, np.intp)
    code[list(ALPHABET.encode())] = range(1, 28)
    c = np.pad(code[letters], ((0, 0), (2, 0)))
    inside = np.pad(letters[:, :-1] != 0, ((0, 0), (1, 0)), constant_values=True)
    counts = np.bincount((c[:, :-2] * 784 + c[:, 1:-1] * 28 + c[:, 2:])[inside], minlength=28**3).reshape(-1, 28) + 0.1
    return np.log(counts.sum(1, keepdims=True) / counts).ravel().tolist()
