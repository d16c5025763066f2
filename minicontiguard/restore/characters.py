"""What the normaliser knows of each character: its plain form, its script, its look-alikes, and an emoji's name.

It all comes from tables in the state, and none from `unicodedata`, which differs from one Python to the next.
"""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from typing import Any

from minicontiguard.restore.cache import Cache

UNKNOWN = "\ufffd"  # stands for a character that the tables lack, which a newer Python might take for a letter
SIGNS = "€£¢¥©®§†×·"  # that keyboards have
ACCENT = re.compile("[\u0300-\u036f]")

# A text's shape has one of these for each character, so that one short pattern serves every script.
LATIN, OTHER_LETTER, DIGIT, SYMBOL, PICTURE = "ax0*e"  # punctuation stands for itself


class Characters:
    def __init__(self, tables: Mapping[str, Any], punctuation: str) -> None:
        self.punctuation = punctuation
        self.starts: list[int] = tables["starts"]
        self.kinds: list[str] = tables["kinds"]
        self.emoji: Mapping[str, str] = tables["emoji"]
        self.styled = {char: plain for plain, chars in tables["styled"].items() for char in chars}
        self.accented = {ord(char): plain for plain, chars in tables["accented"].items() for char in chars}
        self.lookalikes = {script: str.maketrans(table) for script, table in tables["lookalikes"].items()}
        self.plain_forms, self.shapes, self.scripts = Cache(self.plain_form), Cache(self.shape_of), Cache(self.kind)

    def kind(self, char: str) -> str:
        """A letter's script, or else `symbol`, `mark` (a script's own vowel sign), `invisible` or `unassigned`."""
        return self.kinds[bisect_right(self.starts, ord(char)) - 1]

    def plain(self, chunk: str) -> str:
        """Without style, and without what does not show: "𝕚", "ⓘ" and "ɪ" are "i". A letter's own accent stays."""
        if chunk.isascii() and chunk.isprintable():
            return chunk
        composed = unicodedata.normalize("NFC", chunk)  # which no version of Unicode changes
        is_overprinted = ACCENT.search(composed)
        return (chunk if is_overprinted else composed).translate(self.plain_forms)

    def plain_form(self, code: int) -> str:
        char = chr(code)
        kind = self.kind(char)
        if kind == "unassigned" and char not in self.emoji:
            return UNKNOWN
        return "" if kind == "invisible" else self.styled.get(char, char)

    def bare(self, text: str) -> str:
        """Without accents, unless the model reads languages that need them."""
        return text if text.isascii() else text.translate(self.accented)

    def folded(self, chunk: str) -> str:
        """As the lexicon would have it."""
        return self.bare(self.plain(chunk)).lower()

    def shape(self, text: str) -> str:
        return text.translate(self.shapes)

    def shape_of(self, code: int) -> str:
        char = chr(code)
        kind = self.kind(char)
        if kind == "LATIN":
            return LATIN
        if kind not in ("symbol", "unassigned"):
            return OTHER_LETTER
        if "0" <= char <= "9":
            return DIGIT
        if char in self.punctuation:
            return char
        may_stand_for_a_letter = char in SIGNS or char.isascii() or self.lookalikes["LATIN"].get(code, "").isalnum()
        return SYMBOL if may_stand_for_a_letter else PICTURE

    def scripts_of(self, text: str) -> set[str]:
        return set(map(self.scripts.__getitem__, text)) - {"symbol", "mark", "unassigned"}

    def in_each_script(self, word: str) -> Iterator[tuple[str, str, int]]:
        """Each script that look-alikes could put a word in, the word in it, and its stray letters: one at most."""
        for script, table in self.lookalikes.items():
            meant = word.translate(table)
            others = self.scripts_of(meant) - {script}
            if (strays := sum(self.scripts[char] in others for char in meant) if others else 0) <= 1:
                yield script, meant, strays

    def named(self, gap: str) -> str:
        """With names for emoji, each set apart and given once."""
        if gap.isascii() or self.emoji.keys().isdisjoint(gap):
            return gap
        return "".join(f" {self.emoji[char]} " if char in self.emoji else char for char in dict.fromkeys(gap))
