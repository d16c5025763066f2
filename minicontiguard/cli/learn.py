"""`learn`: teach a model from a few labelled examples."""

import argparse
from itertools import islice
from pathlib import Path

from minicontiguard.cli.inputs import add_table_arguments, table_options_from
from minicontiguard.cli.scoring import add_model_argument, add_threshold_argument
from minicontiguard.data import domains
from minicontiguard.data.tables import TableOptions
from minicontiguard.learn import MARGIN, MAX_ROWS, Harmful, Outcome, learn
from minicontiguard.lessons.gate import LANGUAGE, Flagged, Verdicts
from minicontiguard.measure.formats import percent
from minicontiguard.records import Example
from minicontiguard.system.terminal import say, shown, table

MOST_BROKEN, MOST_MENDED = 40, 10  # flips that are listed
SHOWN = 100  # characters of each


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "The lesson goes into a copy of --model, which itself never changes. "
        f"The file may have up to {MAX_ROWS:,} rows, and they may all have the same label. "
        "Copies of a text count once. Rows without a label, and texts with both labels, are left out. "
        "Every row taught so far goes into a lesson book beside --out, which the next `learn` replays. "
        "To carry the lessons over to another model, give the book as FILE."
    )
    parser.add_argument(
        "file", metavar="FILE", help="a table with text and label, and optionally original and the finer labels"
    )
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="a new folder for the new model")
    add_model_argument(parser)
    parser.add_argument(
        "--check",
        metavar="SOURCE",
        help="your own labelled data, named as for eval --data, on which the model must not get worse",
    )
    parser.add_argument(
        "--margin",
        type=float,
        default=MARGIN,
        metavar="POINTS",
        help="how many percentage points of recall a check may lose, or of false positives it may gain, before "
        "the lesson is refused; a loss that may be chance never counts (default: %(default)g)",
    )
    add_threshold_argument(parser)
    parser.add_argument("--force", action="store_true", help="write the model even if a check is past the margin")
    parser.add_argument(
        "--seed",
        type=int,
        default=0,
        metavar="N",
        help="on one machine, the same file, model and seed give the same result (default: %(default)s)",
    )
    add_table_arguments(parser)


def summary(outcome: Outcome) -> str:
    """The table of recall and false positives, then the verdicts that flipped."""
    rows = [[f"at threshold {outcome.threshold:g} (%)", "texts", "recall", "false positives", ""]]
    for name, change in (outcome.new | outcome.old).items():
        if name.startswith(LANGUAGE) and not change.flips:
            continue  # there may be fifty
        remark = "past the margin" if name in outcome.harms else ""
        rows.append([name, str(change.texts), rates(change.toxic), rates(change.harmless), remark])

    flips: dict[Verdicts, str] = {}  # each under the first check that has it, and those past the margin come first
    for name in sorted(outcome.old, key=lambda name: name not in outcome.harms):
        for flip in outcome.old[name].flips:
            flips.setdefault(flip, name)
    broken = {flip: name for flip, name in flips.items() if flip.was_right}
    mended = {flip: name for flip, name in flips.items() if flip.is_right}
    parts = [table(rows), listing("Now wrong", broken, MOST_BROKEN), listing("Now right", mended, MOST_MENDED)]
    return "\n\n".join(filter(None, parts))


def rates(flagged: Flagged) -> str:
    if not flagged.texts:
        return "-"
    return f"{percent(flagged.before / flagged.texts)} -> {percent(flagged.after / flagged.texts):>5}"


def listing(title: str, flips: dict[Verdicts, str], most: int) -> str:
    if not flips:
        return ""
    lines = [f"{title}: {len(flips):,} of the checks' verdicts"]
    for flip, name in islice(flips.items(), most):
        lines.append(f"  {flip.before:.2f} -> {flip.after:.2f}  {name}: {shown(flip.text, SHOWN)}")
    if len(flips) > most:
        lines.append(f"  and {len(flips) - most:,} more")
    return "\n".join(lines)


def read_check(source: str, options: TableOptions) -> list[Example]:
    dataset = domains.load_test(source, options=options)
    for note in dataset.notes:
        say(note)
    return [example for domain in dataset.domains for example in domain.test]


def run(args: argparse.Namespace) -> None:
    options = table_options_from(args)
    check = read_check(args.check, options) if args.check else []
    try:
        outcome = learn(
            args.file,
            args.out,
            args.model,
            check=check,
            margin=args.margin,
            threshold=args.threshold,
            force=args.force,
            seed=args.seed,
            options=options,
        )
    except Harmful as refusal:
        print(summary(refusal.outcome))
        raise
    print(summary(outcome))
    for name, harm in outcome.harms.items():
        say(f"On '{name}', {harm}, which is past the margin.")
    say(f"Wrote model {outcome.id}, whose parent is {outcome.parent}, to {args.out}.")
    say(f"Its lesson book, {outcome.book}, holds the taught comments. Keep it beside the model, and do not hand it on.")
