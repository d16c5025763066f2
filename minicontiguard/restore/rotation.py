"""Upside-down text, whose letters and words both run backwards: "uʍolɔ noʎ"."""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise

from minicontiguard.restore.cache import Cache
from minicontiguard.restore.chunks import CHUNK
from minicontiguard.restore.glyphs import Glyphs
from minicontiguard.restore.lexicon import Lexicon
from minicontiguard.restore.restoration import Edit


class Rotation:
    def __init__(self, lexicon: Lexicon, glyphs: Glyphs) -> None:
        self.lexicon, self.glyphs, self.settings = lexicon, glyphs, lexicon.settings
        settings = lexicon.settings
        turned = dict(zip(settings.turned, settings.turned_meanings, strict=True))
        self.telltale = re.compile(f"[{''.join(char for char, meant in turned.items() if meant.isalpha())}]")
        for pair in settings.turned_pairs.split():
            turned |= zip(pair, reversed(pair), strict=True)
        self.table = str.maketrans(turned)
        self.turnable = Cache(self.is_turnable)

    def edits(self, text: str) -> list[Edit]:
        if text.isascii() or not self.telltale.search(text):
            return []
        return [Edit(run[0].start(), run[-1].end(), self.upright([each[0] for each in run])) for run in self.runs(text)]

    def runs(self, text: str) -> Iterator[list[re.Match[str]]]:
        """The stretches of chunks that read no worse turned over, if some word in them can be read no other way."""
        for is_turnable, stretch in groupby(CHUNK.finditer(text), lambda chunk: self.turnable[chunk[0]]):
            run = list(stretch)
            if is_turnable and any(self.is_surely_turned(chunk[0]) for chunk in run):
                yield run

    def is_turnable(self, chunk: str) -> bool:
        is_plausible = chunk.isascii() or self.telltale.search(chunk) is not None
        return is_plausible and self.cost(self.turned(chunk)) <= self.cost(chunk)

    def is_surely_turned(self, chunk: str) -> bool:
        word = self.turned(chunk).strip(self.settings.opening + self.settings.closing).lower()
        is_english = len(word) >= self.settings.short_word and self.lexicon.known_cost(word) is not None
        return is_english and not chunk.isascii()

    def upright(self, chunks: list[str]) -> str:
        """Generators turn the whole line over, but a person may turn each word where it stands."""
        words = list(map(self.turned, chunks))
        is_in_order = self.order_cost(words) + self.settings.turned_order_cost < self.order_cost(words[::-1])
        return " ".join(words if is_in_order else words[::-1])

    def turned(self, chunk: str) -> str:
        return chunk.translate(self.table)[::-1]

    def words(self, chunk: str) -> list[str]:
        return self.lexicon.word.findall(self.glyphs.fold(chunk).lower())

    def cost(self, chunk: str) -> float:
        strange = len(chunk) - len(chunk.encode("ascii", "ignore"))
        return sum(map(self.lexicon.cost, self.words(chunk))) + self.settings.turned_letter_cost * strange

    def order_cost(self, chunks: list[str]) -> float:
        return sum(self.lexicon.context_cost(*pair) for pair in pairwise(self.words("-".join(chunks))))
