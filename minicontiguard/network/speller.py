"""The speller: a small network that says which words an unknown spelling may stand for. It is close to RETVec.

It maps any spelling to a unit vector. Each word of the lexicon has such a vector, its key, and the nearest keys are the
likeliest words. It reads characters alone, so a word joins the lexicon without any training.

Shapes: S spellings, L characters in the longest, H heads, A letters, V numbers in a vector, W words.
"""

from collections.abc import Iterable, Mapping, Sequence
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

Array = Any  # numpy's or torch's. The arithmetic is written once, with `xp` for the library that it runs on
Guess = tuple[tuple[str, float], ...]  # what a spelling may mean, each with its probability, the likeliest first

LONGEST = 32  # characters of a spelling
CHARACTERS, ASCII = 1024, 128  # rows in the table of characters. Those beyond ASCII share the later rows
LENGTHS = 15  # of words, that are told apart
SURPLUSES = range(-4, 8)  # likewise, of a spelling's length over its word's
CANDIDATES = 4
AT_ONCE = 128  # spellings, whose logits stay in the processor's cache
KEY_LEVELS = 127  # keys are stored in 8 bits


class Spellings(NamedTuple):
    rows: Array  # [S, L]: of each character in the table, with 0 after the end
    capitals: Array  # [S, 1]: 1 if it begins with one
    surpluses: Array  # [S, LENGTHS]: where in SURPLUSES its length lies, against a word of each length

    @classmethod
    def of(cls, spellings: Sequence[str]) -> "Spellings":
        lower = np.array([spelling.lower()[:LONGEST] for spelling in spellings])
        codes = lower.view(np.uint32).reshape(len(spellings), -1).astype(np.int64)
        rows = np.where(codes < ASCII, codes, ASCII + codes % (CHARACTERS - ASCII))
        capitals = np.array([[spelling[0].isupper()] for spelling in spellings], np.float32)
        surpluses = (rows > 0).sum(1, keepdims=True) - np.arange(1, LENGTHS + 1)
        return cls(rows, capitals, surpluses.clip(SURPLUSES[0], SURPLUSES[-1]) - SURPLUSES[0])


class EncodedSpellings(NamedTuple):
    vectors: Array  # [S, V], of unit length
    queries: Array  # [S, V + 1 + LENGTHS], whose products with the words' columns are their logits
    as_written: Array  # [S, 1]: the logit that a spelling is meant as it stands, as a name or a rare word is


def looked_up(xp: ModuleType, table: Array, rows: Array) -> Array:
    """`table[rows]`. Written so, torch would add up its gradient in an order that differs from run to run."""
    return table[rows] if xp is np else table.index_select(0, rows.ravel()).unflatten(0, rows.shape)


def features(xp: ModuleType, weights: Mapping[str, Array], rows: Array) -> Array:
    """[S, H (A + 4) A]: how closely each letter follows each other, and which letters are near each end.

    A character is a learnt mix of letters, so "1" can be part "i" and part "l". It also has a learnt width, and
    distances are sums of widths. So one head can take "*" for a hidden letter while the other passes over it.
    """
    present = (rows > 0)[:, None, :]
    letters = looked_up(xp, weights["letters"], rows).swapaxes(1, 2) * present[..., None]  # [S, H, L, A]
    widths = 1 / (1 + xp.exp(-looked_up(xp, weights["widths"], rows).swapaxes(1, 2))) * present  # [S, H, L]
    ends = widths.cumsum(-1)
    starts = ends - widths

    between = (starts[:, :, None, :] - ends[:, :, :, None]).clip(min=0)  # [S, H, L, L]
    closeness = xp.triu(xp.exp(-weights["decay"][:, None, None] * between), 1)
    to_the_end = ends[..., -1:] - ends
    places = xp.stack([xp.exp(-2 * starts), xp.exp(-starts / 2), xp.exp(-to_the_end), xp.ones_like(ends)], 2)
    pairs_and_counts = xp.concatenate([letters.mT @ closeness, places], 2) @ letters  # [S, H, A + 4, A]
    return pairs_and_counts.reshape(len(rows), -1)


def encode(xp: ModuleType, weights: Mapping[str, Array], spellings: Spellings) -> EncodedSpellings:
    """A word's logit adds up its key's cosine, its cost, and how well its length suits the spelling."""
    hidden = (features(xp, weights, spellings.rows) @ weights["first"] + weights["first_bias"]).clip(min=0)
    vectors = hidden @ weights["second"] + weights["second_bias"]
    vectors = vectors / (vectors * vectors).sum(1)[:, None] ** 0.5

    by_surplus = hidden @ weights["surplus"]  # [S, SURPLUSES]
    each_spelling = xp.ones_like(spellings.rows[:, :1]).cumsum(0) - 1
    by_length = looked_up(xp, by_surplus.ravel(), each_spelling * len(SURPLUSES) + spellings.surpluses)
    by_cost = -weights["frequency"] * xp.ones_like(spellings.capitals)
    queries = xp.concatenate([weights["sharpness"] * vectors, by_cost, by_length], 1)

    as_written = hidden @ weights["as_written"] + spellings.capitals * weights["capital"] + weights["as_written_bias"]
    return EncodedSpellings(vectors, queries, as_written)


def costs_and_lengths(costs: Mapping[str, float]) -> np.ndarray:
    """[1 + LENGTHS, W]: the rest of each word's column, below its key."""
    lengths = np.fromiter(map(len, costs), int).clip(max=LENGTHS)
    return np.vstack([list(costs.values()), np.arange(1, LENGTHS + 1)[:, None] == lengths], dtype=np.float32)


class Speller:
    """On numpy. `engines.eager.TorchSpeller` runs the same on torch's devices."""

    xp: ModuleType = np

    def __init__(self, weights: Mapping[str, np.ndarray], costs: Mapping[str, float], keys: np.ndarray) -> None:
        """`keys` [W, V] are in int8, and in the order of `costs`, which are negative log-probabilities."""
        self.weights, self.costs, self.keys, self.words = weights, costs, keys, list(costs)
        self.placed_weights = {name: self.placed(weight) for name, weight in weights.items()}
        columns = np.vstack([keys.T / np.float32(KEY_LEVELS), costs_and_lengths(costs)])
        self.columns = self.placed(np.ascontiguousarray(columns))  # [V + 1 + LENGTHS, W]

    @classmethod
    def without_words(cls, weights: Mapping[str, np.ndarray]) -> "Speller":
        return cls(weights, {}, np.zeros((0, len(weights["second_bias"])), np.int8))

    def __reduce__(self) -> tuple[Any, ...]:
        return Speller, (self.weights, self.costs, self.keys)

    def with_words(self, costs: Mapping[str, float]) -> "Speller":
        """For another lexicon. A word that it knows keeps its key, which is what training has aimed at."""
        if costs == self.costs:
            return self
        numbers = {word: n for n, word in enumerate(self.words)}
        new = [word for word in costs if word not in numbers]
        numbers |= {word: n for n, word in enumerate(new, len(self.words))}
        keys = np.concatenate([self.keys, *map(self.keys_of, batches(new))])
        return self.rebuilt(self.weights, costs, keys[[numbers[word] for word in costs]])

    def rebuilt(self, weights: Mapping[str, np.ndarray], costs: Mapping[str, float], keys: np.ndarray) -> "Speller":
        return Speller(weights, costs, keys)

    def keys_of(self, words: Sequence[str]) -> np.ndarray:
        return np.rint(KEY_LEVELS * self.fetched(self.encode(words).vectors)).astype(np.int8)

    def __call__(self, spellings: Iterable[str]) -> dict[str, Guess]:
        guesses: dict[str, Guess] = {}
        for some in batches(sorted(spellings, key=lambda spelling: (len(spelling), spelling))):
            guesses.update(zip(some, self.guesses(some), strict=True))
        return guesses

    def guesses(self, spellings: Sequence[str]) -> list[Guess]:
        """Probabilities are rounded, which drops the idle candidates, and the last bits that depend on the batch."""
        _, queries, as_written = self.encode(spellings)
        best, numbers = self.highest(queries @ self.columns)
        logits = np.hstack([best, self.fetched(as_written)]).astype(np.float64)
        odds = np.exp(logits - logits.max(1, keepdims=True))
        probabilities = (odds / odds.sum(1, keepdims=True)).round(2)

        found = []
        for spelling, own_numbers, shares in zip(spellings, numbers.tolist(), probabilities.tolist(), strict=True):
            meanings = [*(self.words[n] for n in own_numbers), spelling]
            likely = [option for option in zip(meanings, shares, strict=True) if option[1]]
            found.append(tuple(sorted(likely, key=lambda option: -option[1])))
        return found

    def encode(self, spellings: Sequence[str]) -> EncodedSpellings:
        return encode(self.xp, self.placed_weights, Spellings(*map(self.placed, Spellings.of(spellings))))

    def highest(self, logits: Array) -> tuple[np.ndarray, np.ndarray]:
        """The highest few of each row, and their columns. A few passes of `argmax` take less time than any sorting."""
        rows, values, columns = np.arange(len(logits)), [], []
        for _ in range(CANDIDATES):
            best = logits.argmax(1)
            columns.append(best)
            values.append(logits[rows, best])
            logits[rows, best] = -np.inf
        return np.stack(values, 1), np.stack(columns, 1)

    def placed(self, array: np.ndarray) -> Array:
        return array

    def fetched(self, array: Array) -> np.ndarray:
        return array


def batches(spellings: Sequence[str]) -> list[Sequence[str]]:
    return [spellings[start : start + AT_ONCE] for start in range(0, len(spellings), AT_ONCE)]
