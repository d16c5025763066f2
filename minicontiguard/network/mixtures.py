"""One token for a guessed word: a mixture of the embeddings of what it may mean. The encoder settles it by context."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from minicontiguard.network.speller import Guess

PARTS = 12  # embeddings in a mixture
PIECE_EXPONENT = 0.6  # a word of n pieces is their sum over n to this power, which is about as long as one embedding


class Mixture(NamedTuple):
    ids: tuple[int, ...]  # of word pieces, or -1 - n for row n of the words' own embeddings
    weights: tuple[float, ...]


Token = int | Mixture


def mixture(guess: Guess, pieces_of: Callable[[str], Sequence[int]], own: Mapping[str, int]) -> Token:
    """Each meaning is its pieces and its own embedding, if it has one, times its probability."""
    weights: dict[int, float] = defaultdict(float)
    for meaning, probability in guess:
        pieces = pieces_of(meaning)
        for piece in pieces:
            weights[piece] += probability / len(pieces) ** PIECE_EXPONENT
        if meaning in own:
            weights[-1 - own[meaning]] += probability
    ids = sorted(weights, key=weights.__getitem__, reverse=True)[:PARTS]
    if len(ids) == 1 and weights[ids[0]] == 1:
        return ids[0]
    unused = (0,) * (PARTS - len(ids))
    return Mixture((*ids, *unused), (*map(weights.__getitem__, ids), *unused))


class Flat(NamedTuple):
    """Rows of tokens end to end: N tokens, of which M are mixtures."""

    ids: np.ndarray  # [N]: a word piece's id, or -1 - m for mixture m
    parts: np.ndarray  # [M, PARTS]: each mixture's ids
    weights: np.ndarray  # [M, PARTS]

    @classmethod
    def of(cls, rows: Sequence[Sequence[Token]]) -> "Flat":
        tokens = list(chain.from_iterable(rows))
        mixtures = [token for token in dict.fromkeys(tokens) if type(token) is Mixture]
        numbers: dict[Token, int] = {each: -1 - n for n, each in enumerate(mixtures)}
        ids = np.fromiter(map(numbers.get, tokens, tokens), np.int64, len(tokens))
        parts = np.array([each.ids for each in mixtures], np.int64).reshape(-1, PARTS)
        weights = np.array([each.weights for each in mixtures], np.float32).reshape(-1, PARTS)
        return cls(ids, parts, weights)
