"""The arguments of every command that scores with a saved detector."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from minicontiguard.cli.endpoint import add_llm_arguments, enricher_from, say_tally
from minicontiguard.detector import Detector
from minicontiguard.folder.saved import model_folder
from minicontiguard.system import workers
from minicontiguard.terms import TermFiles, Terms


def probability(given: str) -> float:
    if not 0 <= float(given) <= 1:
        raise argparse.ArgumentTypeError(f"{given} is not from 0 to 1")
    return float(given)


def worker_count(given: str) -> int:
    if not 1 <= int(given) <= workers.MOST:
        raise argparse.ArgumentTypeError(f"{given} is not from 1 to {workers.MOST}")
    return int(given)


def model_path(given: str) -> str:
    """Where the shipped detector lies depends on the installation, so it goes by a name."""
    return str(model_folder(None)) if given == "shipped" else given


def add_terms_arguments(parser: argparse.ArgumentParser) -> None:
    about = "Each file is UTF-8, with one word or phrase a line. Terms match whole words in any case, even in disguise."
    group = parser.add_argument_group("your site's own terms", about)
    group.add_argument("--allow", type=Path, metavar="FILE", help="terms that never count as abuse")
    group.add_argument("--flag", type=Path, metavar="FILE", help="terms that make a text toxic, whatever else it says")


def terms_from(args: argparse.Namespace) -> Terms | None:
    return TermFiles(args.allow, args.flag).read()


def add_model_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model",
        type=model_path,
        metavar="DIR",
        help="a model folder, the run that holds it, or 'shipped' (default: the shipped detector)",
    )


def add_threshold_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--threshold",
        type=probability,
        metavar="T",
        help="the lowest score that counts as toxic (default: the one saved with the model, or else 0.5)",
    )


def add_verdict_arguments(parser: argparse.ArgumentParser, by_default: str) -> None:
    """`by_default` is what the command does with a text that is unreadable and not flagged."""
    parser.add_argument(
        "--allow-unreadable",
        action="store_true",
        help=f"let a text that the model cannot read pass, unless it finds abuse in it (default: {by_default})",
    )
    parser.add_argument("--allow-swearing", action="store_true", help="do not flag swearing that attacks nobody")


def load_detector(path: str | None, args: argparse.Namespace, **options: Any) -> Detector:
    """With the threshold, the terms and the policy on swearing that the arguments give."""
    allow_swearing = getattr(args, "allow_swearing", False)  # `review` has no such option
    return Detector.load(
        path, threshold=args.threshold, terms=terms_from(args), allow_swearing=allow_swearing, **options
    )


def add_detector_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_argument(parser)
    add_threshold_argument(parser)
    parser.add_argument(
        "--workers",
        type=worker_count,
        metavar="N",
        help="how many processes score (default: one for each core, once the job has lasted a few seconds)",
    )
    add_terms_arguments(parser)
    add_llm_arguments(parser).add_argument(
        "--ask-within",
        type=probability,
        default=0.5,
        metavar="D",
        help="ask only about texts whose score without the LLM is within D of 0.5 (default: ask about all)",
    )


@contextmanager
def detector_from(args: argparse.Namespace, engine: str = "auto") -> Iterator[Detector]:
    enricher = enricher_from(args)
    yield load_detector(args.model, args, engine=engine, enricher=enricher, ask_within=args.ask_within)
    say_tally(enricher)
