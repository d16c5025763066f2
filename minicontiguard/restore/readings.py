"""Everything that one chunk of text may mean."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache, partial, reduce
from operator import or_

from minicontiguard.restore.channel import (
    CLOSING,
    FOREIGN,
    JOIN,
    JUNK,
    LOOKALIKE,
    MISSPELLING,
    REPEAT,
    REVERSE,
    SCRAMBLE,
    SLANG,
    TYPO,
    Channel,
    Reading,
    edge_cost,
)
from minicontiguard.restore.chunks import Chunk, joint_cost, parse
from minicontiguard.restore.lexicon import ALPHABET, LONGEST, Lexicon, scrambled
from minicontiguard.restore.search import MARGIN, search, word_break

SEPARATOR = re.compile(r"([-/_.,:;+=|~]+)")
UNMARKED = re.compile(r"[a-wyz]+")  # nothing in it could be a mask or a look-alike
DOUBLE = re.compile(r"(.)\1")
UPSIDE_DOWN = str.maketrans("bqdpnu", "qbpdun")

LONGEST_SEARCHED = 64
COMMON = 7.5  # a word that costs less is taken at its face value, whatever the text around it is up to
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
            limit = min(reading.price(habits) for reading in readings) + 2
            found = self.single_words(chunk, habits | stretched, limit, name=not folded.islower())
            readings += found or self.compounds(folded, habits)
        if stretched:
            readings = [reading._replace(tricks=reading.tricks | REPEAT) for reading in readings]

        readings.sort(key=lambda reading: reading.price(habits))
        return [reading for reading in readings if reading.price(habits) <= readings[0].price(habits) + MARGIN]

    def single_words(self, chunk: Chunk, habits: int, limit: float, name: bool) -> list[Reading]:
        """Search, but no harder than need be: a chunk that its symbols or repeats explain is not also misspelt."""
        written, lexicon = chunk.written, self.lexicon
        spelt_out = any(bare.text in lexicon.costs for bare in chunk.bare[:1])
        if chunk.literal.tricks & FOREIGN:
            return search(written, habits, ~LOOKALIKE, limit, lexicon, self.channel) if len(written) <= LONGEST else []
        if len(written) > LONGEST_SEARCHED or (spelt_out and len(set(written) - set(ALPHABET)) > 2):
            return []
        pieces = chunk.literal.words
        if len(pieces) > 1 and min(map(len, pieces)) > 2 and len(written) > 10:
            return []  # a compound
        found = []
        if habits & (MISSPELLING | REPEAT) or not UNMARKED.fullmatch(written):
            found = search(written, habits, MISSPELLING & ~habits, limit, lexicon, self.channel)
        if found or chunk.ordinary or len(pieces) > 2 or len(written) > LONGEST:
            return found
        return search(written, habits, TYPO * name, limit, lexicon, self.channel)

    def rearrangements(self, chunk: Chunk, habits: int) -> Iterator[Reading]:
        """The bare letters as an unknown word, as several words, backwards, or shuffled."""
        lexicon, edges = self.lexicon, edge_cost(chunk.opening, chunk.closing)
        for bare in chunk.bare:
            letters = bare.text or ""
            ways: list[tuple[tuple[str, ...], float, int]] = []
            if bare.tricks and letters in lexicon.costs:
                ways.append(((letters,), lexicon.costs[letters], 0))
            elif bare.tricks and not bare.tricks & ~habits & JUNK and not chunk.literal.tricks & FOREIGN:
                ways.append(((letters,), lexicon.cost(letters) + 2, 0))
            if chunk.literal.tricks & REPEAT:
                single = DOUBLE.sub(r"\1", letters)
                ways.append(((single,), lexicon.cost(single) + 0.7 * (len(letters) - len(single)), REPEAT))
            for word in dict.fromkeys((letters[::-1], letters[::-1].translate(UPSIDE_DOWN if bare.tricks else {}))):
                if word in lexicon.costs and word != letters:
                    ways.append(((word,), lexicon.costs[word] + REORDER_COST, REVERSE))
            if letters not in lexicon.costs:
                ways.append((*word_break(letters, lexicon), JOIN))
                if ordered := lexicon.by_letters.get(scrambled(letters)):
                    ways.append(((ordered,), lexicon.costs[ordered] + REORDER_COST, SCRAMBLE))
            for words, cost, trick in ways:
                text = chunk.opening + " ".join(words) + chunk.closing
                yield Reading(text, words, cost + bare.cost + edges, bare.tricks | trick)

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
