"""What a new neutral restorer starts from. A saved one has its own copy of all this, and never looks here."""

import json
from collections.abc import Container, Sequence
from dataclasses import asdict
from typing import Any

from minicontiguard.restore.defaults import lines, listed, unicode_tables
from minicontiguard.restore.glyphs import Glyphs
from minicontiguard.restore.neutral.settings import NeutralSettings

KIND = "neutral"
SCRIPTS = {  # as `Glyphs` names them. Every language writes some words in Latin letters.
    "ARABIC": "ar fa ku ps ur",
    "ARMENIAN": "hy",
    "BENGALI": "bn",
    "BOPOMOFO": "zh",
    "CJK": "ja ko zh",
    "CYRILLIC": "be bg kk ky mk mn ru sr uk",
    "DEVANAGARI": "hi mr ne",
    "ETHIOPIC": "am",
    "GEORGIAN": "ka",
    "GREEK": "el",
    "GUJARATI": "gu",
    "HANGUL": "ko",
    "HEBREW": "he yi",
    "MYANMAR": "my",
    "TAMIL": "ta",
    "TELUGU": "te",
    "THAI": "th",
}
OWN_LOOKALIKES = {  # what passes for a script's letters, the likeliest first, beyond what Unicode lists
    "LATIN": "0:o 1:il 3:e 4:a 5:s 7:t 8:b 9:g @:a $:s €:e !:i",
    "CYRILLIC": "0:о 1:іи 3:зе 4:ча 6:б 9:я @:а $:с €:е b:вьб u:иу n:пи i:іи d:д z:з l:л s:сѕ f:ф v:в g:гд",
    "GREEK": "0:ο 1:ι 3:εξ 4:α 8:θ @:α €:ε !:ι n:ην s:σς",
}

Lookalikes = dict[str, str]  # a character in lower case → the letters that it may stand for


def new_state(vocabulary: Container[str], languages: Sequence[str]) -> dict[str, Any]:
    unicode = unicode_tables()
    scripts = [script for script, users in SCRIPTS.items() if not set(languages).isdisjoint(users.split())]
    scripts = ["LATIN", *scripts]
    return {
        "kind": KIND,
        "settings": json.loads(json.dumps(asdict(NeutralSettings()))),  # with lists for tuples, as it will be loaded
        "unicode": unicode,
        "scripts": scripts,
        "named": "".join(emoji for emoji in unicode["emoji"] if emoji not in vocabulary),
        "lookalikes": {script: lookalikes(script, Glyphs(unicode)) for script in OWN_LOOKALIKES if script in scripts},
        "abusive": listed("censored") + listed("abusive"),  # which tells a row of flags from a word
        "telltales": {code: words for code, *words in map(str.split, lines("telltales")) if code not in languages},
        "alphabets": [],
    }


def lookalikes(script: str, glyphs: Glyphs) -> Lookalikes:
    """Two characters pass for each other if both pass for the same Latin letter."""
    found = dict(entry.split(":") for entry in OWN_LOOKALIKES[script].split())
    for letter, *ways in map(str.split, lines("lookalikes") + lines("spellings")):
        if len(letter) > 1:
            continue
        alike = [letter, *(way for way in ways if len(way) == 1 and not way.isascii())]
        meanings = [letter] if script == "LATIN" else [char for char in alike if glyphs.kind(char) == script]
        for char in alike:
            if meanings and glyphs.kind(char) not in (script, "symbol"):
                found[char] = "".join(dict.fromkeys([*found.get(char, ""), *meanings]))
    return found
