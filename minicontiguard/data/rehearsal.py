"""Text for a detector to rehearse while it learns, none of which is anyone's comment."""

import random
from collections import defaultdict
from collections.abc import Mapping

from minicontiguard.data.counterfactuals import Counterfactuals
from minicontiguard.data.records import DOMAINS, Example

SHORTEST, LONGEST = 3, 40  # words of babble


def rehearsal_texts(count: int, ours: Counterfactuals, pairs: Mapping[str, int], rng: random.Random) -> list[Example]:
    """Half are our own sentences. Half are babble, which brings in the words of the sites that the detector knows."""
    babbled = [Example(text, 0) for text in babble(count // 2, pairs, rng)] if pairs else []  # the label goes unread
    return babbled + ours.draw(count - len(babbled), DOMAINS, rng)


def babble(count: int, pairs: Mapping[str, int], rng: random.Random) -> list[str]:
    """Random walks over the restorer's counts of word pairs."""
    following: dict[str, dict[str, int]] = defaultdict(dict)
    for pair, times in pairs.items():
        before, word = pair.split()
        following[before][word] = times
    starts = list(following)
    texts = []
    for _ in range(count):
        words = [rng.choice(starts)]
        for _ in range(rng.randrange(SHORTEST, LONGEST) - 1):
            choices = following.get(words[-1])
            words += rng.choices(list(choices), list(choices.values())) if choices else [rng.choice(starts)]
        texts.append(" ".join(words))
    return texts
