"""Letters that are repeated for effect: "idiotaaaa", "ссссука", "ばかああああ"."""

import re
from collections.abc import Iterator
from itertools import groupby

from minicontiguard.restore.glyphs import Glyphs
from minicontiguard.restore.neutral.vocabulary import Vocabulary
from minicontiguard.restore.restoration import Edit

STRETCHED = re.compile(r"([^\W\d_])\1{2,}", re.IGNORECASE)


class Repeats:
    def __init__(self, glyphs: Glyphs, vocabulary: Vocabulary) -> None:
        self.vocabulary, self.settings = vocabulary, vocabulary.settings
        self.roman = re.compile(self.settings.roman, re.IGNORECASE)
        self.unspaced = re.compile(rf"([{glyphs.character_class(*self.settings.unspaced)}])\1{{2,}}")

    def shortened(self, word: str) -> str:
        """Each run of three or more becomes what is likeliest. Three may stay, as in "Schifffahrt" and "copiii"."""
        if not STRETCHED.search(word) or self.vocabulary.has_word(word) or self.roman.fullmatch(word):
            return word
        runs = ["".join(run) for _, run in groupby(word, str.lower)]
        if len(runs) == 1:  # laughter or an acronym
            return word[:3]
        if len(runs) > self.settings.longest_word:
            return STRETCHED.sub(r"\1\1", word)
        return self.vocabulary.likeliest([lengths(run) if STRETCHED.match(run) else [run] for run in runs])

    def unspaced_edits(self, text: str) -> Iterator[Edit]:
        """In scripts without spaces, where the characters around a run stand in for its word."""
        context = self.settings.context
        for run in self.unspaced.finditer(text):
            if run[1] not in self.settings.numerals:
                start, end = run.span()
                before, after = text[max(0, start - context) : start], text[end : end + context]
                _, kept = min((self.vocabulary.run_cost(before + each + after), each) for each in lengths(run[0]))
                if kept != run[0]:
                    yield Edit(start, end, kept)


def lengths(run: str) -> list[str]:
    return [run[:1], run[:2], run] if len(run) == 3 else [run[:1], run[:2]]
