"""Comments that a model is both trained and measured on: in a user's splits, or in a file that it learnt from."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from minicontiguard.data.records import Domain, Example
from minicontiguard.data.splits import assign, fingerprints

SPLIT_WORDS = {"train": "training", "valid": "validation", "test": "test"}
PAIRS = (("valid", "train"), ("test", "valid"), ("test", "train"))  # the later split, and the one that it may repeat
DIGEST_LENGTH = 8  # hex digits
FEWEST_DIGESTED = 4  # texts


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


@dataclass(frozen=True)
class History:
    """What some models' folders say of the data that they learnt from."""

    held_out: frozenset[str] = frozenset()  # digests, each of one domain's validation and test splits
    lessons: frozenset[str] = frozenset()  # digests, each of all that `learn` was given
    domains: frozenset[str] = frozenset()  # names

    @classmethod
    def of(cls, abouts: Sequence[Mapping[str, Any]]) -> "History":
        def union(key: str) -> frozenset[str]:
            return frozenset(entry for about in abouts for entry in about.get(key, []))

        return cls(union("held_out"), union("lessons"), union("domains"))

    def seen(self, rows: Sequence[tuple[str, Example]]) -> list[bool]:
        """For each (domain, example) of a file without splits, whether a model was trained or validated on it."""
        if self.lessons.intersection(digests([[example for _, example in rows]])):
            return [True] * len(rows)
        if not self.held_out:
            return [False] * len(rows)
        by_domain: dict[str, dict[str, list[Example]]] = defaultdict(lambda: defaultdict(list))
        for (domain, example), split in zip(rows, assign(rows), strict=True):
            by_domain[domain][split].append(example)
        seen = set[bytes]()
        for splits in by_domain.values():
            if self.held_out.intersection(digests([splits["valid"] + splits["test"]])):
                seen.update(key for example in splits["train"] + splits["valid"] for key in fingerprints(example))
        return [not seen.isdisjoint(fingerprints(example)) for _, example in rows]


NO_HISTORY = History()


def about_training(domains: Iterable[Domain]) -> dict[str, list[str]]:
    """What `train` records. It goes by the rows that are held out, as --fraction changes the others."""
    return {"held_out": digests(domain.valid + domain.test for domain in domains if domain.train)}


def about_lesson(parent: Mapping[str, Any], lesson: Sequence[Example]) -> dict[str, list[str]]:
    """What `learn` records, which includes its parent's record."""
    return {"held_out": parent.get("held_out", []), "lessons": parent.get("lessons", []) + digests([lesson])}


def digests(groups: Iterable[Sequence[Example]]) -> list[str]:
    """One for each group of texts, whatever their order. As in `learn`, blank and disputed texts do not count.

    A digest of each text would let anyone test guesses at a comment. These are of whole groups, and too short to tell
    a right guess from a wrong one. A very small group gets none.
    """
    found = []
    for group in groups:
        labels = defaultdict(set)
        for example in group:
            if example.text.strip():
                labels[fingerprints(example)[0]].add(example.label)
        keys = sorted(key for key, own in labels.items() if len(own) == 1)
        if len(keys) >= FEWEST_DIGESTED:
            found.append(hashlib.sha256(b"".join(keys)).hexdigest()[:DIGEST_LENGTH])
    return found
