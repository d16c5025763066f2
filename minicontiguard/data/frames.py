"""Frames are sentences with slots, such as "what a {praise}". This fills the slots and varies the typing."""

import random
import re
from collections import defaultdict
from functools import cache

from minicontiguard.data.starter import CORPUS

SLOT = re.compile(r"(\b[Aa] )?\{(\w+)\}")  # with the article before it, which may have to become "an"
VOWEL_SOUND = re.compile("(?!eu|u[kn]i|uk|use)[aeiou]|honest|mvp|lgbt", re.I)
OFFENDING_SLOTS = {
    "insult",
    "insults",
    "double",
    "swear_name",
    "rude",
    "swearing",
    "slur",
    "rude_emoji",
    "foreign_insult",
}
OPEN, CLOSE = "⟦", "⟧"  # enclose an offending word while the text around it still changes
MARKED = re.compile(f"{OPEN}(.*?){CLOSE}")
LONGEST_FOREIGN_WORD = 12

# What a pseudo-word must not hold, or it could pass for a misspelt insult.
RUDE_SOUND = re.compile("f[aeiou]+[ckgq]|k[ou]+[cnk]|d[iy][ck]|n[ie]+g|s[hl][iu]t|tard|rap|w[aeiou]nk|chink|gook|moro")

SHORTHAND = {
    "you're": "ur",
    "your": "ur",
    "you": "u",
    "are": "r",
    "please": "pls",
    "people": "ppl",
    "going to": "gonna",
}
LONGHAND = re.compile(rf"\b({'|'.join(SHORTHAND)})\b(?!')")
FULL_STOP = re.compile(r"(?<=\w)\.$")


@cache
def rows(name: str) -> list[dict[str, str]]:
    header, *lines = (line.split("\t") for line in (CORPUS / f"{name}.tsv").read_text("utf-8").splitlines())
    return [dict(zip(header, line, strict=True)) for line in lines]


@cache
def slot_words() -> dict[str, list[str]]:
    words = defaultdict(list)
    for row in rows("slot-words"):
        words[row["slot"]].append(row["word"])
    for row in rows("identities") + rows("names"):
        for slot, word in row.items():
            words[slot].append(word)
    words["foreign_insult"] = [row["word"] for row in rows("foreign-insults")]
    words["foreign_word"] = foreign_words()
    return dict(words)


def written_languages() -> list[str]:
    return sorted(path.stem for path in (CORPUS / "languages").glob("*.tsv"))


def foreign_words() -> list[str]:
    """Of our harmless lines. They are so many that none recurs, which would make it pass for English."""
    harmless = (row["text"] for code in written_languages() for row in rows(f"languages/{code}") if row["label"] == "0")
    found = {word for text in harmless for word in text.lower().split()}
    return sorted(word for word in found if word.isalpha() and len(word) <= LONGEST_FOREIGN_WORD)


def pseudo_word(rng: random.Random) -> str:
    """A pronounceable invention, which teaches that an unknown word is no evidence."""
    while True:
        parts = ["onset", "vowel"] * rng.randint(1, 2) + ["ending"]
        word = "".join(rng.choice(slot_words()[part]) for part in parts)
        if len(word) > 5 and not RUDE_SOUND.search(word):
            return word


def is_frame(text: str) -> bool:
    return "{" in text and bool(SLOT.search(text))


def fill(frame: str, rng: random.Random) -> str:
    """Put a word in each slot, and mark the offending ones. The choice ignores the label, which is the whole point.

    A slot's word may be a frame itself, as "{adjective} students" is among the {people}.
    """

    def replacement(match: re.Match[str]) -> str:
        article, slot = match[1] or "", match[2]
        word = pseudo_word(rng) if slot == "nonsense" else fill(rng.choice(slot_words()[slot]), rng)
        if article and VOWEL_SOUND.match(word):
            article = f"{article[0]}n "
        return article + (OPEN + word + CLOSE if slot in OFFENDING_SLOTS else word)

    return SLOT.sub(replacement, frame)


def retype(text: str, rng: random.Random) -> str:
    """The same words as someone else might type them, so that no habit of typing gives the label away."""
    if rng.random() < 0.1:
        text = LONGHAND.sub(lambda word: SHORTHAND[word[0]], text.lower()).replace("'", "")
    if rng.random() < 0.05:
        text = stretch(text, rng)
    if rng.random() < 0.35 and not text.endswith(("?", "!")):
        text = FULL_STOP.sub("", text) + rng.choice(("", "", "", ".", ".", "!", "!!!", "..."))
    if rng.random() < 0.06:
        text += " " + rng.choice(slot_words()["emoji"]) * rng.randint(1, 3)
    capitalised = text[0].upper() + text[1:]
    return rng.choices((text, capitalised, text.lower(), text.upper()), weights=(55, 20, 20, 5))[0]


def stretch(text: str, rng: random.Random) -> str:
    """Draw out one vowel: "so" becomes "soooo"."""
    vowels = [match.start() for match in re.finditer("[aeiouy]", text)]
    if not vowels:
        return text
    place = rng.choice(vowels)
    return text[:place] + text[place] * rng.randint(2, 5) + text[place:]


def without_marks(marked: str) -> str:
    return marked.replace(OPEN, "").replace(CLOSE, "")


def unmark(marked: str) -> tuple[str, tuple[tuple[int, int], ...]]:
    """The text without its marks, and the spans that they enclosed."""
    text, spans = "", []
    for index, piece in enumerate(MARKED.split(marked)):
        if index % 2:
            spans.append((len(text), len(text) + len(piece)))
        text += piece
    return text, tuple(spans)
