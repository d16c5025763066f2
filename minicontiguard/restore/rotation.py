"""Upside-down text, whose letters and words both run backwards: "uʍolɔ noʎ"."""

import re
from collections.abc import Iterator
from itertools import groupby

from minicontiguard.restore.cache import Cache
from minicontiguard.restore.characters import Characters
from minicontiguard.restore.chunks import CHUNK
from minicontiguard.restore.lexicon import WORD, Lexicon
from minicontiguard.restore.restoration import Edit


class Rotation:
    def __init__(self, characters: Characters, lexicon: Lexicon) -> None:
        self.characters, self.lexicon, self.settings = characters, lexicon, lexicon.settings
        pairs = zip(self.settings.turned, self.settings.upright, strict=True)
        self.telltale = re.compile(
            f"[{''.join(char for char, meant in pairs if meant.isalpha() and not char.isascii())}]"
        )
        self.table = str.maketrans(self.settings.turned, self.settings.upright)
        self.gains = Cache(self.gain)

    def edits(self, text: str) -> list[Edit]:
        if text.isascii() or not self.telltale.search(text):
            return []
        return [Edit(start, end, self.turned(text[start:end])) for start, end in self.runs(text)]

    def runs(self, text: str) -> Iterator[tuple[int, int]]:
        """The stretches of chunks that read no worse turned over, if some word in them can be read no other way."""
        for is_turnable, stretch in groupby(CHUNK.finditer(text), lambda chunk: self.gains[chunk[0]] >= 0):
            run = list(stretch)
            if is_turnable and any(self.is_surely_turned(chunk[0]) for chunk in run):
                yield run[0].start(), run[-1].end()

    def gain(self, chunk: str) -> float:
        if not chunk.isascii() and not self.telltale.search(chunk):
            return -1.0
        return self.cost(chunk) - self.cost(self.turned(chunk))

    def is_surely_turned(self, chunk: str) -> bool:
        word = self.turned(chunk).strip(self.settings.punctuation).lower()
        return (
            len(word) > 2
            and word in self.lexicon
            and len(set(self.telltale.findall(chunk))) > self.settings.multilingual
        )

    def turned(self, text: str) -> str:
        return text.translate(self.table)[::-1]

    def cost(self, chunk: str) -> float:
        words = WORD.findall(self.characters.folded(chunk))
        return sum(map(self.lexicon.cost, words)) + self.settings.symbol_cost * len(self.telltale.findall(chunk))
