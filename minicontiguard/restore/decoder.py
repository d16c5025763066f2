"""The likeliest reading of a run of chunks, given their neighbours and the tricks that are prevalent around them."""

from bisect import bisect_left
from collections.abc import Sequence
from operator import itemgetter

from minicontiguard.restore.channel import Reading
from minicontiguard.restore.chunks import Chunk
from minicontiguard.restore.mergers import Merger, mergers
from minicontiguard.restore.misspellings import DOUBLE
from minicontiguard.restore.paths import Choice, Lattice, cheapest_path, options
from minicontiguard.restore.prevalence import Tally, passages
from minicontiguard.restore.readings import Interpretation, Interpreter
from minicontiguard.restore.tricks import FOREIGN, JUNK, LOOKALIKE, MASK, NONE, REPEAT, SLANG, SPLIT, SYMBOLIC, Tricks

NEEDS_SYMBOLS = SYMBOLIC | {FOREIGN}


class Decoder:
    """Decodes one text. Only the chunks around odd ones are looked at, unless their passage has a prevalent trick."""

    def __init__(self, chunks: Sequence[Chunk], interpreter: Interpreter) -> None:
        self.chunks, self.interpreter, self.caution = chunks, interpreter, interpreter.caution
        self.channel, self.settings = interpreter.channel, interpreter.settings
        self.budget = self.reserve = float(self.settings.free_work)

    def decode(self, odd: Sequence[int]) -> list[Choice]:
        odd = self.caution.worth_reading(self.chunks, odd)
        merged = mergers(self.chunks, odd, self.interpreter.parser)
        lattice: Lattice = {}
        for passage in passages(len(self.chunks), self.settings):
            if odd_here := odd[bisect_left(odd, passage.start) : bisect_left(odd, passage.stop)]:
                first, last = (bisect_left(merged, n, key=itemgetter(0)) for n in (passage.start, passage.stop))
                lattice |= self.passage_lattice(passage, odd_here, merged[first:last])
        return cheapest_path(lattice, self.chunks, self.interpreter.lexicon) if lattice else []

    def passage_lattice(self, passage: range, odd: Sequence[int], merged: Sequence[Merger]) -> Lattice:
        """Two passes: the first finds the passage's prevalent tricks, and the second reads the rest in their light."""
        chunks = self.chunks[passage.start : passage.stop]
        characters = sum([len(chunk.folded) for chunk in chunks])
        self.budget += self.settings.work_per_character * characters
        self.reserve += self.settings.reserve_per_character * characters
        tally = Tally(chunks, self.caution)
        inside_words = tally.count_splits(merged, self.chunks) if merged else set()
        found = self.first_pass([n for n in odd if n not in inside_words], tally)
        prevalent = tally.prevalent
        if prevalent - {SPLIT}:
            settled = inside_words | self.explained(found, prevalent)
            found |= self.second_pass([n for n in passage if n not in settled], prevalent)

        lattice: Lattice = {}
        for n, interpretation in found.items():
            if choices := self.choices(n, interpretation.readings, prevalent):
                lattice[n] = choices
        for start, stop, reading in merged:
            if self.caution.is_evident_merger(stop - start, reading, prevalent):
                choice = Choice(start, stop, reading, self.channel.price(reading, prevalent))
                lattice[start] = sorted([*options(lattice, self.chunks, start), choice], key=itemgetter(1))
        return lattice

    def first_pass(self, odd: Sequence[int], tally: Tally) -> dict[int, Interpretation]:
        """A lone typo or name is not even looked up, and nor is the rest of a list of names."""
        found, names, seen = {}, 0, set()
        is_crowded = len(odd) >= tally.needed
        for n in odd:
            chunk = self.chunks[n]
            may_find_a_trick = is_crowded and names < self.settings.patience
            if not may_find_a_trick and not self.caution.suspects[chunk.folded]:
                continue
            found[n] = self.interpretation(chunk, self.relevant(chunk, tally.prevalent))
            word, tricks = chunk.core, found[n].evidence
            if not tricks:
                if len(word) >= self.settings.long_word:
                    names += 1
            elif word not in seen or not word.isalpha():  # one name, said twice, is not two misspellings
                is_enough = tally.is_short and tricks <= SYMBOLIC and self.is_evident(chunk, found[n].readings[0])
                tally.count(tricks, self.settings.prevalent_uses if is_enough else 1)
                names = 0
                seen.add(word)
        return found

    def is_evident(self, chunk: Chunk, reading: Reading) -> bool:
        return bool(reading.tricks) and self.caution.is_evident(chunk, reading, NONE)

    def second_pass(self, unexplained: Sequence[int], prevalent: Tricks) -> dict[int, Interpretation]:
        found, common_cost, has_slang = {}, self.settings.common_cost, SLANG in prevalent
        for n in unexplained:
            chunk = self.chunks[n]
            if chunk.literal.cost <= common_cost and not has_slang:
                continue
            if relevant := self.relevant(chunk, prevalent):
                found[n] = self.interpretation(chunk, relevant)
        return found

    def explained(self, first: dict[int, Interpretation], prevalent: Tricks) -> set[int]:
        """The chunks that need no second look. Where harmless words are masked, "t##t" may be no bleep but "that"."""
        likeliest = {n: interpretation.readings[0] for n, interpretation in first.items()}
        explained = {n for n, reading in likeliest.items() if reading.tricks and reading.tricks <= prevalent}
        if MASK not in prevalent:
            return explained
        junk = {n for n in explained if JUNK in likeliest[n].tricks}  # which may be masks too
        masked = {n for n in explained if MASK in likeliest[n].tricks}
        bleeped = {n for n in masked if self.caution.reveals_abuse(self.chunks[n], likeliest[n])}
        if bleeped == masked:
            return explained - junk
        unstarred = {n for n in bleeped if self.settings.star not in self.chunks[n].written}
        return explained - junk - unstarred

    def relevant(self, chunk: Chunk, prevalent: Tricks) -> Tricks:
        """The tricks that a chunk might hide. Ruling some out spares most chunks a second reading."""
        if not prevalent or not chunk.written:
            return NONE
        is_slang = SLANG in prevalent and chunk.written.rstrip(self.settings.closing) in self.interpreter.slang
        if chunk.literal.cost <= self.settings.common_cost:
            return prevalent & {SLANG} if is_slang else NONE
        ruled_out = {SPLIT} if is_slang else {SPLIT, SLANG}
        if REPEAT in prevalent and not DOUBLE.search(chunk.written):
            ruled_out.add(REPEAT)
        if not prevalent.isdisjoint(NEEDS_SYMBOLS):
            if self.interpreter.finder.unmarked.fullmatch(chunk.written):
                ruled_out |= NEEDS_SYMBOLS
            elif self.interpreter.finder.punctuated.fullmatch(chunk.written):
                ruled_out |= NEEDS_SYMBOLS - {MASK}
            if not chunk.ordinary:
                ruled_out.discard(LOOKALIKE)  # l for i
        return prevalent - ruled_out

    def interpretation(self, chunk: Chunk, prevalent: Tricks) -> Interpretation:
        """Once the text has spent its budget, a chunk gets only the readings that take no work.

        A reserve is kept for those that look abusive, so that gibberish cannot be used to hide them.
        """
        uses_reserve = self.budget <= 0 < self.reserve and self.caution.looks_abusive(chunk)
        interpretation = self.interpreter.interpretation(chunk, prevalent, thorough=self.budget > 0 or uses_reserve)
        if uses_reserve:
            self.reserve -= interpretation.work
        else:
            self.budget -= interpretation.work
        return interpretation

    def choices(self, n: int, readings: list[Reading], prevalent: Tricks) -> list[Choice]:
        """Empty if the chunk can only be what it says."""
        chunk = self.chunks[n]
        kept = [reading for reading in readings if self.caution.is_evident(chunk, reading, prevalent)]
        if len(kept) < len(readings) and chunk.literal not in kept:
            kept.append(chunk.literal)
        if len(kept) == 1 and kept[0].text is None:
            return []
        return [Choice(n, n + 1, reading, self.channel.price(reading, prevalent)) for reading in kept]
