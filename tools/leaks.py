"""Remake the list of open training rows that leak into DynEscape, NoisyHate or Jigsaw's identity templates.

The list lets `--data open` drop those rows where the benchmarks are not at hand. Run this after any change to the
readers or the pins.
"""

import argparse
import csv
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path

from minicontiguard.data import domains
from minicontiguard.data.open import read_sets
from minicontiguard.data.open.catalogue import SOURCES
from minicontiguard.data.open.leaks import KNOWN_LEAKS, digest, sharing_a_passage, wording_of
from minicontiguard.system.files import write_atomic

EXTRA_WORDS = 2  # that a row may add to a template and still be a copy of it


def column(path: Path, name: str) -> list[str]:
    with path.open(encoding="utf-8", newline="") as file:
        return [wording_of(row[name]) for row in csv.DictReader(file)]


def dynescape_originals(source: str) -> list[str]:
    held_out = (example for domain in domains.load(source).domains for example in domain.valid + domain.test)
    return [wording_of(example.original) for example in held_out if example.original]


def near_copies(wordings: list[str], templates: list[str]) -> set[str]:
    """Templates are too short for passages. These wordings become one when a word or two are left out."""
    known = {tuple(template.split()) for template in templates}
    longest = max(map(len, known)) + EXTRA_WORDS
    short = (wording for wording in wordings if len(wording.split()) <= longest)
    return {wording for wording in short if not known.isdisjoint(_shortened(wording.split()))}


def _shortened(words: list[str]) -> Iterator[tuple[str, ...]]:
    for length in range(max(1, len(words) - EXTRA_WORDS), len(words) + 1):
        yield from combinations(words, length)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--open", type=Path, help="a folder with all of the open sets (default: download them)")
    parser.add_argument("--dynescape", default="dynescape", help="its folder (default: download it)")
    parser.add_argument("--identity", type=Path, required=True, help="en_sentence_templates.csv, by Jigsaw")
    parser.add_argument("--noisyhate", type=Path, required=True, help="noisyhate.csv, by Ye, Le and Lee")
    args = parser.parse_args()

    sets = read_sets(SOURCES, args.open)
    wordings = sorted({wording_of(example.text) for splits in sets.values() for example in splits.train})
    leaking = {
        "DynEscape": sharing_a_passage(wordings, dynescape_originals(args.dynescape)),
        "NoisyHate": sharing_a_passage(wordings, column(args.noisyhate, "clean_version")),
        "the identity templates": near_copies(wordings, column(args.identity, "phrase")),
    }
    for benchmark, rows in leaking.items():
        print(f"{len(rows):,} rows leak into {benchmark}")
    digests = {digest(wording) for rows in leaking.values() for wording in rows}
    write_atomic(KNOWN_LEAKS, "".join(f"{line}\n" for line in sorted(digests)))


if __name__ == "__main__":
    main()
