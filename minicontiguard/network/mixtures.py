"""One token for a guessed word: a mixture of the embeddings of what it may mean. The encoder settles it by context."""

from collections.abc import Callable, Mapping, Sequence
from itertools import chain, compress, count, repeat
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from minicontiguard.network.speller import Guess

PARTS = 12  # embeddings in a mixture, at most
PIECE_EXPONENT = 0.6  # a word of n pieces is their sum over n to this power, which is about as long as one embedding


class Mixture(NamedTuple):
    ids: tuple[int, ...]  # of word pieces, or -1 - n for row n of the words' own embeddings
    weights: tuple[float, ...]


Token = int | Mixture


def mixture(guess: Guess, pieces_of: Callable[[str], Sequence[int]], own: Mapping[str, int]) -> Token:
    """Each meaning is its pieces and its own embedding, if it has one, times its probability."""
    weights: dict[int, float] = {}
    for meaning, probability in guess:
        pieces = pieces_of(meaning)
        for piece in pieces:
            weights[piece] = weights.get(piece, 0) + probability / len(pieces) ** PIECE_EXPONENT
        if meaning in own:
            row = -1 - own[meaning]
            weights[row] = weights.get(row, 0) + probability
    if len(weights) > PARTS:
        weights = dict(sorted(weights.items(), key=itemgetter(1), reverse=True)[:PARTS])
    found = Mixture(tuple(weights), tuple(weights.values()))
    return found.ids[0] if found.weights == (1,) else found


class Flat(NamedTuple):
    """Rows of tokens end to end: N tokens, of which M are mixtures."""

    ids: np.ndarray  # [N]: a word piece's id, or -1 - m for mixture m
    parts: np.ndarray  # [M, PARTS]: each mixture's ids
    weights: np.ndarray  # [M, PARTS]

    @classmethod
    def of(cls, rows: Sequence[Sequence[Token]]) -> "Flat":
        """No line here runs once for each token, which would hold a GPU back."""
        tokens = list(chain.from_iterable(rows))
        mixtures = dict.fromkeys(compress(tokens, map(isinstance, tokens, repeat(Mixture))))
        numbers = dict(zip(mixtures, count(-1, -1)))
        ids = np.fromiter(map(numbers.get, tokens, tokens), np.int64, len(tokens))
        parts, weights = zip(*mixtures, strict=True) if mixtures else ((), ())
        return cls(ids, padded(parts, np.int64), padded(weights, np.float32))


def padded(rows: Sequence[Sequence[float]], dtype: type[np.number]) -> np.ndarray:
    """[M, PARTS], with 0 after each row's end."""
    is_used = np.arange(PARTS) < np.fromiter(map(len, rows), int)[:, None]
    array = np.zeros(is_used.shape, dtype)
    array[is_used] = list(chain.from_iterable(rows))
    return array
