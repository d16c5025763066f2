"""Notes on comments that a model is both trained and measured on. A user's splits stand, but figures should say so."""

from collections.abc import Iterable, Sequence

from minicontiguard.data.records import Example
from minicontiguard.data.splits import assign, fingerprints

SPLIT_WORDS = {"train": "training", "valid": "validation", "test": "test"}
PAIRS = (("valid", "train"), ("test", "valid"), ("test", "train"))  # the later split, and the one that it may repeat


def between_splits(rows: Iterable[tuple[str, Example]]) -> list[str]:
    """Of some (split, example), count those that repeat a comment of an earlier split, in any domain."""
    keys: dict[str, list[list[bytes]]] = {split: [] for split in SPLIT_WORDS}
    for split, example in rows:
        keys[split].append(fingerprints(example))
    notes = []
    for later, earlier in PAIRS:
        seen = {key for own in keys[earlier] for key in own}
        repeats = sum(not seen.isdisjoint(own) for own in keys[later])
        if repeats:
            subject = f"Of {len(keys[later]):,} {SPLIT_WORDS[later]} rows"
            notes.append(f"{subject}, {repeats:,} repeat a {SPLIT_WORDS[earlier]} comment, which flatters the figures.")
    return notes


def with_training(name: str, rows: Sequence[tuple[str, Example]], scored: Sequence[str]) -> str:
    """Of the (domain, example) of a file without splits, count the scored ones that `train` would have learnt from."""
    splits = [split for (domain, _), split in zip(rows, assign(rows), strict=True) if domain in scored]
    return (
        f"`train --data {name}` trains on {splits.count('train'):,} of these {len(splits):,} rows and validates on "
        f"{splits.count('valid'):,}. For a model made so, these figures flatter: its run reports the held-out ones."
    )
