"""A second opinion beside the network's: logistic regression on hashed character n-grams.

It keeps a Gaussian belief about each weight and updates it in closed form after each example (assumed-density
filtering). Weights that it is sure of barely move, so it learns domain after domain without a memory or an optimiser.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from tokenizers import normalizers

from minicontiguard.network.windows import encodable

PRIOR_VARIANCE = 4.0
SURE_LOGIT = 2.0
TEXTS_AT_ONCE = 64  # their n-grams fit in the processor's cache
DECOMPOSED = normalizers.Sequence([normalizers.Lowercase(), normalizers.NFD()])  # Python's own differ by its version


@dataclass(frozen=True)
class NgramSettings:
    bits: int = 19  # of a hash
    longest: int = 5  # characters in an n-gram; the shortest has two
    multiplier: int = 0x9E3779B97F4A7C15  # 2**64 / golden ratio: the top bits of a product are well mixed
    first_accent: int = 0x300  # the combining marks that are ignored
    last_accent: int = 0x36F
    least_rarity: float = 0.1
    most_rarity: float = 7.0
    smoothing: float = 2.0  # added to an n-gram's count under each label
    least_leaning: float = 0.3


class Features(NamedTuple):
    """Of several texts, end to end."""

    buckets: np.ndarray  # each text's distinct hashed n-grams
    values: np.ndarray
    starts: np.ndarray  # where each text's begin


@dataclass
class NgramModel:
    settings: NgramSettings
    mean: np.ndarray  # of the belief about each bucket's weight
    variance: np.ndarray
    counts: np.ndarray  # [2, buckets]: the examples of each label that had it
    totals: np.ndarray  # [2]: all the examples of each label

    @classmethod
    def untrained(cls) -> "NgramModel":
        size = 2 ** (settings := NgramSettings()).bits
        mean, variance = np.zeros(size, np.float32), np.full(size, PRIOR_VARIANCE, np.float32)
        return cls(settings, mean, variance, np.zeros((2, size), np.uint32), np.ones(2, np.uint32))

    def logits(self, texts: Sequence[str]) -> np.ndarray:
        """Many at a time, since numpy's cost for each call exceeds that of a sentence's arithmetic."""
        batches = (texts[start : start + TEXTS_AT_ONCE] for start in range(0, len(texts), TEXTS_AT_ONCE))
        return np.concatenate([self.weigh(self.features(batch)) for batch in batches])

    def weigh(self, features: Features) -> np.ndarray:
        return np.add.reduceat(self.mean[features.buckets] * features.values, features.starts)

    def features(self, texts: Sequence[str]) -> Features:
        """An n-gram counts for more the rarer it is, and the more it has kept to one label (Wang and Manning, 2012)."""
        settings = self.settings
        owners, buckets = np.divmod(self.hashes(texts), 2**settings.bits)
        starts = owners.searchsorted(np.arange(len(texts)))
        harmless, toxic = self.counts.take(buckets, 1).astype(np.float32)
        rarity = np.log(int(self.totals.sum()) / (harmless + toxic + 1))
        rarity = rarity.clip(settings.least_rarity, settings.most_rarity)
        odds = (toxic + settings.smoothing) / (harmless + settings.smoothing)
        base_odds = float(self.totals[1] / self.totals[0])
        leaning = np.abs(np.log(odds / base_odds)) + settings.least_leaning
        norms = np.sqrt(np.add.reduceat(rarity**2, starts))
        return Features(buckets, rarity / norms[owners] * leaning, starts)

    def hashes(self, texts: Sequence[str]) -> np.ndarray:
        """Each text's distinct n-grams in turn, ignoring case, accents and the kind of white space.

        The bits above the hash hold the text's number.
        """
        settings, multiplier = self.settings, np.uint64(self.settings.multiplier)
        spaced = [f" {' '.join(folded(text).split())} " for text in texts]
        codes = np.frombuffer("".join(spaced).encode("utf-32-le"), "<u4")
        owners = (np.arange(len(texts), dtype=np.uint64) << settings.bits).repeat([len(text) for text in spaced])
        kept = (codes < settings.first_accent) | (codes > settings.last_accent)
        codes, owners = codes[kept].astype(np.uint64), owners[kept]

        hashes, found = codes * multiplier, []
        for length in range(2, settings.longest + 1):
            hashes = (hashes[:-1] + codes[length - 1 :]) * multiplier
            first_owner, last_owner = owners[: len(hashes)], owners[length - 1 :]
            found.append((first_owner | hashes >> (64 - settings.bits))[first_owner == last_owner])
        ordered = np.sort(np.concatenate(found).astype(np.intp))  # `np.unique` takes several times as long
        return ordered[np.append(True, ordered[1:] != ordered[:-1])]

    def study(self, texts: Sequence[tuple[Sequence[str], int]], passes: int) -> None:
        """Learn from each text's windows and label, then again from those that it is not yet sure of."""
        for again in range(passes):
            if again:
                texts = [(windows, label) for windows, label in texts if not self.is_sure(windows, label)]
            for windows, label in texts:
                self.learn(windows, label)

    def is_sure(self, windows: Sequence[str], label: int) -> bool:
        logit = self.logits(windows).max()
        return bool(logit >= SURE_LOGIT if label else logit <= -SURE_LOGIT)

    def learn(self, windows: Sequence[str], label: int) -> None:
        """One text, whose label is blamed on its worst-looking window."""
        features = self.features(windows)
        logits = self.weigh(features)
        worst = logits.argmax()
        buckets, x = (np.split(array, features.starts[1:])[worst] for array in (features.buckets, features.values))
        variance = self.variance[buckets]
        softening = 1 / math.sqrt(1 + math.pi * float(variance @ x**2) / 8)  # MacKay's probit approximation
        p = 0.5 + 0.5 * math.tanh(softening * float(logits[worst]) / 2)
        self.mean[buckets] += variance * x * (softening * (label - p))
        self.variance[buckets] -= (variance * x * softening) ** 2 * (p * (1 - p))
        self.counts[label, buckets] += 1
        self.totals[label] += 1


def folded(text: str) -> str:
    return text.lower() if text.isascii() else DECOMPOSED.normalize_str(encodable(text))
