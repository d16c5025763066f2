"""Passages, and the tricks that each uses more often than chance would explain."""

import math
from collections.abc import Sequence

from minicontiguard.restore.caution import Caution
from minicontiguard.restore.chunks import Chunk
from minicontiguard.restore.mergers import Merger
from minicontiguard.restore.settings import Settings
from minicontiguard.restore.tricks import LOOKALIKE, NONE, SLANG, Trick, Tricks, only


def passages(size: int, settings: Settings) -> list[range]:
    """The fewest runs of at most `settings.passage` chunks, as even as they can be."""
    if size <= settings.passage:
        return [range(size)]
    count = math.ceil(size / settings.passage)
    return [range(size * n // count, size * (n + 1) // count) for n in range(count)]


class Tally:
    """The tricks that one passage has been seen to use so far, and those among them that are prevalent."""

    def __init__(self, chunks: Sequence[Chunk], caution: Caution) -> None:
        """Styled letters and slang are counted at once, since they need no reading."""
        self.caution, self.settings = caution, caution.settings
        self.needed = max(self.settings.prevalent_uses, len(chunks) * self.settings.prevalent_share)
        self.is_short = len(chunks) <= self.settings.short_passage
        self.uses: dict[Trick, int] = {}
        self.prevalent = NONE

        if styled := sum([chunk.is_styled for chunk in chunks]):
            self.count(only(LOOKALIKE), styled)
        slang = [word for word in caution.slang.keys() & [chunk.written for chunk in chunks] if not word.isdigit()]
        if len(slang) >= max(self.settings.slang_uses, self.settings.slang_share * len(chunks)):
            self.prevalent |= {SLANG}

    def count(self, tricks: Tricks, times: int = 1) -> None:
        for trick in tricks - self.prevalent:
            self.uses[trick] = self.uses.get(trick, 0) + times
            if self.uses[trick] >= self.needed:
                self.prevalent |= {trick}

    def count_splits(self, merged: Sequence[Merger], chunks: Sequence[Chunk]) -> set[int]:
        """Count the words that are clearly split. Returns the chunks of those that are split beyond doubt."""
        settings, inside, done = self.settings, set[int](), 0
        for start, stop, reading in sorted(merged, key=lambda merger: (merger.start, -merger.stop)):
            if start < done or not self.caution.is_telling_merger(reading):
                continue
            gain = sum([chunk.literal.cost for chunk in chunks[start:stop]]) - reading.cost
            if gain > settings.novel_cost + settings.split_evidence:
                self.count(reading.tricks, stop - start - 1)
                done = stop
                if gain > settings.sure_split and stop - start >= settings.joined_words:
                    inside.update(range(start, stop))
        return inside
