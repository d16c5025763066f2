"""Everything that one chunk of text may mean."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from minicontiguard.restore.abuse import Abuse, undoubled
from minicontiguard.restore.caution import Caution
from minicontiguard.restore.channel import Reading
from minicontiguard.restore.chunks import Chunk, Parser, Skeleton
from minicontiguard.restore.lexicon import scrambled
from minicontiguard.restore.misspellings import Speller
from minicontiguard.restore.search import Search
from minicontiguard.restore.substitutions import Substitutions
from minicontiguard.restore.tricks import (
    ALL,
    DROP,
    FOREIGN,
    JOIN,
    JUNK,
    LOOKALIKE,
    MASK,
    MISSPELLINGS,
    NONE,
    PAD,
    REPEAT,
    RESPELL,
    REVERSE,
    SCRAMBLE,
    SLANG,
    SWAP,
    TYPO,
    Tricks,
    only,
)
from minicontiguard.restore.wordsets import ALPHABET

REPEATS = only(REPEAT)


class Interpretation(NamedTuple):
    readings: list[Reading]  # cheapest first
    evidence: Tricks  # what the chunk would be using, if that were prevalent
    work: int  # in states of the search


class Interpreter:
    """Immutable, but for a bounded cache."""

    def __init__(self, parser: Parser, abuse: Abuse, slang: Mapping[str, str]) -> None:
        self.parser, self.abuse, self.slang = parser, abuse, slang
        self.lexicon, self.channel, self.settings = parser.lexicon, parser.channel, parser.settings
        self.speller = Speller(self.lexicon, self.channel)
        self.substitutions = Substitutions(self.lexicon, self.channel, abuse)
        self.caution = Caution(parser, abuse, self.speller, slang)
        self.unmarked, self.punctuated = re.compile(self.settings.unmarked), re.compile(self.settings.punctuated)
        self.separators, self.vowelless = re.compile(self.settings.separators), re.compile(self.settings.vowelless)
        self.cached = lru_cache(1 << 16)(self.interpret)

    def interpretation(self, chunk: Chunk, prevalent: Tricks, thorough: bool) -> Interpretation:
        is_short = len(chunk.folded) <= self.settings.longest_searched
        return (self.cached if is_short else self.interpret)(chunk.folded, prevalent, thorough)

    def interpret(self, folded: str, prevalent: Tricks, thorough: bool) -> Interpretation:
        chunk = self.parser.chunks[folded]
        literal = chunk.literal
        is_foreign = FOREIGN in literal.tricks and FOREIGN in prevalent
        if not chunk.written or is_foreign or (chunk.ordinary and not prevalent):
            return Interpretation([literal], NONE, 0)

        readings, work = [literal], 0
        if SLANG in prevalent or not chunk.ordinary:
            readings += self.expansions(chunk)
        if literal.cost > self.settings.common_cost:
            readings += self.skeleton_readings(chunk, prevalent)
            if thorough and not self.is_spelt_out(chunk, prevalent):
                tricks = prevalent | literal.tricks - {FOREIGN}
                search = Search(chunk.written, tricks, self.lexicon, self.channel, self.abuse)
                readings += self.searched(chunk, search, readings)
                work = search.work
        if len(readings) == 1:
            return Interpretation(readings, literal.tricks, work)
        if REPEAT in literal.tricks:
            readings = [each if REPEAT in each.tricks else with_repeats(each) for each in readings]
        evidence = self.evidence(chunk, readings)
        readings = [self.caution.doubted(chunk, each, prevalent) for each in readings]
        return Interpretation(self.channel.likeliest_first(readings, prevalent), evidence, work)

    def evidence(self, chunk: Chunk, readings: list[Reading]) -> Tricks:
        best = min(readings, key=lambda reading: self.channel.price(reading, ALL))
        gain = self.channel.price(chunk.literal, NONE) - self.channel.price(best, ALL)
        is_telling = gain >= self.settings.trick_evidence and self.caution.is_telling(chunk, best)
        return best.tricks if is_telling else chunk.literal.tricks

    def searched(self, chunk: Chunk, search: Search, known: list[Reading]) -> list[Reading]:
        """The readings that take work to find, and might beat those that are `known`."""
        prevalent = search.prevalent
        best = min([self.channel.price(reading, prevalent) for reading in known])
        limit = best + self.settings.search_margin
        is_explained = best < chunk.literal.cost - self.settings.search_margin and self.has_known_word(known[1:])
        found = self.single_words(chunk, search, limit, is_explained)
        is_settled = chunk.ordinary or is_explained or (found and found[0].tricks <= prevalent)
        if not is_settled or not prevalent.isdisjoint((JOIN, REVERSE, SCRAMBLE)):
            search.work += self.settings.lookup_work + len(chunk.written)
            needs_parting = JOIN in prevalent or not found or TYPO in found[0].tricks
            found = found or list(self.compounds(chunk, search))
            found += self.reorderings(chunk)
            found += self.sound_alikes(chunk)
            if needs_parting:
                found += self.partings(chunk, prevalent, limit)
                found += self.unpadded(chunk)
        return found

    def has_known_word(self, readings: list[Reading]) -> bool:
        return any(reading.words[0] in self.lexicon.costs for reading in readings)

    def expansions(self, chunk: Chunk) -> Iterator[Reading]:
        written = chunk.written if chunk.written in self.slang else chunk.written.rstrip(self.settings.closing)
        if meaning := self.slang.get(written):
            words = tuple(meaning.split())
            if (chunk.ordinary or written in self.lexicon.costs) and not self.abuse.words.isdisjoint(words):
                return  # "4k" and "gimp" have meanings of their own
            cost = min(sum(map(self.lexicon.cost, words)), chunk.literal.cost - self.settings.slang_advantage)
            yield Reading(meaning + chunk.written[len(written) :], words, cost, only(SLANG))

    def is_spelt_out(self, chunk: Chunk, prevalent: Tricks) -> bool:
        """Whether its skeleton is a word so plainly that a search would find nothing better."""
        settings = self.settings
        if REPEAT in chunk.literal.tricks and chunk.core.isalpha() and self.speller.repeated(chunk.core):
            return True
        for letters, _, tricks in chunk.skeletons:
            if tricks and (cost := self.lexicon.costs.get(letters)):
                marks = set(chunk.written).difference(ALPHABET)
                if len(marks) >= settings.many_marks and letters == chunk.skeletons[0].letters:
                    return True
                if MASK in prevalent or chunk.opening.strip(settings.opening) or chunk.closing.strip(settings.closing):
                    return False
                if JUNK in tricks:
                    is_telling = cost < settings.common_cost or len(marks) > 1
                    return is_telling and len(letters) >= settings.short_word and settings.star not in marks
                return marks.isdisjoint(self.channel.ambiguous)
        return False

    def single_words(self, chunk: Chunk, search: Search, limit: float, is_explained: bool) -> list[Reading]:
        """Search, but no harder than need be: a chunk that symbols or prevalent tricks explain is not also misspelt."""
        written, pieces, prevalent = chunk.written, chunk.literal.words, search.prevalent
        is_word_sized = len(written) <= self.settings.longest_word
        if len(written) > self.settings.longest_searched or self.is_compound(chunk):
            return []
        if (self.unmarked if MASK in prevalent else self.punctuated).fullmatch(written):
            found = self.misspellings(chunk, search, prevalent, limit) if prevalent else []
            found += self.substitutions.readings(chunk, prevalent, limit) if LOOKALIKE in prevalent else []
        else:
            found = self.with_symbols(chunk, search, limit, is_explained)
        if found or is_explained or chunk.ordinary or pieces[1:] or not is_word_sized or not chunk.core.isascii():
            return found
        if pieces[0].strip(ALPHABET):  # digits and a misspelling
            may_be_abuse = any(self.abuse.resembles(skeleton.letters) for skeleton in chunk.skeletons)
            return (
                search.run(ALL - {TYPO}, limit) if may_be_abuse and len(chunk.core) > self.settings.short_word else []
            )

        allowed = ALL if chunk.folded.islower() else ALL - {TYPO}  # any name is one typo from some word
        found = self.misspellings(chunk, search, allowed - prevalent, limit)
        if self.vowelless.fullmatch(pieces[0]):
            return found + search.run(only(DROP), limit)
        if not found and (twice := prevalent & {DROP, SWAP, REPEAT}):
            return search.run(twice | {SWAP, REPEAT}, limit)
        return found

    def with_symbols(self, chunk: Chunk, search: Search, limit: float, is_explained: bool) -> list[Reading]:
        """Symbols mostly stand for a letter each, or are all junk. Only a mixture or a drawing needs a search."""
        prevalent, is_foreign = search.prevalent, FOREIGN in chunk.literal.tricks
        found = []
        if len(chunk.opening + chunk.closing) <= self.settings.longest_edges:
            search.work += self.settings.lookup_work * (len(chunk.opening) + 1) * (len(chunk.closing) + 1)
            found = self.substitutions.readings(chunk, prevalent, limit)
        if is_foreign:
            return [reading for reading in found if MASK not in reading.tricks]
        is_drawn = self.channel.drawn.search(chunk.written) is not None
        is_mixture = not (found or is_explained or chunk.ordinary) and self.caution.may_be_one_word(chunk)
        if is_drawn or (is_mixture and (prevalent or not chunk.core.isalnum())):
            found += search.run(ALL - (MISSPELLINGS - prevalent), limit)
        return self.channel.likeliest_first(found, prevalent)

    def is_compound(self, chunk: Chunk) -> bool:
        pieces, settings = chunk.literal.words, self.settings
        if len(pieces) == 1:
            return False
        shortest = min(map(len, pieces))
        if shortest >= settings.short_word and len(chunk.written) > settings.long_compound:
            return True
        return shortest > settings.short_word and all(piece in self.lexicon.costs for piece in pieces)

    def misspellings(self, chunk: Chunk, search: Search, allowed: Tricks, limit: float) -> list[Reading]:
        """What the search would find with one `allowed` trick, for a chunk that is only letters between its edges."""
        (letters,), settings, prevalent = chunk.literal.words, self.settings, search.prevalent
        edges, found = self.channel.edge_cost(chunk.opening, chunk.closing), []
        for trick in filter(allowed.__contains__, self.speller.lookups):
            search.work += settings.lookup_work
            is_prevalent = trick in prevalent
            surcharge = settings.prevalent_cost if is_prevalent else settings.novel_cost
            room = min(limit, edges + settings.reach) - surcharge
            shortest = settings.short_word if trick in (DROP, TYPO) and not is_prevalent else 1
            for word, cost in self.speller.candidates(letters, trick):
                cost += edges + self.lexicon.costs[word]
                if is_prevalent and word in self.abuse.censored:
                    cost -= settings.censored_bonus
                if cost <= room and word != letters and len(word) >= shortest:
                    found.append(Reading(chunk.opening + word + chunk.closing, (word,), cost, only(trick)))
            if found and len(letters) >= settings.long_word and not is_prevalent:
                break  # a long word is seldom one slip from two others
        return self.channel.likeliest_first(found, prevalent)

    def skeleton_readings(self, chunk: Chunk, prevalent: Tricks) -> Iterator[Reading]:
        """The skeleton as it stands, or without repeats."""
        lexicon, settings = self.lexicon, self.settings
        for skeleton in chunk.skeletons:
            letters = skeleton.letters
            if skeleton.tricks and letters in lexicon.costs:
                yield self.reading(chunk, skeleton, (letters,), lexicon.costs[letters], NONE)
            elif (
                JUNK in prevalent
                and (word := letters.replace(settings.mask_letter, "")) in lexicon.costs
                and word != letters
            ):
                cost = lexicon.costs[word] + settings.junk_cost * (len(letters) - len(word))
                yield self.reading(chunk, skeleton, (word,), cost, only(JUNK))
            elif skeleton.tricks and skeleton.tricks <= prevalent and self.caution.may_be_one_word(chunk):
                cost = lexicon.cost(letters) + settings.unknown_word_cost
                yield self.reading(chunk, skeleton, (letters,), cost, NONE)
            if REPEAT in chunk.literal.tricks:
                single = undoubled(letters)
                unknown = [(single, settings.repeat_cost * (len(letters) - len(single)))]
                for word, cost in self.speller.repeated(letters) or unknown:
                    yield self.reading(chunk, skeleton, (word,), cost + lexicon.cost(word), REPEATS)

    def reorderings(self, chunk: Chunk) -> Iterator[Reading]:
        """The skeleton backwards, or shuffled."""
        costs, reorder_cost = self.lexicon.costs, self.settings.reorder_cost
        for skeleton in chunk.skeletons:
            letters = skeleton.letters
            if (backwards := letters[::-1]) in costs and backwards != letters:
                yield self.reading(chunk, skeleton, (backwards,), costs[backwards] + reorder_cost, only(REVERSE))
            if letters not in costs and (ordered := self.lexicon.by_letters.get(scrambled(letters))):
                yield self.reading(chunk, skeleton, (ordered,), costs[ordered] + reorder_cost, only(SCRAMBLE))

    def partings(self, chunk: Chunk, prevalent: Tricks, limit: float) -> Iterator[Reading]:
        """The skeleton as several words."""
        for skeleton in chunk.skeletons:
            tricks = skeleton.tricks | chunk.literal.tricks | {JOIN}
            room = limit - skeleton.cost - self.channel.surcharge(tricks, prevalent)
            is_parted_already = JUNK in skeleton.tricks and JUNK not in prevalent
            has_room = room > 2 * self.settings.cheapest_word
            if has_room and not is_parted_already and skeleton.letters not in self.lexicon.costs:
                words, cost = self.lexicon.word_break(skeleton.letters, room)
                yield self.reading(chunk, skeleton, words, cost, only(JOIN))

    def sound_alikes(self, chunk: Chunk) -> Iterator[Reading]:
        """The swear words that differ from the skeleton only in their vowels, or in how a sound is spelt."""
        for skeleton in chunk.skeletons[:1]:
            if not skeleton.tricks and not chunk.ordinary:
                for word in self.abuse.by_sound.get(self.abuse.sound(skeleton.letters), ()):
                    if word in self.abuse.censored and word != skeleton.letters:
                        cost = self.lexicon.costs[word] + self.settings.sound_cost
                        yield self.reading(chunk, skeleton, (word,), cost, only(RESPELL))

    def unpadded(self, chunk: Chunk) -> Iterator[Reading]:
        """The word inside a chunk. Padding on one side alone is as likely a name's, unless that word is abusive."""
        for head, word, tail in self.speller.padded(chunk.core):
            if (head and tail) or (word in self.abuse.words and len(word) >= self.settings.long_word):
                padding = Skeleton(word, self.settings.padding_cost * len(head + tail), only(PAD))
                yield self.reading(chunk, padding, (word,), self.lexicon.costs[word], NONE)

    def compounds(self, chunk: Chunk, search: Search) -> Iterator[Reading]:
        """The chunk as words with punctuation between them, each with a disguise of its own."""
        parts, settings = self.separators.split(chunk.folded), self.settings
        pieces = parts[::2]
        has_word = any(piece.isalnum() and len(piece) >= settings.short_word for piece in pieces)
        if not has_word or sum(map(bool, pieces)) == 1:
            return
        readings = []
        for piece in map(self.parser.chunks.__getitem__, pieces):
            is_short = piece.folded.isalpha() and len(piece.folded) < settings.long_word  # as likely ".py" or "-ish"
            best = piece.literal
            if not is_short and search.work < settings.max_states and self.caution.suspects[piece.folded]:
                found = self.interpretation(piece, search.prevalent, thorough=True)
                search.work += found.work
                if self.caution.is_evident(piece, found.readings[0], search.prevalent):
                    best = found.readings[0]
            readings.append(best)
        tricks = NONE.union(*(each.tricks for each in readings))
        if tricks - {FOREIGN}:
            cost = sum(each.cost for each in readings) + sum(map(self.channel.joint_cost, parts[1::2]))
            parts[::2] = [each.text or piece for each, piece in zip(readings, pieces, strict=True)]
            yield Reading("".join(parts), tuple(word for each in readings for word in each.words), cost, tricks)

    def reading(self, chunk: Chunk, skeleton: Skeleton, words: tuple[str, ...], cost: float, tricks: Tricks) -> Reading:
        """Words made of a chunk's skeleton, with its edges put back."""
        cost += skeleton.cost + self.channel.edge_cost(chunk.opening, chunk.closing)
        return Reading(chunk.opening + " ".join(words) + chunk.closing, words, cost, skeleton.tricks | tricks)


def with_repeats(reading: Reading) -> Reading:
    return Reading(reading.text, reading.words, reading.cost, reading.tricks | {REPEAT})
