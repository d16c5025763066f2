"""A restored text, and the way back from any part of it to the text as written."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from functools import cached_property, lru_cache
from itertools import accumulate
from typing import NamedTuple

from minicontiguard.network.speller import Guess
from minicontiguard.scripts import UNSPACED_RUN

LONGEST_ALIGNED = 500  # characters of an edit: aligning is quadratic at worst
MIN_LIKENESS = 0.6  # below which the letters that two spellings share may be shared by chance

Offsets = tuple[int, int]


class Edit(NamedTuple):
    start: int  # in the original
    end: int
    text: str  # what stands there in the restored text


class Guessed(NamedTuple):
    """A word of the restored text that is only the likeliest of several."""

    start: int  # in the restored text
    end: int
    spelling: str
    guess: Guess


@dataclass(frozen=True)
class Restoration:
    text: str
    edits: list[Edit]  # in order; everything between them is as it was
    unread: tuple[Offsets, ...] = ()  # the passages of `text` in a language or an alphabet that the restorer lacks
    written: str = field(default="", repr=False, compare=False)  # the original, if there are edits
    guessed: Sequence[Guessed] = field(default=(), repr=False, compare=False)  # in order

    @classmethod
    def of(cls, written: str, edits: list[Edit]) -> "Restoration":
        if not edits:
            return cls(written, edits)
        parts, done = [], 0
        for start, end, meant in edits:
            parts += [written[done:start], meant]
            done = end
        return cls("".join([*parts, written[done:]]), edits, written=written)

    @property
    def readable(self) -> bool:
        return not self.unread

    @cached_property
    def places(self) -> list[Offsets]:
        """Where each edit's text is in the restored text."""
        places, shift = [], 0
        for start, end, meant in self.edits:
            places.append((start + shift, start + shift + len(meant)))
            shift += len(meant) - (end - start)
        return places

    def origin(self, start: int, end: int) -> Offsets:
        """The span of the original that `text[start:end]` came from. Part of a restored word maps to all of it."""
        first = self.origin_of_character(start)[0]
        return first, self.origin_of_character(end - 1)[1] if end > start else first

    def origin_of_character(self, position: int) -> Offsets:
        n = bisect_right(self.places, position, key=lambda place: place[0]) - 1
        if n < 0:
            return position, position + 1
        edit, (begins, ends) = self.edits[n], self.places[n]
        if position >= ends:
            return position - ends + edit.end, position - ends + edit.end + 1
        written = self.written[edit.start : edit.end]
        if not written or max(len(written), len(edit.text)) > LONGEST_ALIGNED:
            return edit.start, edit.end
        first, last = word_origins(written, edit.text)[position - begins]
        return edit.start + first, edit.start + last

    def then(self, edits: Sequence[Edit]) -> "Restoration":
        """This restoration with further edits, whose offsets are in its restored text."""
        if not edits:
            return self
        later = Restoration.of(self.text, list(edits))
        if not self.edits:
            return later
        touched = union([*self.places, *((edit.start, edit.end) for edit in edits)])
        originals = moved(touched, self.places, [(edit.start, edit.end) for edit in self.edits])
        results = moved(touched, [(edit.start, edit.end) for edit in edits], later.places)
        merged = [Edit(*span, later.text[start:end]) for span, (start, end) in zip(originals, results, strict=True)]
        return Restoration(later.text, merged, written=self.written)

    def finished(self, edits: Sequence[Edit], guessed: Sequence[Guessed], unread: list[Offsets]) -> "Restoration":
        """With its last edits. The `unread` passages have offsets from before them, and no edit straddles one."""
        ends = [edit.end for edit in edits]
        shifts = [0, *accumulate(len(edit.text) - (edit.end - edit.start) for edit in edits)] if unread else []
        passages = tuple(
            (start + shifts[bisect_right(ends, start)], end + shifts[bisect_right(ends, start)])
            for start, end in unread
        )
        return replace(self.then(edits), guessed=guessed, unread=passages)


def without_overlaps(edits: list[Edit]) -> list[Edit]:
    """Of two edits that overlap, the one that begins first stands, or else the one that was found first."""
    kept: list[Edit] = []
    for edit in sorted(edits, key=lambda edit: edit.start):
        if not kept or edit.start >= kept[-1].end:
            kept.append(edit)
    return kept


def union(spans: list[Offsets]) -> list[Offsets]:
    """Spans that touch or overlap become one."""
    merged: list[Offsets] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged


def moved(spans: list[Offsets], old: list[Offsets], new: list[Offsets]) -> list[Offsets]:
    """Where `spans` lie once each `old` span, which is inside one of them, has become its `new` one."""
    starts = [start for start, _ in old]
    shifts = [0, *(after[1] - before[1] for before, after in zip(old, new, strict=True))]
    return [
        (start + shifts[bisect_left(starts, start)], end + shifts[bisect_right(starts, end)]) for start, end in spans
    ]


@lru_cache(maxsize=256)
def word_origins(written: str, meant: str) -> list[Offsets]:
    """For each character of `meant`, the span of `written` that its word, or that punctuation mark, came from."""
    before, after = [char.lower() for char in written], [char.lower() for char in meant]
    matcher = SequenceMatcher(None, before, after, autojunk=False)
    shared = sum(block.size for block in matcher.get_matching_blocks())
    if " " in meant and shared < MIN_LIKENESS * min(len(written), len(meant)):
        return [(0, len(written))] * len(meant)
    origins: list[Offsets] = []
    for kind, first, last, start, end in matcher.get_opcodes():
        if kind == "equal":
            origins += [(n, n + 1) for n in range(first, last)]
        else:
            origins += [(first, last)] * (end - start)
    origins[0], origins[-1] = (0, origins[0][1]), (origins[-1][0], len(written))

    start = 0
    for end, char in enumerate(meant + " "):
        if not char.isalnum() or UNSPACED_RUN.match(char):
            if start < end:
                origins[start:end] = [(origins[start][0], origins[end - 1][1])] * (end - start)
            start = end + 1
    return origins
