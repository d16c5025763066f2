"""`perturb`: disguise texts, one result for each."""

import argparse
import json
import random

from minicontiguard.cli.inputs import add_text_arguments, texts_from
from minicontiguard.data.perturb import check_rate, known_kinds, parse_kinds, perturb
from minicontiguard.system.terminal import printable


def configure(parser: argparse.ArgumentParser) -> None:
    add_text_arguments(parser)
    parser.add_argument(
        "--kind",
        required=True,
        metavar="K[+K]",
        help=f"the disguise, or several joined by +: {', '.join(known_kinds())}",
    )
    parser.add_argument(
        "--seed", type=int, default=0, metavar="N", help="the same seed gives the same output (default: 0)"
    )
    parser.add_argument(
        "--rate", type=float, metavar="R", help="the share of words to disguise (default: as in DynEscape)"
    )
    parser.add_argument(
        "--format",
        choices=("text", "jsonl"),
        default="text",
        help="text (the default) spells out line breaks and invisible characters; jsonl is exact",
    )


def run(args: argparse.Namespace) -> None:
    kind = "+".join(parse_kinds(args.kind))  # refuse a mistake now, not after waiting for standard input
    check_rate(args.rate)
    rng = random.Random(args.seed)
    for original in texts_from(args):
        text = perturb(original, kind, rng, rate=args.rate)
        if args.format == "jsonl":
            print(json.dumps({"text": text, "original": original, "kind": kind}))
        else:
            print(printable(text))
