"""1:1 balancing, and dealing the comments out to domains."""

import random
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from minicontiguard.data.build.comments import Comment
from minicontiguard.data.build.settings import SMALLEST_SIZE, Settings
from minicontiguard.errors import UserError


class Pair(NamedTuple):
    harmless: Comment
    toxic: Comment


Slot = list[Pair]  # the candidates for one toxic and one harmless row, all of about one length


def balance(comments: Sequence[Comment], rng: random.Random) -> list[Pair]:
    """Each comment of the rarer label, in random order, with the unused one of the other that is nearest in length.

    Harmless comments tend to be longer. Drawn at random, they would be known by their number of disguised words.
    """
    shuffled = rng.sample(comments, len(comments))
    rarer, commoner = sorted(([each for each in shuffled if each.label == label] for label in (1, 0)), key=len)
    unused = defaultdict(list)
    for comment in commoner:
        unused[len(comment.words)].append(comment)
    lengths = sorted(unused)
    pairs = []
    for comment in rarer:
        wanted = len(comment.words)
        place = bisect_left(lengths, wanted)
        _, nearest = min((abs(length - wanted), length) for length in lengths[max(place - 1, 0) : place + 1])
        partner = unused[nearest].pop()
        if not unused[nearest]:
            lengths.remove(nearest)
        pairs.append(Pair(partner, comment) if comment.label else Pair(comment, partner))
    return pairs


def deal(pairs: Sequence[Pair], domains: Sequence[str], settings: Settings) -> dict[str, list[Slot]]:
    """Give no pair to two domains. When pairs run short, spare candidates go first, and then rows."""
    each = min(len(pairs) // len(domains), settings.size // 2 * settings.candidates)
    slots = min(each, settings.size // 2)
    if 2 * slots < SMALLEST_SIZE:
        raise UserError(
            f"cleaning leaves {len(pairs)} comments of the rarer label, and each domain needs {SMALLEST_SIZE // 2}; "
            "give more comments, name fewer --domains or raise --longest"
        )
    dealt = {}
    for number, domain in enumerate(domains):
        own = sorted(pairs[number :: len(domains)][:each], key=lambda pair: len(pair.toxic.words))
        dealt[domain] = [own[each * n // slots : each * (n + 1) // slots] for n in range(slots)]
    return dealt
