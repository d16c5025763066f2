"""`learn`: teach a model from a few labelled examples."""

import argparse
from pathlib import Path

from minicontiguard.data import domains
from minicontiguard.learn import MARGIN, Harmful, Outcome, learn
from minicontiguard.measure.text import percent
from minicontiguard.system.terminal import say, table


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a table with text, label and, if you have it, original")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="a new folder for the new model")
    parser.add_argument("--model", metavar="DIR", help="the model to start from (default: the shipped detector)")
    parser.add_argument("--check", metavar="SOURCE", help="labelled data of your own on which it must not get worse")
    parser.add_argument(
        "--margin",
        type=float,
        default=MARGIN,
        metavar="POINTS",
        help="write no model if accuracy on what it knew falls further than this (default: %(default)g)",
    )
    parser.add_argument("--force", action="store_true", help="write the model even so")
    parser.add_argument("--seed", type=int, default=0, help="default: %(default)s")


def summary(outcome: Outcome) -> str:
    rows = [
        [name, str(change.texts), percent(change.before), percent(change.after)]
        for name, change in (outcome.new | outcome.old).items()
    ]
    return table([["accuracy (%)", "texts", "before", "after"], *rows])


def run(args: argparse.Namespace) -> None:
    check = (
        [example for domain in domains.load_test(args.check).domains for example in domain.test] if args.check else []
    )
    try:
        outcome = learn(
            args.file, args.out, args.model, check=check, margin=args.margin, force=args.force, seed=args.seed
        )
    except Harmful as refusal:
        print(summary(refusal.outcome))
        raise
    print(summary(outcome))
    for name in outcome.fallen:
        say(f"Accuracy on '{name}' fell past the margin.")
    say(f"Wrote model {outcome.id}, whose parent is {outcome.parent}, to {args.out}.")
