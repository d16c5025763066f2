"""Readers of the sets whose raters looked for hate alone. Their 0 is harmless, or if it is rude, "not hate"."""

import re
from pathlib import Path

from minicontiguard.data.open.rows import Row, Splits, examples, fine_labels, published_splits, read_table
from minicontiguard.data.open.tidy import tidy
from minicontiguard.data.open.words import OTHER_GROUPS, SLURS, is_rude, words
from minicontiguard.records import Example

BARE_LINK = re.compile(r"\bURL\b")  # a placeholder in these copies, and a real word in other sets


def _rated_for_hate(text: str, hateful: bool, threat: bool = False) -> Example:
    fine = fine_labels(identity_hate=hateful, threat=True if threat else None)
    return Example(tidy(text), int(hateful), fine=fine, hate_only=not hateful and is_rude(text))


def _text_and_label(row: Row) -> Example:
    return _rated_for_hate(BARE_LINK.sub("", row["text"]), row["label"] == "1")


def dynahate(home: Path) -> Splits:
    """Written to fool models. The copy drew its files from all of the authors' splits, and names each row's."""
    samples = (row for seed in (1, 2) for row in read_table(home / f"train_20000_rs{seed}.csv"))
    trainable = {row["text"]: row for row in samples if row["split"] != "test"}  # the two samples overlap
    valid, test = (examples(read_table(home / file), _text_and_label) for file in ("dev_500.csv", "test_2000.csv"))
    return published_splits(examples(trainable.values(), _text_and_label), valid, test)


def measuring_hate_speech(home: Path) -> Splits:
    files = (home / file for file in ("train_20692.csv", "dev_500.csv", "test_2000.csv"))
    return published_splits(*(examples(read_table(file), _text_and_label) for file in files))


def edos(home: Path) -> Splits:
    """Sexism on Reddit and Gab. A post that is "not sexist" may well be racist, so those about other groups go."""

    def rule(row: Row) -> Example | None:
        sexist, said = row["label_sexist"] == "sexist", words(row["text"])
        if not sexist and (OTHER_GROUPS.occurs_in(said) or SLURS.occurs_in(said)):
            return None
        return _rated_for_hate(row["text"], sexist, threat=row["label_vector"] == "1.1 threats of harm")

    rows = list(read_table(home / "edos_labelled_aggregated.csv"))
    splits = ([row for row in rows if row["split"] == split] for split in ("train", "dev", "test"))
    return published_splits(*(examples(split, rule) for split in splits))


def hatemoji_build(home: Path) -> Splits:
    def rule(row: Row) -> Example:
        return _rated_for_hate(row["text"], row["label_gold"] == "1", threat=row["type"] == "threateninglanguage")

    files = (home / f"{split}.csv" for split in ("train", "validation", "test"))
    return published_splits(*(examples(read_table(file), rule) for file in files))
