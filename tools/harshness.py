"""Compare our perturbations with DynEscape's on the same comments.

Usage: python -m tools.harshness DYNESCAPE_FOLDER
"""

import argparse
import json
import random
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from statistics import mean

import numpy as np

from minicontiguard.data.perturb import RATES, perturb
from minicontiguard.records import DOMAINS


def edit_distance(before: str, after: str) -> int:
    """Levenshtein's distance, a row at a time. Two swapped letters count as two edits."""
    target, steps = np.array([ord(char) for char in after]), np.arange(len(after) + 1)
    row = steps
    for char in before:
        row = np.concatenate([row[:1] + 1, np.minimum(row[1:] + 1, row[:-1] + (target != ord(char)))])
        row = np.minimum.accumulate(row - steps) + steps
    return int(row[-1])


def words_touched(before: str, after: str) -> int:
    return (Counter(before.split()) - Counter(after.split())).total()


def measure(kind: str, pairs: Sequence[tuple[str, str]]) -> list[str]:
    growth = f"{sum(len(after) for _, after in pairs) / sum(len(before) for before, _ in pairs):.2f}"
    if kind not in RATES:
        return ["0%", "0", growth]
    share = mean(words_touched(before, after) / len(before.split()) for before, after in pairs)
    edits = sum(edit_distance(*pair) for pair in pairs) / sum(words_touched(*pair) for pair in pairs)
    return [f"{share:.0%}", f"{edits:.1f}", growth]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dynescape", type=Path, help="the folder that holds insert/, repeat/ and the rest")
    folder = parser.parse_args().dynescape
    print("| Kind | Words touched | Edits per touched word | Length after ÷ before |\n|---|---|---|---|")
    for kind in DOMAINS:
        rows = json.loads((folder / kind / "balanced_split_v1" / "valid.json").read_bytes())
        rng = random.Random(0)
        theirs = [(row["comment_text"], row["pert_comment_text"]) for row in rows]
        ours = [(before, perturb(before, kind, rng)) for before, _ in theirs]
        cells = map(" / ".join, zip(measure(kind, theirs), measure(kind, ours), strict=True))
        print(f"| `{kind}` | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
