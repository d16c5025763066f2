"""Everything that one chunk of text, from white space to white space, may mean."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from minicontiguard.restore.channel import (
    CLOSING,
    FOREIGN,
    JOIN,
    JUNK,
    LOOKALIKE,
    MISSPELLING,
    OPENING,
    REPEAT,
    REVERSE,
    SCRAMBLE,
    SLANG,
    TYPO,
    USUAL_COST,
    Channel,
    Reading,
    punctuation_cost,
)
from minicontiguard.restore.glyphs import is_emoji
from minicontiguard.restore.lexicon import ALPHABET, LONGEST, Lexicon, scrambled
from minicontiguard.restore.search import MARGIN, search, word_break

LINK = re.compile(r"\W{0,3}(?:(?:https?://|www\.)\S+|[\w.+-]{1,64}@[\w-]{1,63}(?:\.[a-z]{2,24}){1,3}\W{0,3})")
NUMBER = re.compile(
    r"\d+(?:[.,:/x-]\d+)*(?:'?s|st|nd|rd|th|[ap]m|[kmgt]?(?:b|g|m|l|w|hz)|[ckfhdpvxy]|[a-z]s|min|ft|px)?"
)
CODE = re.compile(r"[A-Z]{1,3}-?\d+")
ACRONYM = re.compile(r"[A-Z]{2,4}|[a-z]{1,3}\d+")
PIECE = re.compile(r"([^\W_]+(?:'[^\W_]+)?)")
SEPARATOR = re.compile(r"([-/_.,:;+=|~]+)")
UNMARKED = re.compile(r"[a-wyz]+")
STRAY_X = re.compile(r"(?<=[^\w'/-])x|x(?=[^\w'/-])")  # among symbols, x is one of them
DOUBLE = re.compile(r"(.)\1")
LONG_RUN = re.compile(r"([^\Wx\d])\1{2,}")

LONGEST_SEARCHED = 64
NAME_DISCOUNT = 3.0  # an unknown word with a capital is most likely a name
ACRONYM_COST, SHORT_NAME_COST = 14.5, 17.0  # at most, however unlike English they are
RARE = 10.5  # nearly any two or three letters are some rare word, so being one proves nothing
UPSIDE_DOWN = str.maketrans("bqdpnu", "qbpdun")
COMMON = 7.5  # a word that costs less is taken at its face value, whatever the text around it is up to


class Chunk(NamedTuple):
    written: str  # in lower case, with long runs of a letter cut to two
    literal: Reading
    ordinary: bool  # made of known words, numbers and usual punctuation: no evidence of disguise
    opening: str  # the punctuation at its edges
    closing: str
    bare: tuple[Reading, ...]  # its letters without edges, junk and look-alikes; the costs are of the edits alone


class Interpreter:
    """Immutable, but for bounded caches."""

    def __init__(self, lexicon: Lexicon, channel: Channel, slang: Mapping[str, str]) -> None:
        self.lexicon, self.channel, self.slang = lexicon, channel, slang
        self.cached_chunk = lru_cache(1 << 15)(self.parse)
        self.cached_readings = lru_cache(1 << 15)(self.interpret)

    def chunk(self, folded: str) -> Chunk:
        return (self.cached_chunk if len(folded) <= LONGEST_SEARCHED else self.parse)(folded)

    def readings(self, folded: str, habits: int) -> list[Reading]:
        """Cheapest first."""
        return (self.cached_readings if len(folded) <= LONGEST_SEARCHED else self.interpret)(folded, habits)

    def parse(self, folded: str) -> Chunk:
        written = LONG_RUN.sub(r"\1\1", folded.lower())
        parts = PIECE.split(written)  # punctuation, piece, punctuation, ..., punctuation
        if len(parts) == 1 or LINK.fullmatch(folded.lower()):
            return Chunk("", Reading(None, (), 0.0, 0), True, "", "", ())
        opening, pieces, between, closing = parts[0], parts[1::2], parts[2:-1:2], parts[-1]
        core = written[len(opening) : len(written) - len(closing)]

        if NUMBER.fullmatch(core) or CODE.fullmatch(folded.strip(OPENING + CLOSING)):
            cost = (
                7.0
                + len(core)
                + punctuation_cost(opening, OPENING + "$£€#-+~")
                + punctuation_cost(closing, CLOSING + "%")
            )
            return Chunk(written, Reading(None, (core,), cost, 0), True, opening, closing, self.bare(core))

        emphasis = opening == closing.rstrip(CLOSING)[::-1]  # *so*, __so__, ==so==
        edges = punctuation_cost(opening, OPENING + opening * emphasis)
        edges += punctuation_cost(closing, CLOSING + opening * emphasis)
        if is_foreign(core):
            return Chunk(
                written,
                Reading(None, (core,), edges + 8 + len(core), FOREIGN),
                False,
                opening,
                closing,
                self.bare(core),
            )

        known = [7.0 + len(piece) if piece.isdigit() else self.lexicon.known_cost(piece) for piece in pieces]
        discount = NAME_DISCOUNT if folded[len(opening)].isupper() else 0.0
        cost = sum(cost or self.lexicon.cost(piece) - discount for piece, cost in zip(pieces, known, strict=True))
        if ACRONYM.fullmatch(folded.strip(OPENING + CLOSING)):
            cost = min(cost, ACRONYM_COST)
        elif len(core) <= 7 and core.isalpha() and folded.istitle():
            cost = min(cost, SHORT_NAME_COST)
        cost += edges + sum(1.0 + punctuation_cost(marks, "-/_.,:") for marks in between)
        stretched = len(written) < len(folded) and not (folded.isupper() and len(core) < 3)  # but III, WWW
        ordinary = (
            all(known)
            and not stretched
            and not (len(core) in (2, 3) and folded.islower() and cost > RARE + edges)
            and all(marks in ("-", "/") for marks in between)
            and (len(pieces) == 1 or min(map(len, pieces)) > 2)
            and (emphasis or not any(not is_emoji(c) for c in opening.lstrip(OPENING) + closing.rstrip(CLOSING)))
        )
        literal = Reading(written if stretched else None, tuple(pieces), cost, REPEAT if stretched else 0)
        return Chunk(written, literal, ordinary, opening, closing, self.bare(core))

    def bare(self, core: str) -> tuple[Reading, ...]:
        """The letters of a chunk, taking its punctuation once for junk and once for look-alikes."""
        found = {}
        for doubtful_is_junk in (True, False):
            letters, cost, tricks = [], 0.0, 0
            for char in STRAY_X.sub("*", core) if doubtful_is_junk and core not in self.lexicon.costs else core:
                if char in ALPHABET and (char != "'" or core in self.lexicon.costs):
                    letters.append(char)
                elif char in self.channel.likeliest and (char.isalnum() or not doubtful_is_junk):
                    letters.append(self.channel.likeliest[char])
                    cost, tricks = cost + USUAL_COST[LOOKALIKE] + char.isdigit(), tricks | LOOKALIKE
                else:
                    cost, tricks = cost + USUAL_COST[JUNK] + 5 * char.isalnum(), tricks | JUNK
            if text := "".join(letters):
                found[text] = Reading(text, (), cost, tricks)
        return tuple(found.values())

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
        lexicon, edges = (
            self.lexicon,
            punctuation_cost(chunk.opening, OPENING) + punctuation_cost(chunk.closing, CLOSING),
        )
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
                    ways.append(((word,), lexicon.costs[word] + 3.5, REVERSE))
            if letters not in lexicon.costs:
                ways.append((*word_break(letters, lexicon), JOIN))
                if ordered := lexicon.by_letters.get(scrambled(letters)):
                    ways.append(((ordered,), lexicon.costs[ordered] + 3.5, SCRAMBLE))
            for words, cost, trick in ways:
                text = chunk.opening + " ".join(words) + chunk.closing
                yield Reading(text, words, cost + bare.cost + edges, bare.tricks | trick)

    def compounds(self, folded: str, habits: int) -> Iterator[Reading]:
        """The chunk as words with punctuation between them, each with a disguise of its own."""
        parts = SEPARATOR.split(folded)
        if sum(map(bool, parts[::2])) > 1 and any(piece.isalnum() and len(piece) > 2 for piece in parts[::2]):
            pieces = [self.readings(piece, habits)[0] for piece in parts[::2]]
            cost = sum(piece.cost for piece in pieces) + sum(punctuation_cost(m, "-/_.,:") + 1 for m in parts[1::2])
            parts[::2] = [piece.text or written for piece, written in zip(pieces, parts[::2], strict=True)]
            tricks = 0
            for piece in pieces:
                tricks |= piece.tricks
            if tricks & ~FOREIGN:
                yield Reading("".join(parts), tuple(word for piece in pieces for word in piece.words), cost, tricks)


def is_foreign(core: str) -> bool:
    """Whether a word is wholly in one script that is not Latin."""
    if core.isascii():
        return False
    scripts = {unicodedata.name(char, "?").split()[0] for char in core if char.isalpha()}
    return "LATIN" not in scripts and (len(scripts) == 1 or "CJK" in scripts or "HIRAGANA" in scripts)
