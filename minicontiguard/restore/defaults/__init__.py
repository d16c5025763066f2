"""What a new restorer starts from. A saved one has its own copy of all this, and never looks here."""

import json
import math
import re
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from string import ascii_lowercase
from typing import Any

from minicontiguard.restore.channel import trick_of
from minicontiguard.restore.glyphs import Glyphs
from minicontiguard.restore.language import default_state
from minicontiguard.restore.settings import Settings
from minicontiguard.restore.tricks import RESPELL

LETTER_COSTS = dict.fromkeys(ascii_lowercase, 11.0) | {"a": 4.0, "i": 4.5}
INFORMAL_COST = 10.0  # of the words in words.txt, which encyclopaedias and books rarely print
RARE_COST = 14.0  # of those in rare.txt, and of any abusive word that no other list has
UNIGRAM_SPACE = "▁"
LATER_SPELLING_COST = 0.3  # more, for each earlier meaning that a spelling has


def new_state(vocabulary: Mapping[str, int]) -> dict[str, Any]:
    settings = Settings()
    unicode = unicode_tables()
    return {
        "settings": json.loads(json.dumps(asdict(settings))),  # with lists for tuples, as it will be loaded
        "unicode": unicode,
        "language": default_state(Glyphs(unicode)),
        "fonts": [font(line) for line in lines("fonts")],
        "censored": listed("censored"),
        "abusive": listed("abusive"),
        "prior": prior(vocabulary, settings),
        "spellings": spellings(settings),
        "counts": {},
        "pairs": {},
        "slang": {},
        "alphabets": [],
    }


def unicode_tables() -> dict[str, Any]:
    return json.loads(read("characters.json")) | {"emoji": json.loads(read("emoji.json"))}


def upgraded(state: Mapping[str, Any]) -> dict[str, Any]:
    """The state of a model folder in format 1, which held only what was learnt, with today's defaults for the rest."""
    new = new_state({})
    learnt = {name: state[name] for name in ("counts", "pairs", "slang", "alphabets")}
    return new | learnt | {name: new[name] | state[name] for name in ("prior", "spellings")}


def prior(vocabulary: Mapping[str, int], settings: Settings) -> dict[str, float]:
    """A vocabulary lists its words by falling frequency, and Zipf's law does the rest."""
    word = re.compile(settings.word)
    tokens = [token.lower() for token in sorted(vocabulary, key=vocabulary.__getitem__)]
    if UNIGRAM_SPACE + "the" in vocabulary:  # Unigram marks the pieces that begin a word, and WordPiece the others
        tokens = [token[1:] for token in tokens if token.startswith(UNIGRAM_SPACE)]
    words = dict.fromkeys(
        token for token in tokens if word.fullmatch(token) and 1 < len(token) <= settings.longest_word
    )
    costs = LETTER_COSTS | {word: round(math.log(10 * (rank + 2)), 2) for rank, word in enumerate(words)}
    for informal in listed("words") + listed("censored"):
        costs[informal] = min(costs.get(informal, math.inf), INFORMAL_COST)
    return dict.fromkeys(listed("rare") + listed("abusive"), RARE_COST) | costs


def spellings(settings: Settings) -> dict[str, dict[str, float]]:
    found: dict[str, dict[str, float]] = {}
    for letters, *ways in map(str.split, lines("spellings") + lines("lookalikes")):
        for written in ways:
            meanings = found.setdefault(written, {})
            cost = settings.respell_cost if trick_of(written, letters) == RESPELL else settings.lookalike_cost
            meanings.setdefault(letters, round(cost + LATER_SPELLING_COST * len(meanings), 2))
    return found


def font(alphabet: str) -> dict[str, str]:
    return {glyph: letter for glyph, letter in zip(alphabet, ascii_lowercase, strict=True) if not glyph.isascii()}


def listed(name: str) -> list[str]:
    return read(f"{name}.txt").split()


def lines(name: str) -> list[str]:
    return [line for line in read(f"{name}.txt").splitlines() if not line.startswith("#")]


def read(name: str) -> str:
    return Path(__file__).with_name(name).read_text("utf-8")
