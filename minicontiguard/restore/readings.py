"""Everything that one chunk of text may mean."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache, partial, reduce
from operator import itemgetter, or_

from minicontiguard.restore.channel import (
    CLOSING,
    FOREIGN,
    JOIN,
    JUNK,
    LOOKALIKE,
    MASK,
    MISSPELLING,
    REPEAT,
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
from minicontiguard.restore.chunks import COMMON, DOUBLE, UNMARKED, Bare, Chunk, joint_cost, parse
from minicontiguard.restore.lexicon import ALPHABET, LONGEST, Lexicon, scrambled
from minicontiguard.restore.search import MARGIN, MAX_READINGS, REACH, RUDE_BONUS, search, slips, word_break

SEPARATOR = re.compile(r"([-/_.,:;+=|~]+)")
UPSIDE_DOWN = str.maketrans("bqdpnu", "qbpdun")

LONGEST_SEARCHED = 64
CHEAPEST_PAIR = 8.0  # two words cost about this at the least
REORDER_COST = 3.5  # of a word that is backwards or shuffled


class Interpreter:
    """Immutable, but for bounded caches."""

    def __init__(self, lexicon: Lexicon, channel: Channel, slang: Mapping[str, str]) -> None:
        self.lexicon, self.channel, self.slang = lexicon, channel, slang
        self.parse = partial(parse, lexicon=lexicon, channel=channel)
        self.cached_chunk = lru_cache(1 << 15)(self.parse)
        self.cached_readings = lru_cache(1 << 15)(self.interpret)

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
        for written in dict.fromkeys((chunk.written, chunk.written.rstrip(CLOSING))):
            if (meaning := self.slang.get(written)) and (habits & SLANG or not chunk.ordinary):
                words = tuple(meaning.split())
                cost = min(sum(map(self.lexicon.cost, words)), literal.cost - 2)
                readings.append(Reading(meaning + chunk.written[len(written) :], words, cost, SLANG))
        if literal.cost > COMMON:
            readings += self.rearrangements(chunk, habits)
            limit = min([reading.price(habits) for reading in readings]) + 2
            found = self.single_words(chunk, habits | stretched, limit, name=not folded.islower())
            readings += found or self.compounds(folded, habits)
            if not chunk.ordinary or habits & JOIN:
                readings += self.partings(chunk, habits, min([reading.price(habits) for reading in readings]) + 2)
        if len(readings) == 1:
            return readings
        if stretched:
            readings = [Reading(text, words, cost, tricks | REPEAT) for text, words, cost, tricks in readings]
        return likeliest(readings, habits)

    def single_words(self, chunk: Chunk, habits: int, limit: float, name: bool) -> list[Reading]:
        """Search, but no harder than need be: a chunk that its symbols or repeats explain is not also misspelt."""
        written, pieces, lexicon = chunk.written, chunk.literal.words, self.lexicon
        if chunk.literal.tricks & FOREIGN:
            return search(written, habits, ~LOOKALIKE, limit, lexicon, self.channel) if len(written) <= LONGEST else []
        if len(written) > LONGEST_SEARCHED or self.spelt_out(chunk, habits):
            return []
        if len(pieces) > 1 and min(map(len, pieces)) > 2 and len(written) > 10:
            return []  # a compound
        letters = len(pieces) == 1 and not pieces[0].strip(ALPHABET)
        unusual = MISSPELLING & ~habits
        found = []
        if not letters or (not UNMARKED.fullmatch(written) and (not chunk.ordinary or habits & (MASK | LOOKALIKE))):
            found = search(written, habits, unusual, limit, lexicon, self.channel)
        elif habits & (MISSPELLING | REPEAT):
            found = self.misspellings(chunk, habits, unusual, limit)
        if found or chunk.ordinary or len(pieces) > 2:
            return found
        if letters:
            found = self.misspellings(chunk, habits, TYPO * name, limit)
        if found or len(written) > LONGEST or (letters and not habits & (MISSPELLING | REPEAT)):
            return found
        return search(written, habits, TYPO * name, limit, lexicon, self.channel)

    def spelt_out(self, chunk: Chunk, habits: int) -> bool:
        """Whether its bare letters are a word so plainly that a search would find nothing better."""
        for letters, _, tricks in chunk.bare:
            if tricks and letters in self.lexicon.costs:
                if len(set(chunk.written) - set(ALPHABET)) > 2 and letters == chunk.bare[0].letters:
                    return True
                if (
                    not habits & MASK
                    and (len(letters) > 4 or not tricks & JUNK)
                    and UNMARKED.fullmatch(chunk.opening + letters + chunk.closing)
                ):
                    return True
        return False

    def misspellings(self, chunk: Chunk, habits: int, barred: int, limit: float) -> list[Reading]:
        """What `search` finds with one trick, for a chunk that is only letters between its edges."""
        (letters,), edges, lexicon = chunk.literal.words, edge_cost(chunk.opening, chunk.closing), self.lexicon
        limit, found = min(limit, edges + REACH), []
        for word, cost, tricks in slips(letters, barred, lexicon, self.channel):
            cost += edges + lexicon.costs[word] - RUDE_BONUS * (word in lexicon.rude and tricks & habits != 0)
            if (
                word != letters
                and cost + surcharge(tricks, habits) <= limit
                and (len(word) > 2 or tricks & (habits | SWAP | REPEAT))
            ):
                found.append(Reading(chunk.opening + word + chunk.closing, (word,), cost, tricks))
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
            if room > CHEAPEST_PAIR and bare.letters not in self.lexicon.costs:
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


def likeliest(readings: Sequence[Reading], habits: int) -> list[Reading]:
    """Those that context might choose, cheapest first."""
    priced = sorted([(reading.price(habits), n) for n, reading in enumerate(readings)])
    return [readings[n] for price, n in priced if price <= priced[0][0] + MARGIN]
