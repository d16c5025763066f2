"""Tabulate what a new restorer knows of Unicode, so that no reading depends on the Python that runs it.

Run `characters` with the oldest Python that we support: later ones agree with it on every character that it knows, and
the restorer takes all others for unknown symbols. Run `emoji` with the newest, which has the most names.

    python3.11 tools/unicode_tables.py characters
    python3.14 tools/unicode_tables.py emoji
    python tools/unicode_tables.py lookalikes confusables.txt
"""

import argparse
import json
import re
import sys
import unicodedata
from collections import defaultdict
from itertools import groupby
from pathlib import Path
from typing import Any

DEFAULTS = Path(__file__).parents[1] / "minicontiguard" / "restore" / "defaults"
CHARACTERS = [chr(code) for code in range(sys.maxunicode + 1)]

LETTER_IN_NAME = re.compile(r"LATIN (?:SMALL |CAPITAL )*LETTER (?:SMALL CAPITAL |DOTLESS |SCRIPT |BARRED )?([A-Z])\b")
NAME_FILLER = re.compile(r"\b(SIGN|SYMBOL|HEAVY|BLACK|WHITE|EMOJI MODIFIER.*)\b ?")  # black and white are ink, not skin
BLANKS = "\u115f\u1160\u2800\u3164\uffa0"  # they show as nothing, yet count as letters or symbols
QUOTES = dict.fromkeys("‘’‛ʼʹ′´ˈ", "'") | dict.fromkeys("“”„‟", '"') | dict.fromkeys("‐‑‒–—―−", "-")
EMOJI_BLOCKS = (("\u2600", "\u2767"), ("\u2b50", "\u2b55"), ("\U0001f300", "\U0001faff"))
WRITTEN_TOGETHER = {"HIRAGANA": "CJK", "KATAKANA": "CJK", "KATAKANA-HIRAGANA": "CJK", "IDEOGRAPHIC": "CJK"}


def is_emoji(char: str) -> bool:
    return any(first <= char <= last for first, last in EMOJI_BLOCKS)


def kind(char: str) -> str:
    """A letter's script, or else `symbol`, `mark` (a script's own vowel sign), `invisible` or `unassigned`."""
    category, name = unicodedata.category(char), unicodedata.name(char, "")
    if category == "Cn":
        return "unassigned"
    if category in ("Cc", "Cf", "Cs") or char in BLANKS:
        return "invisible"
    if category.startswith("M"):
        return "invisible" if name.startswith(("COMBINING", "VARIATION", "MUSICAL")) else "mark"
    if not char.isalpha():
        return "symbol"
    script = name.partition(" ")[0] or "TANGUT"  # the only letters without names
    return WRITTEN_TOGETHER.get(script, script)


def plain(char: str) -> str:
    """A character without style or accent: "𝕚", "ⓘ", "ɪ" and "í" are "i"."""
    if char in QUOTES:
        return QUOTES[char]
    name = unicodedata.name(char, "")
    if letter := LETTER_IN_NAME.search(name):
        return letter[1] if "CAPITAL LETTER" in name else letter[1].lower()
    parts = "".join(part for part in unicodedata.normalize("NFKD", char) if not unicodedata.combining(part))
    if name.startswith(("HANGUL", "CJK", "ARABIC")) or is_emoji(char):
        return char
    return parts if 0 < len(parts) <= 3 and " " not in parts else char


def is_styled(char: str) -> bool:
    """Whether a character is a styled Latin letter or digit, and no part of some language's spelling."""
    if char < "À" or "\u1e00" <= char < "\u1f00" or not (plain(char).isascii() and plain(char).isalnum()):
        return False
    is_exotic_letter = char >= "\u0250" and "LETTER" in unicodedata.name(char, "")
    return is_exotic_letter or unicodedata.normalize("NFKC", char) != char


def characters() -> dict[str, Any]:
    visible = [char for char in CHARACTERS if kind(char) not in ("unassigned", "invisible", "mark")]
    changed = [char for char in visible if plain(char) != char]
    forms: dict[str, dict[str, str]] = {"styled": defaultdict(str), "accented": defaultdict(str)}
    for char in changed:
        forms["styled" if is_styled(char) else "accented"][plain(char)] += char
    runs = [(ord(next(run)), name) for name, run in groupby(CHARACTERS, kind)]
    return {
        "version": unicodedata.unidata_version,
        **forms,
        "indivisible": "".join(char for char in changed if char.isalpha() and not unicodedata.decomposition(char)),
        "starts": [start for start, _ in runs],
        "kinds": [name for _, name in runs],
    }


def emoji() -> dict[str, str]:
    names = {char: unicodedata.name(char, "") for char in CHARACTERS if is_emoji(char)}
    return {char: NAME_FILLER.sub("", name).lower().strip() for char, name in names.items() if name}


def lookalikes(confusables: Path) -> str:
    """The characters that UTS #39 confuses with one Latin letter, unless that letter is their plain form anyway."""
    found: dict[str, list[str]] = defaultdict(list)
    for source, target in re.findall(r"^(\w+) ;\t(\w+) ;", confusables.read_text("utf-8"), re.MULTILINE):
        char, letter = plain(chr(int(source, 16))).lower(), chr(int(target, 16)).lower()
        if "a" <= letter <= "z" and len(char) == 1 and not char.isascii() and kind(char) not in ("mark", "invisible"):
            found[letter].append(char)
    found["i"] += found["l"]  # the standard takes a capital I for an l
    credit = "# Derived from confusables.txt of UTS #39, version 13. © 2020 Unicode, Inc., under the Unicode licence."
    return "\n".join([credit, *(" ".join([letter, *dict.fromkeys(found[letter])]) for letter in sorted(found)), ""])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("table", choices=("characters", "emoji", "lookalikes"))
    parser.add_argument("confusables", type=Path, nargs="?", default=Path("confusables.txt"))
    args = parser.parse_args()
    if args.table == "lookalikes":
        (DEFAULTS / "lookalikes.txt").write_text(lookalikes(args.confusables), "utf-8")
    else:
        table = characters() if args.table == "characters" else emoji()
        (DEFAULTS / f"{args.table}.json").write_text(json.dumps(table, ensure_ascii=False) + "\n", "utf-8")


if __name__ == "__main__":
    main()
