"""Noticing a language that the model was not made for, though it is written in a script that the model knows.

The tokenizer has pieces for many such languages, so their words look as likely as any. What gives them away is their
own commonest words, which are in `restore/defaults/telltales.txt`.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from string import punctuation

from minicontiguard.restore.neutral.settings import NeutralSettings
from minicontiguard.restore.restoration import Span
from minicontiguard.scripts import SENTENCE_ENDS

AROUND_A_WORD = punctuation + SENTENCE_ENDS + "«»“”„…،"


class Telltales:
    def __init__(self, words: Mapping[str, Sequence[str]], settings: NeutralSettings) -> None:
        self.reach = settings.telltale_reach
        self.languages: dict[str, list[str]] = {}  # that have each word
        for language, own in words.items():
            for word in own:
                self.languages.setdefault(word, []).append(language)

    def __contains__(self, chunk: str) -> bool:
        return bare(chunk) in self.languages

    def spans(self, chunks: Sequence[re.Match[str]]) -> Iterator[Span]:
        """The telltale words that have another of their language nearby. One alone may be a name or a loan.

        The other words stay readable, so that nobody can hide an insult between two of these.
        """
        places = defaultdict(list)
        for place, chunk in enumerate(chunks):
            for language in self.languages.get(bare(chunk[0]), ()):
                places[language].append(place)
        for own in places.values():
            for first, second in pairwise(own):
                if second - first <= self.reach and bare(chunks[first][0]) != bare(chunks[second][0]):
                    yield from (chunks[first].span(), chunks[second].span())


def bare(chunk: str) -> str:
    return chunk.lower().replace("’", "'").strip(AROUND_A_WORD)
