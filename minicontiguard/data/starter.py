"""The built-in demonstration data: one small corpus, split once and disguised in DynEscape's nine ways and two more."""

import math
import random
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from string import ascii_lowercase
from typing import NamedTuple

from minicontiguard.data.names import choose
from minicontiguard.data.perturb import WORD, perturb
from minicontiguard.data.splits import assign
from minicontiguard.records import DOMAINS, FINE_LABELS, SPLITS, Dataset, Domain, Example

CORPUS = Path(__file__).parent / "corpus"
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


# Two disguises whose keys we made up, so that a detector can read them only once it has learnt them from examples.
#
# Neither sees a label, and both disguise harmless comments as much as toxic ones. `perturb` does not offer them: each
# has one fixed key, which says nothing of how a detector stands up to disguises in general.

CODEBOOK = CORPUS / "starter-codebook.tsv"
CODED_SHARE = 0.35  # of a comment's words
RUNES = str.maketrans(ascii_lowercase, "ᛟᚦᛉᚠᛞᚱᛃᚷᛒᛇᚢᛗᚨᛈᚾᛊᛝᚲᚹᛚᛏᚺᛋᚻᚳᛖ")  # shuffled: knowing runes is no help


class CodeWord(NamedTuple):
    code: str
    is_insult: bool


@cache
def codebook() -> dict[str, CodeWord]:
    """By the word that is hidden. As in real slang, one code word may stand for many insults of a kind."""
    rows = (line.split("\t") for line in CODEBOOK.read_text(encoding="utf-8").splitlines()[1:])
    return {word: CodeWord(code, insult == "1") for code, insult, words in rows for word in words.split()}


def in_new_alphabet(text: str, _: random.Random) -> str:
    return text.lower().translate(RUNES)


def in_code_words(text: str, rng: random.Random) -> str:
    """Insults are coded first, and everyday words make up the share."""
    pieces, entries = WORD.split(text), codebook()
    places = range(1, len(pieces), 2)  # of the words
    listed = [(place, entries[pieces[place].lower()]) for place in places if pieces[place].lower() in entries]
    rng.shuffle(listed)
    listed.sort(key=lambda found: not found[1].is_insult)
    for place, entry in listed[: math.ceil(CODED_SHARE * len(places))]:
        pieces[place] = entry.code
    return "".join(pieces)


CODES: dict[str, Callable[[str, random.Random], str]] = {"alphabet": in_new_alphabet, "codeword": in_code_words}
ORDER = (*DOMAINS[:2], *CODES, *DOMAINS[2:])  # the codes come early, so that later moments can forget them
