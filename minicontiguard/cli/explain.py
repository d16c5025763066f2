"""`explain`: how each text was read, and which of its words made the score."""

import argparse
import json
from collections.abc import Iterable
from dataclasses import asdict
from typing import TYPE_CHECKING

from minicontiguard.cli.inputs import add_text_arguments, texts_from
from minicontiguard.cli.scoring import add_model_argument
from minicontiguard.detector import Detector
from minicontiguard.network.engines import LIGHTEST

if TYPE_CHECKING:  # explaining needs torch, and --help must not
    from minicontiguard.explain import Explanation


def write_table(explanations: Iterable["Explanation"]) -> None:
    from minicontiguard.explain import report

    for number, found in enumerate(explanations):
        if number:
            print()
        print(report.as_text(found))


def write_json(explanations: Iterable["Explanation"]) -> None:
    for found in explanations:
        print(json.dumps(asdict(found)))


def write_html(explanations: Iterable["Explanation"]) -> None:
    from minicontiguard.explain import report

    print(report.as_page(explanations))


WRITERS = {"table": write_table, "json": write_json, "html": write_html}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "Each JSON object has the model's id (model), the score, the text as written and as read (text, restored), "
        "the number of windows, and flagged_term, which only a Python caller's own terms make true. For the window "
        "that decides the score, it has the restored text (reading), the score's log_odds, the parts that add up to "
        "them, the network's share as log_odds, baseline, gap and steps (encoder), the n-gram model's share (ngrams), "
        "whether the early exit gave the score (settled), and the spans. A span has start, end, text, reading and "
        "attribution, and its offsets count the characters of the text as written."
    )
    add_text_arguments(parser)
    add_model_argument(parser)
    parser.add_argument(
        "--format",
        choices=WRITERS,
        default="table",
        help="html is one self-contained page with tinted words; json is one object a line, and alone keeps each "
        "text exact and whole (default: %(default)s)",
    )


def run(args: argparse.Namespace) -> None:
    from minicontiguard.explain import Explainer

    texts = texts_from(args)
    detector = Detector.load(args.model, engine=LIGHTEST)  # as `predict` scores a few texts
    WRITERS[args.format](map(Explainer(detector).explain, texts))
