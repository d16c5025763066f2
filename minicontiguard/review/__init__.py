"""From unlabelled traffic to the rows that are most worth a person's label.

The least sure scores are not enough: a new evasion works because the model is sure that it is harmless. What gives it
away is that it recurs, and that it did not before. So most of the queue goes to such patterns, and the rest to doubt.
"""

import random
from collections.abc import Iterable
from dataclasses import dataclass

from minicontiguard.data.tables import Row, table_of
from minicontiguard.detector import Detector
from minicontiguard.errors import UserError
from minicontiguard.lessons import book
from minicontiguard.review.comments import assessed, sampled, without_copies, without_other_languages, words_of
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


def review(
    rows: Iterable[Row],
    detector: Detector,
    count: int = COUNT,
    workers: int | None = 1,
    since: Iterable[Row] | None = None,
) -> Review:
    """A queue of `count` rows, or of all the distinct ones if there are fewer. The same rows give the same queue.

    `since` is earlier traffic of the same site, which tells what is ordinary there. What the detector's lesson book
    holds is not queued again.
    """
    if count < 1:
        raise UserError(f"the count is {count}; ask for 1 row or more")
    rng = random.Random(0)
    sample, total = sampled(rows, MOST_ROWS, rng)
    if not sample:
        raise UserError("the input has no rows with a text; give it some traffic to review")
    earlier_sample, _ = sampled(since or (), MOST_ROWS, rng)
    if since is not None and not earlier_sample:
        raise UserError("the earlier export has no rows with a text; give --since one that has, or leave it out")

    taught = [example.text for example in book.rows_of(book.lessons_at(book.find(detector)))] if detector.source else []
    labelled = set(map(words_of, taught))
    unlabelled = [row for row in sample if words_of(row.text) not in labelled]

    distinct = without_copies(assessed(unlabelled, detector, workers, scored=True))
    comments, foreign = without_other_languages(distinct, detector.reader.restorer)
    earlier_distinct = without_copies(assessed(earlier_sample, detector, workers, scored=False))
    earlier, _ = without_other_languages(earlier_distinct, detector.reader.restorer)
    in_the_book = assessed(list(table_of(taught).rows), detector, workers, scored=False)

    patterns = find_patterns(comments, earlier, in_the_book, signs_for(detector))
    queue = fill_queue(comments, foreign, patterns, count, detector.threshold, rng)
    return Review(queue, total, len(sample), len(distinct))
