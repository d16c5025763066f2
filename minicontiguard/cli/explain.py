"""`explain`: how each text was read, and which of its words made the score."""

import argparse
import json
from collections.abc import Iterable
from dataclasses import asdict

from minicontiguard.cli.inputs import add_text_arguments, texts_from
from minicontiguard.detector import Detector
from minicontiguard.explain import Explainer, Explanation, page, text


def write_table(explanations: Iterable[Explanation]) -> None:
    for number, found in enumerate(explanations):
        if number:
            print()
        print(text.render(found))


def write_json(explanations: Iterable[Explanation]) -> None:
    for found in explanations:
        print(json.dumps(asdict(found)))


def write_html(explanations: Iterable[Explanation]) -> None:
    print(page.render(explanations))


WRITERS = {"table": write_table, "json": write_json, "html": write_html}


def configure(parser: argparse.ArgumentParser) -> None:
    add_text_arguments(parser)
    parser.add_argument("--model", metavar="DIR", help="a model folder, or the run that holds it")
    parser.add_argument(
        "--format", choices=WRITERS, default="table", help="json is one object a line (default: %(default)s)"
    )


def run(args: argparse.Namespace) -> None:
    texts = texts_from(args)
    WRITERS[args.format](map(Explainer(Detector.load(args.model)).explain, texts))
