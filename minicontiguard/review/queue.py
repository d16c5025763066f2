"""The queue, which is varied and yet has enough of each pattern to teach it, and its spreadsheet."""

import heapq
import math
import random
from collections.abc import Sequence
from typing import NamedTuple, TextIO

from minicontiguard.data.examples import LABEL_COLUMNS
from minicontiguard.data.tables import Table
from minicontiguard.data.tables.rows import TEXT_COLUMNS, column_name
from minicontiguard.data.tables.sheets import CarriedColumns, SheetWriter
from minicontiguard.records import FINE_LABELS
from minicontiguard.review.comments import ScoredComment
from minicontiguard.review.patterns import Pattern

PATTERNS_SHARE = 0.8  # of the queue, at most. The rest is for other languages and doubtful scores
ONE_PATTERN_SHARE = 1 / 3  # likewise, for any one pattern
FOREIGN_SHARE = 0.03  # and for all other languages together, which a lesson cannot teach
DOUBTFUL = 0.3  # how far from the threshold a score may be, to be called so

# An input's column with one of these names is renamed, or it would be taken for ours, or for what a person teaches.
RESERVED = ("row", "reason", "score", "copies", "original", "learnt_as", *TEXT_COLUMNS, *LABEL_COLUMNS, *FINE_LABELS)


class Entry(NamedTuple):
    comment: ScoredComment
    reason: str


def fill_queue(
    comments: Sequence[ScoredComment],
    foreign: Sequence[ScoredComment],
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

    def distance(comment: ScoredComment) -> float:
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


def write_sheet(file: TextIO, queue: Sequence[Entry], table: Table) -> None:
    """`learn` reads it as it is, once the labels are filled in."""
    carried = CarriedColumns(table, RESERVED)
    text = table.text_column if column_name(table.text_column) in TEXT_COLUMNS else "text"
    sheet = SheetWriter(file, ["label", text, "reason", "score", "copies", *carried.columns])
    for comment, reason in queue:
        row, score = comment.row, round(comment.verdict.score, 3)
        ours = {text: row.text, "reason": reason, "score": score, "copies": comment.copies}
        sheet.write(row.number, ours | carried.of(row))
