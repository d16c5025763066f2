"""Reading through the alphabets that were learnt, wherever one makes a passage clearly likelier."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from minicontiguard.restore.alphabets import Table, translations
from minicontiguard.restore.cache import Cache
from minicontiguard.restore.chunks import CHUNK
from minicontiguard.restore.language.passages import viterbi
from minicontiguard.restore.neutral.words import Words
from minicontiguard.restore.restoration import Edit


class Option(NamedTuple):
    meant: str
    gain: float  # the log odds of that against the chunk as it stands


class Alphabets:
    """Immutable, but for a bounded cache."""

    def __init__(self, tables: Sequence[Table], words: Words) -> None:
        self.tables, self.words, self.vocabulary, self.settings = tables, words, words.vocabulary, words.settings
        self.glyph = re.compile(self.settings.glyph)
        self.passage_costs = np.array([0.0, *map(self.passage_cost, tables)])
        self.options = Cache(self.list_options)

    def passage_cost(self, table: Table) -> float:
        is_ascii = "".join(table).isascii()
        return self.settings.ascii_alphabet_evidence if is_ascii else self.settings.alphabet_evidence

    def edits(self, text: str) -> list[Edit]:
        """Each passage is read by one table at most."""
        if not self.tables:
            return []
        options = list(map(self.options.__getitem__, text.split()))
        if sum([option.gain for own in options for option in own if option.gain > 0]) <= self.passage_costs[1:].min():
            return []
        gains = np.array([[option.gain for option in own] for own in options])
        path = viterbi(gains, self.passage_costs, self.settings.switch_cost)
        chosen = (own[table] for own, table in zip(options, path, strict=True))
        return [
            Edit(*chunk.span(), meant)
            for chunk, (meant, _) in zip(CHUNK.finditer(text), chosen, strict=True)
            if meant != chunk[0]
        ]

    def list_options(self, chunk: str) -> list[Option]:
        """The chunk as it stands, and then by each table."""
        as_written = Option(chunk, 0.0)
        glyphs = [] if self.words.is_link(chunk) else self.glyph.findall(chunk)
        by_tables = (
            as_written if table.keys().isdisjoint(glyphs) else self.read(glyphs, table) for table in self.tables
        )
        return [as_written, *by_tables]

    def read(self, glyphs: list[str], table: Table) -> Option:
        """Any letters are likelier than unknown glyphs, so they count only as far as they are a word."""
        settings, cost = self.settings, self.vocabulary.cost
        judged, rest = glyphs[: settings.longest_word], glyphs[settings.longest_word :]
        meant = min(translations(judged, table, settings), key=cost)
        gain = cost("".join(judged)) - cost(meant)
        if gain <= -settings.alphabet_limit:  # a plain word, which stays even inside a passage
            return Option("".join(glyphs), -settings.alphabet_limit)
        if words := self.words.unread.cased_word.findall(meant):
            gain = min(gain, settings.alphabet_credit - sum(map(self.vocabulary.strangeness, words)))
        meant += "".join([table.get(glyph, glyph) for glyph in rest])
        return Option(meant, max(-settings.alphabet_limit, min(gain, settings.alphabet_limit)))
