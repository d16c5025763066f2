"""Everything that one chunk of text may mean."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from minicontiguard.restore.abuse import Abuse, undoubled
from minicontiguard.restore.channel import Reading
from minicontiguard.restore.chunks import Chunk, Parser, Skeleton
from minicontiguard.restore.lexicon import scrambled
from minicontiguard.restore.misspellings import Speller
from minicontiguard.restore.search import Search
from minicontiguard.restore.tricks import (
    ACCIDENTAL,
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


class Interpretation(NamedTuple):
    readings: list[Reading]  # cheapest first
    work: int  # the states that were searched for them


class Interpreter:
    """Immutable, but for a bounded cache."""

    def __init__(self, parser: Parser, abuse: Abuse, slang: Mapping[str, str]) -> None:
        self.parser, self.abuse, self.slang = parser, abuse, slang
        self.lexicon, self.channel, self.settings = parser.lexicon, parser.channel, parser.settings
        self.speller = Speller(self.lexicon, self.channel)
        self.unmarked, self.punctuated = re.compile(self.settings.unmarked), re.compile(self.settings.punctuated)
        self.separators, self.vowelless = re.compile(self.settings.separators), re.compile(self.settings.vowelless)
        self.cached = lru_cache(1 << 15)(self.interpret)

    def interpretation(self, chunk: Chunk, prevalent: Tricks, may_search: bool) -> Interpretation:
        is_short = len(chunk.folded) <= self.settings.longest_searched
        return (self.cached if is_short else self.interpret)(chunk.folded, prevalent, may_search and is_short)

    def interpret(self, folded: str, prevalent: Tricks, may_search: bool) -> Interpretation:
        chunk = self.parser.chunks[folded]
        literal = chunk.literal
        is_foreign = FOREIGN in literal.tricks and FOREIGN in prevalent
        if not chunk.written or is_foreign or (chunk.ordinary and not prevalent):
            return Interpretation([literal], 0)

        readings = [literal]
        search = Search(chunk.written, prevalent | literal.tricks - {FOREIGN}, self.lexicon, self.channel, self.abuse)
        if SLANG in prevalent or not chunk.ordinary:
            readings += self.expansions(chunk)
        if literal.cost > self.settings.common_cost:
            readings += self.rearrangements(chunk, prevalent)
            if not self.is_spelt_out(chunk, prevalent):
                limit = min([self.channel.price(each, prevalent) for each in readings]) + self.settings.search_margin
                found = self.single_words(chunk, search, limit) if may_search else []
                readings += found or self.compounds(chunk, search, may_search)
                if JOIN in prevalent or not (chunk.ordinary or (found and TYPO not in found[0].tricks)):
                    readings += self.partings(chunk, prevalent, limit)
                    readings += self.sound_alikes(chunk)
                    readings += self.unpadded(chunk)
        if REPEAT in literal.tricks:
            readings = [each._replace(tricks=each.tricks | literal.tricks) for each in readings]
        if not chunk.ordinary:
            readings = [self.cautious(chunk, each, prevalent) for each in readings]
        return Interpretation(self.channel.likeliest_first(readings, prevalent), search.work)

    def cautious(self, chunk: Chunk, reading: Reading, prevalent: Tricks) -> Reading:
        """A short word, and above all a name, is one slip from some swear word by chance. So its neighbours decide."""
        is_chance = reading.tricks and reading.tricks <= only(RESPELL, DROP, TYPO, JOIN, REVERSE) - prevalent
        if not is_chance or self.abuse.words.isdisjoint(reading.words):
            return reading
        settings, letters = self.settings, chunk.literal.words[0]
        is_name = chunk.folded.istitle() and len(reading.words) < settings.joined_words
        is_short = len(letters) < settings.long_word
        is_doubtful = (is_name and (RESPELL not in reading.tricks or len(letters) <= settings.long_word)) or is_short
        if not is_doubtful:
            return reading
        least = chunk.literal.cost + settings.context_needed - self.channel.surcharge(reading.tricks, prevalent)
        return reading._replace(cost=max(reading.cost, least))

    def expansions(self, chunk: Chunk) -> Iterator[Reading]:
        written = chunk.written if chunk.written in self.slang else chunk.written.rstrip(self.settings.closing)
        if meaning := self.slang.get(written):
            words = tuple(meaning.split())
            cost = min(sum(map(self.lexicon.cost, words)), chunk.literal.cost - self.settings.slang_advantage)
            yield Reading(meaning + chunk.written[len(written) :], words, cost, only(SLANG))

    def is_spelt_out(self, chunk: Chunk, prevalent: Tricks) -> bool:
        """Whether its skeleton is a word so plainly that a search would find nothing better."""
        settings = self.settings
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

    def single_words(self, chunk: Chunk, search: Search, limit: float) -> list[Reading]:
        """Search, but no harder than need be: a chunk that symbols or prevalent tricks explain is not also misspelt."""
        written, pieces, prevalent = chunk.written, chunk.literal.words, search.prevalent
        is_word_sized = len(written) <= self.settings.longest_word
        if FOREIGN in chunk.literal.tricks:
            return search.run(only(LOOKALIKE), limit) if is_word_sized else []
        if self.is_compound(chunk):
            return []
        if (self.unmarked if MASK in prevalent else self.punctuated).fullmatch(written):
            found = self.misspellings(chunk, search, prevalent, limit) if prevalent else []
        else:
            found = search.run(ALL - (MISSPELLINGS - prevalent), limit)
        if found or chunk.ordinary or pieces[2:] or not is_word_sized:
            return found
        if pieces[1:] or pieces[0].strip(ALPHABET):
            return search.run(ALL - {TYPO}, limit)

        allowed = ALL if chunk.folded.islower() else ALL - {TYPO}  # any name is one typo from some word
        found = self.misspellings(chunk, search, allowed - prevalent, limit)
        if not found and not prevalent.isdisjoint((DROP, SWAP, REPEAT)):  # two tricks at once
            return search.run(allowed - {RESPELL}, limit)
        return found + search.run(only(DROP), limit) if self.vowelless.fullmatch(pieces[0]) else found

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

    def rearrangements(self, chunk: Chunk, prevalent: Tricks) -> Iterator[Reading]:
        """The skeleton as it stands, without repeats, backwards, or shuffled."""
        lexicon, settings = self.lexicon, self.settings
        for skeleton in chunk.skeletons:
            letters, is_known = skeleton.letters, skeleton.letters in lexicon.costs
            has_novel_junk = JUNK in skeleton.tricks and JUNK not in prevalent
            if skeleton.tricks and is_known:
                yield self.reading(chunk, skeleton, (letters,), lexicon.costs[letters], NONE)
            elif skeleton.tricks and not has_novel_junk and FOREIGN not in chunk.literal.tricks:
                cost = lexicon.cost(letters) + settings.unknown_word_cost
                yield self.reading(chunk, skeleton, (letters,), cost, NONE)
            if REPEAT in chunk.literal.tricks:
                single = undoubled(letters)
                cost = lexicon.cost(single) + settings.repeat_cost * (len(letters) - len(single))
                yield self.reading(chunk, skeleton, (single,), cost, only(REPEAT))
            if (backwards := letters[::-1]) in lexicon.costs and backwards != letters:
                cost = lexicon.costs[backwards] + settings.reorder_cost
                yield self.reading(chunk, skeleton, (backwards,), cost, only(REVERSE))
            if not is_known and (ordered := lexicon.by_letters.get(scrambled(letters))):
                cost = lexicon.costs[ordered] + settings.reorder_cost
                yield self.reading(chunk, skeleton, (ordered,), cost, only(SCRAMBLE))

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
        """The word inside a skeleton. Padding on one side alone is as likely a name's, unless that word is abusive."""
        for skeleton in chunk.skeletons[:1]:
            for head, word, tail in self.speller.padded(skeleton.letters):
                if (head and tail) or (word in self.abuse.words and len(word) >= self.settings.long_word):
                    cost = self.lexicon.costs[word] + self.settings.padding_cost * len(head + tail)
                    yield self.reading(chunk, skeleton, (word,), cost, only(PAD))

    def compounds(self, chunk: Chunk, search: Search, may_search: bool) -> Iterator[Reading]:
        """The chunk as words with punctuation between them, each with a disguise of its own."""
        parts, settings = self.separators.split(chunk.folded), self.settings
        pieces = parts[::2]
        has_word = any(piece.isalnum() and len(piece) >= settings.short_word for piece in pieces)
        if not has_word or sum(map(bool, pieces)) == 1:
            return
        readings = []
        for piece in map(self.parser.chunks.__getitem__, pieces):
            if self.is_worth_reading(piece) and not (piece.folded.isalpha() and len(piece.folded) < settings.long_word):
                found, work = self.interpretation(piece, search.prevalent, may_search)
                search.work += work
                readings.append(found[0] if self.is_evident(piece, found[0], search.prevalent) else piece.literal)
            else:
                readings.append(piece.literal)  # a short one is as likely ".py" or "-ish"
        tricks = NONE.union(*(each.tricks for each in readings))
        if tricks - {FOREIGN}:
            cost = sum(each.cost for each in readings) + sum(map(self.channel.joint_cost, parts[1::2]))
            parts[::2] = [each.text or piece for each, piece in zip(readings, pieces, strict=True)]
            yield Reading("".join(parts), tuple(word for each in readings for word in each.words), cost, tricks)

    def reading(self, chunk: Chunk, skeleton: Skeleton, words: tuple[str, ...], cost: float, tricks: Tricks) -> Reading:
        """Words made of a chunk's skeleton, with its edges put back."""
        cost += skeleton.cost + self.channel.edge_cost(chunk.opening, chunk.closing)
        return Reading(chunk.opening + " ".join(words) + chunk.closing, words, cost, skeleton.tricks | tricks)

    def is_worth_reading(self, chunk: Chunk) -> bool:
        """Whether an odd chunk might be a disguise even in a passage that has no other."""
        if chunk.ordinary:
            return False
        letters = chunk.written[len(chunk.opening) : len(chunk.written) - len(chunk.closing)]
        is_marked = letters.strip(ALPHABET) or chunk.opening.strip(self.settings.opening)
        if is_marked or chunk.closing.strip(self.settings.closing) or chunk.literal.tricks:
            return True
        is_long = len(letters) >= self.settings.long_compound
        return is_long or letters in self.slang or self.abuse.resembles(letters) or any(self.unpadded(chunk))

    def is_evident(self, chunk: Chunk, reading: Reading, prevalent: Tricks) -> bool:
        """Whether a reading undoes a disguise, and does not merely correct a typo, a name or a compound."""
        novel = reading.tricks - prevalent - chunk.literal.tricks
        if not novel or not self.abuse.words.isdisjoint(reading.words):
            return True
        if JOIN in novel:
            return len(reading.words) >= self.settings.joined_words or chunk.opening.endswith("#")
        if not reading.tricks.isdisjoint(prevalent):
            return True
        return novel.isdisjoint(ACCIDENTAL) and self.lexicon.costs.keys() >= set(reading.words)
