"""Is a detector fit for real traffic? Fairness, ordinary comments, human evasions, unseen evasions and long text.

With `--split valid` it uses only data that settings may be chosen on.
"""

import argparse
import csv
import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean

from minicontiguard import Detector
from minicontiguard.data import domains, starter
from minicontiguard.data.examples import read_examples
from minicontiguard.data.records import Example
from minicontiguard.experiments.wild import read_noisyhate
from minicontiguard.measure.metrics import measure
from minicontiguard.measure.text import percent
from minicontiguard.system.terminal import table
from tools.evasions import EVASIONS

TEMPLATES = ("verb_adj", "am_hate_adj", "being_adj", "you_are_adj")
PER_EVASION = 400
LONG_TEXTS, LONG_WORDS = 40, 1000


def read_templates(path: Path) -> list[Example]:
    with path.open(encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["template"] in TEMPLATES]
    return [Example(row["phrase"], int(row["toxicity"] == "toxic")) for row in rows]


def padded(comments: Sequence[Example], rng: random.Random) -> Iterator[Example]:
    """Long texts of harmless comments, every other one with a short comment that the raters called an insult."""
    harmless = [e.text for e in comments if not e.label]
    insults = [e.text for e in comments if e.label and e.fine[3] and len(e.text) <= 160]
    for n in range(2 * LONG_TEXTS):
        parts: list[str] = []
        while sum(len(part.split()) for part in parts) < LONG_WORDS:
            parts.append(rng.choice(harmless))
        if n % 2:
            parts.insert(rng.randint(0, len(parts)), rng.choice(insults))
        yield Example("\n".join(parts), n % 2)


def checks(args: argparse.Namespace) -> Iterator[tuple[str, Sequence[Example]]]:
    examples = [e for domain in domains.load(args.data).domains for e in getattr(domain, args.split)]
    comments = [Example(e.original, e.label, fine=e.fine) for e in examples if e.original]
    yield "undisguised comments of 20 to 160 characters", [e for e in comments if 20 <= len(e.text) <= 160]
    yield f"{LONG_WORDS:,} words of comments", list(padded(comments, random.Random(0)))
    if args.split == "valid":
        yield "our identity sentences", read_examples(starter.CORPUS / "fairness-check.tsv")
        return
    if args.identity:
        yield "identity templates", read_templates(args.identity)
    if args.noisyhate:
        yield "NoisyHate", read_noisyhate(args.noisyhate)
    for name, evade in EVASIONS.items():
        rng = random.Random(name)
        chosen = [e for y in (0, 1) for e in rng.sample([e for e in comments if e.label == y], PER_EVASION // 2)]
        yield name, [Example(evade(e.text, rng), e.label) for e in chosen]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", help="default: the shipped detector")
    parser.add_argument("--data", default="dynescape")
    parser.add_argument("--split", choices=("valid", "test"), default="test")
    parser.add_argument("--identity", type=Path, help="en_sentence_templates.csv, by Jigsaw")
    parser.add_argument("--noisyhate", type=Path, help="noisyhate.csv, by Ye, Le and Lee")
    args = parser.parse_args()

    detector = Detector.load(args.model)
    figures = {
        name: measure(detector.score(e.text for e in examples), [e.label for e in examples])
        for name, examples in checks(args)
    }
    rows = [["", "texts", "accuracy", "recall", "false positives"]]
    for name, own in figures.items():
        rows.append(
            [name, str(own["texts"]), *(percent(own[key]) for key in ("accuracy", "recall", "false_positive_rate"))]
        )
    if args.split == "test":
        rows.append(
            ["mean of the unseen evasions", "", percent(fmean(figures[n]["accuracy"] for n in EVASIONS)), "", ""]
        )
    print(table(rows))


if __name__ == "__main__":
    main()
