"""The arguments of every command that takes texts: `TEXT...` or `--input FILE`."""

import argparse
from collections.abc import Iterator

from minicontiguard.cli.tables import add_table_arguments, table_options_from
from minicontiguard.data.tables import Table, open_texts, table_of
from minicontiguard.errors import UserError


def add_text_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "texts", nargs="*", metavar="TEXT", help="the texts; put -- before them if one begins with a dash"
    )
    parser.add_argument(
        "--input", metavar="FILE", help="read the texts from a table or a file of lines; '-' is standard input"
    )
    add_table_arguments(parser, labelled=False)


def table_from(args: argparse.Namespace) -> Table:
    """Wrong arguments and a table's header are refused at the call, before any slow work."""
    if args.input is None:
        if not args.texts:
            raise UserError("no texts were given; pass them as arguments, or use --input FILE ('-' for standard input)")
        return table_of(args.texts)
    if args.texts:
        raise UserError("texts were given both as arguments and with --input; use one or the other")
    return open_texts(args.input, table_options_from(args))


def texts_from(args: argparse.Namespace) -> Iterator[str]:
    return (row.text for row in table_from(args).rows)
