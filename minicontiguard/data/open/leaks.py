"""Keeping out of training whatever a detector is measured on, and whatever would be trained on twice.

An exact match is not enough: some sets cut their sentences from the comments of others.
"""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from minicontiguard.data.open.rows import Splits
from minicontiguard.data.open.words import words
from minicontiguard.records import Example

PASSAGE_WORDS = 8
FEWEST_WORDS, FEWEST_CHARACTERS = 5, 25  # anything less, such as "how are you", is everybody's
LONGEST_ROW = 2000  # characters; the longer ones are mostly pasted logs, which cost much and teach little

# The rows that leak into benchmarks which need not be at hand. `python -m tools.leaks` makes the list.
KNOWN_LEAKS = Path(__file__).with_name("leaks.txt")


def without_leaks(sets: dict[str, Splits]) -> dict[str, Splits]:
    """The sets with each training text once, and none that shares a passage with a held-out row or a benchmark."""
    rows = _distinct(sets)
    held_out = [wording_of(example.text) for splits in sets.values() for example in splits.valid + splits.test]
    leaking = sharing_a_passage(list(rows), held_out)
    known = set(KNOWN_LEAKS.read_text(encoding="ascii").split())
    cleared = {name: Splits([], splits.valid, splits.test) for name, splits in sets.items()}
    for wording, (name, example) in rows.items():
        if wording not in leaking and digest(wording) not in known:
            cleared[name].train.append(example)
    return cleared


def wording_of(text: str) -> str:
    """What two copies of a comment have in common. One without words, such as ":)", is itself."""
    return " ".join(words(text)) or text


def digest(wording: str) -> str:
    return hashlib.sha256(wording.encode()).hexdigest()[:12]


def _distinct(sets: dict[str, Splits]) -> dict[str, tuple[str, Example]]:
    """The first set and example of each wording. One that is labelled both toxic and harmless is dropped."""
    first: dict[str, tuple[str, Example]] = {}
    disputed = set()
    for name, splits in sets.items():
        for example in splits.train:
            if len(example.text) > LONGEST_ROW:
                continue
            wording = wording_of(example.text)
            _, earlier = first.setdefault(wording, (name, example))
            if _contradicts(example, earlier):
                disputed.add(wording)
    return {wording: row for wording, row in first.items() if wording not in disputed}


def _contradicts(one: Example, other: Example) -> bool:
    """A text that one set calls toxic may rightly be "not hate" in another."""
    return one.label != other.label and (one.is_harmless or other.is_harmless)


def sharing_a_passage(wordings: Sequence[str], others: Sequence[str]) -> set[str]:
    """Those that share eight words in a row with one of the others, or all the words of the shorter of the two."""
    passages = {passage for other in others for passage in _runs(other, PASSAGE_WORDS)}
    sharing = {wording for wording in wordings if not passages.isdisjoint(_runs(wording, PASSAGE_WORDS))}
    sharing.update(short for short, _ in _short_ones_within(wordings, others))
    sharing.update(holder for _, holder in _short_ones_within(others, wordings))
    return sharing


def _short_ones_within(wordings: Sequence[str], holders: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each wording that is shorter than a passage, with each of the holders that has it whole."""
    by_opening = defaultdict(list)
    for wording in wordings:
        if FEWEST_WORDS <= wording.count(" ") + 1 < PASSAGE_WORDS and len(wording) >= FEWEST_CHARACTERS:
            by_opening[tuple(wording.split()[:FEWEST_WORDS])].append(wording)
    openings = set(by_opening)
    for holder in holders:
        for opening in openings.intersection(_runs(holder, FEWEST_WORDS)):
            yield from ((short, holder) for short in by_opening[opening] if f" {short} " in f" {holder} ")


def _runs(wording: str, length: int) -> Iterable[tuple[str, ...]]:
    """Every run of that many words."""
    said = wording.split()
    return zip(*[said[start:] for start in range(length)], strict=False) if len(said) >= length else ()
