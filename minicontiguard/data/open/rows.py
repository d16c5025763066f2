"""What the readers share: a file's rows in, tidy examples out, and splits that depend on the data alone."""

import csv
import hashlib
import html
import io
import re
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from minicontiguard.data.open.words import is_rude, may_be_personal, swears
from minicontiguard.records import FINE_LABELS, Example

Row = dict[str, str]
Rule = Callable[[Row], Example | None]  # what a row becomes; None drops it

MOST_VALID, MOST_TEST = 1000, 3000
NO_FINE_LABELS = (0,) * len(FINE_LABELS)


class Splits(NamedTuple):
    train: list[Example]
    valid: list[Example]
    test: list[Example]


def read_table(path: Path, delimiter: str = ",") -> Iterator[Row]:
    content = path.read_bytes().decode()
    content = re.sub(r"\r(?!\n)", " ", content)  # DynaHate leaves these unquoted, where they would end the row
    return csv.DictReader(io.StringIO(content, newline=""), delimiter=delimiter)


def examples(rows: Iterable[Row], rule: Rule) -> list[Example]:
    return [example for row in rows if (example := rule(row)) and example.text]


def toxic(text: str, **fine: bool | None) -> Example:
    return Example(text, 1, fine=fine_labels(**fine))


def toxic_if_rude(text: str, **fine: bool | None) -> Example | None:
    """For a kind that is often milder than toxicity, or shows only in its thread: keep the rows that are plainly so."""
    return toxic(text, **fine) if is_rude(text) else None


def harmless(text: str) -> Example | None:
    """Swearing is toxic to us, so a row that a set calls harmless in spite of it is dropped."""
    return None if swears(text) else Example(text, 0, fine=NO_FINE_LABELS)


def harmless_if_polite(text: str) -> Example | None:
    """For a row that nobody checked for insults."""
    return None if is_rude(text) else Example(text, 0, fine=NO_FINE_LABELS)


def harmless_if_impersonal(text: str) -> Example | None:
    """For talk among friends, where "take out the trash" and "a stupid exam" hurt nobody."""
    return harmless_if_polite(text) if may_be_personal(text) else harmless(text)


def fine_labels(**known: bool | None) -> tuple[int | None, ...]:
    return tuple(None if (value := known.get(name)) is None else int(value) for name in FINE_LABELS)


def shuffle_key(text: str) -> bytes:
    """Sorting by this shuffles alike on every machine, and whatever the order of the rows."""
    return hashlib.sha1(text.encode()).digest()


def shuffled(rows: Iterable[Example]) -> list[Example]:
    return sorted(rows, key=lambda example: shuffle_key(example.text))


def published_splits(train: list[Example], valid: list[Example], test: list[Example]) -> Splits:
    """A set's own splits, but for the validation rows that we do not need, which are trained on."""
    valid = shuffled(valid)
    return Splits(train + valid[MOST_VALID:], valid[:MOST_VALID], test)


def grouped(rows: Iterable[Row], column: str, rule: Rule) -> dict[str, list[Example]]:
    """The examples of each thread, match or whatever else the column names."""
    groups: dict[str, list[Example]] = defaultdict(list)
    for row in rows:
        groups[row[column]] += examples([row], rule)
    return groups


def generated_splits(groups: dict[str, list[Example]]) -> Splits:
    """A tenth for validation and a fifth for the test, within their limits. No group is torn apart."""
    total = sum(map(len, groups.values()))
    return divide(groups, valid=min(total // 10, MOST_VALID), test=min(total // 5, MOST_TEST))


def divide(groups: dict[str, list[Example]], valid: int, test: int) -> Splits:
    """Deal whole groups to validation until it has that many rows, then to the test, and the rest to training."""
    splits = Splits([], [], [])
    for name in sorted(groups, key=shuffle_key):
        if len(splits.valid) < valid:
            splits.valid.extend(groups[name])
        elif len(splits.test) < test:
            splits.test.extend(groups[name])
        else:
            splits.train.extend(groups[name])
    return splits


# Undoing what the sets' makers did to the text, since a model would learn their marks in place of the label

# Made-up stand-ins for the names that were removed.
NAMES = """
    Aaliyah Abdul Adam Aisha Alex Amir Ana Andre Anil Ben Bianca Carlos Chen Chloe Chris Dana Darius Deepa Diego Dmitri
    Elena Emeka Emma Farah Felix Grace Hana Hassan Imani Ivan Jamal James Jin Jordan Jose Kate Keisha Kenji Kwame Lars
    Leah Li Luca Malik Maria Mei Mike Miriam Mohammed Nadia Noah Olga Omar Pedro Priya Rachel Raj Rosa Sam Sarah Sean
    Sofia Tariq Thanh Tom Tyrone Wei Yara Yosef Yuki Zoe
""".split()  # noqa: SIM905

USER = re.compile(r"(?: ?(?:<user>|\[USER\]|@user\b))+")
RETWEET = re.compile(r"\bRT\b:?(?: @\w+:)?")
LINK = re.compile(r"\(?\[URL\]\)?|<URL>|<url>|https?://t\.co/\w*")
ENTITY = re.compile(r"&#?\w+;")  # html.unescape alone would also change the likes of "&copy" in a link
EMOJI_BYTES = re.compile(r"<span class='emoji-bytes' data-emoji-bytes='\[([\d, ]+)\]'></span>")
BLANK_LINES = re.compile(r" ?\n\s*")
SPACES = re.compile(r"  +")

TAG = re.compile(r"<([a-z]+)>")
TAG_STAND_INS = {"number": "3", "percent": "40%", "money": "$50", "happy": ":)", "smile": ":)", "wink": ";)"}
CONTRACTION = re.compile(r"(?<=\w) ?['’] (?=(?:s|t|d|m|re|ve|ll)\b)|(?<=\w) ['’](?=(?:s|d|m|re|ve|ll)\b)")
LOST_APOSTROPHE = re.compile(r"(?<=\wn) (?=t\b)|(?<=\bi) (?=[dm]\b)|(?<=[a-z]) (?=(?:s|ve|ll)\b)|(?<=you) (?=re\b)")
MASKED_WORD = re.compile(r"\b[a-z]{1,2}(?: \*)+(?: (?:c?k|c?king|ing|e?d|i?t|ch|s)\b)?")
QUOTATION = re.compile(r'(["“]) ([^"“”]*) (["”])')
NEEDLESS_SPACE = re.compile(r" (?=[.,!?;:%)\]\U0001f3fb-\U0001f3ff\ufe0f]|n't\b)|(?<=[(\[$#]) ")


def tidy(text: str) -> str:
    """The text much as it was posted: names for placeholders, characters for entities, and no traces of links.

    The tests before the substitutions only save time.
    """
    name = NAMES[zlib.crc32(text.encode()) % len(NAMES)]
    text = text.replace("[linebreak]", "\n").replace("[SEPA]", " ").replace("[NAME]", name)
    if "user" in text or "USER" in text:
        text = USER.sub(f" @{name.lower()}", text)
    if "RT" in text:
        text = RETWEET.sub("", text)
    if "URL" in text or "<url>" in text or "t.co/" in text:
        text = LINK.sub("", text)
    text = ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    text = EMOJI_BYTES.sub(lambda emoji: bytes(map(int, emoji[1].split(","))).decode(errors="ignore"), text)
    if "  " in text:
        text = SPACES.sub(" ", text)
    if "\n" in text:
        text = BLANK_LINES.sub("\n", text.replace("\r", ""))
    return text.strip()


def detokenise(text: str) -> str:
    """Tidy a text that a tokeniser has been through, and join what it set apart: "do n't , ever !"."""
    text = TAG.sub(lambda tag: TAG_STAND_INS.get(tag[1], ""), tidy(text))
    text = " ".join(text.split())
    text = CONTRACTION.sub("'", text)
    text = LOST_APOSTROPHE.sub("'", text)
    text = MASKED_WORD.sub(lambda word: word[0].replace(" ", ""), text)
    text = QUOTATION.sub(r"\1\2\3", text)
    return NEEDLESS_SPACE.sub("", text)
