"""`eval`: measure a model on labelled data, choose its thresholds, and compare it with another."""

import argparse
import json
from pathlib import Path

from minicontiguard.cli.inputs import add_data_arguments, table_options_from
from minicontiguard.cli.scoring import (
    add_detector_arguments,
    add_verdict_arguments,
    detector_from,
    load_detector,
    model_path,
)
from minicontiguard.data import domains
from minicontiguard.data.splits import History
from minicontiguard.detector import Detector
from minicontiguard.errors import UserError
from minicontiguard.measure import findings_report
from minicontiguard.measure.evaluation import score_test_splits
from minicontiguard.measure.findings import Trial, findings, trial_of
from minicontiguard.system.terminal import say


def rate(given: str) -> float:
    share = float(given.removesuffix("%")) / (100 if given.endswith("%") else 1)
    if not 0 < share < 1:
        raise argparse.ArgumentTypeError(f"{given} is not between 0 and 1; write two in a hundred as 0.02 or 2%")
    return share


def count(given: str) -> int:
    if int(given) < 0:
        raise argparse.ArgumentTypeError(f"{given} is negative")
    return int(given)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "The JSON has the headlines (model, mean_accuracy, calibration_error, average_precision, enriched), "
        "the figures at the threshold (threshold, domains, overall), "
        "the unreadable texts that are in none of the figures (set_apart), "
        "those at the base rate (base_rate, counts_among, at_base_rate, by_threshold), "
        "the finer labels (finer_labels, fine_auc) and the worst mistakes (mistakes). "
        "The options --fpr, --against and --save add chosen, against and saved. "
        "Shares run from 0 to 1, and a figure that the labels leave undefined is null."
    )
    add_data_arguments(parser)
    parser.add_argument(
        "--all-rows",
        action="store_true",
        help="in a file without splits, also count the rows that --model or --against was trained on",
    )
    add_verdict_arguments(parser, by_default="count it apart")
    add_detector_arguments(parser)
    parser.add_argument(
        "--false-positive-rate",
        "--fpr",
        type=rate,
        metavar="R",
        help="choose thresholds that flag at most this share of the harmless texts, such as 0.02 or 2%%; the share "
        "holds for each label by itself, so together they flag more",
    )
    parser.add_argument(
        "--base-rate",
        type=rate,
        metavar="R",
        help="the share of your traffic that is toxic; it reweights the table of thresholds and the average precision, "
        "but not the tables of domains and finer labels (default: the data's own share)",
    )
    parser.add_argument(
        "--against",
        type=model_path,
        metavar="MODEL",
        help="compare with this model folder, run or 'shipped' on the same texts; --threshold, --fpr, --flag and the "
        "--allow options apply to both models, and an LLM helps only --model",
    )
    parser.add_argument(
        "--save",
        type=Path,
        metavar="DIR",
        help="write a copy of the model, with the thresholds from --fpr or --threshold, to this new folder",
    )
    parser.add_argument(
        "--examples",
        type=count,
        default=5,
        metavar="N",
        help="how many texts to quote for each kind of mistake or flip (default: %(default)s)",
    )
    parser.add_argument(
        "--format",
        choices=("table", "json", "html"),
        default="table",
        help="html is one self-contained page, which adds the precision-recall curve and the distributions of "
        "scores (default: %(default)s)",
    )


def run(args: argparse.Namespace) -> None:
    check_save(args)

    def try_out(model: Detector) -> Trial:
        rows = score_test_splits(model, dataset.domains, args.workers)
        return trial_of(model, rows, args.false_positive_rate, args.allow_unreadable)

    with detector_from(args) as detector:
        other = args.against and load_detector(args.against, args)
        models = [detector, other] if other else [detector]
        history = History.of([] if args.all_rows else [model.loaded_from().saved.manifest.about for model in models])
        dataset = domains.load_test(args.data, args.domains, table_options_from(args), detector.languages, history)
        for note in dataset.notes:
            say(note)
        trial = try_out(detector)
        rival = try_out(other) if other else None
    found = findings(trial, rival, args.base_rate, args.examples)

    if args.save:
        thresholds = {name: trial.thresholds[name] for name in ["toxic", *trial.chosen]}
        found["saved"] = {"model": detector.save_copy(args.save, thresholds), "thresholds": thresholds}
        say(f"Wrote {args.save}: the model {found['saved']['model']}, with thresholds for {', '.join(thresholds)}")

    if args.format == "json":
        print(json.dumps(found, indent=2))
    elif args.format == "html":
        trials = [trial, rival] if rival else [trial]
        print(findings_report.as_page(found, trials, args.base_rate, args.examples, dataset.notes), end="")
    else:
        print(findings_report.as_text(found, args.examples))


def check_save(args: argparse.Namespace) -> None:
    """Before any text is scored, since that may take long."""
    if not args.save:
        return
    if args.threshold is None and args.false_positive_rate is None:
        raise UserError("--save has no threshold to keep; choose one with --false-positive-rate or --threshold")
    if args.save.exists():
        raise UserError(f"{args.save} exists already; give --save a new folder")
