"""A site's own lists of terms, which take effect with no training."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from minicontiguard.errors import UserError
from minicontiguard.restore import Restoration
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

    def apply(self, text: str, restore: Callable[[str], Restoration]) -> tuple[Restoration, list[Offsets]]:
        """The restoration with blanks for the allowed terms, and the offsets of flagged terms in the text."""
        text = blanked(text, self.allowed.find(text))
        restoration = restore(text)
        restored = blanked(restoration.text, self.allowed.find(restoration.text))
        disguised = [restoration.origin(start, end) for start, end in self.flagged.find(restored)]
        return replace(restoration, text=restored), self.flagged.find(text) + disguised


class Phrases:
    """Searching takes no longer for a long list than for a short one."""

    def __init__(self, terms: Iterable[str]) -> None:
        if isinstance(terms, str):
            raise TypeError("give a list of terms, not one term")
        split = (WORD_OR_SYMBOL.findall(composed(term)) for term in terms)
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


def caseless(word: str) -> str:
    """The Turkish İ is an i, where `casefold` would give it a second dot."""
    return composed(word).replace("İ", "i").casefold()


def blanked(text: str, parts: Sequence[Offsets]) -> str:
    """The text with spaces for these parts, so that every other character keeps its offset."""
    if not parts:
        return text
    characters = list(text)
    for start, end in parts:
        characters[start:end] = " " * (end - start)
    return "".join(characters)
