"""Readers of the sets in other languages than English."""

import csv
import io
import re
import zipfile
from pathlib import Path

from minicontiguard.data.open.rows import (
    MOST_VALID,
    Row,
    Splits,
    divide,
    examples,
    fine_labels,
    generated_splits,
    published_splits,
    read_table,
    toxic,
)
from minicontiguard.data.open.tidy import tidy
from minicontiguard.records import Example

GERMEVAL_KINDS = {"PROFANITY": {"obscene": True}, "INSULT": {"insult": True}, "ABUSE": {}}
MLMA_ABUSE = {"offensive", "abusive", "hateful"}
MLMA_MARKS = re.compile(r"@url\b|^rt ")


def germeval2018(home: Path) -> Splits:
    """German tweets. The files are not CSV: they have no header, and a quotation mark is only text."""

    def tweets(file: str) -> list[Example]:
        rows = (line.split("\t") for line in (home / file).read_text("utf-8").rstrip("\n").split("\n"))
        return [_germeval_tweet(tidy(text.replace("|LBR|", "\n")), kind) for text, _, kind in rows]

    training = {tweet.text: [tweet] for tweet in tweets("germeval2018.training.txt")}
    train, valid, _ = divide(training, valid=min(len(training) // 10, MOST_VALID), test=0)
    return Splits(train, valid, tweets("germeval2018.test.txt"))


def _germeval_tweet(text: str, kind: str) -> Example:
    return Example(text, 0) if kind == "OTHER" else toxic(text, **GERMEVAL_KINDS[kind])


def gahd(home: Path) -> Splits:
    """German, written to fool models. Its 0 means "not hate", and we have no German words to tell the rude ones by."""

    def rule(row: Row) -> Example:
        hateful = row["label"] == "1"
        return Example(tidy(row["text"]), int(hateful), fine=fine_labels(identity_hate=hateful), hate_only=not hateful)

    rows = list(read_table(home / "gahd.csv"))
    splits = ([row for row in rows if row["split"] == split] for split in ("train", "dev", "test"))
    return published_splits(*(examples(split, rule) for split in splits))


def cold(home: Path) -> Splits:
    """Chinese posts on race, sex and region, rated for offence."""

    def rule(row: Row) -> Example:
        return Example(tidy(row["TEXT"]), int(row["label"]))

    return published_splits(*(examples(read_table(home / f"{split}.csv"), rule) for split in ("train", "dev", "test")))


def mlma_french(home: Path) -> Splits:
    return _mlma(home, "fr")


def mlma_arabic(home: Path) -> Splits:
    return _mlma(home, "ar")


def _mlma(home: Path, language: str) -> Splits:
    """Tweets that were found by searching for slurs and heated topics. Those on which the raters were split go."""

    def rule(row: Row) -> Example | None:
        text, votes = tidy(MLMA_MARKS.sub("", row["tweet"])), set(row["sentiment"].split("_"))
        if "normal" in votes:
            return Example(text, 0) if len(votes) == 1 else None
        return toxic(text) if votes & MLMA_ABUSE else None

    with zipfile.ZipFile(home / "hate_speech_mlma.zip") as archive:
        table = archive.read(f"hate_speech_mlma/{language}_dataset.csv").decode()
    tweets = examples(csv.DictReader(io.StringIO(table, newline="")), rule)
    return generated_splits({tweet.text: [tweet] for tweet in tweets})
