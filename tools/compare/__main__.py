"""Print a detector's figures beside Detoxify's, on other platforms, long texts, evasions and identity terms.

Detoxify is slow, so it scores a fixed sample of each set. Ours is given on that sample, and on the whole.

A detector trained on the open data has seen the training splits of the chat and of the two hate sets, which flatters
ours on those rows and at the threshold that the chat sets. Detoxify was trained on the comments behind DynEscape.
"""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean

from minicontiguard import Detector, UserError
from minicontiguard.data import domains, starter
from minicontiguard.data.examples import read_examples
from minicontiguard.detector import ABUSE
from minicontiguard.experiments.continual import read_noisyhate
from minicontiguard.measure.formats import percent
from minicontiguard.network.encoders import encoder_folder
from minicontiguard.records import Example
from minicontiguard.system.terminal import table
from tools.compare import checks, paddings
from tools.compare.checks import ACCURACY, AUC, FALSE_POSITIVES, RECALL, RECALL_AT_CHAT_RATE, Check, Sets
from tools.compare.figures import CHAT_RATE, Scores, remembering, span_f1

TITLES = {
    ACCURACY: "accuracy",
    AUC: "AUC",
    FALSE_POSITIVES: "harmless flagged",
    RECALL: "recall",
    RECALL_AT_CHAT_RATE: f"recall where {CHAT_RATE:.0%} of chat is flagged",
}


def parse(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m tools.compare", description=__doc__)
    parser.add_argument("--model", metavar="DIR", help="default: the shipped detector")
    parser.add_argument("--split", choices=("valid", "test"), default="test", help="choose settings on 'valid' alone")
    parser.add_argument("--open", default="open", metavar="DIR", help="the open sets (default: download them)")
    parser.add_argument("--dynescape", default="dynescape", metavar="DIR", help="DynEscape (default: download it)")
    parser.add_argument("--noisyhate", type=Path, metavar="FILE", help="noisyhate.csv, by Ye, Le and Lee")
    parser.add_argument("--identity", type=Path, metavar="FILE", help="en_sentence_templates.csv, by Jigsaw")
    parser.add_argument("--kinds", type=Path, metavar="FILE", help="kind, text and label, tab-separated and unquoted")
    parser.add_argument("--detoxify", default="unitary/toxic-bert", metavar="NAME|DIR", help="default: %(default)s")
    parser.add_argument("--no-detoxify", action="store_true", help="print our figures alone")
    parser.add_argument("--details", action="store_true", help="add a row for each domain, evasion and kind")
    return parser.parse_args(argv)


def load(source: str, names: Sequence[str] | None, split: str) -> Sets:
    dataset = domains.load_test(source, names) if split == "test" else domains.load(source, names)
    return {domain.name: getattr(domain, split) for domain in dataset.domains}


def from_files(args: argparse.Namespace) -> Iterator[Check]:
    """These files have no validation split, so with `--split valid` our own identity sentences stand in."""
    if args.split == "valid":
        sentences = read_examples(starter.CORPUS / "fairness-check.tsv")
        yield checks.single("our identity sentences", (FALSE_POSITIVES, RECALL), sentences, per_label=None)
        return
    yield from checks.own_sentences()
    if args.noisyhate:
        yield checks.single("NoisyHate", (RECALL,), read_noisyhate(args.noisyhate), per_label=300)
    if args.identity:
        yield checks.identity_templates(args.identity)
    if args.kinds:
        yield checks.kinds(args.kinds)


def rows(check: Check, ours: Scores, on_sample: Sequence[Scores], details: bool) -> Iterator[list[str]]:
    sample = check.sample()

    def row(title: str, figure: str, whole: list[Example], sampled: list[Example]) -> list[str]:
        cells = [title, f"{len(whole):,}", percent(ours.figure(figure, whole))]
        if on_sample:
            cells += [f"{len(sampled):,}", *(percent(scores.figure(figure, sampled)) for scores in on_sample)]
        return cells

    for figure in check.figures:
        yield row(f"{check.name}: {TITLES[figure]}", figure, check.examples, sample.examples)
        if details and len(check.parts) > 1:
            yield from (row(f"  {name}", figure, part, sample.parts[name]) for name, part in check.parts.items())


def ours_alone(
    detector: Detector, platforms: Sets, dynescape: Sets, details: bool
) -> Iterator[tuple[str, int, float | None]]:
    """The figures that Detoxify has no counterpart of, or that depend on each detector's own confidence."""
    marked = platforms["toxic_spans"]
    yield "toxic_spans: character F1", len(marked), span_f1(detector, marked)

    abuse = checks.short_abuse(dynescape)
    chat, prose = ([e.text for e in platforms[name] if not e.label] for name in ("chitchat", "ruddit"))
    kept = paddings.kept_flagged(detector.score, abuse, chat, prose)
    count = min(len(abuse), paddings.MOST_TEXTS)
    yield "confident abuse under the worst padding: still flagged", count, min(kept.values(), default=None)
    yield from ((f"  {name}", count, share) for name, share in kept.items() if details)

    if {"obscene", *ABUSE} <= set(detector.labels):
        tolerant = Detector.load(detector.folder, allow_swearing=True)
        for kind, examples in checks.kinds(checks.HERE / "swearing.tsv").parts.items():
            scores = tolerant.score([example.text for example in examples])
            yield f"--allow-swearing, {kind}: flagged", len(scores), fmean(s >= tolerant.threshold for s in scores)


def main(argv: Sequence[str] | None = None) -> None:
    args = parse(argv)
    detector = Detector.load(args.model)
    platforms = load(args.open, checks.OPEN_SETS, args.split)
    dynescape = load(args.dynescape, None, args.split)
    chat = checks.harmless_chat(platforms)
    everything = [
        chat,
        *checks.on_platforms(platforms),
        *checks.on_dynescape(dynescape, platforms["chitchat"]),
        *from_files(args),
    ]

    score = remembering(detector.score)
    ours = Scores(score, chat.examples)
    header, on_sample = ["(%)", "texts", "ours"], []
    if not args.no_detoxify:
        from tools.compare.detoxify import CachedDetoxify  # only this needs torch and transformers

        detoxify = CachedDetoxify(encoder_folder(args.detoxify))
        on_sample = [Scores(scorer, chat.sample().examples) for scorer in (score, detoxify)]
        header += ["sample", "ours", "Detoxify"]

    body = [row for check in everything for row in rows(check, ours, on_sample, args.details)]
    for title, count, figure in ours_alone(detector, platforms, dynescape, args.details):
        cells = [title, f"{count:,}", percent(figure)]
        body.append(cells + ["-"] * (len(header) - len(cells)))
    print(table([header, *body]))
    print(f"\nThe {args.split} splits. Our threshold that flags {CHAT_RATE:.0%} of chat is {ours.chat_threshold:.6f}.")


if __name__ == "__main__":
    try:
        main()
    except (UserError, OSError) as error:
        raise SystemExit(f"compare: {error}") from None
