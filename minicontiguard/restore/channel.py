"""The channel: how a word turns into what was written, and what each edit costs, in nats."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from minicontiguard.restore.glyphs import Glyphs
from minicontiguard.restore.settings import Settings
from minicontiguard.restore.tricks import DROP, JUNK, LOOKALIKE, MASK, REPEAT, RESPELL, SWAP, TYPO, Trick, Tricks
from minicontiguard.restore.wordsets import ALPHABET, ANY, VOWEL

Spellings = Mapping[str, Mapping[str, float]]  # what is written → the letters that it may stand for → the cost

NO_TRICK = ""


class Step(NamedTuple):
    cost: float
    taken: int  # characters of what was written
    letters: str  # of the word, or wildcards
    trick: Trick


class Reading(NamedTuple):
    """One thing that a stretch of text may mean."""

    text: str | None  # None: what it says
    words: tuple[str, ...]
    cost: float  # of the words out of context, and of the edits
    tricks: Tricks


class Channel:
    """Immutable. `spellings` holds the particular edits, and `steps` adds the general ones."""

    def __init__(self, spellings: Spellings, glyphs: Glyphs, settings: Settings) -> None:
        self.spellings, self.emoji, self.settings = spellings, glyphs.emoji, settings
        self.particular = {
            written: [Step(cost, len(written), letters, trick_of(written, letters)) for letters, cost in ways.items()]
            for written, ways in spellings.items()
        }
        self.respellings: dict[str, list[tuple[str, Step]]] = {}  # by first letter
        for written, steps in self.particular.items():
            self.respellings.setdefault(written[0], []).extend((written, step) for step in steps)
        self.long_starts = {written[:2] for written in spellings if written[2:]}
        self.ambiguous = {written for written, ways in spellings.items() if len(ways) > 1}
        self.likeliest = {
            written: min(lookalikes, key=lambda step: step.cost).letters
            for written, steps in self.particular.items()
            if len(written) == 1 and (lookalikes := [step for step in steps if step.trick == LOOKALIKE])
        }
        drawings = [written for written in spellings if written[1:] and not any(map(str.isalpha, written))]
        self.drawn = re.compile("|".join(map(re.escape, drawings)) or "$^")  # finds a letter of several strokes: |<
        self.cached_steps = lru_cache(1 << 14)(self.list_steps)
        self.surcharge = lru_cache(1 << 12)(self.price_tricks)

    def price_tricks(self, tricks: Tricks, prevalent: Tricks) -> float:
        novel = len(tricks - prevalent)
        return self.settings.novel_cost * novel + self.settings.prevalent_cost * (len(tricks) - novel)

    def price(self, reading: Reading, prevalent: Tricks) -> float:
        return reading.cost + self.surcharge(reading.tricks, prevalent) if reading.tricks else reading.cost

    def likeliest_first(self, readings: list[Reading], prevalent: Tricks) -> list[Reading]:
        """Those that context might choose."""
        if len(readings) <= 1:
            return readings
        priced = sorted([(self.price(reading, prevalent), n) for n, reading in enumerate(readings)])
        limit = priced[0][0] + self.settings.margin
        return [readings[n] for price, n in priced[: self.settings.max_readings] if price <= limit]

    def punctuation_cost(self, marks: str, usual: str) -> float:
        """Of `marks` being just punctuation, at a place where the `usual` ones are no surprise."""
        settings, total, previous = self.settings, 0.0, ""
        for mark in marks:
            if mark in usual or mark in self.emoji:
                cost = settings.usual_mark_cost
            else:
                cost = settings.tag_mark_cost if mark in settings.tag_marks else settings.odd_mark_cost
            total += cost * settings.repeated_mark_share if mark == previous else cost
            previous = mark
        return total

    def edge_cost(self, opening: str, closing: str, also_usual: str = "") -> float:
        if not opening and not closing:
            return 0.0
        before = self.punctuation_cost(opening, self.settings.opening + also_usual)
        return before + self.punctuation_cost(closing, self.settings.closing + also_usual)

    def joint_cost(self, marks: str) -> float:
        """Of punctuation between two words of one chunk."""
        return self.settings.joint_cost + self.punctuation_cost(marks, self.settings.joints)

    def steps(self, written: str, i: int, allowed: Tricks) -> list[Step]:
        """The ways to go on from `written[i]` by `allowed` tricks, cheapest first."""
        ahead, char = written[i : i + 2], written[i : i + 1]
        if ahead in self.long_starts:
            ahead = written[i : i + self.settings.longest_spelling]
        is_symbol = not char.isalpha() or char == self.settings.mask_letter
        doubled = written[i - 1 : i] == char
        again = is_symbol and char in written[:i]
        first = is_symbol and not written[1:i].strip(ALPHABET)
        return self.cached_steps(ahead, allowed, i > 0, doubled, again, first)

    def list_steps(
        self, ahead: str, allowed: Tricks, begun: bool, doubled: bool, again: bool, first: bool
    ) -> list[Step]:
        settings, char, after = self.settings, ahead[:1], ahead[1:2]
        steps = []
        if begun:
            steps += [Step(settings.vowel_drop_cost, 0, VOWEL, DROP), Step(settings.drop_cost, 0, ANY, DROP)]
        if char and char in ALPHABET:
            steps += [Step(0.0, 1, char, NO_TRICK)]
            steps += [Step(settings.typo_cost, 1, ANY, TYPO), Step(settings.typo_cost, 1, "", TYPO)]
            if after and after != char and after in ALPHABET:
                steps.append(Step(settings.swap_cost, 2, after + char, SWAP))
        if char and (not "a" <= char <= "z" or char == settings.mask_letter):
            steps += self.symbol_steps(char, again, first)
        if doubled and char.isalnum():
            steps.append(Step(settings.repeat_cost, 1, "", REPEAT))
        for length in range(1, len(ahead) + 1):
            steps += self.particular.get(ahead[:length], ())
        return sorted(step for step in steps if step.trick == NO_TRICK or step.trick in allowed)

    def symbol_steps(self, char: str, again: bool, first: bool) -> list[Step]:
        junk = self.settings.repeated_junk_cost if again else self.settings.junk_cost + self.reluctance(char)
        return [Step(self.mask_cost(char, again, first), 1, ANY, MASK), Step(junk, 1, "", JUNK)]

    def mask_cost(self, char: str, again: bool, first: bool) -> float:
        """`again`: this symbol came earlier in the word, as a chosen mask tends to. `first`: no other symbol did."""
        settings = self.settings
        if again or char == settings.star:
            return settings.repeated_mask_cost
        return self.reluctance(char) + (settings.mask_cost if first or char.isalpha() else settings.second_mask_cost)

    def reluctance(self, char: str) -> float:
        return self.settings.reluctance if char.isdigit() or char == self.settings.mask_letter else 0.0


def trick_of(written: str, letters: str) -> Trick:
    if not letters:
        return JUNK
    return RESPELL if written.isascii() and written.isalpha() else LOOKALIKE
