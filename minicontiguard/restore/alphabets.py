"""Reading through letter substitutions, wherever one turns a passage into known words."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import NamedTuple

from minicontiguard.network.speller import LONGEST
from minicontiguard.restore.cache import Cache
from minicontiguard.restore.characters import Characters
from minicontiguard.restore.chunks import borders_of
from minicontiguard.restore.lexicon import WORD, Lexicon
from minicontiguard.restore.restoration import Edit

Table = Mapping[str, str]  # a glyph → the letter that it stands for

AMBIGUOUS_MARKS = 3  # in a chunk, that are tried both as letters and as themselves


class Option(NamedTuple):
    table: int
    meant: str
    odds: float  # how many times likelier that is than the chunk as it stands


class Alphabets:
    """The learnt tables, and the fonts that any restorer knows. Immutable, but for a bounded cache."""

    def __init__(
        self, learnt: Sequence[Table], fonts: Sequence[Table], characters: Characters, lexicon: Lexicon
    ) -> None:
        self.learnt, self.tables = learnt, [*learnt, *fonts]
        self.characters, self.lexicon, self.settings = characters, lexicon, lexicon.settings
        self.glyphs = re.compile(self.settings.glyph).findall
        self.fonts_having: dict[str, list[int]] = defaultdict(list)
        for n, font in enumerate(fonts, len(learnt)):
            for glyph in font:
                self.fonts_having[glyph].append(n)
        self.options = Cache(self.list_options)

    def edits(self, text: str) -> list[Edit]:
        """Each passage is read by one table at most."""
        if not self.learnt and (text.isascii() or self.fonts_having.keys().isdisjoint(text)):
            return []
        chunks, borders, edits = text.split(), borders_of(text), []
        count = math.ceil(len(chunks) / self.settings.passage)
        for number in range(count):
            passage = range(len(chunks) * number // count, len(chunks) * (number + 1) // count)
            changes = self.changes(chunks[passage.start : passage.stop])
            edits += [
                Edit(borders[2 * n], borders[2 * n + 1], changes[chunks[n]]) for n in passage if chunks[n] in changes
            ]
        return edits

    def changes(self, chunks: Sequence[str]) -> dict[str, str]:
        """A likelihood-ratio test of "some share of these words is in that alphabet" against "none is"."""
        by_table: dict[int, dict[str, Option]] = defaultdict(dict)
        for chunk in chunks:
            for option in self.options[chunk] if self.learnt or not chunk.isascii() else ():
                by_table[option.table][chunk] = option
        best, changes = 0.0, {}
        for options in by_table.values():
            is_ascii = "".join(options).isascii()
            needed = self.settings.ascii_alphabet_evidence if is_ascii else self.settings.alphabet_evidence
            for share in self.settings.alphabet_shares:
                evidence = sum(math.log(1 - share + share * option.odds) for option in options.values()) - needed
                if evidence > best:
                    best = evidence
                    changes = {chunk: each.meant for chunk, each in options.items() if share * each.odds > 1 - share}
        return changes

    def list_options(self, chunk: str) -> list[Option]:
        """One for each table that changes a chunk."""
        glyphs = self.glyphs(chunk)
        tables = [n for n, table in enumerate(self.learnt) if not table.keys().isdisjoint(glyphs)] + self.fonts_of(
            glyphs
        )
        if not tables or len(glyphs) > LONGEST:
            return []
        nonsense = self.settings.nonsense_cost + self.settings.glyph_cost * len(glyphs)
        as_written = min(self.cost(chunk), nonsense)
        options = []
        for n in tables:
            cost, meant = min((self.cost(meant), meant) for meant in self.translations(glyphs, self.tables[n]))
            if meant != chunk:
                options.append(Option(n, meant, math.exp(as_written - min(cost, nonsense + self.settings.handicap))))
        return options

    def fonts_of(self, glyphs: Sequence[str]) -> list[int]:
        """The fonts that have all of a chunk's strange letters. A price is in none."""
        strange = {glyph for glyph in glyphs if glyph in self.fonts_having or (glyph.isalpha() and not glyph.isascii())}
        if not self.fonts_having.keys() >= strange or any(
            glyph.isdecimal() for glyph in glyphs if glyph not in strange
        ):
            return []
        having = Counter(n for glyph in strange for n in self.fonts_having[glyph])
        return sorted(n for n, count in having.items() if count == len(strange))

    def translations(self, glyphs: Sequence[str], table: Table) -> Iterator[str]:
        """A punctuation mark that stands for a letter may also stand for itself."""
        choices = [[table.get(glyph, glyph)] for glyph in glyphs]
        ambiguous = [n for n, glyph in enumerate(glyphs) if glyph in self.settings.punctuation and glyph in table]
        for n in ambiguous[-AMBIGUOUS_MARKS:]:
            choices[n].append(glyphs[n])
        return map("".join, product(*choices))

    def cost(self, chunk: str) -> float:
        """Of a chunk as known words and punctuation, or as a number. Any other is nonsense."""
        text = self.characters.folded(chunk)
        if text.strip(self.settings.punctuation).isdecimal():
            return self.settings.glyph_cost * len(text)
        words = WORD.findall(text)
        marks = len(text) - sum(map(len, words))
        inner_marks = len(text.strip(self.settings.punctuation)) - sum(map(len, words))
        spelling = sum(self.lexicon.costs.get(word, math.inf) for word in words) or math.inf
        return spelling + self.settings.punctuation_cost * (marks + inner_marks)
