"""Sharing out the places in the queue, so that it is varied and yet has enough of each pattern to teach it."""

import heapq
import math
import random
from collections.abc import Sequence
from typing import NamedTuple

from minicontiguard.review.comments import Comment
from minicontiguard.review.patterns import Pattern

PATTERNS_SHARE = 0.8  # of the queue, at most. The rest is for other languages and doubtful scores
ONE_PATTERN_SHARE = 1 / 3  # likewise, for any one pattern
FOREIGN_SHARE = 0.03  # and for all other languages together, which a lesson cannot teach
DOUBTFUL = 0.3  # how far from the threshold a score may be, to be called so


class Entry(NamedTuple):
    comment: Comment
    reason: str


def fill_queue(
    comments: Sequence[Comment],
    foreign: Sequence[Comment],
    patterns: Sequence[Pattern],
    count: int,
    threshold: float,
    rng: random.Random,
) -> list[Entry]:
    """Each pattern's rows are together, which makes them quicker to label."""
    queue = []
    places = apportioned(patterns, math.ceil(PATTERNS_SHARE * count), math.ceil(ONE_PATTERN_SHARE * count))
    for pattern, own_places in zip(patterns, places, strict=True):
        queue += [Entry(comment, pattern.reason) for comment in rng.sample(pattern.comments, own_places)]

    room = count - len(queue)
    few = min(round(FOREIGN_SHARE * count), room)
    spare = count - len(comments)  # the places that nothing else could fill
    foreign_places = min(max(few, spare), len(foreign))
    queue += [Entry(comment, "another language") for comment in rng.sample(foreign, foreign_places)]

    def distance(comment: Comment) -> float:
        return abs(comment.verdict.score - threshold)

    queued = {entry.comment for entry in queue}
    others = (comment for comment in comments if comment not in queued)
    for comment in heapq.nsmallest(count - len(queue), others, key=distance):
        queue.append(Entry(comment, "doubtful score" if distance(comment) <= DOUBTFUL else "least sure of the rest"))
    return queue


def apportioned(patterns: Sequence[Pattern], places: int, most_each: int) -> list[int]:
    """By D'Hondt's rule: each place goes to the pattern that would then have the most weight for each of its places.

    Those that have surged are served first. Weights count squared, since a lesson needs many rows of a few patterns,
    and a site has a long tail of jargon.
    """
    bids = [
        ((pattern.has_surged, pattern.weight**2 / place), n)
        for n, pattern in enumerate(patterns)
        for place in range(1, min(most_each, len(pattern.comments)) + 1)
    ]
    won = [0] * len(patterns)
    for _, n in heapq.nlargest(places, bids, key=lambda bid: bid[0]):
        won[n] += 1
    return won
