"""The built-in demonstration data: one small corpus, split once and disguised in DynEscape's nine ways and two more."""

import random
from collections.abc import Sequence
from pathlib import Path

from minicontiguard.data.codes import CODES
from minicontiguard.data.names import choose
from minicontiguard.data.perturb import perturb
from minicontiguard.data.splits import assign
from minicontiguard.records import DOMAINS, FINE_LABELS, SPLITS, Dataset, Domain, Example

CORPUS = Path(__file__).parent / "corpus"
ORDER = (*DOMAINS[:2], *CODES, *DOMAINS[2:])  # the codes come early, so that later moments can forget them
SIZES = {"train": 600, "valid": 100, "test": 200}  # per domain, half of them toxic
# Settings for learning all its domains in about five minutes: one pass over each, and half the test texts after it.
DEMONSTRATION = {"min_steps": 16, "eval_sample": 100}
TAGS = "sotih"  # the corpus's letters for FINE_LABELS
NOTES = (
    "Data: the starter corpus, model-written and model-labelled comments disguised by this program.",
    "Its alphabet and codeword domains have made-up keys, which a detector can read only once it has learnt them.",
    "It is a demonstration, and its figures say little about real comments; --data dynescape gets the real benchmark.",
)


def comments() -> list[Example]:
    """The corpus as it was written, undisguised."""
    harmless = [Example(line, 0, fine=(0,) * len(FINE_LABELS)) for line in _lines("starter-harmless.tsv")]
    tagged = (line.split("\t") for line in _lines("starter-toxic.tsv"))
    return harmless + [Example(text, 1, fine=tuple(int(tag in tags) for tag in TAGS)) for tags, text in tagged]


def _lines(name: str) -> list[str]:
    return (CORPUS / name).read_text(encoding="utf-8").splitlines()[1:]


def read(names: Sequence[str] | None, test_only: bool) -> Dataset:
    """All domains draw on the same three pools, so none trains on a comment that another is tested on."""
    corpus = comments()
    pools: dict[str, list[Example]] = {split: [] for split in SPLITS}
    for example, split in zip(corpus, assign([("starter", example) for example in corpus]), strict=True):
        pools[split].append(example)
    domains = [
        Domain(name, *([] if test_only and split != "test" else _draw(name, split, pools[split]) for split in SPLITS))
        for name in (ORDER if names is None else choose(names, ORDER))
    ]
    return Dataset(domains, list(NOTES))


def _draw(domain: str, split: str, pool: list[Example]) -> list[Example]:
    rng = random.Random(f"{domain}/{split}")
    by_label = [[example for example in pool if example.label == label] for label in (0, 1)]
    each = min(SIZES[split] // 2, *map(len, by_label))
    drawn = [example for examples in by_label for example in rng.sample(examples, each)]
    rng.shuffle(drawn)
    return [Example(_disguised(clear.text, domain, rng), clear.label, clear.text, clear.fine) for clear in drawn]


def _disguised(text: str, domain: str, rng: random.Random) -> str:
    return CODES[domain](text, rng) if domain in CODES else perturb(text, domain, rng)
