"""Finding the passages that are in none of a neutral restorer's languages: other scripts, shapes and ciphers."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from minicontiguard.restore.glyphs import Glyphs
from minicontiguard.restore.language.passages import viterbi
from minicontiguard.restore.neutral.vocabulary import Vocabulary
from minicontiguard.restore.restoration import Span

READABLE, CIPHER, OTHER_SCRIPT = range(3)
TRIMMED = re.compile(r"\S(?:.*\S)?", re.DOTALL)


class Evidence(NamedTuple):
    """Of one chunk: the log odds of each hypothesis, against its being readable."""

    cipher: float
    other_script: float


NO_EVIDENCE = Evidence(0.0, 0.0)


class UnreadFinder:
    def __init__(self, state: Mapping[str, Any], glyphs: Glyphs, vocabulary: Vocabulary) -> None:
        self.glyphs, self.vocabulary, self.settings = glyphs, vocabulary, vocabulary.settings
        settings, known = self.settings, glyphs.character_class(*state["scripts"])
        self.abusive = frozenset(state["abusive"])
        self.cased_word = re.compile(f"[{glyphs.character_class(*settings.cased)}]+")
        self.known_word = re.compile(f"[{known}][{known}{glyphs.character_class('mark')}]*")
        self.shape = re.compile(f"[{settings.shapes}]")
        self.passage_costs = np.array([0.0, settings.passage_cost, settings.passage_cost])

    def evidence(self, chunk: str) -> Evidence:
        settings, limit = self.settings, self.settings.word_limit
        beginning = unicodedata.normalize("NFKC", chunk[: settings.longest_word])  # as the tokenizer will
        rest = self.known_word.sub("", beginning)
        known = len(beginning) - len(rest)
        strange = {char for char in rest if char.isalpha() or self.glyphs.kind(char) == "mark"}  # few in a face: ಠ_ಠ
        if len(strange) > known or len(strange) >= settings.telling_word:
            return Evidence(-limit, settings.script_evidence * len(strange))
        if words := self.cased_word.findall(beginning):
            strangeness = sum(map(self.vocabulary.strangeness, words))
            return Evidence(max(-limit, min(strangeness, limit)), -limit)
        if known:
            return Evidence(-limit, -limit)
        shapes = len(set(self.shape.findall(beginning)))
        return Evidence(0.0, settings.shape_evidence * shapes) if shapes >= settings.shortest_shapes else NO_EVIDENCE

    def passages(self, chunks: Sequence[re.Match[str]], evidence: Sequence[Evidence]) -> Iterator[Span]:
        """Those whose evidence pays for them, by Viterbi's algorithm. A word is no stranger for being said again."""
        window = self.settings.repeat_window
        written = [chunk[0] for chunk in chunks]
        odds = np.array([(0.0, *own) for own in evidence])
        repeated = [chunk in written[max(0, n - window) : n] for n, chunk in enumerate(written)]
        odds[repeated] = np.minimum(odds[repeated], 0.0)
        path = viterbi(odds, self.passage_costs, self.settings.switch_cost)
        first = 0
        for hypothesis, run in groupby(path):
            stop = first + len(list(run))
            if hypothesis != READABLE:
                yield from self.around_words(
                    chunks[0].string, chunks[first].start(), chunks[stop - 1].end(), hypothesis
                )
            first = stop

    def around_words(self, text: str, start: int, end: int, hypothesis: int) -> Iterator[Span]:
        """A passage without the words in it that can be read, so that it hides no insult."""
        words = [word for word in self.known_word.finditer(text, start, end) if self.is_telling(word[0], hypothesis)]
        borders = [start, *(border for word in words for border in word.span()), end]
        for first, last in zip(borders[::2], borders[1::2], strict=True):
            if part := TRIMMED.search(text, first, last):
                yield part.span()

    def is_telling(self, word: str, hypothesis: int) -> bool:
        """Whether a word in a known script can be read where it stands. Among a cipher's, it must prove itself."""
        if hypothesis == OTHER_SCRIPT or not self.cased_word.fullmatch(word) or word.lower() in self.abusive:
            return len(word) > 1
        is_likely = self.vocabulary.strangeness(word) <= -self.settings.word_limit
        return len(word) >= self.settings.telling_word and (is_likely or self.vocabulary.has_word(word))
