"""1:1 balancing, and dealing the comments out to domains."""

import random
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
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
    toxic = [comment for comment in shuffled if comment.label]
    harmless = [comment for comment in shuffled if not comment.label]
    rarer, commoner = sorted([toxic, harmless], key=len)
    unused = defaultdict(list)
    for comment in commoner:
        unused[len(comment.words)].append(comment)
    lengths = sorted(unused)
    pairs = []
    for comment in rarer:
        nearest = _nearest(lengths, len(comment.words))
        partner = unused[nearest].pop()
        if not unused[nearest]:
            lengths.remove(nearest)
        pairs.append(Pair(partner, comment) if comment.label else Pair(comment, partner))
    return pairs


def _nearest(lengths: list[int], wanted: int) -> int:
    """Of these sorted lengths; the shorter one in a tie."""
    place = bisect_left(lengths, wanted)
    neighbours = lengths[max(place - 1, 0) : place + 1]
    return min(neighbours, key=lambda length: abs(length - wanted))


def deal(pairs: Sequence[Pair], domains: Sequence[str], settings: Settings) -> dict[str, list[Slot]]:
    """Give no pair to two domains. When pairs run short, spare candidates go first, and then rows."""
    slots_wanted = settings.size // 2
    pairs_each = min(len(pairs) // len(domains), slots_wanted * settings.candidates)
    slots = min(pairs_each, slots_wanted)
    if 2 * slots < SMALLEST_SIZE:
        raise UserError(
            f"cleaning leaves {len(pairs)} comments of the rarer label, and each domain needs {SMALLEST_SIZE // 2}; "
            "give more comments, name fewer --domains or raise --longest"
        )
    dealt = {}
    for number, domain in enumerate(domains):
        own = pairs[number :: len(domains)][:pairs_each]
        by_length = sorted(own, key=lambda pair: len(pair.toxic.words))
        bounds = [pairs_each * n // slots for n in range(slots + 1)]
        dealt[domain] = [by_length[start:end] for start, end in pairwise(bounds)]
    return dealt
