"""The channel: how a word turns into what was written, and what each edit costs, in nats.

Every edit belongs to a trick. People keep to their tricks, so a word pays little for a trick that the text around it
is in the habit of using, and much for a new one. That is how "fro" can be "for" in one text and stay itself in another.
"""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from difflib import SequenceMatcher
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from minicontiguard.restore.glyphs import is_emoji
from minicontiguard.restore.lexicon import ALPHABET, ANY, VOWEL

# A set of tricks is an integer with these bits.
LOOKALIKE, RESPELL, MASK, JUNK, REPEAT, DROP, SWAP, TYPO, SPLIT, JOIN, REVERSE, SCRAMBLE, SLANG, FOREIGN = (
    1 << bit for bit in range(14)
)
MISSPELLING = RESPELL | DROP | SWAP | TYPO  # the tricks that leave no mark, and so might be anywhere
HABIT_COST, NOVELTY_COST = 1.0, 4.5

LONGEST_SPELLING = 4
MIN_SHARE = 0.35  # to be learnt, an edit must explain this share of the times that its spelling appears
OPENING, CLOSING = "\"'([{«¿", ".,!?;:\"')]}»…"  # the punctuation that ordinary words have at their edges


class Step(NamedTuple):
    cost: float
    taken: int  # characters of what was written
    letters: str  # of the word, or wildcards
    trick: int


class Reading(NamedTuple):
    """One thing that a stretch of text may mean."""

    text: str | None  # None: what it says
    words: tuple[str, ...]
    cost: float  # of the words out of context, and of the edits
    tricks: int

    def price(self, habits: int) -> float:
        return self.cost + surcharge(self.tricks, habits) if self.tricks else self.cost


def surcharge(tricks: int, habits: int) -> float:
    return HABIT_COST * (tricks & habits).bit_count() + NOVELTY_COST * (tricks & ~habits).bit_count()


def punctuation_cost(marks: str, usual: str) -> float:
    """Of `marks` being just punctuation, at a place where the `usual` ones are no surprise."""
    if not marks:
        return 0.0
    cost = 0.0
    for n, mark in enumerate(marks):
        first = 1.0 if mark in usual or is_emoji(mark) else 4.0 if mark in "#@-/" else 6.0
        cost += first / 3 if n and mark == marks[n - 1] else first
    return cost


def edge_cost(opening: str, closing: str) -> float:
    return punctuation_cost(opening, OPENING) + punctuation_cost(closing, CLOSING)


def trick_of(written: str, letters: str) -> int:
    if not letters:
        return JUNK
    return RESPELL if written.isascii() and written.isalpha() else LOOKALIKE


USUAL_COST = {LOOKALIKE: 0.7, RESPELL: 2.5, JUNK: 3.0, REPEAT: 0.7, SWAP: 2.0, DROP: 2.6, TYPO: 6.5}
VOWEL_DROP_COST = 2.0


class Channel:
    """Immutable. `spellings` holds the particular edits, as written → letters → cost; `steps` adds the general ones."""

    def __init__(self, spellings: Mapping[str, Mapping[str, float]]) -> None:
        self.spellings = spellings
        self.particular = {
            written: [Step(cost, len(written), letters, trick_of(written, letters)) for letters, cost in ways.items()]
            for written, ways in spellings.items()
        }
        self.by_initial: dict[str, list[tuple[str, Step]]] = {}
        for written, steps in self.particular.items():
            self.by_initial.setdefault(written[0], []).extend((written, step) for step in steps)
        self.long_starts = {written[:2] for written in spellings if len(written) > 2}
        self.ambiguous = {written for written, ways in spellings.items() if len(ways) > 1}
        self.cached_steps = lru_cache(1 << 13)(self.list_steps)
        self.likeliest = {
            written: min(lookalikes, key=lambda step: step.cost).letters
            for written, steps in self.particular.items()
            if len(written) == 1 and (lookalikes := [step for step in steps if step.trick == LOOKALIKE])
        }

    @classmethod
    def untrained(cls) -> "Channel":
        spellings: dict[str, dict[str, float]] = {}
        for line in Path(__file__).with_name("spellings.txt").read_text("utf-8").splitlines():
            letters, *ways = line.split()
            for written in ways if letters != "#" else ():
                known = spellings.setdefault(written, {})
                known[letters] = USUAL_COST[trick_of(written, letters)] + 0.3 * len(known)
        return cls(spellings)

    def steps(self, written: str, i: int, barred: int) -> list[Step]:
        """The ways to go on from `written[i]` without a `barred` trick, cheapest first."""
        ahead, char = written[i : i + 2], written[i : i + 1]
        if ahead in self.long_starts:
            ahead = written[i : i + LONGEST_SPELLING]
        symbol = not char.isalpha() or char == "x"
        return self.cached_steps(
            ahead,
            barred,
            i > 0,
            written[i - 1 : i] == char,
            symbol and char in written[:i],
            symbol and not written[1:i].strip(ALPHABET),
        )

    def list_steps(self, ahead: str, barred: int, begun: bool, doubled: bool, again: bool, first: bool) -> list[Step]:
        """`again`: this symbol came earlier in the word, as a chosen mask tends to. `first`: no other symbol did."""
        steps = [Step(VOWEL_DROP_COST, 0, VOWEL, DROP), Step(USUAL_COST[DROP], 0, ANY, DROP)] if begun else []
        char, after = ahead[:1], ahead[1:2]
        if char and char in ALPHABET:
            steps += [Step(0.0, 1, char, 0), Step(USUAL_COST[TYPO], 1, ANY, TYPO), Step(USUAL_COST[TYPO], 1, "", TYPO)]
            if after and after != char and after in ALPHABET:
                steps.append(Step(USUAL_COST[SWAP], 2, after + char, SWAP))
        if char and (not "a" <= char <= "z" or char == "x"):
            reluctance = 3.0 if char.isdigit() or char == "x" else 0.0
            mask = 2.5 if first or char.isalpha() else 4.5
            steps.append(Step(1.0 if again or char == "*" else mask + reluctance, 1, ANY, MASK))
            steps.append(Step(1.5 if again else 3.0 + reluctance, 1, "", JUNK))
        if doubled and char.isalnum():
            steps.append(Step(USUAL_COST[REPEAT], 1, "", REPEAT))
        for length in range(1, len(ahead) + 1):
            steps += self.particular.get(ahead[:length], ())
        return sorted(step for step in steps if not step.trick & barred)

    def extended(self, pairs: Iterable[tuple[str, str]]) -> "Channel":
        """This channel, having also seen some words as written and as meant.

        An edit costs less the more of its spelling's uses it explains, and keeps the lowest cost that any domain gave
        it. So a new alphabet is not drowned by the text that came before, and an old one is not forgotten.
        """
        edits, uses = Counter[tuple[str, str]](), Counter[str]()
        for written, word in pairs:
            edits.update(align(written, word))
            uses.update(written[i : i + n + 1] for n in range(LONGEST_SPELLING) for i in range(len(written) - n))
        spellings = {written: dict(ways) for written, ways in self.spellings.items()}
        for (written, letters), count in edits.items():
            share = count / (uses[written] + (3 if written.isascii() else 1))  # a rare character is no accident
            if written != letters and share >= MIN_SHARE and (letters or written.isalpha()):
                cost = USUAL_COST[LOOKALIKE if letters else JUNK] - math.log(share)
                ways = spellings.setdefault(written, {})
                ways[letters] = round(min(cost, ways.get(letters, cost)), 2)
        return Channel(spellings)


def align(written: str, word: str) -> Iterator[tuple[str, str]]:
    """Which letter of the word, if any, each piece of its disguise stands for."""
    if sorted(written) == sorted(word):  # moved letters stand for themselves
        yield from zip(word, word, strict=True)
        return
    blocks = [(written, word)]
    if len(written) != len(word):
        opcodes = SequenceMatcher(None, written, word, autojunk=False).get_opcodes()
        blocks = [(written[a:b], word[c:d]) for _, a, b, c, d in opcodes]
    for piece, letters in blocks:
        if len(piece) == len(letters):
            yield from (pair for pair in zip(piece, letters, strict=True) if pair[1] in ALPHABET)
        elif not letters:  # a letter that the word has anyway was repeated, which needs no learning
            yield from ((char, char if char in word else "") for char in piece)
        elif len(letters) == 1 and letters in ALPHABET and 0 < len(piece) <= LONGEST_SPELLING:
            yield piece, letters
