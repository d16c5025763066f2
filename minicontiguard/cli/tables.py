"""The arguments of every command that reads a table."""

import argparse
import io

from minicontiguard.data.examples import LABEL_COLUMNS
from minicontiguard.data.tables import DEFAULTS, TableOptions
from minicontiguard.data.tables.rows import TEXT_COLUMNS


def encoding(name: str) -> str:
    try:
        io.TextIOWrapper(io.BytesIO(), name)
    except LookupError:
        raise argparse.ArgumentTypeError(f"{name} is not a text encoding; try utf-16 or cp1252") from None
    return name


def add_table_arguments(parser: argparse.ArgumentParser, labelled: bool = True) -> None:
    group = parser.add_argument_group(
        "reading a table", "These options apply to each of your tables that the command reads."
    )
    group.add_argument(
        "--text-column",
        metavar="NAME",
        help=f"the column of texts, or in JSON a key or a dotted path (default: one of {', '.join(TEXT_COLUMNS)})",
    )
    if labelled:
        group.add_argument(
            "--label-column", metavar="NAME", help=f"the column of labels (default: one of {', '.join(LABEL_COLUMNS)})"
        )
    group.add_argument(
        "--encoding",
        type=encoding,
        default=DEFAULTS.encoding,
        metavar="NAME",
        help="the file's encoding, such as utf-16 or cp1252 (default: UTF-8)",
    )


def table_options_from(args: argparse.Namespace) -> TableOptions:
    return TableOptions(args.text_column, getattr(args, "label_column", None), args.encoding)
