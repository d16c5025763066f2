"""Choosing text for a detector to rehearse while it learns, so that it learns no more than it was taught."""

import math
import random
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain, islice, pairwise, zip_longest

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


def babble(count: int, pairs: Mapping[str, int], words: Sequence[str], rng: random.Random) -> list[str]:
    """Random walks over the restorer's counts of word pairs, which bring in the talk of the sites that it knows.

    Only common words are stored in pairs, so now and then a walk jumps to any of the `words`.
    """
    following: dict[str, dict[str, int]] = defaultdict(dict)
    for pair, times in pairs.items():
        before, word = pair.split()
        following[before][word] = times
    starts = list(following)

    def after(word: str) -> str:
        if word not in following:
            return rng.choice(starts)
        if rng.random() < RARE_SHARE:
            return rng.choice(words)
        return rng.choices(list(following[word]), list(following[word].values()))[0]

    walks = []
    for _ in range(count):
        walk = [rng.choice(starts)]
        for _ in range(rng.randrange(SHORTEST, LONGEST) - 1):
            walk.append(after(walk[-1]))
        walks.append(" ".join(walk))
    return walks
