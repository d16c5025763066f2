"""Training text of our own that parts toxicity from what merely tends to come with it.

In scraped comments a mention of identity, a short text and a rude-looking name are all signs of abuse, and a detector
learns them as such. Here each appears on both sides, so it stops being evidence.
"""

import random
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from minicontiguard.data import starter
from minicontiguard.data.perturb import RATES, perturb
from minicontiguard.data.records import FINE_LABELS, Dataset, Example

IDENTITY_SHARE, NAME_SHARE, PADDED_SHARE, DISGUISED_SHARE = 0.38, 0.1, 0.15, 0.12
TOXIC_WEIGHT = 1.7  # of an identity frame, which makes up for the discount that scoring gives a short, plain text
SWEARING = re.compile(r"\b(\w*(fuck|shit|damn)\w*|(bad)?ass|arse|bitch\w*|crap\w*|bastards?|piss\w*|bollocks)\b", re.I)
IDENTITY_HATE = tuple(1 if name == "identity_hate" else None for name in FINE_LABELS)


@cache
def rows(name: str) -> list[dict[str, str]]:
    header, *lines = (line.split("\t") for line in (starter.CORPUS / f"{name}.tsv").read_text("utf-8").splitlines())
    return [dict(zip(header, line, strict=True)) for line in lines]


def fill(frame: str, rng: random.Random) -> str:
    """Put an identity or a name in each slot. The choice ignores the label, which is the whole point."""

    def replacement(slot: re.Match[str]) -> str:
        article, word = slot[1] or "", rng.choice(rows("names" if slot[2] == "name" else "identities"))[slot[2]]
        return (f"{article[0]}n " if article and re.match("(?!eu|u[kn])[aeiou]", word.lower()) else article) + word

    return re.sub(r"(\b[Aa] )?\{(\w+)\}", replacement, frame)


def labelled(kind: str) -> list[Example]:
    return [Example(row["text"], int(row["label"])) for row in rows(f"counterfactual-{kind}")]


class Counterfactuals:
    def __init__(self, dataset: Dataset) -> None:
        """Whatever the data set itself holds is left out, so that no test comment is ever trained on."""
        held = {e.original or e.text for d in dataset.domains for split in (d.train, d.valid, d.test) for e in split}
        self.identity = [replace(frame, fine=IDENTITY_HATE) if frame.label else frame for frame in labelled("identity")]
        self.naming, plain = labelled("names"), labelled("plain") + starter.comments()
        # Whether friendly swearing is toxic differs from site to site, so that is for the data to say.
        self.plain = [e for e in plain if e.text not in held and (e.label or not SWEARING.search(e.text))]
        self.padding = [example.text for example in self.plain if not example.label]

    def draw(self, count: int, met: Sequence[str], rng: random.Random) -> list[Example]:
        """About `count` examples. Some, of either label, are disguised in those of the nine ways that were `met`."""
        weights = [TOXIC_WEIGHT if frame.label else 1 for frame in self.identity]
        frames = rng.choices(self.identity, weights, k=round(count * IDENTITY_SHARE))
        frames += rng.choices(self.naming, k=round(count * NAME_SHARE))
        examples = [replace(frame, text=fill(frame.text, rng)) for frame in frames]
        examples += rng.sample(self.plain, min(count - len(frames), len(self.plain)))
        examples = [self.padded(example, rng) if rng.random() < PADDED_SHARE else example for example in examples]
        kinds = [kind for kind in met if kind in RATES]
        return [
            replace(example, text=perturb(example.text, rng.choice(kinds), rng), original=example.text)
            if kinds and rng.random() < DISGUISED_SHARE
            else example
            for example in examples
        ]

    def padded(self, example: Example, rng: random.Random) -> Example:
        """The example among harmless sentences, which neither excuse an insult nor make one."""
        sentences = rng.choices(self.padding, k=rng.randint(1, 7))
        sentences.insert(rng.randint(0, len(sentences)), example.text)
        return replace(example, text=" ".join(sentences))
