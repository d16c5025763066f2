"""`enrich`: ask an LLM about texts ahead of time, so that the other commands find its answers in the cache."""

import argparse

from minicontiguard.cli.endpoint import add_llm_arguments, enricher_from
from minicontiguard.cli.inputs import DATA_HELP, Sources, add_table_arguments, domain_names, table_options_from
from minicontiguard.data import domains
from minicontiguard.data.tables import read_texts
from minicontiguard.errors import UserError
from minicontiguard.records import SPLITS
from minicontiguard.system.terminal import say


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "Each answer is saved as it arrives. The command fails if a call did not finish or no text got an answer, "
        "and the next run asks only about the texts that failed."
    )
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--data", action=Sources, metavar="SOURCE", help=DATA_HELP)
    source.add_argument("--input", metavar="FILE", help="a file of texts, or standard input if '-'")
    parser.add_argument("--domains", type=domain_names, metavar="A,B,C", help="the domains to use (default: all)")
    parser.add_argument(
        "--fraction", type=float, default=1.0, metavar="F", help="the share of each training split to use (default: 1)"
    )
    parser.add_argument(
        "--seed", type=int, default=0, metavar="N", help="the seed that draws that share, as in train (default: 0)"
    )
    parser.add_argument("--dry-run", action="store_true", help="count the calls and make none")
    parser.add_argument("--retry", action="store_true", help="ask again about the texts that were refused")
    add_table_arguments(parser)
    add_llm_arguments(parser)


def chosen_texts(args: argparse.Namespace) -> list[str]:
    options = table_options_from(args)
    if args.input is None:
        dataset = domains.load(args.data, args.domains, args.fraction, args.seed, options=options)
        for note in dataset.notes:
            say(note)
        return [example.text for domain in dataset.domains for split in SPLITS for example in getattr(domain, split)]
    if args.domains or args.fraction != 1:
        raise UserError("--domains and --fraction go with --data; leave them out with --input")
    return list(read_texts(args.input, options))


def run(args: argparse.Namespace) -> None:
    enricher = enricher_from(args, strict=True, retry=args.retry)
    if enricher is None or not (enricher.client or args.dry_run):
        raise UserError("no LLM was named; give --llm-url and --llm-model (--dry-run needs only the model)")
    texts = chosen_texts(args)
    plan = f"{enricher.calls_needed(texts):,} calls to make for {len(texts):,} texts"
    if args.dry_run:
        print(plan)
        return
    say(f"{plan}; the answers go to {enricher.cache.path}")
    try:
        enricher(texts)
        enricher.require_an_answer()
    finally:
        print(enricher.tally.summary())
