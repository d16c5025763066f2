"""The arguments of every command that reads a table."""

import argparse
import io

from minicontiguard.data.tables import DEFAULTS, TableOptions


def encoding(name: str) -> str:
    try:
        io.TextIOWrapper(io.BytesIO(), name)
    except LookupError:
        raise argparse.ArgumentTypeError(f"{name} is not a text encoding; try utf-16 or cp1252") from None
    return name


def add_table_arguments(parser: argparse.ArgumentParser, labelled: bool = True) -> None:
    group = parser.add_argument_group("reading a table")
    group.add_argument("--text-column", metavar="NAME", help="the column of texts (default: found by its heading)")
    if labelled:
        group.add_argument("--label-column", metavar="NAME", help="the column of labels (default: likewise)")
    group.add_argument(
        "--encoding", type=encoding, default=DEFAULTS.encoding, help="such as utf-16 or cp1252 (default: UTF-8)"
    )


def table_options_from(args: argparse.Namespace) -> TableOptions:
    return TableOptions(args.text_column, getattr(args, "label_column", None), args.encoding)
