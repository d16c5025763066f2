"""From unlabelled traffic to the rows that are most worth a person's label.

The least sure scores are not enough: a new evasion works because the model is sure that it is harmless. What gives it
away is that it recurs. So most of the queue goes to patterns that the model does not know, and the rest to doubt.
"""

import random
from collections.abc import Iterable
from dataclasses import dataclass

from minicontiguard.data.tables import Row
from minicontiguard.detector import Detector
from minicontiguard.errors import UserError
from minicontiguard.review.comments import assessed, sampled
from minicontiguard.review.copies import without_copies
from minicontiguard.review.patterns import find_patterns
from minicontiguard.review.queue import Entry, fill_queue
from minicontiguard.review.signs import signs_for

__all__ = ["COUNT", "Entry", "Review", "review"]

COUNT = 100
MOST_ROWS = 200_000  # that are held and scored. A pattern that matters still recurs in a sample of that size


@dataclass(frozen=True)
class Review:
    queue: list[Entry]
    rows: int  # with a text, in the traffic
    scored: int  # of those
    distinct: int  # once near-copies are grouped


def review(rows: Iterable[Row], detector: Detector, count: int = COUNT, workers: int | None = 1) -> Review:
    """A queue of `count` rows, or of all the distinct ones if there are fewer. The same rows give the same queue."""
    if count < 1:
        raise UserError(f"the count is {count}; ask for 1 row or more")
    rng = random.Random(0)
    sample, total = sampled((row for row in rows if row.text.strip()), MOST_ROWS, rng)
    if not sample:
        raise UserError("the input has no rows with a text; give it some traffic to review")
    comments = without_copies(assessed(sample, detector, workers))
    patterns = find_patterns(comments, signs_for(detector))
    return Review(fill_queue(comments, patterns, count, detector.threshold, rng), total, len(sample), len(comments))
