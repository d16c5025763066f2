"""A site's own lists of terms, which take effect with no training."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from copy import copy
from dataclasses import dataclass, replace
from pathlib import Path

from minicontiguard.errors import UserError
from minicontiguard.restore import Restoration
from minicontiguard.restore.lexicon import WORD
from minicontiguard.restore.restoration import Guessed
from minicontiguard.scripts import WORD_OR_SYMBOL

Phrase = tuple[str, ...]
Offsets = tuple[int, int]


class Terms:
    """The network never sees an `allowed` term, and a text with a `flagged` one scores 1.

    A term is a word, a symbol or a phrase. It matches whole words in any letter case, as written or as restored.
    In scripts without spaces, such as Chinese and Thai, it matches anywhere.
    """

    def __init__(self, allowed: Iterable[str] = (), flagged: Iterable[str] = ()) -> None:
        self.allowed, self.flagged = Phrases(allowed), Phrases(flagged)
        if both := self.allowed.phrases & self.flagged.phrases:
            raise UserError(f"the term {' '.join(min(both))!r} is both allowed and flagged; keep it in one list")

    def words(self) -> list[str]:
        """Those of the flagged terms, which join the lexicon so that the speller reads their disguises."""
        return [word for term in self.flagged.terms for word in WORD.findall(straightened(term))]

    def also_as(self, folded: Callable[[str], str]) -> "Terms":
        """With each flagged term also as a restored text would have it: without accents, say."""
        terms, restored = copy(self), [" ".join(map(folded, term.split())) for term in self.flagged.terms]
        terms.flagged = Phrases(self.flagged.terms + restored)
        return terms

    def apply(
        self, text: str, restoration: Restoration, restore: Callable[[str], Restoration]
    ) -> tuple[Restoration, list[Offsets]]:
        """The text's restoration with blanks for the allowed terms, and the offsets of flagged terms in the text."""
        if allowed := standing_alone(self.allowed.find(text), text, restoration):
            text = blanked(text, allowed)
            restoration = restore(text)
        doubtful = [(word.start, word.end) for word in restoration.guessed if is_doubtful(word)]
        sure = blanked(restoration.text, doubtful, blank="?")  # which no phrase reaches across
        allowed = self.allowed.find(sure)
        disguised = [restoration.origin(start, end) for start, end in self.flagged.find(blanked(sure, allowed))]
        return replace(restoration, text=blanked(restoration.text, allowed)), self.flagged.find(text) + disguised


@dataclass(frozen=True)
class TermFiles:
    """Where the lists are kept, with one term a line."""

    allowed: str | os.PathLike[str] | None = None
    flagged: str | os.PathLike[str] | None = None

    @property
    def paths(self) -> list[Path]:
        return [Path(path) for path in (self.allowed, self.flagged) if path is not None]

    def read(self) -> Terms | None:
        return Terms(read_terms(self.allowed), read_terms(self.flagged)) if self.paths else None


def read_terms(path: str | os.PathLike[str] | None) -> list[str]:
    """Every line that is not blank. There are no comments, as a term may be a hashtag."""
    if path is None:
        return []
    try:
        lines = Path(path).read_text(encoding="utf-8-sig").splitlines()
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text; save it as that") from None
    return [line.strip() for line in lines if line.strip()]


def standing_alone(terms: list[Offsets], text: str, restoration: Restoration) -> list[Offsets]:
    """Those that are no part of a longer word, as "gg" is of "ni gg er"."""
    if not terms or not restoration.edits:
        return terms
    origins = (restoration.origin(*word.span()) for word in WORD.finditer(restoration.text))
    inside = set[int]()  # the offsets that have letters of one word on both sides
    for start, end in dict.fromkeys(origins):
        letters = [place for place in range(start, end) if text[place].isalnum()]
        inside.update(range(letters[0] + 1, letters[-1] + 1) if letters else ())
    return [(start, end) for start, end in terms if start not in inside and end not in inside]


def is_doubtful(word: Guessed) -> bool:
    """Whether it may well be a real word that the lexicon lacks, as "florin" may be, though it is near "florbin"."""
    best, probability = word.guess[0]
    return probability < 0.5 or (word.spelling.isalpha() and set(word.spelling.lower()) != set(best))


class Phrases:
    """Searching takes no longer for a long list than for a short one."""

    def __init__(self, terms: Iterable[str]) -> None:
        if isinstance(terms, str):
            raise TypeError("give a list of terms, not one term")
        self.terms = list(terms)
        split = (WORD_OR_SYMBOL.findall(composed(term)) for term in self.terms)
        self.phrases: set[Phrase] = {tuple(map(caseless, words)) for words in split if words}
        self.lengths: dict[str, set[int]] = defaultdict(set)  # of the phrases that begin with each word
        for phrase in self.phrases:
            self.lengths[phrase[0]].add(len(phrase))

    def find(self, text: str) -> list[Offsets]:
        matches = list(WORD_OR_SYMBOL.finditer(text)) if self.phrases else []
        words = tuple(caseless(match[0]) for match in matches)
        return [
            (matches[n].start(), matches[n + length - 1].end())
            for n, word in enumerate(words)
            for length in self.lengths.get(word, ())
            if n + length <= len(words) and words[n : n + length] in self.phrases
        ]


def composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def straightened(text: str) -> str:
    return composed(text).replace("’", "'")


def caseless(word: str) -> str:
    """The Turkish İ is an i, where `casefold` would give it a second dot."""
    return straightened(word).replace("İ", "i").casefold()


def blanked(text: str, parts: Sequence[Offsets], blank: str = " ") -> str:
    """The text with spaces for these parts, so that every other character keeps its offset."""
    if not parts:
        return text
    characters = list(text)
    for start, end in parts:
        characters[start:end] = blank * (end - start)
    return "".join(characters)
