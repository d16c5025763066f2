"""Splits that depend on the comments alone, and never put one comment on both sides.

No seed, choice of domains or order of rows changes them, but adding rows to a file can move others.
A 6:1:3 split needs five different comments of a label before every part has one.
"""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import partial

from minicontiguard.data.records import Example

SHARES = {"train": 6, "valid": 1, "test": 3}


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
