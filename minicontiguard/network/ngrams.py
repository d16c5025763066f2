"""A second opinion beside the encoder's: logistic regression on hashed character n-grams.

It keeps a Gaussian belief about each weight and updates it in closed form after each example (assumed-density
filtering). Weights that it is sure of barely move, so it learns domain after domain without a memory or an optimiser.
"""

import math
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save

BITS = 19
LENGTHS = range(2, 6)
PRIOR_VARIANCE = 4.0
SURE = 2.0  # log-odds
TEXTS_AT_ONCE = 64  # their n-grams fit in the processor's cache
MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)  # 2**64 / golden ratio: the top bits of a product are well mixed


def buckets(*texts: str) -> np.ndarray:
    """The distinct hashed n-grams of each text in turn, ignoring case, accents and the kind of white space.

    The bits above the lowest `BITS` hold the text's number.
    """
    spaced = [unicodedata.normalize("NFD", f" {' '.join(text.lower().split())} ") for text in texts]
    codes = np.frombuffer("".join(spaced).encode("utf-32-le"), "<u4")
    kept = (codes < 0x300) | (codes > 0x36F)
    codes = codes[kept].astype(np.uint64)
    owners = (np.arange(len(texts), dtype=np.uint64) << BITS).repeat([len(text) for text in spaced])[kept]
    hashes, found = codes * MULTIPLIER, []
    for length in LENGTHS:
        hashes = (hashes[:-1] + codes[length - 1 :]) * MULTIPLIER
        first, last = owners[: len(hashes)], owners[length - 1 :]
        found.append((first | hashes >> (64 - BITS))[first == last])
    grams = np.sort(np.concatenate(found).astype(np.intp))  # `np.unique` takes several times as long
    return grams[np.append(True, grams[1:] != grams[:-1])]


@dataclass
class NgramView:
    mean: np.ndarray = field(default_factory=lambda: np.zeros(2**BITS, np.float32))
    variance: np.ndarray = field(default_factory=lambda: np.full(2**BITS, PRIOR_VARIANCE, np.float32))
    counts: np.ndarray = field(default_factory=lambda: np.zeros((2, 2**BITS), np.uint32))  # examples, by label
    totals: np.ndarray = field(default_factory=lambda: np.ones(2, np.uint32))

    def write(self, path: Path) -> None:
        counts = self.counts.astype(np.min_scalar_type(self.counts.max()))
        path.write_bytes(save(vars(self) | {"counts": counts}))

    @classmethod
    def read(cls, path: Path) -> "NgramView":
        stored = load_file(path)
        return cls(**stored | {"counts": stored["counts"].astype(np.uint32)})

    def importance(self, grams: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """An n-gram counts for more the rarer it is, and the more it has kept to one label (Wang and Manning, 2012)."""
        harmless, toxic = self.counts.take(grams, 1).astype(np.float32)
        rarity = np.log(int(self.totals.sum()) / (harmless + toxic + 1)).clip(0.1, 7)
        leaning = np.abs(np.log((toxic + 2) / (harmless + 2) * float(self.totals[0] / self.totals[1])))
        return rarity, leaning + 0.3

    def features(self, grams: np.ndarray) -> np.ndarray:
        rarity, leaning = self.importance(grams)
        return rarity / np.linalg.norm(rarity) * leaning

    def weigh(self, grams: np.ndarray) -> float:
        return float(self.mean[grams] @ self.features(grams))

    def log_odds(self, text: str) -> float:
        return self.weigh(buckets(text))

    def log_odds_of_each(self, texts: Sequence[str]) -> dict[str, float]:
        """Many at a time, since numpy's cost for each call exceeds that of a sentence's arithmetic."""
        found: dict[str, float] = {}
        for some in (texts[start : start + TEXTS_AT_ONCE] for start in range(0, len(texts), TEXTS_AT_ONCE)):
            owned = buckets(*some)
            grams, starts = owned & (2**BITS - 1), owned.searchsorted(np.arange(len(some)) << BITS)
            rarity, leaning = self.importance(grams)
            sums, squares = np.add.reduceat([self.mean[grams] * rarity * leaning, rarity**2], starts, 1)
            found.update(zip(some, (sums / np.sqrt(squares)).tolist(), strict=True))
        return found

    def study(self, texts: Sequence[tuple[Sequence[str], int]], passes: int) -> None:
        """Learn from each text's windows and label, then again from those that it is not yet sure of."""
        for again in range(passes):
            if again:
                texts = [(own, y) for own, y in texts if max(map(self.log_odds, own)) * (2 * y - 1) < SURE]
            for windows, label in texts:
                self.learn(windows, label)

    def learn(self, windows: Sequence[str], label: int) -> None:
        """One text, whose label is blamed on its worst-looking window."""
        grams = max(map(buckets, windows), key=self.weigh)
        x, variance = self.features(grams), self.variance[grams]
        softening = 1 / math.sqrt(1 + math.pi * float(variance @ x**2) / 8)  # MacKay's probit approximation
        p = 0.5 + 0.5 * math.tanh(softening * float(self.mean[grams] @ x) / 2)
        self.mean[grams] += variance * x * (softening * (label - p))
        self.variance[grams] -= (variance * x * softening) ** 2 * (p * (1 - p))
        self.counts[label, grams] += 1
        self.totals[label] += 1
