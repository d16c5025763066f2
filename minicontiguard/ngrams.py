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
MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)  # 2**64 / golden ratio: the top bits of a product are well mixed


def buckets(text: str) -> np.ndarray:
    """The distinct hashed n-grams of a text, ignoring case, accents and the kind of white space."""
    spaced = unicodedata.normalize("NFD", f" {' '.join(text.lower().split())} ")
    codes = np.frombuffer(spaced.encode("utf-32-le"), "<u4").astype(np.uint64)
    codes = codes[(codes < 0x300) | (codes > 0x36F)]
    hashes, found = codes * MULTIPLIER, []
    for length in LENGTHS:
        hashes = (hashes[:-1] + codes[length - 1 :]) * MULTIPLIER
        found.append(hashes >> np.uint64(64 - BITS))
    return np.unique(np.concatenate(found)).astype(np.intp)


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

    def features(self, grams: np.ndarray) -> np.ndarray:
        """An n-gram counts for more the rarer it is, and the more it has kept to one label (Wang and Manning, 2012)."""
        harmless, toxic = self.counts[:, grams].astype(np.float32)
        rarity = np.log(int(self.totals.sum()) / (harmless + toxic + 1)).clip(0.1, 7)
        leaning = np.abs(np.log((toxic + 2) / (harmless + 2) * float(self.totals[0] / self.totals[1])))
        return rarity / np.linalg.norm(rarity) * (leaning + 0.3)

    def weigh(self, grams: np.ndarray) -> float:
        return float(self.mean[grams] @ self.features(grams))

    def log_odds(self, text: str) -> float:
        return self.weigh(buckets(text))

    def study(self, texts: Sequence[tuple[Sequence[str], int]], passes: int) -> None:
        """Learn from each text's windows and label, then again from those that it is not yet sure of."""
        for _ in range(passes):
            for windows, label in texts:
                self.learn(windows, label)
            if passes > 1:
                texts = [(own, y) for own, y in texts if max(map(self.log_odds, own)) * (2 * y - 1) < SURE]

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
