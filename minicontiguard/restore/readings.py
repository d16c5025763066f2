"""Everything that one chunk of text may mean."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from minicontiguard.restore.abuse import Abuse
from minicontiguard.restore.caution import Caution
from minicontiguard.restore.channel import Reading
from minicontiguard.restore.chunks import Chunk, Parser
from minicontiguard.restore.misspellings import Speller
from minicontiguard.restore.search import Search
from minicontiguard.restore.single_words import WordFinder
from minicontiguard.restore.skeletons import SkeletonReader
from minicontiguard.restore.tricks import ALL, FOREIGN, JOIN, NONE, REPEAT, REVERSE, SCRAMBLE, SLANG, TYPO, Tricks, only


class Interpretation(NamedTuple):
    readings: list[Reading]  # cheapest first
    evidence: Tricks  # what the chunk would be using, if that were prevalent
    work: int  # in states of the search


class Interpreter:
    """Immutable, but for a bounded cache."""

    def __init__(self, parser: Parser, abuse: Abuse, slang: Mapping[str, str]) -> None:
        self.parser, self.abuse, self.slang = parser, abuse, slang
        self.lexicon, self.channel, self.settings = parser.lexicon, parser.channel, parser.settings
        self.caution = Caution(parser, abuse, Speller(self.lexicon, self.channel), slang)
        self.skeletons, self.finder = SkeletonReader(self.caution), WordFinder(self.caution)
        self.separators = re.compile(self.settings.separators)
        self.cached = lru_cache(1 << 16)(self.interpret)

    def interpretation(self, chunk: Chunk, prevalent: Tricks, thorough: bool) -> Interpretation:
        """If not `thorough`, only the readings that take no work."""
        is_short = len(chunk.folded) <= self.settings.longest_searched
        return (self.cached if is_short else self.interpret)(chunk.folded, prevalent, thorough)

    def interpret(self, folded: str, prevalent: Tricks, thorough: bool) -> Interpretation:
        chunk = self.parser.chunks[folded]
        literal = chunk.literal
        is_foreign = FOREIGN in literal.tricks and FOREIGN in prevalent
        is_above_suspicion = chunk.ordinary and not prevalent
        if not chunk.written or is_foreign or is_above_suspicion:
            return Interpretation([literal], NONE, 0)

        may_be_slang = SLANG in prevalent or not chunk.ordinary
        found = list(self.expansions(chunk)) if may_be_slang else []
        work = 0
        if literal.cost > self.settings.common_cost:
            found += self.skeletons.as_spelt(chunk, prevalent)
            if thorough and not self.skeletons.is_conclusive(chunk, prevalent):
                tricks = prevalent | (literal.tricks - {FOREIGN})
                search = Search(chunk.written, tricks, self.lexicon, self.channel, self.abuse)
                found += self.searched(chunk, search, found)
                work = search.work
        if not found:
            return Interpretation([literal], literal.tricks, work)
        if REPEAT in literal.tricks:
            found = [Reading(text, words, cost, tricks | {REPEAT}) for text, words, cost, tricks in found]
        readings = [literal, *(self.caution.doubted(chunk, reading, prevalent) for reading in found)]
        return Interpretation(self.channel.likeliest_first(readings, prevalent), self.evidence(chunk, found), work)

    def evidence(self, chunk: Chunk, readings: list[Reading]) -> Tricks:
        best = min(readings, key=lambda reading: self.channel.price(reading, ALL))
        gain = self.channel.price(chunk.literal, NONE) - self.channel.price(best, ALL)
        is_telling = gain >= self.settings.trick_evidence and self.caution.is_telling(chunk, best)
        return best.tricks if is_telling else chunk.literal.tricks

    def expansions(self, chunk: Chunk) -> Iterator[Reading]:
        written = chunk.written if chunk.written in self.slang else chunk.written.rstrip(self.settings.closing)
        if meaning := self.slang.get(written):
            words = tuple(meaning.split())
            if (chunk.ordinary or written in self.lexicon.costs) and not self.abuse.words.isdisjoint(words):
                return  # "4k" and "gimp" have meanings of their own
            cost = min(sum(map(self.lexicon.cost, words)), chunk.literal.cost - self.settings.slang_advantage)
            yield Reading(meaning + chunk.written[len(written) :], words, cost, only(SLANG))

    def searched(self, chunk: Chunk, search: Search, known: list[Reading]) -> list[Reading]:
        """The readings that take work to find, and might beat those that are `known`."""
        prevalent, margin = search.prevalent, self.settings.search_margin
        has_word = any(reading.words[0] in self.lexicon.costs for reading in known)
        if has_word and REPEAT in chunk.literal.tricks and chunk.core.isalpha():
            return []
        best = min([self.channel.price(reading, prevalent) for reading in (chunk.literal, *known)])
        is_explained = has_word and best < chunk.literal.cost - margin
        found = self.finder.words(chunk, search, best + margin, is_explained)
        is_settled = chunk.ordinary or is_explained or (found and found[0].tricks <= prevalent)
        if is_settled and prevalent.isdisjoint((JOIN, REVERSE, SCRAMBLE)):
            return found

        search.work += self.settings.lookup_work + len(chunk.written)
        may_be_longer = JOIN in prevalent or not found or TYPO in found[0].tricks
        found = found or list(self.compounds(chunk, search))
        found += self.skeletons.reorderings(chunk)
        found += self.skeletons.sound_alikes(chunk)
        if may_be_longer:
            found += self.skeletons.by_capitals(chunk)
            found += self.skeletons.partings(chunk, prevalent, best + margin)
            found += self.skeletons.unpadded(chunk)
        return found

    def compounds(self, chunk: Chunk, search: Search) -> Iterator[Reading]:
        """The chunk as words with punctuation between them, each with a disguise of its own."""
        parts = self.separators.split(chunk.folded)
        pieces, joints = parts[::2], parts[1::2]
        has_word = any(piece.isalnum() and len(piece) >= self.settings.short_word for piece in pieces)
        is_one_piece = sum(map(bool, pieces)) == 1 and "".join(joints).isascii()
        if not has_word or is_one_piece:
            return
        readings = [self.piece_reading(self.parser.chunks[piece], search) for piece in pieces]
        tricks = NONE.union(*(reading.tricks for reading in readings))
        if tricks - {FOREIGN}:
            joint_costs = [self.channel.joint_cost(joint if joint.isascii() else "") for joint in joints]
            cost = sum(reading.cost for reading in readings) + sum(joint_costs)
            parts[::2] = [reading.text or piece for reading, piece in zip(readings, pieces, strict=True)]
            yield Reading("".join(parts), tuple(word for reading in readings for word in reading.words), cost, tricks)

    def piece_reading(self, piece: Chunk, search: Search) -> Reading:
        is_short = piece.folded.isalpha() and len(piece.folded) < self.settings.long_word  # as likely ".py" or "-ish"
        if is_short or search.work >= self.settings.max_states or not self.caution.suspects[piece.folded]:
            return piece.literal
        readings, _, work = self.interpretation(piece, search.prevalent, thorough=True)
        search.work += work
        return readings[0] if self.caution.is_evident(piece, readings[0], search.prevalent) else piece.literal
