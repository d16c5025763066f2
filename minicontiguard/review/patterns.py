"""Signs that recur, ranked by how much abuse they may be hiding."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

import numpy as np

from minicontiguard.review.comments import Comment
from minicontiguard.review.signs import SPELLING, UNREAD, WORD, Sign, Signs, pieces
from minicontiguard.scripts import spaced_out

MIN_COMMENTS = 3  # for a word or a spelling to recur
MIN_LIFT = {WORD: 20, SPELLING: 8}  # how many times as common as usual it must be
MIN_SPELT_WORDS = 3  # a spelling that fewer words have is no more than those words
NOVELTY = 0.02  # what a comment counts for in the friendliest company
FLAGGED = 0.1  # and how much of its weight is left if it is flagged already


class Use(NamedTuple):
    comment: Comment
    rank: float  # the share of all comments that score lower
    like_an_insult: bool


@dataclass(frozen=True)
class Pattern:
    sign: Sign
    comments: list[Comment]
    weight: float

    @property
    def reason(self) -> str:
        kind, value = self.sign
        if kind == UNREAD:
            what = f"cannot be read ({value} script)" if value else "mostly unknown words"
        elif kind == WORD:
            what = f"unfamiliar word '{value}'"
        else:
            what = f"unfamiliar spelling '{value.strip()}'"
        return f"{what}: {len(self.comments):,} distinct row{'s' if len(self.comments) > 1 else ''}"


def find_patterns(comments: Sequence[Comment], signs: Signs) -> list[Pattern]:
    """Weightiest first. No comment is in two of them."""
    scores = np.array([comment.verdict.score for comment in comments])
    ranks = np.sort(scores).searchsorted(scores) / len(scores)
    uses: dict[Sign, list[Use]] = defaultdict(list)
    for comment, rank in zip(comments, ranks.tolist(), strict=True):
        for sign, like_an_insult in signs.of(comment).items():
            uses[sign].append(Use(comment, rank, like_an_insult))
    words = sum(len(spaced_out(comment.row.text).split()) for comment in comments)
    return list(disjoint({sign: uses[sign] for sign in unusual(uses, signs, words)}))


def unusual(uses: Mapping[Sign, list[Use]], signs: Signs, words: int) -> Iterator[Sign]:
    """The signs that are far more common in this traffic, of so many words, than they usually are."""
    unfamiliar = [sign.value for sign in uses if sign.kind == WORD]
    spelt = Counter(piece for word in unfamiliar for piece in pieces(word))
    for sign, own in uses.items():
        if sign.kind == UNREAD:
            yield sign
        elif sign.kind == WORD:
            if len(own) >= MIN_LIFT[WORD] * signs.usual_share(sign) * words:
                yield sign
        elif spelt[sign.value] >= max(MIN_SPELT_WORDS, MIN_LIFT[SPELLING] * signs.usual_share(sign) * len(unfamiliar)):
            yield sign


def disjoint(uses: Mapping[Sign, list[Use]]) -> Iterator[Pattern]:
    """The weightiest sign takes its comments, and the others are weighed again on what is left to them."""
    waiting = [(-weight(sign, own), sign.kind == SPELLING, sign, own) for sign, own in uses.items()]
    heapq.heapify(waiting)  # between equals, a word explains more than its pieces do
    taken: set[Comment] = set()
    while waiting:
        negated_weight, is_piece, sign, own = heapq.heappop(waiting)
        left = [use for use in own if use.comment not in taken]
        if len(left) < (1 if sign.kind == UNREAD else MIN_COMMENTS):
            continue
        if len(left) < len(own):
            heapq.heappush(waiting, (-weight(sign, left), is_piece, sign, left))
        else:
            taken.update(use.comment for use in left)
            yield Pattern(sign, [use.comment for use in left], -negated_weight)


def weight(sign: Sign, uses: Sequence[Use]) -> float:
    """Roughly, how many abusive comments may be getting through with this sign."""
    unflagged = sum(FLAGGED if use.comment.verdict.flagged else 1 for use in uses)
    return unflagged * (1 if sign.kind == UNREAD else NOVELTY + hostility(uses) ** 2)


def hostility(uses: Sequence[Use]) -> float:
    """From 0 to 1: how far the company of a sign scores above the rest, and how often it has an insult's place.

    Scores count by rank, since "what a florbin" is far below the threshold, and yet above most harmless talk.
    """
    above_the_rest = max(0.0, 2 * fmean(use.rank for use in uses) - 1)
    return min(1.0, above_the_rest + fmean(use.like_an_insult for use in uses))
