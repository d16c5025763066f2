"""`train`: learn domains in turn."""

import argparse
from dataclasses import Field, fields
from pathlib import Path
from typing import Any

from minicontiguard.cli.endpoint import add_llm_arguments, enricher_from, say_tally
from minicontiguard.cli.sources import add_data_arguments
from minicontiguard.config import PRESETS, Config, Settings
from minicontiguard.data import domains
from minicontiguard.errors import UserError
from minicontiguard.methods import METHODS
from minicontiguard.report.text import training_summary
from minicontiguard.run import Plan
from minicontiguard.terminal import say
from minicontiguard.train import train

METHOD_FIELDS = {spec.name: spec for method in METHODS.values() for spec in fields(method.Options)}


def configure(parser: argparse.ArgumentParser) -> None:
    add_data_arguments(parser, default="starter")
    parser.add_argument("--method", choices=METHODS, default="contiguard", help="default: %(default)s")
    parser.add_argument("--preset", choices=PRESETS, default="mini", help="default: %(default)s")
    parser.add_argument("--fraction", type=float, default=1.0, metavar="F", help="share of the training data to use")
    parser.add_argument("--out", type=Path, metavar="RUN", help="default: a folder in runs/, named for the settings")
    add_settings(parser, "settings (the defaults shown are the mini preset's)", list(fields(Config)))
    add_settings(parser, "settings of the methods", list(METHOD_FIELDS.values()))
    add_llm_arguments(parser)


def add_settings(parser: argparse.ArgumentParser, title: str, specs: list[Field[Any]]) -> None:
    group = parser.add_argument_group(title)
    for spec in specs:
        how: dict[str, Any] = {"action": argparse.BooleanOptionalAction}
        if not isinstance(spec.default, bool):
            how = {"type": type(spec.default), "choices": spec.metadata["choices"] or None}
        group.add_argument(flag(spec.name), help=f"{spec.metadata['help']} (default: {spec.default})", **how)


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def chosen(kind: type[Settings], args: argparse.Namespace) -> Any:
    """The defaults, overridden by the preset, overridden by the flags."""
    values = PRESETS[args.preset] | {name: value for name, value in vars(args).items() if value is not None}
    return kind(**{spec.name: values[spec.name] for spec in fields(kind) if spec.name in values})


def run(args: argparse.Namespace) -> None:
    config, options = chosen(Config, args), chosen(METHODS[args.method].Options, args)
    for name in METHOD_FIELDS:
        if getattr(args, name) is not None and not hasattr(options, name):
            raise UserError(f"{args.method} has no {flag(name)}; leave it out, or choose another --method")
    enricher = enricher_from(args, strict=True)
    dataset = domains.load(args.data, args.domains, args.fraction, config.seed)
    plan = Plan(dataset, args.method, config, options, enricher)
    for note in dataset.notes:
        say(note)
    folder = args.out or plan.default_folder()
    print(training_summary(train(plan, folder)))
    say_tally(enricher)
    say(f"The report is {folder / 'report.html'}. Try: minicontiguard predict --model {folder / 'model'} 'you id10t'")
