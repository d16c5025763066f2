"""What a new restorer starts from. A saved one has its own copy of all this, and never looks here."""

import json
import math
from collections.abc import Container, Mapping
from dataclasses import asdict, replace
from pathlib import Path
from string import ascii_lowercase
from typing import Any

from tokenizers import Tokenizer

from minicontiguard.restore.lexicon import WORD
from minicontiguard.restore.settings import RestorerSettings

TABLES = Path(__file__).with_name("tables")
LETTER_COSTS = dict.fromkeys(ascii_lowercase, 11.0) | {"a": 4.0, "i": 4.5}
WORD_START = "▁"  # of a Unigram piece


def new_state(tokenizer: Tokenizer, multilingual: bool = False, own_words: int = 0) -> dict[str, Any]:
    """It knows the tokenizer's whole words, and has seen no data."""
    settings = RestorerSettings(multilingual, own_words)
    if multilingual:  # each word is rarer among many languages, and so must nonsense be
        settings = replace(settings, nonsense_cost=6.0, glyph_cost=3.5)
    return {
        "settings": json.loads(json.dumps(asdict(settings))),  # with lists for tuples, as it will be loaded
        "characters": character_tables(multilingual, tokenizer.get_vocab()),
        "fonts": [] if multilingual else [font(line) for line in lines("fonts")],
        "prior": prior(tokenizer),
        "counts": {},  # of the comments that have each word
        "own": [],  # the words that have an embedding of their own, in the order of their rows
        "slang": {},  # how often a spelling stood for each meaning
        "alphabets": [],
    }


def character_tables(multilingual: bool, vocabulary: Container[str]) -> dict[str, Any]:
    """An emoji is read by its name, unless the tokenizer has a piece for it."""
    tables = json.loads((TABLES / "characters.json").read_bytes())
    names = json.loads((TABLES / "emoji.json").read_bytes())
    lookalikes = {"LATIN": by_character(tables["lookalikes"]), "CYRILLIC": {}, "GREEK": {}}
    for script, *entries in map(str.split, lines("lookalikes")):
        for letter, other in ((entry[0], other) for entry in entries for other in entry[1:]):
            lookalikes[script].setdefault(other, letter.upper() if other.isupper() else letter)
            lookalikes[script].setdefault(other.upper(), letter.upper())
    return tables | {
        "accented": {} if multilingual else tables["accented"],
        "lookalikes": {
            script: {char: letter for char, letter in table.items() if len(char) == 1}
            for script, table in lookalikes.items()
            if multilingual or script == "LATIN"
        },
        "emoji": {emoji: name for emoji, name in names.items() if not (multilingual and emoji in vocabulary)},
    }


def by_character(table: Mapping[str, str]) -> dict[str, str]:
    return {char: plain for plain, chars in table.items() for char in chars}


def prior(tokenizer: Tokenizer) -> dict[str, float]:
    """The cost of each whole word. Unigram stores it. WordPiece lists words by frequency, and Zipf's law gives it."""
    model = json.loads(tokenizer.to_str())["model"]
    if model["type"] == "Unigram":
        likeliest_last = sorted(model["vocab"], key=lambda entry: entry[1])
        costs = {piece[1:].lower(): -score for piece, score in likeliest_last if piece.startswith(WORD_START)}
        return LETTER_COSTS | {word: round(cost, 2) for word, cost in costs.items() if WORD.fullmatch(word)}
    tokens = (token.lower() for token in sorted(model["vocab"], key=model["vocab"].get))
    words = dict.fromkeys(token for token in tokens if len(token) > 1 and token.isascii() and token.isalpha())
    return LETTER_COSTS | {word: round(math.log(10 * (rank + 2)), 2) for rank, word in enumerate(words)}


def font(alphabet: str) -> dict[str, str]:
    return {glyph: letter for glyph, letter in zip(alphabet, ascii_lowercase, strict=True) if not glyph.isascii()}


def lines(name: str) -> list[str]:
    return [line for line in (TABLES / f"{name}.txt").read_text("utf-8").splitlines() if not line.startswith("#")]
