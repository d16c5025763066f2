"""`predict`: score texts, one result for each, in order."""

import argparse
import csv
import json
import sys
from collections.abc import Iterable
from itertools import tee
from typing import Any

from minicontiguard.cli.inputs import add_text_arguments, texts_from
from minicontiguard.cli.scoring import add_detector_arguments, detector_from
from minicontiguard.system.terminal import printable, shown

SHOWN = 100  # characters of a text in the table

Results = Iterable[dict[str, Any]]


def write_table(columns: list[str], results: Results) -> None:
    print("  ".join(columns))
    for result in results:
        text = result.pop("text")
        cells = (cell(value).rjust(len(name)) for name, value in result.items())
        print(*cells, shown(text, SHOWN), sep="  ")


def cell(value: float | bool) -> str:
    return ("no", "yes")[value] if isinstance(value, bool) else f"{value:.3f}"


def write_jsonl(columns: list[str], results: Results) -> None:
    for result in results:
        print(json.dumps(result))


def write_csv(columns: list[str], results: Results) -> None:
    writer = csv.DictWriter(sys.stdout, columns, lineterminator="\n")
    writer.writeheader()
    for result in results:
        text = "\n".join(map(printable, result["text"].split("\n")))
        formula = text.lstrip().startswith(("=", "+", "-", "@"))  # a spreadsheet would run it
        writer.writerow(result | {"text": "'" * formula + text})


WRITERS = {"table": write_table, "jsonl": write_jsonl, "csv": write_csv}


def configure(parser: argparse.ArgumentParser) -> None:
    add_text_arguments(parser)
    add_detector_arguments(parser)
    parser.add_argument("--format", choices=WRITERS, default="table", help="default: %(default)s")


def run(args: argparse.Namespace) -> None:
    texts, again = tee(texts_from(args))
    with detector_from(args) as detector:
        helped = ["enriched"] if detector.gate_trained else []  # such a model's results say which way they came
        model = {} if args.format == "table" else {"model": detector.id}
        results = (
            {"score": found.score, "toxic": found.score >= args.threshold}
            | dict.fromkeys(helped, found.enriched)
            | {**found.labels, **model, "text": text}
            for found, text in zip(detector.assess(texts), again, strict=True)
        )
        WRITERS[args.format](["score", "toxic", *helped, *detector.labels, *model, "text"], results)
