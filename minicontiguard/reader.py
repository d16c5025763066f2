"""The first half of the path from text to score: restore the text, and cut it into windows."""

import gc
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import NamedTuple

from minicontiguard.errors import UserError
from minicontiguard.network.mixtures import mixture
from minicontiguard.network.windows import Given, Window, Windower
from minicontiguard.restore import Restoration, Restorer
from minicontiguard.terms import Terms, blanked

MAX_CHARACTERS = 5_000_000
TEXTS_AT_ONCE, CHARACTERS_AT_ONCE = 1024, 200_000


class Reading(NamedTuple):
    restoration: Restoration
    windows: list[Window]
    flagged_terms: Sequence[tuple[int, int]] = ()  # where the text, as written, has one of the site's own
    guessed: Given = ()  # the words of the restored text that are one mixture each


@dataclass(frozen=True)
class Reader:
    """It needs no torch, so worker processes that only read stay small."""

    restorer: Restorer | None
    windower: Windower
    skip_foreign: bool = False  # whether the network is spared the passages that the restorer cannot read
    terms: Terms | None = None

    def read(self, text: str) -> Reading:
        return self.read_all([text])[0]

    def read_all(self, texts: Iterable[str]) -> list[Reading]:
        texts = list(texts)
        check_length(max(texts, key=len, default=""), "a text")
        with collector_paused():
            return list(map(self.cut, texts, self.restore_all(texts)))

    def cut(self, text: str, restoration: Restoration) -> Reading:
        flagged_terms: Sequence[tuple[int, int]] = ()
        if self.terms:
            restoration, flagged_terms = self.terms.apply(text, restoration, self.restore)
        if self.skip_foreign and restoration.unread:
            restoration = replace(restoration, text=in_view(restoration))
        guessed = self.mixtures(restoration)
        return Reading(restoration, self.windower(restoration.text, guessed), flagged_terms, guessed)

    def mixtures(self, restoration: Restoration) -> Given:
        """A network without embeddings of its own takes the best reading as word pieces. So does any, of a phrase."""
        if not (self.restorer and self.restorer.settings.own_words):
            return ()
        return [
            (start, end, mixture(guess, self.windower.ids_of, self.restorer.own))
            for start, end, _, guess in restoration.guessed
            if " " not in restoration.text[start:end]
        ]

    def read_for_scores(self, texts: Iterable[str]) -> list[Reading]:
        """Without the way back to the text as written, which only spans need and which is slow to send."""
        readings = self.read_all(texts)
        return [
            Reading(Restoration("", [], each.restoration.unread), each.windows, each.flagged_terms) for each in readings
        ]

    def restore(self, text: str) -> Restoration:
        return self.restore_all([text])[0]

    def restore_all(self, texts: Sequence[str]) -> list[Restoration]:
        return self.restorer.restore_all(texts) if self.restorer else [Restoration(text, []) for text in texts]

    def with_auxiliary(self, reading: Reading, auxiliary: str | None) -> Reading:
        return reading._replace(windows=self.windower.with_auxiliary(reading.windows, auxiliary))

    def locate(self, reading: Reading, tokens: Iterable[int]) -> list[tuple[int, int]]:
        """For each of these tokens, the offsets of its word in the text as it was written."""
        return [reading.restoration.origin(start, end) for start, end in self.words(reading, tokens)]

    def words(self, reading: Reading, tokens: Iterable[int]) -> list[tuple[int, int]]:
        """The same in the restored text."""
        return list(self.windower.locate(reading.restoration.text, tokens, reading.guessed))


@contextmanager
def collector_paused() -> Iterator[None]:
    """Scoring makes many small objects and no cycles. Looking for those would take a fifth of its time."""
    if not gc.isenabled():  # by the program, or by another thread
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def in_view(restoration: Restoration) -> str:
    """The text with its unread passages blanked, but for the words in them that the network has learnt."""
    characters = list(blanked(restoration.text, restoration.unread))
    for start, end, _, _ in restoration.guessed:
        characters[start:end] = restoration.text[start:end]
    return "".join(characters)


def check_length(text: str, name: str) -> None:
    if len(text) > MAX_CHARACTERS:
        raise UserError(f"{name} has {len(text):,} characters; split it into parts of {MAX_CHARACTERS:,} or fewer")


def batched(texts: Iterable[str]) -> Iterator[list[str]]:
    """Enough texts at a time to sort by length, and few enough that memory stays level."""
    if isinstance(texts, str):
        raise TypeError("give a list of texts, not one text")
    some, size = [], 0
    for number, text in enumerate(texts, 1):
        if not isinstance(text, str):
            raise UserError(f"text number {number:,} is {type(text).__name__}, not a string; use '' for a missing one")
        check_length(text, f"text number {number:,}")
        some.append(text)
        size += len(text)
        if len(some) == TEXTS_AT_ONCE or size >= CHARACTERS_AT_ONCE:
            yield some
            some, size = [], 0
    if some:
        yield some
