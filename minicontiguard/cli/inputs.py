"""The arguments by which the commands are given their input."""

import argparse
import io
from collections.abc import Iterator
from typing import Any

from minicontiguard.data.examples import LABEL_COLUMNS
from minicontiguard.data.tables import DEFAULTS, Table, TableOptions, open_texts, table_of
from minicontiguard.data.tables.rows import TEXT_COLUMNS
from minicontiguard.errors import UserError

DATA_HELP = "starter, dynescape, open, a labelled file or a folder of domains; repeat the option to combine several"


# A table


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


# Texts: `TEXT...` or `--input FILE`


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


# Labelled data


class Sources(argparse.Action):
    """Collects every --data. argparse's own "append" would add them to the default."""

    def __call__(self, parser: Any, namespace: argparse.Namespace, source: Any, option: str | None = None) -> None:
        given = namespace.data if isinstance(namespace.data, list) else []
        namespace.data = [*given, source]


def domain_names(given: str) -> list[str] | None:
    return None if given.strip().lower() == "all" else [name.strip() for name in given.split(",")]


def add_data_arguments(parser: argparse.ArgumentParser, default: str | None = None) -> None:
    parser.add_argument(
        "--data",
        action=Sources,
        default=default,
        required=default is None,
        metavar="SOURCE",
        help=f"{DATA_HELP} (default: {default})" if default else DATA_HELP,
    )
    parser.add_argument(
        "--domains", type=domain_names, metavar="A,B,C", help="the domains to use, in order (default: all)"
    )
    add_table_arguments(parser)
