"""Reading through letter substitutions, wherever one makes a passage clearly more like English."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from string import digits
from typing import NamedTuple

from minicontiguard.restore.cache import Cache
from minicontiguard.restore.chunks import Parser
from minicontiguard.restore.prevalence import passages
from minicontiguard.restore.settings import CommonSettings

Table = Mapping[str, str]  # a glyph → the letter that it stands for


class Option(NamedTuple):
    table: int
    meant: str
    odds: float  # how many times likelier that is than the chunk as it stands


class Alphabets:
    """The learnt tables, and the fonts that any restorer knows. Immutable, but for a bounded cache."""

    def __init__(self, learnt: Sequence[Table], fonts: Sequence[Table], parser: Parser) -> None:
        self.learnt, self.tables = learnt, [*learnt, *fonts]
        self.parser, self.lexicon, self.settings = parser, parser.lexicon, parser.settings
        self.glyph = re.compile(self.settings.glyph)
        self.marks = self.settings.opening + self.settings.closing + "-"
        self.fonts_having: dict[str, list[int]] = {}
        for n, font in enumerate(fonts, len(learnt)):
            for glyph in font:
                self.fonts_having.setdefault(glyph, []).append(n)
        self.options = Cache(self.list_options)

    def read(self, chunks: list[str]) -> list[str]:
        """Chunk for chunk, so that offsets hold. Each passage is read by one table at most."""
        return [
            chunk
            for passage in passages(len(chunks), self.settings)
            for chunk in self.read_passage(chunks[passage.start : passage.stop])
        ]

    def read_passage(self, chunks: list[str]) -> list[str]:
        """A likelihood-ratio test of "some share of these words is in that alphabet" against "none is"."""
        by_table: dict[int, dict[str, Option]] = {}
        for chunk in chunks:
            for option in self.options[chunk] if self.learnt or not chunk.isascii() else ():
                by_table.setdefault(option.table, {})[chunk] = option
        best, changes = 0.0, {}
        for options in by_table.values():
            is_ascii = "".join(options).isascii()
            needed = self.settings.ascii_alphabet_evidence if is_ascii else self.settings.alphabet_evidence
            for share in self.settings.alphabet_shares:
                evidence = sum(math.log(1 - share + share * option.odds) for option in options.values()) - needed
                if evidence > best:
                    best = evidence
                    changes = {chunk: each.meant for chunk, each in options.items() if share * each.odds > 1 - share}
        return [changes.get(chunk, chunk) for chunk in chunks] if changes else chunks

    def list_options(self, chunk: str) -> list[Option]:
        """One for each table that changes a chunk."""
        if len(chunk) > self.settings.longest_searched:
            return []
        glyphs = self.glyph.findall(chunk)
        tables = [n for n, table in enumerate(self.learnt) if not table.keys().isdisjoint(glyphs)]
        tables += self.fonts_of(glyphs)
        if not tables or self.parser.links.is_link(self.parser.glyphs.fold(chunk)):
            return []
        nonsense = self.settings.nonsense_cost + self.settings.glyph_cost * len(glyphs)
        as_written = min(self.cost(chunk), nonsense)
        options = []
        for n in tables:
            cost, meant = min(
                (self.cost(meant), meant) for meant in translations(glyphs, self.tables[n], self.settings)
            )
            if meant != chunk:
                cost = min(cost, nonsense + self.settings.alphabet_handicap)
                options.append(Option(n, meant, math.exp(as_written - cost)))
        return options

    def fonts_of(self, glyphs: list[str]) -> list[int]:
        """The fonts that have all of a chunk's strange glyphs. A price is in none."""
        strange = {glyph for glyph in glyphs if not glyph.isascii() and self.is_letter(glyph)}
        if not strange or not self.fonts_having.keys() >= strange or any(glyph in digits for glyph in glyphs):
            return []
        having = Counter(n for glyph in strange for n in self.fonts_having[glyph])
        return sorted(n for n, count in having.items() if count == len(strange))

    def is_letter(self, glyph: str) -> bool:
        """As opposed to an emoji or a quotation mark beside a word."""
        return glyph in self.fonts_having or self.parser.glyphs.kind(glyph[0]) != "symbol"

    def cost(self, chunk: str) -> float:
        """Of a chunk as English. A symbol that English has no use for rules that out."""
        settings, text = self.settings, self.parser.glyphs.fold(chunk).lower()
        if not text.isascii():
            return math.inf
        words = self.lexicon.word.findall(text)
        at_edges = len(text) - len(text.strip(self.marks + digits))
        inside = len(text) - sum(map(len, words)) - at_edges
        spelling = sum(map(self.lexicon.cost, words)) or settings.nonsense_cost
        return spelling + settings.edge_mark_cost * at_edges + settings.symbol_cost * inside


def translations(glyphs: Sequence[str], table: Table, settings: CommonSettings) -> Iterator[str]:
    """A punctuation mark that stands for a letter may also stand for itself."""
    choices = [[table.get(glyph, glyph)] for glyph in glyphs]
    marks = settings.opening + settings.closing + "-"
    ambiguous = [n for n, glyph in enumerate(glyphs) if glyph in marks and glyph in table]
    for n in ambiguous[-settings.ambiguous_marks :]:
        choices[n].append(glyphs[n])
    return map("".join, product(*choices))
