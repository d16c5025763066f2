"""Training text of our own that parts toxicity from what merely tends to come with it.

In scraped comments a mention of identity, a violent verb, "you are a" and a rude-looking name are all signs of abuse,
and a detector learns them as such. Here each appears on both sides, so it stops being evidence.

Each kind of text has a file, corpus/counterfactual-KIND.tsv, with the columns `label`, `tags` and `text`. The tags are
the letters of a toxic line's finer labels (`starter.TAGS`), "-" for none or "?" for unknown. A text may have slots.
Each language other than English has one such file, corpus/languages/CODE.tsv, with the offending words marked.
"""

import random
import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cache

from minicontiguard.data import starter
from minicontiguard.data.frames import CORPUS, SLOT, fill, retype, rows, unmark
from minicontiguard.data.perturb import RATES, perturb
from minicontiguard.data.records import Dataset, Example

SHARES = {  # of the draws, in percent
    "identity": 18,
    "slots": 14,  # the word in the slot alone decides the label, so its place is the offending span
    "threats": 12,
    "plain": 10,
    "games": 9,
    "everyday": 6,
    "self-harm": 6,
    "code": 5,
    "negation": 5,
    "insults": 4,
    "homonyms": 4,
    "self-deprecation": 3,
    "names": 2,
    "sexual": 2,
}
FOREIGN, FOREIGN_SHARE = "foreign", 150  # of a model that reads other languages, on top of those 100
MARKED_KINDS = ("slots", FOREIGN)  # whose marks enclose all that offends
FRAME_WEIGHT = 3  # against 1 for a fixed sentence, since a frame reads differently each time
DISGUISED_SHARE = 0.12
SWEARING = re.compile(r"\b(\w*(fuck|shit|damn)\w*|(bad)?ass|arse|bitch\w*|crap\w*|bastards?|piss\w*|bollocks)\b", re.I)


def lines(kind: str) -> list[Example]:
    """The sentences and unfilled frames of one kind."""
    return labelled_lines(f"counterfactual-{kind}")


def foreign_lines(languages: Collection[str]) -> list[Example]:
    """Our sentences in any of these languages but English, still with their marks."""
    written = sorted(path.stem for path in (CORPUS / "languages").glob("*.tsv"))
    return [line for code in written if code in languages for line in labelled_lines(f"languages/{code}")]


@cache
def labelled_lines(file: str) -> list[Example]:
    examples = []
    for row in rows(file):
        fine = tuple(None if row["tags"] == "?" else int(tag in row["tags"]) for tag in starter.TAGS)
        examples.append(Example(row["text"], int(row["label"]), fine=fine))
    return examples


class Counterfactuals:
    def __init__(self, dataset: Dataset, languages: Collection[str] = ()) -> None:
        """Any line that the data set itself holds is left out, so that its test comments are not trained on."""
        held = {e.original or e.text for d in dataset.domains for split in (d.train, d.valid, d.test) for e in split}
        kinds, self.shares = {kind: lines(kind) for kind in SHARES}, dict(SHARES)
        if foreign := foreign_lines(languages):
            kinds[FOREIGN], self.shares[FOREIGN] = foreign, FOREIGN_SHARE
        # The starter corpus calls friendly swearing harmless, which most sites do not.
        kinds["plain"] = kinds["plain"] + [e for e in starter.comments() if e.label or not SWEARING.search(e.text)]
        self.pools = {
            (kind, label): [line for line in kinds[kind] if line.label == label and unmark(line.text)[0] not in held]
            for kind in kinds
            for label in (0, 1)
        }
        english = (line for (kind, _), pool in self.pools.items() if kind != FOREIGN for line in pool)
        self.plain = [line for line in english if not SLOT.search(line.text)]

    def draw(self, count: int, met: Sequence[str], rng: random.Random) -> list[Example]:
        """`count` examples, half of each kind toxic. Some are disguised in those of the nine ways that were `met`."""
        disguises = [way for way in met if way in RATES]
        examples = []
        for (kind, label), size in self.sizes(count).items():
            for line in deal(self.pools[kind, label], size, rng):
                text, spans = unmark(retype(fill(line.text, rng), rng))
                if disguises and rng.random() < DISGUISED_SHARE:
                    examples.append(replace(line, text=perturb(text, rng.choice(disguises), rng), original=text))
                else:
                    examples.append(replace(line, text=text, spans=spans if kind in MARKED_KINDS and label else None))
        rng.shuffle(examples)
        return examples

    def sizes(self, count: int) -> dict[tuple[str, int], int]:
        """Each pool's part of `count`. Rounding the running total makes the parts add up."""
        total = sum(self.shares[kind] for kind, _ in self.pools)
        sizes, share_so_far = {}, 0
        for kind, label in self.pools:
            start = count * share_so_far // total
            share_so_far += self.shares[kind]
            sizes[kind, label] = count * share_so_far // total - start
        return sizes


def deal(pool: Sequence[Example], count: int, rng: random.Random) -> list[Example]:
    """Lines as from a shuffled deck, so that all are seen before the deck is dealt again."""
    deck = [line for line in pool for _ in range(FRAME_WEIGHT if SLOT.search(line.text) else 1)]
    whole_decks, rest = divmod(count, len(deck))
    return deck * whole_decks + rng.sample(deck, rest)
