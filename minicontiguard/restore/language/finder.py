"""Finding a text's foreign passages.

Each chunk gives evidence for English or for another hypothesis, and Viterbi's algorithm parts the text into passages.
English inside a foreign passage is then taken out of it, so that foreign words around an insult do not hide it.
"""

import math
import re
from collections import deque
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from minicontiguard.restore.cache import LONGEST_KEY, Cache
from minicontiguard.restore.chunks import CHUNK, Parser
from minicontiguard.restore.glyphs import Glyphs
from minicontiguard.restore.language.english import EnglishFinder
from minicontiguard.restore.language.evidence import ENGLISH, Evidence, EvidenceModel, Stretch
from minicontiguard.restore.language.passages import likeliest_hypotheses, runs
from minicontiguard.restore.language.screen import Screen
from minicontiguard.restore.language.settings import LanguageSettings
from minicontiguard.restore.paths import Choice
from minicontiguard.restore.restoration import Edit, Span

WORD_LIST = re.compile(r"^\[(.+)\]\n([^\[]+)", re.MULTILINE)  # a language's name in brackets, and its words


def default_state(glyphs: Glyphs) -> dict[str, Any]:
    """What a new restorer stores under "language". The words lose their accents, as people often leave them out."""
    folder = Path(__file__).parent
    lists = WORD_LIST.findall((folder / "words.txt").read_text("utf-8"))
    return {
        "settings": asdict(LanguageSettings()),
        "words": {language: " ".join(dict.fromkeys(map(glyphs.fold, words.split()))) for language, words in lists},
        "abuse": (folder / "abuse.txt").read_text("utf-8").split(),  # too short for the restorer to search for
        "shorthand": (folder / "shorthand.txt").read_text("utf-8").split(),  # of chat and of programmers
    }


class ForeignFinder:
    """Immutable, but for bounded caches."""

    def __init__(self, state: Mapping[str, Any], parser: Parser, abuse: Set[str]) -> None:
        self.parser = parser
        self.settings = LanguageSettings.from_state(state["settings"])
        lists = {language: words.split() for language, words in sorted(state["words"].items())}
        all_abuse, shorthand = {*abuse, *state["abuse"]}, set(state["shorthand"])
        self.model = EvidenceModel(lists, self.settings, parser.lexicon, all_abuse, shorthand)
        self.english = EnglishFinder(self.model)
        self.screen = Screen(self.model, parser.glyphs)
        self.evidence = Cache(self.model.weigh)

    def unread(self, text: str, chunks: Sequence[str], choices: Sequence[Choice]) -> list[Span]:
        """The foreign spans of `text`, in order.

        `chunks` is `text.split()` with any learnt alphabet undone, and `choices` is what the decoder made of them.
        """
        if not self.screen.may_be_foreign(chunks, self.restored(choices) if choices else ()):
            return []
        is_shouted = self.parser.glyphs.fold(text).isupper()
        firsts, stretches = zip(*self.stretches(chunks, choices, is_shouted), strict=True)
        evidence = list(map(self.weigh, stretches))
        hypotheses = likeliest_hypotheses(self.without_repeats(stretches, evidence), self.settings)
        foreign = [hypothesis != ENGLISH for hypothesis in hypotheses]
        if not any(foreign):
            return []

        for start, stop in self.english.phrases(stretches, evidence, hypotheses):
            foreign[start:stop] = [False] * (stop - start)
        places, bounds = list(CHUNK.finditer(text)), [*firsts, len(chunks)]
        unread: list[Span] = []
        for start, stop in runs(foreign):
            first, last = places[bounds[start]], places[bounds[stop] - 1]
            unread += self.english.around_embedded(text, first.start(), last.end())
        return unread

    def restored(self, choices: Sequence[Choice]) -> Iterator[Choice]:
        """The readings that found English words. Cutting a stretched "哈哈哈" short makes none."""
        is_english = self.parser.lexicon.costs.__contains__
        for choice in choices:
            if choice.reading.text is not None and all(map(is_english, choice.reading.words)):
                yield choice

    def stretches(
        self, chunks: Sequence[str], choices: Sequence[Choice], is_shouted: bool
    ) -> Iterator[tuple[int, Stretch]]:
        """Each stretch with the number of its first chunk. In a text that is all capitals, they mark no acronym."""
        chosen, start = {choice.start: choice for choice in choices}, 0
        while start < len(chunks):
            if choice := chosen.get(start):
                stop, reading = choice.stop, choice.reading
            else:
                stop, reading = start + 1, self.parser.chunks[chunks[start]].literal
            written = " ".join(chunks[start:stop])
            folded = self.parser.glyphs.fold(written)
            folded = folded.capitalize() if is_shouted else folded
            yield start, Stretch(written, folded, reading.words, reading.cost, disguised=reading.text is not None)
            start = stop

    def weigh(self, stretch: Stretch) -> Evidence:
        return self.evidence[stretch] if len(stretch.written) <= LONGEST_KEY else self.model.weigh(stretch)

    def without_repeats(self, stretches: Sequence[Stretch], evidence: Sequence[Evidence]) -> np.ndarray:
        """The limited evidence, of shape [stretch, hypothesis]. A word is no stranger for being said again."""
        limited = np.array([each.limited for each in evidence])
        last_seen: dict[str, int] = {}
        for n, stretch in enumerate(stretches):
            if n - last_seen.get(stretch.folded, -math.inf) <= self.settings.repeat_window:
                limited[n] = np.minimum(limited[n], 0.0)
            last_seen[stretch.folded] = n
        return limited


def leave_unread(edits: Sequence[Edit], unread: Sequence[Span]) -> tuple[list[Edit], tuple[Span, ...]]:
    """The edits that touch no unread span, and where those spans lie once these edits are made."""
    kept, moved = [], []
    waiting, shift = deque(edits), 0
    for start, end in unread:
        while waiting and waiting[0].start < end:
            edit = waiting.popleft()
            if edit.end <= start:
                kept.append(edit)
                shift += len(edit.text) - (edit.end - edit.start)
        moved.append((start + shift, end + shift))
    return kept + list(waiting), tuple(moved)
