"""Splits that depend on the comments alone, and never put one comment on both sides.

No seed, choice of domains or order of rows changes them, but adding rows to a file can move others.
A 6:1:3 split needs five different comments of a label before every part has one.
"""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from minicontiguard.records import Domain, Example

SHARES = {"train": 6, "valid": 1, "test": 3}

SPLIT_WORDS = {"train": "training", "valid": "validation", "test": "test"}
PAIRS = (("valid", "train"), ("test", "valid"), ("test", "train"))  # the later split, and the one that it may repeat
DIGEST_LENGTH = 8  # hex digits
FEWEST_DIGESTED = 4  # texts


def fingerprints(example: Example) -> list[bytes]:
    """Examples that share one of these are the same comment: equal in text or original, up to case and spacing."""
    texts = [example.text] if example.original is None else [example.text, example.original]
    return [hashlib.sha256(" ".join(text.casefold().split()).encode()).digest() for text in texts]


def assign(rows: Sequence[tuple[str, Example]], shares: Mapping[str, int] = SHARES) -> list[str]:
    """Name a split for each (domain, example), keeping to the shares within every domain and label.

    Each comment goes, with all of its copies, to the split that is furthest behind (the Sainte-Laguë rule).
    """
    strata = [(domain, example.label) for domain, example in rows]
    totals = Counter(strata)
    filled: dict[str, Counter[tuple[str, int]]] = {split: Counter() for split in shares}

    def fullness(counts: Counter[tuple[str, int]], split: str) -> float:
        """How full a split would be, for its share, halfway through taking these many rows of each stratum."""
        total = 0.0
        for stratum, count in counts.items():
            halfway = filled[split][stratum] + count / 2
            total += count * halfway / shares[split] / totals[stratum]
        return total

    splits = [""] * len(rows)
    for group in _same_comments([example for _, example in rows]):
        counts = Counter(sorted(strata[index] for index in group))
        emptiest = min(shares, key=partial(fullness, counts))
        filled[emptiest].update(counts)
        for index in group:
            splits[index] = emptiest
    return splits


def _same_comments(examples: Sequence[Example]) -> list[list[int]]:
    """Indices grouped by comment (union-find): large groups first, while there is room, then in fingerprint order."""
    parent: dict[bytes, bytes] = {}

    def root(key: bytes) -> bytes:
        while parent.setdefault(key, key) != key:
            parent[key] = parent[parent[key]]
            key = parent[key]
        return key

    keys = [fingerprints(example) for example in examples]
    for pair in keys:
        low, high = sorted([root(pair[0]), root(pair[-1])])
        parent[high] = low  # a group's root is its lowest fingerprint, whatever the order of the rows
    groups = defaultdict(list)
    for index, pair in enumerate(keys):
        groups[root(pair[0])].append(index)
    return [groups[key] for key in sorted(groups, key=lambda key: (-len(groups[key]), key))]


# Comments that a model is both trained and measured on: in a user's splits, or in a file that it learnt from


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
