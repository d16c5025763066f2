"""Text for a detector to rehearse while it learns. Its labels go unread: the detector is held to its old verdicts."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from minicontiguard.data.counterfactuals import Counterfactuals
from minicontiguard.data.records import DOMAINS, Example

SHORTEST, LONGEST = 3, 40  # words of babble
LONG_WORD = re.compile("[a-z]{5,}")


def rehearsal_texts(count: int, ours: Counterfactuals, pairs: Mapping[str, int], rng: random.Random) -> list[Example]:
    """Half are our own sentences. Half are babble, which brings in the words of the sites that the detector knows."""
    babbled = [Example(text, 0) for text in babble(count // 2, pairs, rng)] if pairs else []
    return babbled + ours.draw(count - len(babbled), DOMAINS, rng)


def decoys(count: int, lesson: Sequence[Example], rng: random.Random) -> list[Example]:
    """The lesson's texts, with half of the word that it dwells on changed.

    Otherwise a lesson on "florbin" would teach its sentences and its syllables too, and "Corbin" would be an insult.
    """
    texts = [example.text.lower() for example in lesson]
    uses = Counter(word for text in texts for word in dict.fromkeys(LONG_WORD.findall(text)))
    places = [(t, word) for t in texts for word in LONG_WORD.findall(t) if uses[word] >= max(3, len(texts) / 6)]
    found = []
    for text, word in rng.choices(places, k=count) if places else ():
        half, syllable = len(word) // 2, "".join(map(rng.choice, ("bcdghjklmprstvz", "aeiou", "klmnprst")))
        found.append(Example(text.replace(word, rng.choice([syllable + word[half:], word[:half] + syllable])), 0))
    return found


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
