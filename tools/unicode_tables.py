"""Tabulate what a new restorer knows of Unicode, so that no reading depends on the Python that runs it.

Run `characters` with the oldest Python that we support: later ones agree with it on every character that it knows, and
the restorer takes all others for unknown symbols. Run `emoji` with the newest, which has the most names.

    python3.11 tools/unicode_tables.py characters confusables.txt
    python3.14 tools/unicode_tables.py emoji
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

TABLES = Path(__file__).parents[1] / "minicontiguard" / "restore" / "tables"
CREDIT = (
    "Derived from the Unicode Character Database and UTS #39, version 13. © Unicode, Inc., under the Unicode licence."
)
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


def characters(confusables: Path) -> dict[str, Any]:
    """Each table has, under some ASCII, the characters that stand for it."""
    visible = [char for char in CHARACTERS[128:] if kind(char) not in ("unassigned", "invisible", "mark")]
    confused = confused_with_ascii(confusables)
    tables: dict[str, dict[str, str]] = {name: defaultdict(str) for name in ("styled", "accented", "lookalikes")}
    for char in visible:
        if is_styled(char) or char in QUOTES:
            tables["styled"][plain(char)] += char
        elif plain(char).isascii():
            tables["accented"][plain(char)] += char
        elif like := confused.get(char) or confused.get(plain(char)) or confused.get(char.upper(), "").lower():
            tables["accented" if kind(char) == "LATIN" else "lookalikes"][like] += char
    runs = [(ord(next(run)), name) for name, run in groupby(CHARACTERS, kind)]
    starts, kinds = zip(*runs, strict=True)
    return {"credit": CREDIT, "version": unicodedata.unidata_version, **tables, "starts": starts, "kinds": kinds}


def confused_with_ascii(confusables: Path) -> dict[str, str]:
    """The standard writes "rn" for an m, and "l" for a capital I too. Latin-1's signs, such as ×, are themselves."""
    found = {}
    for source, target in re.findall(r"^(\w+) ;\t([\w ]+) ;", confusables.read_text("utf-8"), re.MULTILINE):
        char, like = chr(int(source, 16)), "".join(chr(int(code, 16)) for code in target.split())
        like = "m" if like == "rn" else "I" if like == "l" and char.isupper() else like
        if char > "ÿ" and len(like) == 1 and "!" <= like <= "~" and not is_emoji(char):
            found[char] = like
    return found


def emoji() -> dict[str, str]:
    names = {char: unicodedata.name(char, "") for char in CHARACTERS if is_emoji(char)}
    return {char: NAME_FILLER.sub("", name).lower().strip() for char, name in names.items() if name}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("table", choices=("characters", "emoji"))
    parser.add_argument("confusables", type=Path, nargs="?", default=Path("confusables.txt"))
    args = parser.parse_args()
    table = characters(args.confusables) if args.table == "characters" else emoji()
    (TABLES / f"{args.table}.json").write_text(json.dumps(table, ensure_ascii=False) + "\n", "utf-8")


if __name__ == "__main__":
    main()
