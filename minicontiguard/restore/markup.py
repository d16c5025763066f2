"""A text as its reader sees it: tags and colour codes gone, escapes decoded, and flags told from letters."""

import html
import re
from collections.abc import Iterator
from urllib.parse import unquote

from minicontiguard.restore.lexicon import Lexicon
from minicontiguard.restore.restoration import Edit, without_overlaps

INDICATORS = re.compile("[\U0001f1e6-\U0001f1ff]+")  # two make a flag, and each also shows as a letter
INDICATOR_LETTERS = {ord("\U0001f1e6") + n: letter for n, letter in enumerate("abcdefghijklmnopqrstuvwxyz")}


class Markup:
    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon, settings, options = lexicon, lexicon.settings, re.ASCII | re.IGNORECASE
        self.signs = re.compile(settings.markup_signs, options)
        self.rules = [(re.compile(pattern, options), shown) for pattern, shown in settings.markup]
        self.shortcode, self.escape = re.compile(settings.shortcode, options), re.compile(settings.escape, options)
        self.flags = {entry[0] + second for entry in settings.flags.split() for second in entry.partition(":")[2]}

    def edits(self, text: str) -> list[Edit]:
        found = [] if text.isascii() else list(self.spelt_with_indicators(text))
        if self.signs.search(text):
            for pattern, shown in self.rules:
                found += [Edit(*code.span(), code.expand(shown) if shown else "") for code in pattern.finditer(text)]
            for code in self.shortcode.finditer(text):
                found.append(Edit(*code.span(), set_apart(code[1].replace("_", " "), code)))
            found += self.unescaped(text)
        return without_overlaps(found) if found else found

    def unescaped(self, text: str) -> Iterator[Edit]:
        """A percent sign after a number is a percentage, as in "50%25kg", unless more escapes follow."""
        for code in self.escape.finditer(text):
            is_percentage = code[0].count("%") == 1 and "0" <= text[code.start() - 1 : code.start()] <= "9"
            shown = html.unescape(unquote(code[0]))
            if shown != code[0] and not is_percentage and "\ufffd" not in shown:
                yield Edit(*code.span(), shown)

    def spelt_with_indicators(self, text: str) -> list[Edit]:
        """They are all letters if some cannot be flags, or spell a word. Otherwise they are all flags, and stay."""
        runs = [Edit(*run.span(), run[0].translate(INDICATOR_LETTERS)) for run in INDICATORS.finditer(text)]
        return [] if all(self.is_flags(run.text) for run in runs) else runs

    def is_flags(self, letters: str) -> bool:
        pairs = {letters[i : i + 2] for i in range(0, len(letters), 2)}
        return pairs <= self.flags and (len(pairs) == 1 or letters not in self.lexicon)


def set_apart(name: str, emoji: re.Match[str]) -> str:
    """An emoji's name, with a space between it and whatever the emoji touches."""
    text, (start, end) = emoji.string, emoji.span()
    before, after = text[start - 1 : start].strip(), text[end : end + 1].strip()
    return (" " if before else "") + name + (" " if after else "")
