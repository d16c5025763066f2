"""The arguments of every command that scores with a saved detector."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager

from minicontiguard.cli.endpoint import add_llm_arguments, enricher_from, say_tally
from minicontiguard.detector import THRESHOLD, Detector


def probability(given: str) -> float:
    if not 0 <= float(given) <= 1:
        raise argparse.ArgumentTypeError(f"{given} is not from 0 to 1")
    return float(given)


def add_detector_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", metavar="DIR", help="a model folder or its run (default: the shipped detector)")
    parser.add_argument(
        "--threshold", type=probability, default=THRESHOLD, help="the lowest toxic score (default: %(default)s)"
    )
    add_llm_arguments(parser).add_argument(
        "--ask-within",
        type=probability,
        default=0.5,
        metavar="D",
        help="ask only about texts whose score without the LLM is within D of 0.5 (default: ask about all)",
    )


@contextmanager
def detector_from(args: argparse.Namespace) -> Iterator[Detector]:
    enricher = enricher_from(args)
    yield Detector.load(args.model, enricher=enricher, ask_within=args.ask_within)
    say_tally(enricher)
