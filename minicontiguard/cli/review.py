"""`review`: choose the rows of unlabelled traffic that are most worth a label."""

import argparse
from collections import Counter
from pathlib import Path

from minicontiguard.cli.inputs import add_table_arguments, table_options_from
from minicontiguard.cli.scoring import add_detector_arguments, detector_from
from minicontiguard.data.tables import open_texts
from minicontiguard.data.tables.sheets import ENCODING
from minicontiguard.errors import UserError
from minicontiguard.review import COUNT, MOST_ROWS, review
from minicontiguard.review.queue import write_sheet
from minicontiguard.system.files import atomic
from minicontiguard.system.terminal import say, table


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "The queue has each row's number in the input, a blank label, the text, the reason for choosing it, its score, "
        "how many near-copies it stands for, and the input's other columns. "
        f"If an export has over {MOST_ROWS:,} rows, a random sample of that size is reviewed."
    )
    parser.add_argument(
        "--input",
        required=True,
        metavar="FILE",
        help="unlabelled texts, as a table or a file of lines; '-' is standard input",
    )
    parser.add_argument(
        "--since",
        metavar="EARLIER",
        help="an earlier export, in the same form: what has surged since then comes first, and the site's ordinary "
        "jargon is passed over",
    )
    parser.add_argument("--out", type=Path, required=True, metavar="QUEUE.csv", help="a new file for the queue")
    parser.add_argument(
        "--count", type=int, default=COUNT, metavar="N", help="how many rows to choose (default: %(default)s)"
    )
    add_table_arguments(parser, labelled=False)
    add_detector_arguments(parser)


def require_new_sheet(path: Path) -> None:
    if path.suffix.lower() != ".csv":
        raise UserError(f"the queue is a CSV file, and {path} is not named like one; end its name with .csv")
    if path.exists() and (not path.is_file() or path.stat().st_size):
        raise UserError(f"{path} already exists, and may hold labels; name a new file")


def run(args: argparse.Namespace) -> None:
    require_new_sheet(args.out)
    if args.input == args.since == "-":
        raise UserError("--input and --since cannot both be standard input; name a file for one of them")
    options = table_options_from(args)
    traffic = open_texts(args.input, options)
    earlier_rows = None if args.since is None else open_texts(args.since, options).rows
    with (
        detector_from(args) as detector,
        atomic(args.out) as scratch,
        scratch.open("w", encoding=ENCODING, newline="") as file,  # now, so that a bad place is found before the work
    ):
        found = review(traffic.rows, detector, args.count, args.workers, earlier_rows)
        write_sheet(file, found.queue, traffic)

    reasons = Counter(entry.reason for entry in found.queue)
    print(table([["reason", "queued"], *([reason, str(count)] for reason, count in reasons.items())]))
    if found.scored < found.rows:
        say(f"The input has {found.rows:,} rows, so a random {found.scored:,} of them were reviewed.")
    say(f"Wrote {len(found.queue):,} of {found.distinct:,} distinct rows to {args.out}.")
    say("Fill in its label column with 1 (toxic) or 0, and give it to `learn`.")
