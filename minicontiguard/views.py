"""What the two views make of each window. The n-gram view costs little, so it goes first and directs the encoder.

The constants were chosen on validation data, and all discounts are in log-odds.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from minicontiguard.data.records import FINE_LABELS
from minicontiguard.engines import Network
from minicontiguard.ngrams import NgramView
from minicontiguard.reader import Reader, Window

SHORT = 24  # tokens. So short a window is cheap to encode, and the n-gram view has little to go by: it counts half
SENTENCE = re.compile(r"(?:\S+(?<![.!?])[^\S\n]+){0,19}\S+")  # or 20 words of a longer one
SUSPECT = 1.0  # the n-gram log-odds that earn a sentence a close-up
CLOSE_UP_DISCOUNT = 2.2  # it is the worst of several, and has lost its context
PLAIN_TOKENS, PLAIN_DISCOUNT = 48, 1.0  # short training texts are all disguised and mostly toxic; real ones are neither


class Look(NamedTuple):
    window: Window
    cheap: float  # the n-gram view's log-odds
    settled: bool = False  # whether the encoder is taken to agree with that
    discount: float = 0.0


class Opinions(NamedTuple):
    """Of one text."""

    looks: list[Look]
    views: np.ndarray  # [W, views]: the log-odds of toxicity by the encoder, then by the n-gram view if there is one
    fine: np.ndarray  # [W, 5]: those of the finer labels, given toxicity


@dataclass(frozen=True)
class Views:
    reader: Reader
    network: Network
    ngrams: NgramView | None
    settle: float

    def consult(self, texts: Sequence[Sequence[Window]], finer: bool) -> list[Opinions]:
        """A settled window is encoded only if it is toxic and its `finer` labels are wanted."""
        by_text = [[look for window in windows for look in self.looks(window)] for windows in texts]
        looks = [look for own in by_text for look in own]
        encoded = np.full((len(looks), 1 + len(FINE_LABELS)), -np.inf)
        if asked := [n for n, look in enumerate(looks) if not look.settled or (finer and look.cheap > 0)]:
            encoded[asked] = self.network([looks[n].window for n in asked])
        both = [(look.cheap if look.settled else z, look.cheap) for look, z in zip(looks, encoded[:, 0], strict=True)]
        views = np.reshape(both, (-1, 2))[:, : 2 if self.ngrams else 1] - np.c_[[look.discount for look in looks]]
        borders = pairwise(accumulate(map(len, by_text), initial=0))
        return [Opinions(looks[a:b], views[a:b], encoded[a:b, 1:]) for a, b in borders]

    def looks(self, window: Window) -> list[Look]:
        """The window, and a close-up of its worst sentence if the rest might drown that out."""
        discount = PLAIN_DISCOUNT if window.plain and len(window.ids) < PLAIN_TOKENS else 0.0
        if not self.ngrams:
            return [Look(window, 0.0, discount=discount)]
        cheap = self.ngrams.log_odds(window.text)
        if len(window.ids) <= SHORT:
            return [Look(window, cheap / 2, discount=discount)]
        sure = not -self.settle < cheap < 2 * self.settle  # to accuse takes more: it cannot tell a mention from abuse
        whole = Look(window, cheap, bool(self.settle and sure and not window.aux), discount)
        sentences = [found for found in SENTENCE.finditer(window.text) if " " in found[0]]
        if (whole.settled and cheap > 0) or not sentences:
            return [whole]
        worst, (start, end) = max((self.ngrams.log_odds(found[0]), found.span()) for found in sentences)
        if worst < max(SUSPECT, cheap + CLOSE_UP_DISCOUNT):
            return [whole]
        part = self.part(window, start, end)
        return [whole, Look(part, worst / 2 if len(part.ids) <= SHORT else worst, discount=CLOSE_UP_DISCOUNT)]

    def part(self, window: Window, start: int, end: int) -> Window:
        """The window for `window.text[start:end]`."""
        first, *ids, last = window.ids
        before, through = (len(self.reader.tokens(window.text[:stop])) for stop in (start, end))
        ids = ids[before:through]
        return replace(window, text=window.text[start:end], ids=(first, *ids, last), start=window.start + before)
