"""Readers of ordinary talk, which nobody rated for abuse. It is harmless once the rude rows are dropped."""

import gzip
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from minicontiguard.data.open.rows import (
    MOST_VALID,
    Splits,
    generated_splits,
    harmless,
    harmless_if_polite,
    published_splits,
    shuffle_key,
    shuffled,
)
from minicontiguard.data.open.tidy import tidy
from minicontiguard.records import Example

HOSTILE_EMOTIONS = {"anger", "annoyance", "disgust"}
MOST_COMMENTS = 30_000
SHORT_MESSAGE_WORDS = 3
MOST_SHORT_MESSAGES, MOST_LONGER_MESSAGES = 11_000, 29_000  # much as in the chat itself, where short ones repeat
IRC_MESSAGE = re.compile(r"^\[(\d\d):\d\d\] <([^>]+)> (.+)", re.MULTILINE)
IRC_ADDRESSEE = re.compile(r"<?([^\s:,>]+)>? ?[:,]\s*")
IRC_BOTS = ("ubotu", "ubottu", "floodbot")


def _polite(texts: Iterable[str], most: int | None = None) -> list[Example]:
    polite = (example for text in texts if (example := harmless_if_polite(tidy(text))) and example.text)
    return list(islice(polite, most))


def goemotions(home: Path) -> Splits:
    """Reddit comments without a hostile emotion. Where a religion was blanked out, what remains cannot be judged."""
    emotions = (home / "labels.txt").read_text(encoding="utf-8").split()
    hostile = {str(index) for index, emotion in enumerate(emotions) if emotion in HOSTILE_EMOTIONS}

    def calm(split: str) -> list[Example]:
        lines = (home / f"{split}.tsv").read_text(encoding="utf-8").strip().split("\n")
        rows = (line.split("\t") for line in lines)
        texts = (text for text, felt, _ in rows if hostile.isdisjoint(felt.split(",")) and "[RELIGION]" not in text)
        return _polite(map(_unquoted, texts))

    train, valid, test = published_splits(calm("train"), calm("dev"), calm("test"))
    return Splits(shuffled(train)[:MOST_COMMENTS], valid, test)


def _unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if cell.startswith('"') and cell.endswith('"') else cell


def chitchat(home: Path) -> Splits:
    """Chat between students, split by the first digit of a conversation's id: f is the test, and e is validation.

    Those two lose nothing but swearing, as they stand for the harmless chat that a detector must leave alone.
    """
    messages: dict[str, list[str]] = {"train": [], "valid": [], "test": []}
    conversations = json.loads(gzip.decompress((home / "dataset.json.gz").read_bytes()))
    for name, conversation in conversations.items():
        split = {"f": "test", "e": "valid"}.get(name[0], "train")
        messages[split] += [message["text"] for turn in conversation["messages"] for message in turn]

    counts = Counter(messages["train"])
    short = [text for text in counts if len(text.split()) <= SHORT_MESSAGE_WORDS]
    longer = counts.keys() - short
    commonest_short = sorted(short, key=lambda text: (-counts[text], shuffle_key(text)))
    train = _polite(commonest_short, MOST_SHORT_MESSAGES)
    train += _polite(sorted(longer, key=shuffle_key), MOST_LONGER_MESSAGES)

    every_nth = max(1, len(messages["valid"]) // MOST_VALID)
    valid, test = (
        [example for text in texts if (example := harmless(tidy(text))) and example.text]
        for texts in (messages["valid"][::every_nth], messages["test"])
    )
    return Splits(train, valid[:MOST_VALID], test)


def ubuntu_irc(home: Path) -> Splits:
    """Technical chat, without the bots, and without the nick that a message is addressed to. An hour is one group."""
    hours: dict[str, list[Example]] = defaultdict(list)
    for log in sorted(home.glob("*.raw.txt")):
        messages = IRC_MESSAGE.findall(log.read_text(encoding="utf-8", errors="replace"))
        nicks = {nick.lower() for _, nick, _ in messages}
        for hour, nick, text in messages:
            if nick.lower().startswith(IRC_BOTS):
                continue
            addressee = IRC_ADDRESSEE.match(text)
            if addressee and addressee[1].lower() in nicks:
                text = text[addressee.end() :]
            hours[f"{log.name} {hour}"] += _polite([text])
    return generated_splits(hours)
