"""Training text of our own that parts toxicity from what merely tends to come with it.

In scraped comments a mention of identity, a short text and a rude-looking name are all signs of abuse, and a detector
learns them as such. Here each appears on both sides, so it stops being evidence.
"""

import random
import re
from functools import cache
from pathlib import Path

from minicontiguard.data.records import FINE_LABELS, Example

CORPUS = Path(__file__).parent / "corpus"
IDENTITY_HATE = tuple(1 if name == "identity_hate" else None for name in FINE_LABELS)


@cache
def rows(name: str) -> list[dict[str, str]]:
    header, *lines = (line.split("\t") for line in (CORPUS / f"{name}.tsv").read_text("utf-8").splitlines())
    return [dict(zip(header, line, strict=True)) for line in lines]


def fill(frame: str, rng: random.Random) -> str:
    """Put an identity in each slot. The choice ignores the label, which is the whole point."""

    def replacement(slot: re.Match[str]) -> str:
        article, word = slot[1] or "", rng.choice(rows("identities"))[slot[2]]
        return (f"{article[0]}n " if article and re.match("(?!eu|u[kn])[aeiou]", word.lower()) else article) + word

    return re.sub(r"(\b[Aa] )?\{(\w+)\}", replacement, frame)


def draw(count: int, rng: random.Random) -> list[Example]:
    """Up to `count` examples, no sentence twice."""
    pool = rows("counterfactual-identity") + rows("counterfactual-plain")
    examples = []
    for row in rng.sample(pool, min(count, len(pool))):
        text, label = fill(row["text"], rng), int(row["label"])
        hateful = label and text != row["text"]
        examples.append(Example(text, label, fine=IDENTITY_HATE) if hateful else Example(text, label))
    return examples
