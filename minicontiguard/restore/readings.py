"""Everything that one chunk of text may mean."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache, partial, reduce
from operator import itemgetter, or_

from minicontiguard.restore.channel import (
    CLOSING,
    DROP,
    FOREIGN,
    JOIN,
    JUNK,
    LOOKALIKE,
    MASK,
    MISSPELLING,
    OPENING,
    REPEAT,
    RESPELL,
    REVERSE,
    SCRAMBLE,
    SLANG,
    SWAP,
    TYPO,
    USUAL_COST,
    Channel,
    Reading,
    edge_cost,
    surcharge,
)
from minicontiguard.restore.chunks import COMMON, DOUBLE, PUNCTUATED, UNMARKED, Bare, Chunk, joint_cost, parse
from minicontiguard.restore.lexicon import ALPHABET, LONGEST, Lexicon, scrambled
from minicontiguard.restore.search import (
    CHEAPEST_WORD,
    MARGIN,
    MAX_READINGS,
    REACH,
    RUDE_BONUS,
    search,
    slips,
    word_break,
)

SEPARATOR = re.compile(r"([-/_.,:;+=|~]+)")
VOWELLESS = re.compile(r".[^aeiouy']{2,}")
UPSIDE_DOWN = str.maketrans("bqdpnu", "qbpdun")

LONGEST_SEARCHED = 64
REORDER_COST = 3.5  # of a word that is backwards or shuffled


class Interpreter:
    """Immutable, but for bounded caches."""

    def __init__(self, lexicon: Lexicon, channel: Channel, slang: Mapping[str, str]) -> None:
        self.lexicon, self.channel, self.slang = lexicon, channel, slang
        self.parse = partial(parse, lexicon=lexicon, channel=channel)
        self.search = partial(search, lexicon=lexicon, channel=channel)
        self.cached_chunk = lru_cache(1 << 14)(self.parse)
        self.cached_readings = lru_cache(1 << 14)(self.interpret)

    def chunk(self, folded: str) -> Chunk:
        return (self.cached_chunk if len(folded) <= LONGEST_SEARCHED else self.parse)(folded)

    def readings(self, folded: str, habits: int) -> list[Reading]:
        """Cheapest first."""
        return (self.cached_readings if len(folded) <= LONGEST_SEARCHED else self.interpret)(folded, habits)

    def interpret(self, folded: str, habits: int) -> list[Reading]:
        chunk = self.chunk(folded)
        literal = chunk.literal
        if not chunk.written or (chunk.ordinary and not habits) or literal.tricks & habits & FOREIGN:
            return [literal]

        readings = [literal]
        stretched = literal.tricks & REPEAT
        if habits & SLANG or not chunk.ordinary:
            written = chunk.written if chunk.written in self.slang else chunk.written.rstrip(CLOSING)
            if meaning := self.slang.get(written):
                words = tuple(meaning.split())
                cost = min(sum(map(self.lexicon.cost, words)), literal.cost - 2)
                readings.append(Reading(meaning + chunk.written[len(written) :], words, cost, SLANG))
        if literal.cost > COMMON:
            readings += self.rearrangements(chunk, habits)
            if not self.spelt_out(chunk, habits):
                limit = min([reading.price(habits) for reading in readings]) + 2
                found = self.single_words(chunk, habits | stretched, limit, name=not folded.islower())
                readings += found or self.compounds(folded, habits)
                if habits & JOIN or not (chunk.ordinary or (found and not found[0].tricks & TYPO)):
                    readings += self.partings(chunk, habits, limit)
        if stretched:
            readings = [Reading(text, words, cost, tricks | REPEAT) for text, words, cost, tricks in readings]
        return likeliest(readings, habits)

    def spelt_out(self, chunk: Chunk, habits: int) -> bool:
        """Whether its bare letters are a word so plainly that a search would find nothing better."""
        for letters, _, tricks in chunk.bare:
            if tricks and (cost := self.lexicon.costs.get(letters)):
                marks = set(chunk.written).difference(ALPHABET)
                if len(marks) > 2 and letters == chunk.bare[0].letters:
                    return True
                if habits & MASK or chunk.opening.strip(OPENING) or chunk.closing.strip(CLOSING):
                    return False
                if tricks & JUNK:
                    return len(letters) > 2 and (cost < COMMON or len(marks) > 1) and "*" not in marks
                return marks.isdisjoint(self.channel.ambiguous)
        return False

    def single_words(self, chunk: Chunk, habits: int, limit: float, name: bool) -> list[Reading]:
        """Search, but no harder than need be: a chunk that its symbols or its habits explain is not also misspelt."""
        written, pieces = chunk.written, chunk.literal.words
        if chunk.literal.tricks & FOREIGN:
            return self.search(written, habits, ~LOOKALIKE, limit) if len(written) <= LONGEST else []
        if len(written) > LONGEST_SEARCHED or self.is_compound(chunk):
            return []
        only_letters = len(pieces) == 1 and not pieces[0].strip(ALPHABET)
        if not (UNMARKED if habits & MASK else PUNCTUATED).fullmatch(written):
            found = self.search(written, habits, MISSPELLING & ~habits, limit)
        else:
            found = self.misspellings(chunk, habits, habits, limit) if habits else []
        if found or chunk.ordinary or len(pieces) > 2 or len(written) > LONGEST:
            return found
        if not only_letters:
            return self.search(written, habits, TYPO, limit)
        found = self.misspellings(chunk, habits, ~(habits | TYPO * name), limit)
        if not found and habits & (DROP | SWAP | REPEAT):  # two tricks at once
            return self.search(written, habits, RESPELL | TYPO * name, limit)
        return found + self.search(written, habits, ~DROP, limit) if VOWELLESS.fullmatch(pieces[0]) else found

    def is_compound(self, chunk: Chunk) -> bool:
        pieces = chunk.literal.words
        if len(pieces) < 2:
            return False
        shortest, known = min(map(len, pieces)), all(piece in self.lexicon.costs for piece in pieces)
        return (shortest > 2 and len(chunk.written) > 10) or (shortest > 3 and known)

    def misspellings(self, chunk: Chunk, habits: int, allowed: int, limit: float) -> list[Reading]:
        """What `search` would find with one `allowed` trick, for a chunk that is only letters between its edges."""
        (letters,), edges, lexicon = chunk.literal.words, edge_cost(chunk.opening, chunk.closing), self.lexicon
        found = []
        for trick in (REPEAT, SWAP, DROP, RESPELL, TYPO):
            if not trick & allowed:
                continue
            room = min(limit, edges + REACH) - surcharge(trick, habits)
            for word, cost in slips(letters, trick, lexicon, self.channel):
                cost += edges + lexicon.costs[word] - (RUDE_BONUS if trick & habits and word in lexicon.rude else 0)
                if cost <= room and word != letters and (len(word) > 2 or not trick & ~habits & (DROP | TYPO)):
                    found.append(Reading(chunk.opening + word + chunk.closing, (word,), cost, trick))
            if found and len(letters) > 4 and not allowed & habits:
                break  # a long word is seldom one slip from two others
        return likeliest(found, habits)[:MAX_READINGS]

    def rearrangements(self, chunk: Chunk, habits: int) -> Iterator[Reading]:
        """The bare letters as they stand, without repeats, backwards, or shuffled."""
        lexicon = self.lexicon
        for bare in chunk.bare:
            letters = bare.letters
            if bare.tricks and letters in lexicon.costs:
                yield dressed(chunk, bare, (letters,), lexicon.costs[letters], 0)
            elif bare.tricks and not bare.tricks & ~habits & JUNK and not chunk.literal.tricks & FOREIGN:
                yield dressed(chunk, bare, (letters,), lexicon.cost(letters) + 2, 0)
            if chunk.literal.tricks & REPEAT:
                single = DOUBLE.sub(itemgetter(1), letters)
                cost = lexicon.cost(single) + USUAL_COST[REPEAT] * (len(letters) - len(single))
                yield dressed(chunk, bare, (single,), cost, REPEAT)
            backwards = letters[::-1]
            for word in dict.fromkeys((backwards, backwards.translate(UPSIDE_DOWN))) if bare.tricks else (backwards,):
                if word in lexicon.costs and word != letters:
                    yield dressed(chunk, bare, (word,), lexicon.costs[word] + REORDER_COST, REVERSE)
            if letters not in lexicon.costs and (ordered := lexicon.by_letters.get(scrambled(letters))):
                yield dressed(chunk, bare, (ordered,), lexicon.costs[ordered] + REORDER_COST, SCRAMBLE)

    def partings(self, chunk: Chunk, habits: int, limit: float) -> Iterator[Reading]:
        """The bare letters as several words."""
        for bare in chunk.bare:
            room = limit - bare.cost - surcharge(bare.tricks | JOIN | chunk.literal.tricks, habits)
            if room > 2 * CHEAPEST_WORD and bare.letters not in self.lexicon.costs:
                yield dressed(chunk, bare, *word_break(bare.letters, room, self.lexicon), JOIN)

    def compounds(self, folded: str, habits: int) -> Iterator[Reading]:
        """The chunk as words with punctuation between them, each with a disguise of its own."""
        parts = SEPARATOR.split(folded)
        if sum(map(bool, parts[::2])) > 1 and any(piece.isalnum() and len(piece) > 2 for piece in parts[::2]):
            pieces = [
                self.chunk(piece).literal if len(piece) <= 4 and piece.isalpha() else self.readings(piece, habits)[0]
                for piece in parts[::2]
            ]  # short ones are as likely ".py" or "-ish"
            cost = sum(piece.cost for piece in pieces) + sum(map(joint_cost, parts[1::2]))
            parts[::2] = [piece.text or written for piece, written in zip(pieces, parts[::2], strict=True)]
            tricks = reduce(or_, (piece.tricks for piece in pieces))
            if tricks & ~FOREIGN:
                yield Reading("".join(parts), tuple(word for piece in pieces for word in piece.words), cost, tricks)


def dressed(chunk: Chunk, bare: Bare, words: tuple[str, ...], cost: float, trick: int) -> Reading:
    """Words made of a chunk's bare letters, with its edges put back."""
    cost += bare.cost + edge_cost(chunk.opening, chunk.closing)
    return Reading(chunk.opening + " ".join(words) + chunk.closing, words, cost, bare.tricks | trick)


def likeliest(readings: list[Reading], habits: int) -> list[Reading]:
    """Those that context might choose, cheapest first."""
    if len(readings) < 2:
        return readings
    priced = sorted([(reading.price(habits), n) for n, reading in enumerate(readings)])
    return [readings[n] for price, n in priced if price <= priced[0][0] + MARGIN]
