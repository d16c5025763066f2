"""Styled letters go plain, and what nobody sees goes. A language's own accents, vowel signs and joiners stay."""

import re
import unicodedata
from collections.abc import Iterator

from minicontiguard.restore.cache import Cache
from minicontiguard.restore.glyphs import Glyphs
from minicontiguard.restore.markup import set_apart
from minicontiguard.restore.neutral.vocabulary import Vocabulary
from minicontiguard.restore.restoration import Edit


class Characters:
    def __init__(self, glyphs: Glyphs, vocabulary: Vocabulary, named: str) -> None:
        self.glyphs, self.vocabulary, self.settings = glyphs, vocabulary, vocabulary.settings
        settings, invisible = self.settings, glyphs.character_class("invisible")
        self.plain_forms = Cache(self.plain_form)
        self.unusual = re.compile(r"[^\s!-~]")
        self.joiner, self.tatweel = re.compile(settings.joiners), re.compile(settings.tatweel)
        self.accent = re.compile(f"[{settings.accents}]")
        self.cluster = re.compile(f"(.)([{settings.accents}]*)", re.DOTALL)
        self.accented_word = re.compile(rf"(?:[^\s{invisible}](?:(?!\s)[{invisible}])*){{1,{settings.longest_word}}}")
        self.named = frozenset(named)
        self.symbols = re.compile(r"[^\w\s!-~]+")

    def plain_form(self, code: int) -> str:
        char, glyphs = chr(code), self.glyphs
        if char in self.settings.blanks:
            return " "
        if glyphs.kind(char) == "invisible" and not char.isspace():
            return ""
        return glyphs.styled.get(char, char)

    def edits(self, text: str) -> list[Edit]:
        """One for each character that changes, so that offsets stay exact where no spaces part the words."""
        if text.translate(self.plain_forms) == text:
            return []
        kept = {joiner.start() for joiner in self.joiner.finditer(text)}
        changes = {
            char.start(): plain
            for char in self.unusual.finditer(text)
            if (plain := self.plain_forms[ord(char[0])]) != char[0] and char.start() not in kept
        }
        if self.accent.search(text):
            for word in self.accented_word.finditer(text):
                changes |= self.composed(word)
        return [Edit(place, place + 1, plain) for place, plain in sorted(changes.items())]

    def composed(self, word: re.Match[str]) -> dict[int, str]:
        """The letters of a word that keep their combining marks. Among marks that no language writes, they may not."""
        letters, is_spelling = {}, True
        for cluster in self.cluster.finditer(word.string, *word.span()):
            if cluster[2]:
                composed = unicodedata.normalize("NFC", cluster[0])  # which no version of Unicode changes
                letter = composed[0]
                is_known = letter.lower()[0] in self.vocabulary.pieces and letter != cluster[1]
                is_spelling &= is_known and composed == letter
                if is_known:
                    letters[cluster.start()] = letter
        if is_spelling or not letters:
            return letters
        accented = "".join(letters.get(place, char) for place, char in enumerate(word[0], word.start()))
        with_accents, bare = (self.vocabulary.cost(each.translate(self.plain_forms)) for each in (accented, word[0]))
        return letters if with_accents < bare else {}

    def unstretched(self, text: str) -> list[Edit]:
        return [Edit(*stretch.span(), "") for stretch in self.tatweel.finditer(text)] if "\u0640" in text else []

    def emoji_names(self, text: str) -> Iterator[Edit]:
        """For the emoji that the vocabulary lacks. One that is repeated is named once."""
        if self.named.isdisjoint(text):
            return
        for run in self.symbols.finditer(text):
            if not self.named.isdisjoint(run[0]):
                names = [self.glyphs.emoji[char] if char in self.named else char for char in dict.fromkeys(run[0])]
                yield Edit(*run.span(), set_apart(" ".join(names), run))
