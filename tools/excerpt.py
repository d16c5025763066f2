"""Write a part of DynEscape as one JSON Lines file on stdout, for the measurements in the docs."""

import argparse
import json
from collections.abc import Iterator
from typing import Any

from minicontiguard.data import domains
from minicontiguard.measure.evaluation import sample
from minicontiguard.records import Dataset

SMALL = {"train": 30, "valid": 5, "test": 15}  # of each label, in each domain


def originals(dataset: Dataset) -> Iterator[dict[str, Any]]:
    """The unperturbed comments of the training files."""
    for domain in dataset.domains:
        yield from ({"text": example.original, "label": example.label} for example in domain.train)


def small(dataset: Dataset) -> Iterator[dict[str, Any]]:
    """The first 100 short rows of each domain, in the authors' splits."""
    for domain in dataset.domains:
        for split, count in SMALL.items():
            for label in (0, 1):
                texts = [e.text for e in getattr(domain, split) if e.label == label and len(e.text) <= 160][:count]
                yield from ({"text": text, "label": label, "domain": domain.name, "split": split} for text in texts)


def lightly_tested(dataset: Dataset) -> Iterator[dict[str, Any]]:
    """All but the test split, of which 40 texts a domain are kept, for an encoder that is slow to score."""
    for domain in dataset.domains:
        splits = {"train": domain.train, "valid": domain.valid, "test": [domain.test[n] for n in sample(domain, 40)]}
        for split, examples in splits.items():
            yield from ({"text": e.text, "label": e.label, "domain": domain.name, "split": split} for e in examples)


def main() -> None:
    parts = {"originals": originals, "small": small, "lightly-tested": lightly_tested}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("domains", nargs="*")
    parser.add_argument("--data", default="dynescape")
    args = parser.parse_args()
    for row in parts[args.part](domains.load(args.data, args.domains or None)):
        print(json.dumps(row))


if __name__ == "__main__":
    main()
