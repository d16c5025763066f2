"""`learn`: teach a model from a few labelled examples."""

import argparse
from pathlib import Path

from minicontiguard.cli.tables import add_table_arguments, table_options_from
from minicontiguard.data import domains
from minicontiguard.data.records import Example
from minicontiguard.data.tables import TableOptions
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
    add_table_arguments(parser)


def summary(outcome: Outcome) -> str:
    rows = [
        [name, str(change.texts), percent(change.before), percent(change.after)]
        for name, change in (outcome.new | outcome.old).items()
    ]
    return table([["accuracy (%)", "texts", "before", "after"], *rows])


def read_check(source: str, options: TableOptions) -> list[Example]:
    dataset = domains.load_test(source, options=options)
    for note in dataset.notes:
        say(note)
    return [example for domain in dataset.domains for example in domain.test]


def run(args: argparse.Namespace) -> None:
    options = table_options_from(args)
    check = read_check(args.check, options) if args.check else []
    try:
        outcome = learn(
            args.file,
            args.out,
            args.model,
            check=check,
            margin=args.margin,
            force=args.force,
            seed=args.seed,
            options=options,
        )
    except Harmful as refusal:
        print(summary(refusal.outcome))
        raise
    print(summary(outcome))
    for name in outcome.fallen:
        say(f"Accuracy on '{name}' fell past the margin.")
    say(f"Wrote model {outcome.id}, whose parent is {outcome.parent}, to {args.out}.")
