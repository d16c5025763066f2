"""What a restorer knows of each character: its plain form, its script, and an emoji's name.

It all comes from tables in the state, and none from `unicodedata`, which differs from one Python to the next.
"""

from bisect import bisect_right
from collections.abc import Mapping
from typing import Any

from minicontiguard.restore.cache import Cache

UNKNOWN = "\ufffd"  # stands for a character that the tables lack, which a newer Python might take for a letter
PLANE = 0x10000  # characters; a pattern is slow to rule out ranges beyond the first plane


class Glyphs:
    def __init__(self, tables: Mapping[str, Any]) -> None:
        self.emoji: Mapping[str, str] = tables["emoji"]
        self.styled = {char: plain for plain, chars in tables["styled"].items() for char in chars}
        self.accented = {char: plain for plain, chars in tables["accented"].items() for char in chars}
        self.indivisible = frozenset(tables["indivisible"])  # such as ı and ø, which are not a letter and an accent
        self.starts: list[int] = tables["starts"]
        self.kinds: list[str] = tables["kinds"]
        self.plain_forms = Cache(self.plain_form)

    def kind(self, char: str) -> str:
        """A letter's script, or else `symbol`, `mark` (a script's own vowel sign), `invisible` or `unassigned`."""
        return self.kinds[bisect_right(self.starts, ord(char)) - 1]

    def character_class(self, *kinds: str) -> str:
        """The characters of these kinds in the basic plane, to stand between the brackets of a pattern."""
        ranges = zip(self.starts, self.starts[1:], self.kinds, strict=False)
        return "".join(
            rf"\u{start:04x}-\u{min(end, PLANE) - 1:04x}"
            for start, end, kind in ranges
            if kind in kinds and start < PLANE
        )

    def plain_form(self, code: int) -> str:
        char = chr(code)
        kind = self.kind(char)
        if kind in ("invisible", "mark"):
            return ""
        if kind == "unassigned" and char not in self.emoji:
            return UNKNOWN
        return self.styled.get(char) or self.accented.get(char, char)

    def fold(self, chunk: str) -> str:
        """Without style or accent: "𝕚", "ⓘ", "ɪ" and "í" are "i", and marks and invisible characters go."""
        return chunk if is_plain(chunk) else chunk.translate(self.plain_forms)

    def is_styled(self, chunk: str) -> bool:
        return not self.styled.keys().isdisjoint(chunk)

    def is_foreign(self, word: str) -> bool:
        """Whether a folded word is wholly in one script that is not Latin."""
        if word.isascii():
            return False
        scripts = {self.kind(char) for char in word if char.isalpha()}
        return len(scripts) == 1 and "LATIN" not in scripts

    def tidy(self, chunk: str, english: bool) -> str:
        """For a chunk that needs no decoding: what languages write stays, the rest goes plain, and emoji are named.

        In a word that is `english`, accents are ordinary (café) but letters such as ı and ø are not.
        """
        if is_plain(chunk):
            return chunk
        parts, named = [], set()
        for char in chunk:
            if char in self.emoji:
                parts.append(" " if char in named else f" {self.emoji[char]} ")
                named.add(char)
            elif char in self.styled or (english and char in self.indivisible):
                parts.append(self.plain_forms[ord(char)])
            elif self.plain_forms[ord(char)] or self.kind(char) == "mark":
                parts.append(char)
        return " ".join("".join(parts).split())


def is_plain(chunk: str) -> bool:
    return chunk.isascii() and chunk.isprintable()
