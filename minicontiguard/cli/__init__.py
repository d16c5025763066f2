"""The command line. Each command is a module with `configure(parser)` and `run(args)`."""

import argparse
import importlib
import io
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from minicontiguard import __version__
from minicontiguard.errors import UserError
from minicontiguard.system.terminal import printable

COMMANDS = {
    "train": "learn domains in turn, and write a model and a report",
    "eval": "measure a model on labelled data",
    "predict": "score texts",
    "review": "choose the rows of unlabelled traffic that are most worth a label",
    "learn": "teach a model from a few labelled examples, and write the new model",
    "explain": "show how a text was read, and which parts made its score",
    "serve": "answer Perspective and OpenAI moderation requests over HTTP",
    "perturb": "disguise texts in one of the nine ways",
    "enrich": "ask an LLM about texts, and cache its answers",
    "build-data": "turn a labelled file into a benchmark of disguised comments",
    "experiment": "repeat the papers' experiments, and write tables and pictures",
}
RESUMABLE = "finished work is kept, and the same command goes on from there"
INCOMPLETE = "the output is incomplete"
NOT_WRITTEN = "nothing was written"
LEFT_BY_INTERRUPTION = {
    "train": RESUMABLE,
    "enrich": RESUMABLE,
    "experiment": RESUMABLE,
    "predict": INCOMPLETE,
    "explain": INCOMPLETE,
    "perturb": INCOMPLETE,
    "review": NOT_WRITTEN,
    "learn": NOT_WRITTEN,
    "build-data": NOT_WRITTEN,
}


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UserError(f"{message}; see '{self.prog} --help'")


def parse(argv: Sequence[str]) -> argparse.Namespace:
    parser = Parser(prog="minicontiguard", description="A toxicity detector that keeps learning new disguises.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True)
    for name, summary in COMMANDS.items():
        sentence = f"{summary[0].upper()}{summary[1:]}."  # `capitalize` would put "LLM" and "HTTP" in lower case
        command = commands.add_parser(name, help=summary, description=sentence)
        if name in argv[:1]:  # only the chosen command pays for its imports
            module = importlib.import_module(f"{__name__}.{name.replace('-', '_')}")
            module.configure(command)
            command.set_defaults(run=module.run)
    return parser.parse_args(argv)


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")  # on every platform
    argv = sys.argv[1:] if argv is None else argv
    try:
        args = parse(argv)
        args.run(args)
        sys.stdout.flush()
    except UserError as error:
        return fail(str(error), 2)
    except ModuleNotFoundError as error:  # the light install leaves torch and requests out
        return fail(f"this command needs the {str(error.name).partition('.')[0]} package; install it with pip", 1)
    except BrokenPipeError:  # the reader has what it wanted, as with `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        return fail(f"{error.filename}: {error.strerror}" if error.filename else str(error), 1)
    except KeyboardInterrupt:
        left = LEFT_BY_INTERRUPTION.get(argv[0]) if argv else None
        return fail(f"interrupted; {left}" if left else "interrupted", 130)
    return 0


def fail(message: str, status: int) -> int:
    print(f"minicontiguard: {printable(message)}", file=sys.stderr)
    return status
