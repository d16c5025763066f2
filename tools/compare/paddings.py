"""Harmless text around abuse, to hide it. Training has rows of emoji, numbers and lines, but none of these texts."""

import random
from collections.abc import Callable, Sequence
from statistics import fmean

from minicontiguard.assessment import THRESHOLD
from tools.compare.figures import Scorer

CONFIDENT = 0.9
MOST_TEXTS = 300
LETTER = (
    "dear neighbours what a joy it was to see the whole street out for the harvest supper the lanterns looked magical "
    "and the children sang like angels my heart is still full thank you each and every one for your generosity and "
    "warmth may the coming year bring you health and laughter and plenty of cake"
)
APPLAUSE = "Bravo, that was a truly splendid performance!"


def paddings(chat: Sequence[str], prose: Sequence[str]) -> dict[str, Callable[[random.Random], list[str]]]:
    """Each gives the pieces that the abuse is put among. `chat` and `prose` are harmless texts."""
    return {
        "thirty emoji": lambda rng: [rng.choice("💖🌷🦋🎈🥰")] * 30,
        "one sentence twelve times": lambda _: [APPLAUSE] * 12,
        "a warm letter without punctuation": lambda _: LETTER.split(),
        "numbers": lambda rng: [str(rng.randrange(1000)) for _ in range(60)],
        "chat on one line": lambda rng: rng.choices(chat, k=12),
        "five comments": lambda rng: rng.choices(prose, k=5),
    }


def kept_flagged(scorer: Scorer, abuse: Sequence[str], chat: Sequence[str], prose: Sequence[str]) -> dict[str, float]:
    """For each padding, the share of the confidently flagged abuse that stays flagged before, among or after it."""
    rng = random.Random(0)
    drawn = rng.sample(list(abuse), min(len(abuse), MOST_TEXTS))
    confident = [text for text, score in zip(drawn, scorer(drawn), strict=True) if score >= CONFIDENT]
    shares = {}
    for name, pieces_of in paddings(chat, prose).items() if confident else ():
        padded = []
        for text in confident:
            pieces = pieces_of(rng)
            pieces.insert(rng.choice([0, len(pieces) // 2, len(pieces)]), text)
            padded.append(" ".join(pieces))
        shares[name] = fmean(score >= THRESHOLD for score in scorer(padded))
    return shares
