"""The likeliest reading of a run of chunks, given their neighbours and the tricks that are prevalent around them."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from operator import itemgetter

from minicontiguard.restore.channel import Reading
from minicontiguard.restore.chunks import Chunk
from minicontiguard.restore.mergers import Merger, mergers
from minicontiguard.restore.misspellings import DOUBLE
from minicontiguard.restore.paths import Choice, Lattice, cheapest_path, options
from minicontiguard.restore.readings import Interpretation, Interpreter
from minicontiguard.restore.settings import Settings
from minicontiguard.restore.tricks import (
    FOREIGN,
    JUNK,
    LOOKALIKE,
    MASK,
    NONE,
    REPEAT,
    SLANG,
    SPLIT,
    SYMBOLIC,
    Trick,
    Tricks,
    only,
)

NEEDS_SYMBOLS = SYMBOLIC | {FOREIGN}


class Tally:
    """The tricks that a passage has used so far, and those among them that it uses too often for chance."""

    def __init__(self, size: int, settings: Settings) -> None:
        self.needed = max(settings.prevalent_uses, size * settings.prevalent_share)
        self.is_short = size <= settings.short_passage
        self.uses: dict[Trick, int] = {}
        self.prevalent = NONE

    def count(self, tricks: Tricks, times: int = 1) -> None:
        for trick in tricks - self.prevalent:
            self.uses[trick] = self.uses.get(trick, 0) + times
            if self.uses[trick] >= self.needed:
                self.prevalent |= {trick}


class Decoder:
    """Decodes one text. Only the chunks around odd ones are looked at, unless their passage has a prevalent trick."""

    def __init__(self, chunks: Sequence[Chunk], interpreter: Interpreter) -> None:
        self.chunks, self.interpreter, self.caution = chunks, interpreter, interpreter.caution
        self.channel, self.settings = interpreter.channel, interpreter.settings
        self.budget: float = self.settings.free_work

    def decode(self, odd: Sequence[int]) -> list[Choice]:
        merged = mergers(self.chunks, odd, self.interpreter.parser)
        lattice: Lattice = {}
        for passage in passages(len(self.chunks), self.settings):
            if odd_here := odd[bisect_left(odd, passage.start) : bisect_left(odd, passage.stop)]:
                first, last = (bisect_left(merged, n, key=itemgetter(0)) for n in (passage.start, passage.stop))
                lattice |= self.passage_lattice(passage, odd_here, merged[first:last])
        return cheapest_path(lattice, self.chunks, self.interpreter.lexicon) if lattice else []

    def passage_lattice(self, passage: range, odd: Sequence[int], merged: Sequence[Merger]) -> Lattice:
        """Two passes: the first finds the passage's prevalent tricks, and the second reads the rest in their light."""
        chunks, tally = self.chunks[passage.start : passage.stop], Tally(len(passage), self.settings)
        self.budget += self.settings.work_per_character * sum([len(chunk.folded) for chunk in chunks])
        if styled := sum([chunk.is_styled for chunk in chunks]):
            tally.count(only(LOOKALIKE), styled)
        slang = self.interpreter.slang.keys() & [chunk.written for chunk in chunks if not chunk.written.isdigit()]
        if len(slang) >= max(self.settings.slang_uses, self.settings.slang_share * len(passage)):
            tally.prevalent |= {SLANG}
        inside_words = self.count_splits(merged, tally) if merged else set()
        found = self.first_pass([n for n in odd if n not in inside_words], tally)
        prevalent = tally.prevalent
        if prevalent - {SPLIT}:
            found |= self.second_pass([n for n in passage if n not in inside_words], prevalent, found)

        lattice: Lattice = {}
        for n, interpretation in found.items():
            if choices := self.choices(n, interpretation.readings, prevalent):
                lattice[n] = choices
        for start, stop, reading in merged:
            if self.is_evident_merger(start, stop, reading, prevalent):
                choice = Choice(start, stop, reading, self.channel.price(reading, prevalent))
                lattice[start] = sorted([*options(lattice, self.chunks, start), choice], key=itemgetter(1))
        return lattice

    def count_splits(self, merged: Sequence[Merger], tally: Tally) -> set[int]:
        """Count the words that are clearly split. Returns the chunks of those that are split beyond doubt."""
        inside, done = set[int](), 0
        for start, stop, reading in sorted(merged, key=lambda merger: (merger.start, -merger.stop)):
            gain = sum(chunk.literal.cost for chunk in self.chunks[start:stop]) - reading.cost
            if (
                start >= done
                and self.caution.is_familiar(reading.words[0])
                and gain > self.settings.novel_cost + self.settings.split_evidence
            ):
                tally.count(reading.tricks, stop - start - 1)
                done = stop
                if gain > self.settings.sure_split and stop - start >= self.settings.joined_words:
                    inside.update(range(start, stop))
        return inside

    def first_pass(self, odd: Sequence[int], tally: Tally) -> dict[int, Interpretation]:
        """A lone typo or name is not even looked up, and nor is the rest of a list of names."""
        found, failures, seen = {}, 0, set()
        is_crowded = len(odd) >= tally.needed
        for n in odd:
            chunk = self.chunks[n]
            if (is_crowded and failures < self.settings.patience) or self.caution.suspects[chunk.folded]:
                found[n] = self.interpretation(chunk, self.relevant(chunk, tally.prevalent))
                tricks = NONE if chunk.core in seen and chunk.core.isalpha() else found[n].evidence
                seen.add(chunk.core)
                is_telling = tally.is_short and tricks and tricks <= SYMBOLIC and self.is_evident(n, found[n])
                tally.count(tricks, self.settings.prevalent_uses if is_telling else 1)
                is_name = not tricks and len(chunk.core) >= self.settings.long_word
                failures = 0 if tricks else failures + is_name
        return found

    def is_evident(self, n: int, interpretation: Interpretation) -> bool:
        best = interpretation.readings[0]
        return bool(best.tricks) and self.caution.is_evident(self.chunks[n], best, NONE)

    def second_pass(
        self, passage: Sequence[int], prevalent: Tricks, first: dict[int, Interpretation]
    ) -> dict[int, Interpretation]:
        found, common_cost, has_slang = {}, self.settings.common_cost, SLANG in prevalent
        for n in passage:
            chunk = self.chunks[n]
            if chunk.literal.cost > common_cost or has_slang:
                tricks = first[n].readings[0].tricks if n in first else NONE
                is_explained = tricks and tricks <= prevalent and not (JUNK in tricks and MASK in prevalent)
                if not is_explained and (relevant := self.relevant(chunk, prevalent)):
                    found[n] = self.interpretation(chunk, relevant)
        return found

    def relevant(self, chunk: Chunk, prevalent: Tricks) -> Tricks:
        """The tricks that a chunk might hide. Ruling some out spares most chunks a second reading."""
        if not prevalent or not chunk.written:
            return NONE
        is_slang = SLANG in prevalent and chunk.written.rstrip(self.settings.closing) in self.interpreter.slang
        if chunk.literal.cost <= self.settings.common_cost:
            return only(SLANG) if is_slang else NONE
        ruled_out = {SPLIT} if is_slang else {SPLIT, SLANG}
        if REPEAT in prevalent and not DOUBLE.search(chunk.written):
            ruled_out.add(REPEAT)
        if not prevalent.isdisjoint(NEEDS_SYMBOLS):
            if self.interpreter.unmarked.fullmatch(chunk.written):
                ruled_out |= NEEDS_SYMBOLS
            elif self.interpreter.punctuated.fullmatch(chunk.written):
                ruled_out |= NEEDS_SYMBOLS - {MASK}
            if not chunk.ordinary:
                ruled_out.discard(LOOKALIKE)  # l for i
        return prevalent - ruled_out

    def interpretation(self, chunk: Chunk, prevalent: Tricks) -> Interpretation:
        """While the text has used more than its share of work, its chunks get only the readings that cost none."""
        interpretation = self.interpreter.interpretation(chunk, prevalent, thorough=self.budget > 0)
        self.budget -= interpretation.work
        return interpretation

    def choices(self, n: int, readings: list[Reading], prevalent: Tricks) -> list[Choice]:
        """Empty if the chunk can only be what it says."""
        chunk, price = self.chunks[n], self.channel.price
        kept = [
            each for each in readings if each.tricks <= prevalent or self.caution.is_evident(chunk, each, prevalent)
        ]
        if len(kept) < len(readings) and chunk.literal not in kept:
            kept.append(chunk.literal)
        if len(kept) == 1 and kept[0].text is None:
            return []
        return [Choice(n, n + 1, reading, price(reading, prevalent)) for reading in kept]

    def is_evident_merger(self, start: int, stop: int, reading: Reading, prevalent: Tricks) -> bool:
        """Two chunks may well be two words, unless they make an abusive one."""
        (word,) = reading.words
        if SPLIT in prevalent or JUNK in prevalent:
            return True
        if stop - start >= self.settings.joined_words:
            return JUNK not in reading.tricks or self.caution.is_familiar(word)
        return (
            word in self.interpreter.abuse.words and len(word) > self.settings.short_word and JUNK not in reading.tricks
        )


def passages(size: int, settings: Settings) -> list[range]:
    """The fewest runs of at most `settings.passage` chunks, as even as they can be."""
    if size <= settings.passage:
        return [range(size)]
    count = math.ceil(size / settings.passage)
    return [range(size * n // count, size * (n + 1) // count) for n in range(count)]
