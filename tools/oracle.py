"""Can the cooperation gate use good help? Give it an ORACLE: each text's unperturbed original, at test time too.

No real system has that, so these figures measure the gate and are no detector's accuracy.
It trains on the raw text of DynEscape's five character-level domains, once without the oracle and once with it.
"""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from minicontiguard import Detector
from minicontiguard.config import RAW_TEXT, Config
from minicontiguard.data import domains
from minicontiguard.measure.evaluation import evaluate, sample
from minicontiguard.measure.text import percent
from minicontiguard.methods.contiguard import ContiGuardOptions
from minicontiguard.records import Dataset
from minicontiguard.runs.plan import Plan
from minicontiguard.system.terminal import table
from minicontiguard.train import train

CHARACTER_LEVEL = ["insert", "repeat", "swap", "remove", "homoglyph"]


class Oracle:
    name = "oracle: the unperturbed original"

    def __init__(self, dataset: Dataset) -> None:
        self.originals = {e.text: e.original for d in dataset.domains for e in d.train + d.valid + d.test}

    def __call__(self, texts: Sequence[str]) -> list[str | None]:
        return [self.originals.get(text) for text in texts]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", default="dynescape")
    parser.add_argument("--fraction", type=float, default=0.2)
    parser.add_argument("--test", type=int, default=300, help="test texts a domain")
    parser.add_argument("--out", type=Path, default=Path("runs/oracle"))
    args = parser.parse_args()

    whole = domains.load(args.data, CHARACTER_LEVEL, args.fraction)
    smaller = [replace(d, valid=d.valid[:100], test=[d.test[n] for n in sample(d, args.test)]) for d in whole.domains]
    dataset = Dataset(smaller, [*whole.notes, f"Tested on {args.test} texts a domain."])
    plan = Plan(dataset, "contiguard", Config(**RAW_TEXT, min_steps=0, eval_sample=20), ContiGuardOptions())
    figures = {
        "raw text": train(plan, args.out / "raw"),
        "with the oracle": train(replace(plan, enricher=Oracle(dataset)), args.out / "oracle"),
        "that model, oracle withheld": evaluate(Detector.load(args.out / "oracle"), dataset.domains),
    }
    rows = [
        [name, *(percent(domain["accuracy"]) for domain in own["domains"].values()), percent(own["mean_accuracy"])]
        for name, own in figures.items()
    ]
    print(table([["", *CHARACTER_LEVEL, "mean"], *rows]))


if __name__ == "__main__":
    main()
