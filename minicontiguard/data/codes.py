"""Two disguises whose keys we made up, so that a detector can read them only once it has learnt them from examples.

Neither sees a label, and both disguise harmless comments as much as toxic ones. `perturb` does not offer them:
each has one fixed key, which says nothing of how a detector stands up to disguises in general.
"""

import math
import random
from collections.abc import Callable
from functools import cache
from pathlib import Path
from string import ascii_lowercase
from typing import NamedTuple

from minicontiguard.data.perturb import WORD

CODEBOOK = Path(__file__).parent / "corpus" / "starter-codebook.tsv"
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
