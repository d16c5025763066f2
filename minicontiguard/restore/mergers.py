"""Words that were split over several chunks: "clo wn", "c l o w n"."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from minicontiguard.restore.channel import Reading
from minicontiguard.restore.chunks import Chunk, Parser, Skeleton
from minicontiguard.restore.tricks import JUNK, SPLIT, only

SPACE, SPACE_AND_JUNK = only(SPLIT), only(SPLIT, JUNK)


class Merger(NamedTuple):
    start: int
    stop: int
    reading: Reading


def mergers(chunks: Sequence[Chunk], odd: Sequence[int], parser: Parser) -> list[Merger]:
    """In order. Some chunk of each is odd, so that "pen is" stays two words."""
    beginnings, lookback = parser.lexicon.beginnings, parser.settings.merger_lookback
    found: list[Merger] = []
    done = 0
    for n in odd:
        for first in range(max(done, n - lookback), min(n + 1, len(chunks) - 1)):
            for head in chunks[first].skeletons:
                for tail in chunks[first + 1].skeletons:
                    if head.letters and head.letters + tail.letters in beginnings:
                        found += words_from(chunks, first, head, parser)
                        break
        done = n + 1
    return found


def words_from(chunks: Sequence[Chunk], first: int, start: Skeleton, parser: Parser) -> Iterator[Merger]:
    """The words that begin with a skeleton of the `first` chunk and end with a later chunk."""
    settings, lexicon, head = parser.settings, parser.lexicon, chunks[first]
    (letters, cost, tricks), is_ordinary = start, head.ordinary
    for last in range(first + 1, min(first + 2 * settings.longest_word, len(chunks))):
        tail = chunks[last]
        for rest in tail.skeletons:
            if letters + rest.letters in lexicon.beginnings:
                break
        else:  # no word goes on in any of these ways
            return
        junk = len(chunks[last - 1].closing + tail.opening)
        letters += rest.letters
        cost += settings.space_cost + junk * settings.junk_cost + rest.cost
        tricks = tricks | rest.tricks | (SPACE_AND_JUNK if junk else SPACE)
        is_ordinary = is_ordinary and tail.ordinary
        if tail.written and not is_ordinary and letters in lexicon.costs:
            total = cost + lexicon.costs[letters] + parser.channel.edge_cost(head.opening, tail.closing)
            yield Merger(first, last + 1, Reading(head.opening + letters + tail.closing, (letters,), total, tricks))
