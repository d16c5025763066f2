"""Reading through learnt letter substitutions, wherever one makes a passage clearly more like English."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import product
from string import digits

from minicontiguard.restore.channel import CLOSING, OPENING
from minicontiguard.restore.chunks import LINK
from minicontiguard.restore.decoder import passages
from minicontiguard.restore.glyphs import fold
from minicontiguard.restore.lexicon import WORD, Lexicon
from minicontiguard.restore.readings import LONGEST_SEARCHED

Table = Mapping[str, str]  # a glyph → the letter that it stands for

GLYPH = re.compile("\\S[\u0300-\u036f\u20e3\ufe0e\ufe0f\U0001f3fb-\U0001f3ff]*")  # with its accents or emoji style
SHARES = (0.2, 0.6, 0.98)  # of a passage's words, that a writer may put into the alphabet
MIN_EVIDENCE, MIN_ASCII_EVIDENCE = 4.0, 9.0  # in nats, for a table to apply. Ordinary text is full of ASCII
DOUBT = 3.0  # the handicap of a table where the chunk is nonsense either way
WORD_COST, GLYPH_COST = 2.0, 2.9  # of a word in an unknown language, and of each of its glyphs
MARK_COST, SYMBOL_COST = 2.3, 4.5  # in English, of a digit or punctuation at a word's edge, and of any other symbol
MARKS = OPENING + CLOSING + "-"
MAX_AMBIGUOUS = 3  # marks in a chunk that are tried both ways


class Alphabets:
    """Immutable, but for a bounded cache."""

    def __init__(self, tables: Sequence[Table], lexicon: Lexicon) -> None:
        self.tables, self.lexicon = tables, lexicon
        self.cached_options = lru_cache(1 << 15)(self.options)

    def read(self, chunks: list[str]) -> list[str]:
        """Chunk for chunk, so that offsets hold. Each passage is read by one table at most."""
        if not self.tables:
            return chunks
        return [chunk for passage in passages(chunks) for chunk in self.read_passage(passage)]

    def read_passage(self, chunks: list[str]) -> list[str]:
        """A likelihood-ratio test of "some share of these words is in that alphabet" against "none is"."""
        by_table: dict[int, dict[str, tuple[str, float]]] = {}
        for chunk in chunks:
            for n, meant, odds in self.cached_options(chunk) if len(chunk) <= LONGEST_SEARCHED else ():
                by_table.setdefault(n, {})[chunk] = meant, odds
        best, changes = 0.0, {}
        for options in by_table.values():
            needed = MIN_ASCII_EVIDENCE if "".join(options).isascii() else MIN_EVIDENCE
            for share in SHARES:
                evidence = sum(math.log(1 - share + share * odds) for _, odds in options.values()) - needed
                if evidence > best:
                    best = evidence
                    changes = {chunk: meant for chunk, (meant, odds) in options.items() if share * odds > 1 - share}
        return [changes.get(chunk, chunk) for chunk in chunks]

    def options(self, chunk: str) -> list[tuple[int, str, float]]:
        """For each table that changes a chunk: its number, its reading, and how many times likelier that is."""
        glyphs = GLYPH.findall(chunk)
        touching = [(n, table) for n, table in enumerate(self.tables) if not table.keys().isdisjoint(glyphs)]
        if not touching or LINK.fullmatch(chunk):
            return []
        nonsense = WORD_COST + GLYPH_COST * len(glyphs)
        as_written = min(self.cost(chunk), nonsense)
        options = []
        for n, table in touching:
            cost, meant = min((self.cost(meant), meant) for meant in translations(glyphs, table))
            if meant != chunk:
                options.append((n, meant, math.exp(as_written - min(cost, nonsense + DOUBT))))
        return options

    def cost(self, chunk: str) -> float:
        """Of a chunk as English. A symbol that English has no use for rules that out."""
        text = fold(chunk).lower()
        marks = WORD.sub("", text)
        if not marks.isascii():
            return math.inf
        usual = len(text) - len(text.strip(MARKS + digits))
        words = sum(map(self.lexicon.cost, WORD.findall(text))) or WORD_COST
        return words + MARK_COST * usual + SYMBOL_COST * (len(marks) - usual)


def translations(glyphs: Sequence[str], table: Table) -> Iterator[str]:
    """A punctuation mark that stands for a letter may also stand for itself."""
    choices = [[table.get(glyph, glyph)] for glyph in glyphs]
    for n in [n for n, glyph in enumerate(glyphs) if glyph in MARKS and glyph in table][-MAX_AMBIGUOUS:]:
        choices[n].append(glyphs[n])
    return map("".join, product(*choices))
