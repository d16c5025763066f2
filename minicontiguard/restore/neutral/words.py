"""What each chunk of a text means by itself, and whether it looks like any of the languages."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from minicontiguard.restore.cache import Cache
from minicontiguard.restore.glyphs import Glyphs
from minicontiguard.restore.neutral.lookalikes import Lookalikes
from minicontiguard.restore.neutral.repeats import Repeats
from minicontiguard.restore.neutral.vocabulary import Vocabulary


class Chunk(NamedTuple):
    meant: str
    evidence: float  # the log odds of its being in a script or a cipher that the restorer lacks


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
        self.verbatim = re.compile(f"{settings.link}|{settings.verbatim}")
        self.cased_word = re.compile(f"[{letters_of(*settings.cased)}]+")
        self.known_letter = re.compile(f"[{letters_of(*state['scripts'])}]")
        self.shape = re.compile(f"[{settings.shapes}]")
        self.chunks = Cache(self.read)

    def read(self, chunk: str) -> Chunk:
        if self.unspaced.match(chunk):
            return Chunk(chunk, self.script_evidence(chunk[: self.settings.longest_word]))
        if not chunk.isalpha() and self.is_verbatim(chunk):
            return Chunk(chunk, 0.0)
        meant = self.word.sub(self.restored, chunk)
        return Chunk(meant, self.evidence(meant))

    def is_verbatim(self, chunk: str) -> bool:
        beginning = chunk[: self.settings.longest_verbatim]
        return beginning.isascii() and self.verbatim.fullmatch(beginning.lower()) is not None

    def restored(self, word: re.Match[str]) -> str:
        meant = self.repeats.shortened(word[0])
        meant = self.lookalikes.read(meant)
        return self.calmed(meant) if meant.isupper() else meant

    def calmed(self, word: str) -> str:
        """A shouted word in lower case, if the tokenizer has fewer pieces for that."""
        if not self.settings.shortest_shout <= len(word) <= self.settings.longest_word or not word.isalpha():
            return word
        lower = word.replace("İ", "i").lower()
        if "İ" in word:  # Turkish, in which the other capital has no dot
            lower = word.replace("I", "ı").replace("İ", "i").lower()
        return lower if self.vocabulary.token_count(lower) < self.vocabulary.token_count(word) else word

    def evidence(self, chunk: str) -> float:
        settings, beginning = self.settings, chunk[: self.settings.longest_word]
        if not beginning.isascii() and (evidence := self.script_evidence(beginning)) > 0:
            return evidence
        if words := self.cased_word.findall(beginning):
            strangeness = sum(map(self.vocabulary.strangeness, words))
            return max(-settings.word_limit, min(strangeness, settings.word_limit))
        if self.known_letter.search(beginning):
            return -settings.word_limit
        return settings.shape_evidence if len(set(self.shape.findall(beginning))) >= settings.shortest_shapes else 0.0

    def script_evidence(self, chunk: str) -> float:
        """For the letters of unknown scripts, and against those of known ones. A face such as ಠ_ಠ has few."""
        strange = {char for char in self.known_letter.sub("", chunk) if char.isalpha()}
        known = len(self.known_letter.findall(chunk))
        return self.settings.script_evidence * (len(strange) - known)
