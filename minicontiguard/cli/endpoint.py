"""The arguments of every command that can use an LLM. None is used unless the user names it."""

import argparse

from minicontiguard.enrichment import Enricher
from minicontiguard.errors import UserError
from minicontiguard.llm.calls import CONCURRENCY, MOST_CONCURRENCY
from minicontiguard.llm.client import TIMEOUT, Client
from minicontiguard.llm.endpoint import KEY_VARIABLE
from minicontiguard.system.terminal import say


def add_llm_arguments(parser: argparse.ArgumentParser) -> argparse._ArgumentGroup:
    about = f"No LLM is used unless you name one. If its endpoint needs a key, put that in {KEY_VARIABLE}."
    group = parser.add_argument_group("help from an LLM", about)
    group.add_argument("--llm-url", metavar="URL", help="the OpenAI-compatible endpoint that the texts are sent to")
    group.add_argument(
        "--llm-model", metavar="NAME", help="the model to ask; without --llm-url, only its cached answers are used"
    )
    group.add_argument(
        "--llm-concurrency",
        type=int,
        default=CONCURRENCY,
        metavar="N",
        help=f"how many calls to make at once, up to {MOST_CONCURRENCY} (default: %(default)s)",
    )
    group.add_argument(
        "--llm-timeout",
        type=float,
        default=TIMEOUT,
        metavar="S",
        help="the seconds that a request may take, with its wait in the server's queue (default: %(default)g)",
    )
    return group


def llm_from(args: argparse.Namespace) -> Client | str | None:
    """A client, or the model's name where there is no endpoint and only its cached answers are to be used."""
    if args.llm_url is None:
        return args.llm_model
    if not args.llm_model:
        raise UserError("--llm-url needs a model; name one with --llm-model")
    return Client(args.llm_url, args.llm_model, args.llm_timeout)


def enricher_from(args: argparse.Namespace, strict: bool = False, retry: bool = False) -> Enricher | None:
    """`strict` is for commands that fill the cache or learn from it: they stop if the endpoint is down."""
    llm = llm_from(args)
    return Enricher(llm, args.llm_concurrency, strict=strict, retry=retry, progress=True) if llm else None


def say_tally(enricher: Enricher | None) -> None:
    if enricher:
        say(enricher.tally.summary())
