"""Grouping near-copies, so that a flood of one message takes one place in the queue and makes no pattern."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from minicontiguard.review.comments import Comment
from minicontiguard.scripts import spaced_out

LIKENESS = 0.7  # the share of their words that two near-copies have in common (Jaccard's index)
COMPARED = 20  # the latest groups that have a given word. This keeps the time linear
VARYING = re.compile(r"@\w+|\S+://\S+|\d+")  # handles, links and numbers
PUNCTUATION = ".,!?;:\"'()[]*~"


def without_copies(comments: Sequence[Comment]) -> list[Comment]:
    """The first of each group, with the group's size as its `copies`. Texts with different verdicts stay apart."""
    word_sets = [words_of(f"{comment.verdict.restored} {comment.verdict.unread}") for comment in comments]
    uses = Counter(word for words in word_sets for word in words)
    firsts = []
    groups_with: dict[str, list[tuple[Comment, frozenset[str]]]] = defaultdict(list)
    for comment, words in zip(comments, word_sets, strict=True):
        # Two sets that are alike enough must share one of their rarest few words (Chaudhuri et al.'s prefix filter).
        spare = len(words) - math.ceil(LIKENESS * len(words))
        rarest = sorted(words, key=lambda word: (uses[word], word))[: spare + 1]
        candidates = (group for word in rarest for group in groups_with[word][-COMPARED:])
        for first, its_words in candidates:
            if first.verdict.flagged == comment.verdict.flagged and are_alike(words, its_words):
                first.copies += 1
                break
        else:
            firsts.append(comment)
            for word in rarest:
                groups_with[word].append((comment, words))
    return firsts


def words_of(text: str) -> frozenset[str]:
    chunks = VARYING.sub("0", spaced_out(text.lower())).split()
    return frozenset(chunk.strip(PUNCTUATION) or chunk[0] for chunk in chunks or " ")


def are_alike(first: frozenset[str], second: frozenset[str]) -> bool:
    shared = len(first & second)
    return shared >= LIKENESS * (len(first) + len(second) - shared)
