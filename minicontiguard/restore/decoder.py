"""The likeliest reading of a run of chunks, given their neighbours and the tricks that are prevalent around them."""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from operator import itemgetter
from typing import NamedTuple

from minicontiguard.restore.channel import Reading
from minicontiguard.restore.chunks import Chunk
from minicontiguard.restore.misspellings import DOUBLE
from minicontiguard.restore.readings import Interpreter
from minicontiguard.restore.settings import Settings
from minicontiguard.restore.tricks import (
    FOREIGN,
    JUNK,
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


class Choice(NamedTuple):
    start: int  # the chunks that a reading covers
    stop: int
    reading: Reading


class Path(NamedTuple):
    """A reading of the text up to some chunk, as a linked list."""

    price: float
    before: "Path | None"
    choice: Choice | None


Lattice = dict[int, list[Choice]]  # by first chunk. A chunk that is not in it can only be what it says


class Decoder:
    """Decodes one text. Only the chunks around odd ones are looked at, unless their passage has a prevalent trick."""

    def __init__(self, chunks: Sequence[Chunk], interpreter: Interpreter) -> None:
        self.chunks, self.interpreter = chunks, interpreter
        self.lexicon, self.channel, self.settings = interpreter.lexicon, interpreter.channel, interpreter.settings
        self.budget: float = self.settings.free_work
        self.prevalent = [NONE] * len(chunks)

    def decode(self, odd: Sequence[int]) -> list[Choice]:
        """Two passes: the first finds each passage's prevalent tricks, and the second reads it in their light."""
        lattice, merged = self.first_lattice(odd), self.mergers(odd)
        if not lattice and not merged:
            return []
        first = self.cheapest_path(self.joined(lattice, merged))
        for passage in passages(len(self.chunks), self.settings):
            if prevalent := self.prevalent_among(within(first, passage), len(passage)):
                self.prevalent[passage.start : passage.stop] = [prevalent] * len(passage)
                lattice |= self.second_lattice(passage, prevalent, lattice)
        if not any(self.prevalent) and all(map(self.is_evident, first)):
            return first
        evident = {n: list(filter(self.is_evident, choices)) for n, choices in lattice.items()}
        merged = {n: list(filter(self.is_evident, choices)) for n, choices in merged.items()}
        return self.cheapest_path(self.joined(evident, merged))

    def first_lattice(self, odd: Sequence[int]) -> Lattice:
        """A lone typo or name is not even looked up."""
        lattice, crowded = {}, self.crowded(odd)
        for n in odd:
            if n in crowded or self.interpreter.is_worth_reading(self.chunks[n]):
                lattice[n] = self.choices(n, NONE)
        return without_empty(lattice)

    def crowded(self, odd: Sequence[int]) -> set[int]:
        """The odd chunks of the passages that have enough of them for a trick to be prevalent."""
        found: set[int] = set()
        if len(odd) >= self.settings.prevalent_uses:
            everywhere = set(odd)
            for passage in passages(len(self.chunks), self.settings):
                if len(here := everywhere.intersection(passage)) >= self.uses_needed(len(passage)):
                    found |= here
        return found

    def second_lattice(self, passage: range, prevalent: Tricks, first: Lattice) -> Lattice:
        lattice, has_slang = {}, SLANG in prevalent
        for n in passage:
            chunk = self.chunks[n]
            if chunk.literal.cost <= self.settings.common_cost and not has_slang:
                continue
            tricks = first[n][0].reading.tricks if n in first else NONE
            is_explained = tricks and tricks <= prevalent
            if not is_explained and (relevant := self.relevant(chunk, prevalent)):
                lattice[n] = self.choices(n, relevant)
        return without_empty(lattice)

    def relevant(self, chunk: Chunk, prevalent: Tricks) -> Tricks:
        """The tricks that a chunk might hide. Ruling some out spares most chunks a second reading."""
        if chunk.literal.cost <= self.settings.common_cost:
            return prevalent & {SLANG} if chunk.written else NONE
        ruled_out = {SPLIT}
        if REPEAT in prevalent and not DOUBLE.search(chunk.written):
            ruled_out.add(REPEAT)
        if chunk.ordinary and chunk.written.rstrip(self.settings.closing) not in self.interpreter.slang:
            ruled_out.add(SLANG)
        if self.interpreter.unmarked.fullmatch(chunk.written):
            ruled_out |= SYMBOLIC | {FOREIGN}
        elif self.interpreter.punctuated.fullmatch(chunk.written):
            ruled_out |= SYMBOLIC - {MASK} | {FOREIGN}
        return prevalent - ruled_out

    def choices(self, n: int, prevalent: Tricks) -> list[Choice]:
        """Empty if the chunk can only be what it says. Searching stops while the text has used more than its share."""
        chunk = self.chunks[n]
        self.budget += self.settings.work_per_character * (len(chunk.folded) + 1)
        readings, work = self.interpreter.interpretation(chunk, prevalent, may_search=self.budget > 0)
        self.budget -= work
        if len(readings) == 1 and not readings[0].tricks:
            return []
        return [Choice(n, n + 1, reading) for reading in readings]

    def mergers(self, odd: Sequence[int]) -> Lattice:
        """The words that were split over several chunks. One of those must be odd, so "pen is" stays."""
        lattice = {}
        for first in sorted({max(0, n - back) for n in odd for back in range(self.settings.merger_lookback + 1)}):
            if self.chunks[first].written and (choices := list(self.words_from(first))):
                lattice[first] = choices
        return lattice

    def words_from(self, first: int) -> Iterator[Choice]:
        chunks, settings, lexicon = self.chunks, self.settings, self.lexicon
        head, beginnings = chunks[first], lexicon.beginnings
        starts: Sequence[tuple[str, float, Tricks]] = [each for each in head.skeletons if each.letters in beginnings]
        is_ordinary = head.ordinary
        for last in range(first + 1, min(first + 2 * settings.longest_word, len(chunks))) if starts else ():
            tail = chunks[last]
            longer = [(a, b) for a in starts for b in tail.skeletons if a[0] + b.letters in beginnings]
            if not longer:
                return
            junk = len(chunks[last - 1].closing + tail.opening)
            gap_cost = settings.space_cost + junk * settings.junk_cost
            gap_tricks = only(SPLIT, JUNK) if junk else only(SPLIT)
            starts = [
                (start + rest.letters, cost + gap_cost + rest.cost, tricks | gap_tricks | rest.tricks)
                for (start, cost, tricks), rest in longer
            ]
            is_ordinary = is_ordinary and tail.ordinary
            for word, cost, tricks in starts if tail.written and not is_ordinary else ():
                if word in lexicon.costs:
                    cost += lexicon.costs[word] + self.channel.edge_cost(head.opening, tail.closing)
                    yield Choice(first, last + 1, Reading(head.opening + word + tail.closing, (word,), cost, tricks))

    def joined(self, singles: Lattice, merged: Lattice) -> Lattice:
        lattice = without_empty(singles)
        for n, choices in merged.items():
            if choices:
                lattice[n] = self.options(lattice, n) + choices
        return lattice

    def options(self, lattice: Lattice, n: int) -> list[Choice]:
        return lattice.get(n) or [Choice(n, n + 1, self.chunks[n].literal)]

    def is_evident(self, choice: Choice) -> bool:
        return self.interpreter.is_evident(self.chunks[choice.start], choice.reading, self.prevalent[choice.start])

    def cheapest_path(self, lattice: Lattice) -> list[Choice]:
        """Every path goes through a chunk that has one reading and is in no merger, so such chunks part the work."""
        chosen: list[Choice] = []
        done = 0
        for start in sorted(lattice):
            if start < done:
                continue
            choices = lattice[start]
            if len(choices) == 1:
                chosen += choices
                continue
            stop = reach = start
            while stop < reach or len(lattice.get(stop, ())) > 1:
                reach = max(reach, lattice[stop][-1].stop) if stop in lattice else reach
                stop += 1
            done = min(stop + 1, len(self.chunks))
            chosen += self.viterbi(lattice, start, done)
        return [choice for choice in chosen if choice.reading.tricks]

    def viterbi(self, lattice: Lattice, start: int, stop: int) -> list[Choice]:
        """The cheapest path through some chunks, with the last word as the state."""
        context_cost = self.lexicon.context_cost
        previous = self.options(lattice, start - 1)[0].reading.words if start else ()
        paths: dict[int, dict[str, Path]] = {start: {previous[-1] if previous else "": Path(0.0, None, None)}}
        for n in range(start, stop):
            for choice in self.options(lattice, n):
                words, arriving = choice.reading.words or ("",), paths.setdefault(choice.stop, {})
                price = self.channel.price(choice.reading, self.prevalent[n])
                for before, path in paths[n].items():
                    total = path.price + price + context_cost(before, words[0])
                    if words[-1] not in arriving or total < arriving[words[-1]].price:
                        arriving[words[-1]] = Path(total, path, choice)
        path, chosen = min(paths[stop].values(), key=lambda path: path.price), []
        while path.before and path.choice:
            chosen.append(path.choice)
            path = path.before
        return chosen[::-1]

    def prevalent_among(self, choices: Sequence[Choice], size: int) -> Tricks:
        """The tricks that a passage uses more often than chance would explain."""
        uses = Counter[Trick]()
        for start, stop, reading in choices:
            for trick in reading.tricks:
                uses[trick] += max(1, stop - start - 1)
        needed, is_short = self.uses_needed(size), size <= self.settings.short_passage
        return only(*(trick for trick in uses if uses[trick] >= needed or (is_short and trick in SYMBOLIC)))

    def uses_needed(self, size: int) -> float:
        return max(self.settings.prevalent_uses, size * self.settings.prevalent_share)


def without_empty(lattice: Lattice) -> Lattice:
    return {n: choices for n, choices in lattice.items() if choices}


def within(path: list[Choice], passage: range) -> list[Choice]:
    return path[
        bisect_left(path, passage.start, key=itemgetter(0)) : bisect_left(path, passage.stop, key=itemgetter(0))
    ]


def passages(size: int, settings: Settings) -> list[range]:
    """The fewest runs of at most `settings.passage` chunks, as even as they can be."""
    count = math.ceil(size / settings.passage)
    return [range(size * n // count, size * (n + 1) // count) for n in range(count)]
