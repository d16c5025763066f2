"""`eval`: measure a model on labelled data."""

import argparse
import json

from minicontiguard.cli.scoring import add_detector_arguments, detector_from
from minicontiguard.cli.sources import add_data_arguments
from minicontiguard.data import domains
from minicontiguard.measure.evaluation import evaluate
from minicontiguard.measure.text import evaluation_summary
from minicontiguard.system.terminal import say


def rate(given: str) -> float:
    share = float(given.removesuffix("%")) / (100 if given.endswith("%") else 1)
    if not 0 < share < 1:
        raise argparse.ArgumentTypeError(f"{given} is not between 0 and 1; write two in a hundred as 0.02 or 2%")
    return share


def configure(parser: argparse.ArgumentParser) -> None:
    add_data_arguments(parser)
    add_detector_arguments(parser)
    parser.add_argument(
        "--false-positive-rate",
        "--fpr",
        type=rate,
        metavar="R",
        help="find the threshold that flags at most this share of the harmless texts, such as 0.02 or 2%%",
    )
    parser.add_argument("--format", choices=("table", "json"), default="table", help="default: %(default)s")


def run(args: argparse.Namespace) -> None:
    dataset = domains.load_test(args.data, args.domains)
    with detector_from(args) as detector:
        for note in dataset.notes:
            say(note)
        figures = evaluate(detector, dataset.domains, args.threshold, args.false_positive_rate)
    print(json.dumps(figures, indent=2) if args.format == "json" else evaluation_summary(figures))
