"""What the two views make of each window. The n-gram view costs little, so it goes first and directs the encoder.

The constants were chosen on validation data, and all discounts are in log-odds.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from minicontiguard.data.records import FINE_LABELS
from minicontiguard.network.engines import Network
from minicontiguard.network.ngrams import NgramView
from minicontiguard.network.reader import Reader, Window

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
        """A settled window is encoded only if it may be toxic and its `finer` labels are wanted."""
        parts = [part for own in texts for w in own for part in (w.text, *(found[0] for found in sentences(w)))]
        cheap = self.ngrams.log_odds_of_each(parts) if self.ngrams else dict.fromkeys(parts, 0.0)
        by_text = [self.looks(windows, cheap) for windows in texts]
        looks = [look for own in by_text for look in own]
        encoded = np.full((len(looks), 1 + len(FINE_LABELS)), -np.inf)
        if asked := [n for n, look in enumerate(looks) if not look.settled or (finer and look.cheap > -self.settle)]:
            encoded[asked] = self.network([looks[n].window for n in asked])
        both = [(look.cheap if look.settled else z, look.cheap) for look, z in zip(looks, encoded[:, 0], strict=True)]
        views = np.reshape(both, (-1, 2))[:, : 2 if self.ngrams else 1] - np.c_[[look.discount for look in looks]]
        borders = pairwise(accumulate(map(len, by_text), initial=0))
        return [Opinions(looks[a:b], views[a:b], encoded[a:b, 1:]) for a, b in borders]

    def looks(self, windows: Sequence[Window], cheap: Mapping[str, float]) -> list[Look]:
        """A text's windows and their close-ups. One window that is settled as toxic settles the others."""
        wholes = [self.whole(window, cheap) for window in windows]
        if any(look.settled and look.cheap > 0 for look in wholes):
            return [look._replace(settled=True) for look in wholes]
        return [look for whole in wholes for look in (whole, *self.close_up(whole.window, cheap))]

    def whole(self, window: Window, cheap: Mapping[str, float]) -> Look:
        sure = not -self.settle < cheap[window.text] < 2 * self.settle  # accusing takes more: it may be a mere mention
        settled = bool(self.settle and sure and len(window.ids) > SHORT and not window.aux)
        discount = PLAIN_DISCOUNT if window.plain and len(window.ids) < PLAIN_TOKENS else 0.0
        return Look(window, tempered(window, cheap), settled, discount)

    def close_up(self, window: Window, cheap: Mapping[str, float]) -> Iterator[Look]:
        """A window's worst sentence, if the rest might drown that out."""
        worst = max(sentences(window), key=lambda found: cheap[found[0]], default=None)
        if worst and cheap[worst[0]] >= max(SUSPECT, cheap[window.text] + CLOSE_UP_DISCOUNT):
            part = self.part(window, *worst.span())
            yield Look(part, tempered(part, cheap), discount=CLOSE_UP_DISCOUNT)

    def part(self, window: Window, start: int, end: int) -> Window:
        """The window for `window.text[start:end]`."""
        first, *ids, last = window.ids
        before, through = (len(self.reader.tokens(window.text[:stop])) for stop in (start, end))
        ids = ids[before:through]
        return replace(window, text=window.text[start:end], ids=(first, *ids, last), start=window.start + before)


def sentences(window: Window) -> list[re.Match[str]]:
    """Those that could have a close-up."""
    return [found for found in SENTENCE.finditer(window.text) if " " in found[0]] if len(window.ids) > SHORT else []


def tempered(window: Window, cheap: Mapping[str, float]) -> float:
    return cheap[window.text] / (2 if len(window.ids) <= SHORT else 1)
