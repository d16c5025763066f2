"""The arguments of every command that takes labelled data."""

import argparse
from typing import Any

from minicontiguard.cli.tables import add_table_arguments

DATA_HELP = "starter, dynescape, open, a labelled file or a folder of domains; repeat the option to combine several"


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
