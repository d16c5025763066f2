"""The first half of the path from text to score: restore the text, and cut it into windows."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from minicontiguard.errors import UserError
from minicontiguard.network.windows import Window, Windower
from minicontiguard.restore import AnyRestorer, Restoration
from minicontiguard.terms import Terms, blanked

MAX_CHARACTERS = 5_000_000
TEXTS_AT_ONCE, CHARACTERS_AT_ONCE = 1024, 200_000


class Reading(NamedTuple):
    restoration: Restoration
    windows: list[Window]
    flagged_terms: Sequence[tuple[int, int]] = ()  # where the text, as written, has one of the site's own


@dataclass(frozen=True)
class Reader:
    """It needs no torch, so worker processes that only read stay small."""

    restorer: AnyRestorer | None
    windower: Windower
    skip_foreign: bool = False  # whether the network is spared the passages that the restorer cannot read
    terms: Terms | None = None

    def read(self, text: str) -> Reading:
        if len(text) > MAX_CHARACTERS:
            raise UserError(f"a text has {len(text):,} characters; split it into parts of {MAX_CHARACTERS:,} or fewer")
        restoration, flagged_terms = self.terms.apply(text, self.restore) if self.terms else (self.restore(text), ())
        if self.skip_foreign and restoration.unread:
            restoration = replace(restoration, text=blanked(restoration.text, restoration.unread))
        return Reading(restoration, self.windower(restoration.text), flagged_terms)

    def read_all(self, texts: Iterable[str]) -> list[Reading]:
        return [self.read(text) for text in texts]

    def read_for_scores(self, texts: Iterable[str]) -> list[Reading]:
        """Without the way back to the text as written, which only spans need and which is slow to send."""
        readings = self.read_all(texts)
        return [reading._replace(restoration=Restoration("", [], reading.restoration.unread)) for reading in readings]

    def restore(self, text: str) -> Restoration:
        return self.restorer.restore(text) if self.restorer else Restoration(text, [])

    def with_auxiliary(self, reading: Reading, auxiliary: str | None) -> Reading:
        return reading._replace(windows=self.windower.with_auxiliary(reading.windows, auxiliary))

    def locate(self, reading: Reading, tokens: Iterable[int]) -> list[tuple[int, int]]:
        """For each of these tokens, the offsets of its word in the text as it was written."""
        restoration = reading.restoration
        return [restoration.origin(start, end) for start, end in self.windower.locate(restoration.text, tokens)]


def batched(texts: Iterable[str]) -> Iterator[list[str]]:
    """Enough texts at a time to sort by length, and few enough that memory stays level."""
    if isinstance(texts, str):
        raise TypeError("give a list of texts, not one text")
    some, size = [], 0
    for number, text in enumerate(texts, 1):
        if not isinstance(text, str):
            raise UserError(f"text number {number:,} is {type(text).__name__}, not a string; use '' for a missing one")
        some.append(text)
        size += len(text)
        if len(some) == TEXTS_AT_ONCE or size >= CHARACTERS_AT_ONCE:
            yield some
            some, size = [], 0
    if some:
        yield some
