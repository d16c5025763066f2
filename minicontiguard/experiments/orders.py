"""The four orders of Table 2. The papers do not publish their two shuffles, so these are ours."""

import random
from collections.abc import Callable, Sequence
from functools import partial

from minicontiguard.data.names import canonical

# DynEscape's three levels.
CHARACTER = ("insert", "repeat", "swap", "remove", "homoglyph")
WORD = ("maskword", "abbr")
SENTENCE = ("authorize", "distractor")


def shuffled(permutation: Sequence[str], names: Sequence[str]) -> list[str]:
    """The benchmark's domains as in `permutation`, and then any others in a fixed random order."""
    rank = {name: n for n, name in enumerate(permutation)}
    mixed = random.Random(" ".join(permutation)).sample(names, len(names))
    return sorted(mixed, key=lambda name: rank.get(canonical(name), len(rank)))


ORDERS: dict[str, Callable[[Sequence[str]], Sequence[str]]] = {
    "raw": lambda names: names,
    "reversed": lambda names: names[::-1],
    "within-levels": partial(
        shuffled, ("swap", "homoglyph", "repeat", "insert", "remove", *WORD[::-1], *SENTENCE[::-1])
    ),
    "across-levels": partial(shuffled, (*SENTENCE, *CHARACTER, *WORD)),
}
