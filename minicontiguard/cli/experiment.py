"""`experiment`: repeat the papers' experiments."""

import argparse
from dataclasses import replace
from pathlib import Path

from minicontiguard.cli.endpoint import add_llm_arguments, enricher_from, say_tally
from minicontiguard.cli.inputs import add_data_arguments, table_options_from
from minicontiguard.data import domains
from minicontiguard.experiments import EXPERIMENTS, conduct
from minicontiguard.experiments.continual import read_noisyhate
from minicontiguard.experiments.lab import Lab
from minicontiguard.experiments.sizes import CONTENDERS, ORDERS, SIZES, Size
from minicontiguard.system.terminal import say

DETOXIFY = "unitary/toxic-bert"


def names(given: str) -> list[str]:
    return list(dict.fromkeys(name.strip().lower() for name in given.split(",")))


def numbers(given: str) -> list[int]:
    return list(map(int, names(given)))


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("names", nargs="+", choices=EXPERIMENTS, metavar="NAME", help=", ".join(EXPERIMENTS))
    parser.add_argument("--size", choices=SIZES, default="small", help="small is the default; only full needs a GPU")
    add_data_arguments(parser, default="dynescape")
    parser.add_argument(
        "--out", type=Path, default=Path("runs/experiments"), metavar="DIR", help="default: %(default)s"
    )
    parser.add_argument(
        "--detector", action="append", metavar="NAME|DIR", help=f"a BERT classifier; repeatable (default: {DETOXIFY})"
    )
    parser.add_argument("--noisyhate", type=Path, metavar="FILE", help="NoisyHate's CSV file")
    group = parser.add_argument_group("departures from the size")
    group.add_argument("--encoder", metavar="NAME|DIR", help="a BERT checkpoint")
    group.add_argument("--fraction", type=float, metavar="F", help="share of the training data to use")
    group.add_argument("--test", type=int, metavar="N", help="test texts a domain")
    group.add_argument("--methods", type=names, metavar="A,B", help=", ".join(CONTENDERS))
    group.add_argument("--orders", type=names, metavar="A,B", help=f"for every method: {', '.join(ORDERS)}")
    group.add_argument(
        "--seeds",
        type=numbers,
        metavar="N,N",
        help="every run has the first; the main methods and the ablations have all",
    )
    add_llm_arguments(parser)


def size_from(args: argparse.Namespace) -> Size:
    size = SIZES[args.size]
    given = {name: getattr(args, name) for name in ("fraction", "test", "methods", "orders", "seeds")}
    if args.orders:
        given["reordered"] = CONTENDERS
    if args.encoder:
        given["settings"] = {**size.settings, "encoder": args.encoder}
    return replace(size, **{name: value for name, value in given.items() if value is not None})


def run(args: argparse.Namespace) -> None:
    size, enricher = size_from(args), enricher_from(args, strict=True)
    noisyhate = read_noisyhate(args.noisyhate) if args.noisyhate else []
    dataset = domains.load(args.data, args.domains, options=table_options_from(args))
    for note in dataset.notes:
        say(note)
    lab = Lab(dataset, size, args.out, enricher, args.detector or [DETOXIFY], noisyhate)
    for result in conduct(args.names, lab):
        print(result.markdown(), flush=True)
        say(f"Wrote {args.out / result.name}.json, .md and .svg.")
    say_tally(enricher)
