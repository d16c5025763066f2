"""The arguments of every command that scores with a saved detector."""

import argparse

from minicontiguard.detector import THRESHOLD, Detector


def probability(given: str) -> float:
    if not 0 <= float(given) <= 1:
        raise argparse.ArgumentTypeError(f"{given} is not from 0 to 1")
    return float(given)


def add_detector_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", metavar="DIR", help="a model folder, or the run that holds it")
    parser.add_argument(
        "--threshold", type=probability, default=THRESHOLD, help="the lowest toxic score (default: %(default)s)"
    )


def detector_from(args: argparse.Namespace) -> Detector:
    return Detector.load(args.model)
