"""What Unicode itself says about a character: its plain form, whether it shows, and an emoji's name."""

import html
import re
import unicodedata
from functools import lru_cache
from urllib.parse import unquote

LETTER_IN_NAME = re.compile(
    r"(?:LATIN (?:SMALL |CAPITAL )*LETTER|INDICATOR SYMBOL LETTER) "
    r"(?:SMALL CAPITAL |DOTLESS |SCRIPT |BARRED )?([A-Z])\b"
)
MARKUP = re.compile(
    r"</?(b|i|u|em|strong|span|small|su[bp])>|&(?:#\d{2,6}|#x[\da-f]{2,5}|[a-z]{2,6});|%[4-7][\da-f]", re.I
)
BLANKS = "\u115f\u1160\u2800\u3164\uffa0"  # they show as nothing, yet count as letters or symbols
QUOTES = dict.fromkeys("‘’‛ʼʹ′´ˈ", "'") | dict.fromkeys("“”„‟", '"') | dict.fromkeys("‐‑‒–—―−", "-")
NAME_FILLER = re.compile(r"\b(SIGN|SYMBOL|HEAVY|BLACK|WHITE|EMOJI MODIFIER.*)\b ?")  # black and white are ink, not skin


@lru_cache(maxsize=1 << 14)
def plain(char: str) -> str:
    """A character without style or accent: "𝕚", "ⓘ", "ɪ" and "í" are "i"; marks and invisibles are ""."""
    if unicodedata.category(char) in ("Cc", "Cf", "Cs", "Mn", "Mc", "Me") or char in BLANKS:
        return ""
    if char.isascii() or char in QUOTES:
        return QUOTES.get(char, char)
    if letter := LETTER_IN_NAME.search(name := unicodedata.name(char, "")):
        return letter[1] if "CAPITAL LETTER" in name else letter[1].lower()
    parts = "".join(part for part in unicodedata.normalize("NFKD", char) if not unicodedata.combining(part))
    return parts if 0 < len(parts) <= 3 and " " not in parts and not is_emoji(char) else char


def unmarked(chunk: str) -> str:
    """A chunk as a browser would show it: `id<b></b>&#105;ot` is "idiot". Links stay whole."""
    if chunk.isalpha() or "://" in chunk:
        return chunk
    return MARKUP.sub(lambda code: "" if code[1] else html.unescape(unquote(code[0])), chunk)


def fold(chunk: str) -> str:
    return chunk if chunk.isascii() and chunk.isprintable() else "".join(map(plain, chunk))


def is_emoji(char: str) -> bool:
    return "\U0001f300" <= char <= "\U0001faff" or "\u2600" <= char <= "\u2767" or "\u2b50" <= char <= "\u2b55"


@lru_cache(maxsize=1 << 14)
def is_ordinary(char: str) -> bool:
    """Whether some language or typographer writes this character with nothing to hide."""
    category, name = unicodedata.category(char), unicodedata.name(char, "")
    if category[0] == "M":  # a script's own vowel signs, but not the marks that can be piled on any letter
        return not name.startswith(("COMBINING", "VARIATION", "MUSICAL"))
    if category[0] == "C" or char in BLANKS:
        return False
    styled = unicodedata.normalize("NFKC", char) != char or ("LETTER" in name and not "\x00" <= char < "\u0250")
    return not (styled and plain(char).isascii() and plain(char).isalnum()) or "\u1e00" <= char < "\u1f00" or char < "À"


def tidy(chunk: str, english: bool) -> str:
    """A chunk that needs no decoding: ordinary characters stay, the rest go plain, and each emoji is named once.

    In a word that is `english`, accents are ordinary (café) but letters such as ı and ø are not.
    """
    if chunk.isascii() and chunk.isprintable():
        return chunk
    parts, named = [], set()
    for char in chunk:
        if not is_emoji(char):
            alien = english and char.isalpha() and not unicodedata.decomposition(char)
            parts.append(char if is_ordinary(char) and not alien else plain(char))
        else:
            name = "" if char in named else NAME_FILLER.sub("", unicodedata.name(char, "")).lower()
            parts.append(f" {name} ")
            named.add(char)
    return " ".join("".join(parts).split())
