"""`train`: learn domains in turn."""

import argparse
from collections import defaultdict
from dataclasses import Field, fields
from pathlib import Path
from typing import Any

from minicontiguard.cli.endpoint import add_llm_arguments, enricher_from, say_tally
from minicontiguard.cli.inputs import add_data_arguments, table_options_from
from minicontiguard.config import PRESETS, Config, settings_from
from minicontiguard.data import domains, starter
from minicontiguard.errors import UserError
from minicontiguard.measure.run_report import training_summary
from minicontiguard.methods import METHODS
from minicontiguard.runs.plan import Plan
from minicontiguard.runs.report import Extras, control_plan
from minicontiguard.runs.run import Run
from minicontiguard.system.terminal import say
from minicontiguard.train import train


def method_fields() -> dict[str, dict[str, Field[Any]]]:
    """For each setting of any method, that setting in each method that has it."""
    found: dict[str, dict[str, Field[Any]]] = defaultdict(dict)
    for name, method in METHODS.items():
        for spec in fields(method.Options):
            found[spec.name][name] = spec
    return found


def configure(parser: argparse.ArgumentParser) -> None:
    add_data_arguments(parser, default="starter")
    parser.add_argument("--method", choices=METHODS, default="contiguard", help="default: %(default)s")
    parser.add_argument(
        "--preset",
        choices=PRESETS,
        default="mini",
        help="a set of defaults, the methods' among them (default: %(default)s)",
    )
    parser.add_argument("--fraction", type=float, default=1.0, metavar="F", help="share of the training data to use")
    parser.add_argument("--out", type=Path, metavar="RUN", help="default: a folder in runs/, named for the settings")
    group = parser.add_argument_group("the report (both are on for the starter data, and off for any other)")
    on_or_off = argparse.BooleanOptionalAction
    group.add_argument("--control", action=on_or_off, help="also train plain fine-tuning on raw text, to compare with")
    group.add_argument("--examples", action=on_or_off, help="quote one test comment of each domain")
    shorter = " ".join(f"{flag(name)} {value}" for name, value in starter.DEMONSTRATION.items())
    exception = f"A run of all the starter data's domains has {shorter}, to keep it short."
    group = parser.add_argument_group("settings (the defaults shown are the mini preset's)", exception)
    for spec in fields(Config):
        add_setting(group, spec, f"default: {spec.default}")
    group = parser.add_argument_group("settings of the methods, with the default of each method that has them")
    for specs in method_fields().values():
        add_setting(group, [*specs.values()][-1], ", ".join(f"{name}: {spec.default}" for name, spec in specs.items()))
    add_llm_arguments(parser)


def add_setting(group: argparse._ArgumentGroup, spec: Field[Any], defaults: str) -> None:
    how: dict[str, Any] = {"action": argparse.BooleanOptionalAction}
    if not isinstance(spec.default, bool):
        how = {"type": type(spec.default), "choices": spec.metadata["choices"] or None}
    group.add_argument(flag(spec.name), help=f"{spec.metadata['help']} ({defaults})", **how)


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def is_starter(args: argparse.Namespace) -> bool:
    sources = [args.data] if isinstance(args.data, str) else args.data
    return all(source.lower() == "starter" for source in sources)


def extras_from(args: argparse.Namespace, plan: Plan, run: Run) -> Extras:
    """The starter data is small, and holds nobody's comments. A finished run gains a control only on request."""
    worth_a_control = is_starter(args) and not run.report() and plan != control_plan(plan)
    control = worth_a_control if args.control is None else args.control
    examples = is_starter(args) if args.examples is None else args.examples
    return Extras(ahead=True, examples=examples, control=control)


def run(args: argparse.Namespace) -> None:
    defaults = PRESETS[args.preset] | (starter.DEMONSTRATION if is_starter(args) and args.domains is None else {})
    values = defaults | {name: value for name, value in vars(args).items() if value is not None}
    config, options = settings_from(Config, values), settings_from(METHODS[args.method].Options, values)
    for name in method_fields():
        if getattr(args, name) is not None and not hasattr(options, name):
            raise UserError(f"{args.method} has no {flag(name)}; leave it out, or choose another --method")
    enricher = enricher_from(args, strict=True)
    table_options = table_options_from(args)
    dataset = domains.load(args.data, args.domains, args.fraction, config.seed, table_options, config.language_codes)
    plan = Plan(dataset, args.method, config, options, enricher)
    for note in dataset.notes:
        say(note)
    folder = args.out or Run.default(plan).folder
    print(training_summary(train(plan, folder, extras=extras_from(args, plan, Run(folder)))))
    say_tally(enricher)
    say(f"The report is {folder / 'report.html'}. Try: minicontiguard predict --model {folder / 'model'} 'you id10t'")
