"""Signs that are more common than chance allows, ranked by how much abuse they may be hiding.

Every kind of sign takes the same test, a likelihood ratio (the G-test), which suits small counts.
"""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

import numpy as np

from minicontiguard.review.comments import ScoredComment
from minicontiguard.review.signs import PHRASE, SPELLING, UNREAD, WORD, Sign, Signs, sign_of

MIN_USES = 3  # comments, for a sign to recur, and different words, for a spelling to be more than those words
TAUGHT_USES = 10  # rows of a lesson book, that are enough to teach a sign
MIN_LIFT = 3  # times as common as expected. Any topic drifts from day to day, and enough rows would prove it
TOPICAL = 20  # times as common as in the language at large, that a word or a phrase may be on any one site
RAREST = 1e-6  # of the words in use. A lexicon cannot tell rarer things apart
NOVELTY = 0.25  # what a comment counts for in the friendliest company
FLAGGED = 0.25  # and how much of its weight is left if it is flagged already


class SignCounts:
    """The signs in one export."""

    def __init__(self, comments: Sequence[ScoredComment], signs: Signs) -> None:
        self.comments, self.words = len(comments), 0
        self.comments_with = Counter[Sign]()
        unknown_words: set[str] = set()
        for comment in comments:
            words = signs.words(comment.row.text)
            self.words += len(words)
            self.comments_with.update(signs.of(comment, words).keys())
            unknown_words.update(filter(signs.is_unknown, words))
        self.unknown_words = len(unknown_words)
        self.words_with = Counter(spelling for word in unknown_words for spelling in set(signs.spellings(word)))
        self.recurring = list(filter(self.recurs, self.comments_with))
        self.beyond_chance = math.log(1 + len(self.recurring))  # nats: Bonferroni's correction for testing them all

    def share(self, word: Sign) -> float:
        return self.comments_with[word] / max(self.words, 1)

    def recurs(self, sign: Sign) -> bool:
        if sign.kind == SPELLING and self.words_with[sign.value] < MIN_USES:
            return False
        return self.comments_with[sign] >= MIN_USES


class Baseline(NamedTuple):
    expected: float  # how many comments would have the sign on an ordinary day
    before: int | None = None  # how many had it in the earlier export, if it has surged since


class Use(NamedTuple):
    comment: ScoredComment
    rank: float  # the share of all comments that score lower
    like_an_insult: bool


@dataclass(frozen=True)
class Pattern:
    sign: Sign
    comments: list[ScoredComment]
    weight: float
    before: int | None = None  # as in `Baseline`

    @property
    def has_surged(self) -> bool:
        return self.before is not None

    @property
    def reason(self) -> str:
        kind, value = self.sign
        if kind == UNREAD:
            what = f"cannot be read ({value} script)" if value else "mostly unknown words"
        else:
            what = f"{'surging' if self.has_surged else 'unfamiliar'} {kind} '{value.strip()}'"
        reason = f"{what}: {len(self.comments):,} distinct rows"
        return f"{reason}, up from {self.before:,}" if self.has_surged else reason


def find_patterns(
    comments: Sequence[ScoredComment], earlier: Sequence[ScoredComment], taught: Sequence[ScoredComment], signs: Signs
) -> list[Pattern]:
    """Those that have surged come first, and then the weightiest. No comment is in two of them.

    One that the `taught` comments have is left out last, so that it cannot come back as a phrase or a spelling.
    """
    now, labelled = SignCounts(comments, signs), SignCounts(taught, signs).comments_with
    baselines = dict(unusual(now, SignCounts(earlier, signs), signs))
    scores = np.array([comment.verdict.score for comment in comments])
    ranks = np.sort(scores).searchsorted(scores) / len(scores)
    uses: dict[Sign, list[Use]] = defaultdict(list)
    for comment, rank in zip(comments, ranks.tolist(), strict=True):
        for sign, like_an_insult in signs.of(comment, signs.words(comment.row.text)).items():
            if sign in baselines:
                uses[sign].append(Use(comment, rank, like_an_insult))

    def is_news(pattern: Pattern) -> bool:
        if pattern.has_surged:
            return labelled[pattern.sign] < TAUGHT_USES
        return labelled[pattern.sign] < MIN_USES and pattern.weight > now.beyond_chance

    return list(filter(is_news, disjoint(uses, baselines)))


def unusual(now: SignCounts, earlier: SignCounts, signs: Signs) -> Iterator[tuple[Sign, Baseline]]:
    """The signs that have surged since the earlier export, and those that it lacks and the language seldom has."""
    for sign in now.recurring:
        count, before = now.comments_with[sign], earlier.comments_with[sign]
        expected = usual_count(sign, now, earlier, signs)
        if surge(count, now.comments, before, earlier.comments) > now.beyond_chance:
            growth = now.comments / earlier.comments
            yield sign, Baseline(before * growth if before else min(expected, growth), before)
        elif not before and excess(count, expected) > now.beyond_chance:
            yield sign, Baseline(expected)


def usual_count(sign: Sign, now: SignCounts, earlier: SignCounts, signs: Signs) -> float:
    """Going by the language. A phrase is its words side by side, and the site's jargon makes no phrase rare."""
    if sign.kind == PHRASE:
        words = map(sign_of, sign.value.split())
        share = math.prod(max(signs.usual_share(word), earlier.share(word)) for word in words)
    else:
        share = signs.usual_share(sign)
    chances = now.unknown_words if sign.kind == SPELLING else TOPICAL * now.words
    return max(share * chances, RAREST * max(now.words, 1))


def deviance(count: int, expected: float) -> float:
    """In nats: the log-likelihood ratio of a Poisson count at its own rate, against the expected one."""
    return count * math.log(count / expected) - (count - expected) if count else expected


def excess(count: int, expected: float) -> float:
    """The evidence that a count is too high."""
    return deviance(count, expected) if count > expected else 0.0


def surge(count: int, total: int, count_before: int, total_before: int) -> float:
    """The evidence that the first count is a larger share of its total than the second is."""
    if count * total_before <= count_before * total:
        return 0.0
    pooled_share = (count + count_before) / (total + total_before)
    return deviance(count, pooled_share * total) + deviance(count_before, pooled_share * total_before)


def disjoint(uses: Mapping[Sign, list[Use]], baselines: Mapping[Sign, Baseline]) -> Iterator[Pattern]:
    """The first sign takes its comments, and the others are weighed again on what is left to them."""

    def precedence(sign: Sign, own: Sequence[Use]) -> tuple[bool, float, bool]:
        """The lowest goes first. Between equals, a word explains more than its phrases and spellings do."""
        expected, before = baselines[sign]
        return before is None, -weight(sign, own, expected), sign.kind != WORD

    waiting = [(precedence(sign, own), sign, own) for sign, own in uses.items()]
    heapq.heapify(waiting)
    taken: set[ScoredComment] = set()
    while waiting:
        _, sign, own = heapq.heappop(waiting)
        expected, before = baselines[sign]
        left = [use for use in own if use.comment not in taken]
        if len(left) < max(MIN_USES, MIN_LIFT * expected):
            continue
        if len(left) < len(own):
            heapq.heappush(waiting, (precedence(sign, left), sign, left))
        else:
            taken.update(use.comment for use in left)
            yield Pattern(sign, [use.comment for use in left], weight(sign, left, expected), before)


def weight(sign: Sign, uses: Sequence[Use], expected: float) -> float:
    """The evidence for a sign, discounted as far as its comments look friendly or are flagged already."""
    unflagged = fmean(FLAGGED if use.comment.verdict.flagged else 1 for use in uses)
    # The score of a comment that cannot be read says nothing of its company.
    suspicion = 1 if sign.kind == UNREAD else NOVELTY + hostility(uses) ** 2
    return excess(len(uses), expected) * unflagged * suspicion


def hostility(uses: Sequence[Use]) -> float:
    """From 0 to 1: how far the company of a sign scores above the rest, and how often it has an insult's place.

    Scores count by rank, since "what a florbin" is far below the threshold, and yet above most harmless talk.
    """
    above_the_rest = max(0.0, 2 * fmean(use.rank for use in uses) - 1)
    return min(1.0, above_the_rest + fmean(use.like_an_insult for use in uses))
