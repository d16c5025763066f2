"""Choosing text for a detector to rehearse while it learns, so that it learns no more than it was taught."""

import math
import random
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import accumulate, chain, islice, pairwise, zip_longest

import numpy as np

from minicontiguard.data.records import Example

SHORTEST, LONGEST = 3, 40  # words of babble
RARE_SHARE = 0.25  # of those


def nearest_of_other_label(count: int, lesson: Sequence[Example], pool: Sequence[Example]) -> list[Example]:
    """Each example's nearest text in the pool that has the other label, then each one's second nearest, and so on.

    Nearness is the cosine of TF-IDF vectors, which can search many more texts in a second than the encoder can read.
    """
    texts_with = defaultdict(list)
    for n, example in enumerate(pool):
        for term in terms(example.text):
            texts_with[term].append(n)
    weights = {term: math.log(1 + len(pool) / len(texts)) ** 2 for term, texts in texts_with.items()}
    norms = np.sqrt([1 + sum(weights[term] for term in terms(example.text)) for example in pool])
    labels = np.array([example.label for example in pool])

    rankings = []
    for example in lesson[:count]:
        products = np.zeros(len(pool))
        for term in terms(example.text):
            if term in weights:
                products[texts_with[term]] += weights[term]
        nearness = np.where(labels == example.label, 0, products / norms)
        ranked = np.argsort(-nearness, kind="stable")[:count]
        rankings.append(ranked[nearness[ranked] > 0].tolist())
    in_turn = (n for n in chain.from_iterable(zip_longest(*rankings)) if n is not None)
    return [pool[n] for n in islice(dict.fromkeys(in_turn), count)]


def terms(text: str) -> list[str]:
    """Its distinct words, and pairs of words."""
    words = re.findall(r"\w+", text.lower())
    return list(dict.fromkeys(words + [" ".join(pair) for pair in pairwise(words)]))


def babble(count: int, uses: Mapping[str, int], words: Sequence[str], rng: random.Random) -> list[str]:
    """Words drawn by the restorer's counts of their `uses`, which bring in the talk of the sites that it knows.

    Now and then it is any of the `words`, however rare.
    """
    common, totals = list(uses), list(accumulate(uses.values()))

    def word() -> str:
        return rng.choice(words) if rng.random() < RARE_SHARE else rng.choices(common, cum_weights=totals)[0]

    return [" ".join(word() for _ in range(rng.randrange(SHORTEST, LONGEST))) for _ in range(count)]
