"""What each chunk of a text means by itself, and whether it looks like any of the languages."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from minicontiguard.restore.cache import Cache
from minicontiguard.restore.glyphs import Glyphs
from minicontiguard.restore.neutral.lookalikes import Lookalikes
from minicontiguard.restore.neutral.repeats import Repeats
from minicontiguard.restore.neutral.telltales import Telltales
from minicontiguard.restore.neutral.unread import NO_EVIDENCE, Evidence, UnreadFinder
from minicontiguard.restore.neutral.vocabulary import Vocabulary


class Chunk(NamedTuple):
    meant: str
    evidence: Evidence
    doubt: float  # the most that it adds to the odds of an unread passage


class Words:
    """Immutable, but for a bounded cache."""

    def __init__(self, state: Mapping[str, Any], glyphs: Glyphs, vocabulary: Vocabulary) -> None:
        self.glyphs, self.vocabulary, self.settings = glyphs, vocabulary, vocabulary.settings
        settings, letters_of = self.settings, glyphs.character_class
        self.repeats = Repeats(glyphs, vocabulary)
        self.lookalikes = Lookalikes(state["lookalikes"], glyphs, vocabulary)

        unspaced = letters_of(*settings.unspaced)
        self.chunk = re.compile(rf"[^\s{unspaced}]+|[{unspaced}][{unspaced}{letters_of('mark')}]*")
        self.unspaced = re.compile(f"[{unspaced}]")
        self.word = re.compile(rf"(?:[^\W_]|[{letters_of('mark')}]|{settings.signs})+")
        self.link, self.verbatim = re.compile(settings.link), re.compile(settings.verbatim)
        cased = f"[{letters_of(*settings.cased)}]+"
        self.broken_word = re.compile(f"(?<!\\w){cased}(?:(?:{settings.junk}){cased})+")
        self.unread = UnreadFinder(state, glyphs, vocabulary)
        self.telltales = Telltales(state["telltales"], settings)
        self.chunks = Cache(self.read)

    def read(self, chunk: str) -> Chunk:
        if self.unspaced.match(chunk):
            meant = chunk
        elif not chunk.isalpha() and self.is_verbatim(chunk):
            return Chunk(chunk, NO_EVIDENCE, 0.0)
        else:
            meant = self.broken_word.sub(self.mended, self.word.sub(self.restored, chunk))
        evidence = self.unread.evidence(meant)
        doubt = self.settings.passage_cost if meant in self.telltales else max(0.0, *evidence)
        return Chunk(meant, evidence, doubt)

    def is_verbatim(self, chunk: str) -> bool:
        beginning = chunk[: self.settings.longest_verbatim]
        return self.is_link(chunk) or (beginning.isascii() and self.verbatim.fullmatch(beginning.lower()) is not None)

    def is_link(self, chunk: str) -> bool:
        beginning = chunk[: self.settings.longest_verbatim]
        return ("." in beginning or "://" in beginning) and self.link.fullmatch(beginning.lower()) is not None

    def restored(self, word: re.Match[str]) -> str:
        meant = self.repeats.shortened(word[0])
        meant = self.lookalikes.read(meant)
        return self.calmed(meant) if meant.isupper() else meant

    def mended(self, broken: re.Match[str]) -> str:
        """Without the symbols inside it, if the whole is a word and clearly likelier than its parts: "idi.ota"."""
        vocabulary, settings = self.vocabulary, self.settings
        parts = self.unread.cased_word.findall(broken[0])
        whole = "".join(parts)
        if not settings.telling_word <= len(whole) <= settings.longest_word or vocabulary.strangeness(whole) > 0:
            return broken[0]
        gain = sum(map(vocabulary.cost, parts)) - vocabulary.cost(whole)
        return whole if gain >= settings.junk_cost else broken[0]

    def calmed(self, word: str) -> str:
        """A shouted word in lower case, if the tokenizer has fewer pieces for that."""
        if not self.settings.shortest_shout <= len(word) <= self.settings.longest_word or not word.isalpha():
            return word
        lower = word.replace("İ", "i").lower()
        if "İ" in word:  # Turkish, in which the other capital has no dot
            lower = word.replace("I", "ı").replace("İ", "i").lower()
        return lower if self.vocabulary.token_count(lower) < self.vocabulary.token_count(word) else word
