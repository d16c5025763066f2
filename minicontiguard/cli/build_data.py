"""`build-data`: turn a labelled file into a benchmark of disguised comments."""

import argparse
import os
from collections.abc import Callable, Container
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import Any, NamedTuple

from minicontiguard.cli.endpoint import add_llm_arguments, llm_from
from minicontiguard.cli.inputs import add_table_arguments, domain_names, table_options_from
from minicontiguard.cli.scoring import model_path
from minicontiguard.data.build import output
from minicontiguard.data.build.comments import clean, read_comments
from minicontiguard.data.build.introductions import Introductions
from minicontiguard.data.build.plan import BuildPlan, BuildSettings
from minicontiguard.data.build.selectors import Scores
from minicontiguard.data.frames import CORPUS
from minicontiguard.data.materials import Materials, read_list, read_lookalikes, read_slang
from minicontiguard.data.perturb import WORD, parse_kinds
from minicontiguard.detector import Detector
from minicontiguard.errors import UserError
from minicontiguard.folder.saved import SavedModel, is_model, model_folder
from minicontiguard.llm.calls import CachedCalls
from minicontiguard.records import DOMAINS
from minicontiguard.restore.state import WORD_START
from minicontiguard.system.files import atomic
from minicontiguard.system.terminal import say

READERS = {"slang": read_slang, "roles": read_list, "lookalikes": read_lookalikes}


class LoadedModel(NamedTuple):
    scores: Scores
    vocabulary: dict[str, int]


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="labelled comments, such as Jigsaw's train.csv")
    parser.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="a new folder, written whole or not at all"
    )
    parser.add_argument(
        "--domains",
        type=domain_names,
        metavar="A,B,C+D",
        help="the kinds of perturbation, one for each domain; '+' combines kinds (default: all nine)",
    )
    parser.add_argument(
        "--detector",
        default="unitary/toxic-bert",
        metavar="NAME|DIR",
        help="the BERT classifier or model folder to fool, or 'shipped' (default: %(default)s)",
    )
    parser.add_argument(
        "--scorer", metavar="NAME|DIR", help="the model that selects the words to perturb (default: the detector)"
    )
    parser.add_argument("--dry-run", action="store_true", help="say how many texts would be scored, and stop")

    lists = parser.add_argument_group(
        "word lists",
        "Each file replaces a built-in list. It is UTF-8 text with one entry on each line, and lines that begin with # "
        "are comments.",
    )
    lists.add_argument("--words", type=Path, metavar="FILE", help="single toxic words, which are always selected")
    lists.add_argument(
        "--slang", type=Path, metavar="FILE", help="up to five words, a tab, and their short forms with spaces between"
    )
    lists.add_argument("--roles", type=Path, metavar="FILE", help="job titles for `authorize`, without an article")
    lists.add_argument(
        "--lookalikes", type=Path, metavar="FILE", help="a character, a tab, and its look-alikes with spaces between"
    )

    settings = parser.add_argument_group("settings")
    for spec in fields(BuildSettings):
        how: dict[str, Any] = {"action": argparse.BooleanOptionalAction}
        if not isinstance(spec.default, bool):
            how = {"type": type(spec.default), "metavar": "N" if isinstance(spec.default, int) else "R"}
        about = f"{spec.metadata['help']} (default: %(default)s)"
        settings.add_argument("--" + spec.name.replace("_", "-"), default=spec.default, help=about, **how)
    add_table_arguments(parser)
    add_llm_arguments(parser)


def run(args: argparse.Namespace) -> None:
    settings = BuildSettings(**{spec.name: getattr(args, spec.name) for spec in fields(BuildSettings)})
    domains = chosen_domains(args.domains)
    if os.path.lexists(args.out):
        raise UserError(f"{args.out} exists already; choose another --out, or remove it")
    llm = llm_for_introductions(args, domains)
    words = word_list(args.words)
    lists: dict[str, Any] = {name: read(path) for name, read in READERS.items() if (path := getattr(args, name))}
    materials = Materials(**lists)
    introductions = Introductions(llm, materials.roles, settings.introductions, settings.seed) if llm else None
    comments = read_comments(args.file, table_options_from(args))
    detector = load_model(args.detector)
    scorer = detector if args.scorer in (None, args.detector) else load_model(args.scorer)

    cleaned, tally = clean(comments, dictionary(detector.vocabulary), words, settings.longest)
    say(f"Kept {len(cleaned):,} of {len(comments):,} comments{listing(tally)}.")
    plan = BuildPlan(cleaned, domains, settings)
    announce(plan, llm)
    if args.dry_run:
        return

    with atomic(args.out) as folder:
        folder.mkdir()  # a place that cannot be written to is refused before the slow part
        if introductions:
            materials = replace(materials, introductions=introductions.write())

        selections = plan.select(words, scorer.scores)
        selected = set().union(*selections.values())
        counts = {selector: len(found) for selector, found in selections.items()}
        say(f"Selected {len(selected):,} words{listing(counts)}.")
        scored_to_select = len(scorer.scores.known)

        scored_before_attack = len(detector.scores.known)
        attacks = plan.attack(selected, materials, detector.scores)
        for domain, attack in attacks.items():
            output.write_domain(folder, domain, attack)
        scored_to_attack = len(detector.scores.known) - scored_before_attack

        report = {
            "source": args.file.name,
            "detector": args.detector,
            "scorer": args.scorer or args.detector,
            "settings": asdict(settings),
            "lists": {name: path.name for name in ("words", *READERS) if (path := getattr(args, name))},
            "introductions": {"llm": llm.model, "usable": len(materials.introductions)} if llm else None,
            "cleaning": {"read": len(comments), **tally, "kept": len(cleaned)},
            "selected_words": counts | {"in all": len(selected)},
            "texts_scored": {"selecting": scored_to_select, "attacking": scored_to_attack},
            **output.figures(attacks),
        }
        output.write_json(folder / "summary.json", report)
    print(output.as_text(report))
    say(f"The figures are in {args.out / 'summary.json'}. Try: minicontiguard train --data {args.out.absolute()}")


def chosen_domains(names: list[str] | None) -> list[str]:
    domains = ["+".join(parse_kinds(name)) for name in names or DOMAINS]
    for domain in domains:
        if domains.count(domain) > 1:
            raise UserError(f"the domain '{domain}' is named twice; name each one once")
    return domains


def llm_for_introductions(args: argparse.Namespace, domains: list[str]) -> CachedCalls | None:
    """The LLM that is to write them, if one is named and a domain needs them."""
    llm = llm_from(args)
    needed = any("authorize" in parse_kinds(domain) for domain in domains)
    return CachedCalls(llm, args.llm_concurrency, strict=True, progress=True) if llm and needed else None


def word_list(path: Path | None) -> set[str]:
    entries = {entry.lower() for entry in (read_list(path or CORPUS / "build-words.txt"))}
    words = set(filter(WORD.fullmatch, entries))
    if not words:
        raise UserError(f"{path} has no single words; write one on each line")
    if words != entries:
        say(f"Entries of {path} that are not single words, and so select nothing: {len(entries - words):,}.")
    return words


def dictionary(vocabulary: Container[str]) -> Callable[[str], bool]:
    """Whether a word is whole in the detector's vocabulary, or in the shipped detector's lexicon."""
    restorer = SavedModel.read(model_folder(None)).restorer()
    lexicon = restorer.lexicon if restorer else ()
    return lambda word: word in vocabulary or WORD_START + word in vocabulary or word.replace("’", "'") in lexicon


def load_model(name_or_dir: str) -> LoadedModel:
    """A model folder of ours, the run that holds one, "shipped", or else any BERT classifier."""
    folder = Path(model_path(name_or_dir)).expanduser()
    if is_model(folder):
        detector = Detector.load(folder)
        return LoadedModel(Scores(detector.score), detector.reader.windower.tokenizer.get_vocab())
    # These need torch and requests, and --help must not.
    from minicontiguard.network.classifier import BertClassifier
    from minicontiguard.network.encoders import encoder_folder

    classifier = BertClassifier(encoder_folder(name_or_dir))
    return LoadedModel(Scores(classifier.score), classifier.tokenizer.get_vocab())


def announce(plan: BuildPlan, llm: CachedCalls | None) -> None:
    shortfall = ", which is all that the file allows" if plan.size < plan.settings.size else ""
    say(f"Each domain gets {plan.size:,} rows{shortfall}. Comments that may be attacked: {len(plan.candidates):,}.")
    say(f"Texts to score, at most: {plan.most_scorer_calls:,} to select words, {plan.most_detector_calls:,} to attack.")
    if llm:
        say(f"Introductions to ask {llm.model} for: {plan.settings.introductions:,}.")


def listing(counts: dict[str, int]) -> str:
    return f" ({'; '.join(f'{name}: {count:,}' for name, count in counts.items())})" if counts else ""
