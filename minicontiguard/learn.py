"""One continual step from a few labelled examples, with a check that it did no harm."""

import os
import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from minicontiguard.config import Config
from minicontiguard.data import starter
from minicontiguard.data.examples import labelled_rows, read_examples
from minicontiguard.data.records import Dataset, Domain, Example
from minicontiguard.data.rehearsal import decoys, rehearsal_texts
from minicontiguard.data.splits import assign, fingerprints
from minicontiguard.data.tables import DEFAULTS, TableOptions, excerpt
from minicontiguard.detector import Detector
from minicontiguard.errors import UserError
from minicontiguard.measure.evaluation import accuracy
from minicontiguard.methods.rehearsal import Rehearsal, RehearsalOptions
from minicontiguard.runs.plan import Plan
from minicontiguard.runs.start import inherited
from minicontiguard.system.files import atomic, require_new_folder
from minicontiguard.system.terminal import Progress, say
from minicontiguard.train import Trainer

__all__ = ["MARGIN", "Change", "Example", "Harmful", "Outcome", "learn"]

MARGIN = 3.0  # points of accuracy
MAX_ROWS = 20_000
SHARES = {"train": 4, "test": 1}
REHEARSED = 1200  # texts, and a sixth as many decoys
LESSON = Config(
    calibrate=False,
    padding=0,
    counterfactuals=0,
    batch_size=16,
    min_steps=60,
    learning_rate=1e-4,
    head_learning_rate=1e-4,
    ngram_passes=4,
)


@dataclass(frozen=True)
class Change:
    """The accuracy on some texts, from 0 to 1."""

    texts: int
    before: float
    after: float


@dataclass(frozen=True)
class Outcome:
    new: dict[str, Change]  # on the lesson
    old: dict[str, Change]  # on what must not suffer from it
    fallen: list[str]  # those of `old` that fell by more than the margin
    parent: str
    id: str | None  # of the new model; None if none was written


def learn(
    lesson: str | os.PathLike[str] | Iterable[Example],
    out: str | os.PathLike[str],
    model: str | os.PathLike[str] | None = None,
    *,
    check: Sequence[Example] = (),
    margin: float = MARGIN,
    force: bool = False,
    seed: int = 0,
    options: TableOptions = DEFAULTS,
) -> Outcome:
    """Teach a copy of `model` from a labelled file or from examples, and write it to the new folder `out`.

    Nothing is written if its accuracy on our own checks, or on `check`, falls by over `margin` points, unless `force`.
    `options` say how to read the file. Its rows without a label are left out.
    """
    out, parent = Path(out), Detector.load(model)
    if not 0 <= margin <= 100:
        raise UserError(f"the margin is {margin}; choose from 0 to 100 points")
    require_new_folder(out)
    if parent.folder and out.resolve().is_relative_to(parent.folder.resolve()):
        raise UserError(f"{out} is inside the model that it would learn from; choose a folder outside it")
    if isinstance(lesson, str | os.PathLike):
        lesson = [example for _, example in labelled_rows(Path(lesson), options, skip_unlabelled=True)]
    examples = distinct(list(lesson))
    checks = own_checks() | ({"your check": list(check)} if check else {})
    unrehearsed = [example for examples in checks.values() for example in examples]
    teach = partial(taught, parent, replace(LESSON, seed=seed), unrehearsed)

    def change(child: Detector, examples: Sequence[Example]) -> Change:
        return Change(len(examples), accuracy(parent, examples), accuracy(child, examples))

    # A trial without some examples shows how well the lesson carries over. The model then learns from them all.
    new, progress = {}, Progress(2)
    splits = list(zip(examples, assign([("", example) for example in examples], SHARES), strict=True))
    shown, held_out = ([example for example, split in splits if split == name] for name in SHARES)
    if held_out:
        trial = teach(shown, lambda share: progress.update(share, "a trial"))
        new["new examples, held out"] = change(trial.detector, held_out)
    trainer = teach(examples, lambda share: progress.update(1 + share, "learning"))

    with atomic(out) as scratch:
        trainer.snapshot({"examples": len(examples)}).write(scratch)
        child = Detector.load(scratch)
        new["new examples, as taught"] = change(child, examples)
        old = {name: change(child, examples) for name, examples in checks.items()}
        fallen = [name for name, found in old.items() if 100 * (found.before - found.after) > margin]
        if fallen and not force:
            raise Harmful(Outcome(new, old, fallen, parent.id, None))
    return Outcome(new, old, fallen, parent.id, child.id)


class Harmful(UserError):
    """The lesson cost the detector too much of what it knew, so no model was written."""

    def __init__(self, outcome: Outcome) -> None:
        fall = outcome.old[name := outcome.fallen[0]]
        super().__init__(
            f"accuracy on '{name}' fell by {100 * (fall.before - fall.after):.1f} points, which is past the margin, "
            "so no model was written; check the labels, or use --margin or --force"
        )
        self.outcome = outcome


def taught(
    parent: Detector,
    config: Config,
    unrehearsed: list[Example],
    examples: list[Example],
    on_progress: Callable[[float], None],
) -> Trainer:
    domain = Domain("lesson", examples, valid=[], test=unrehearsed)
    trainer = Trainer(
        Plan(Dataset([domain], []), "rehearsal", config, RehearsalOptions()), inherited(parent), Rehearsal
    )
    pairs = parent.reader.restorer.interpreter.lexicon.pairs if parent.reader.restorer else {}
    rng = random.Random(f"{config.seed} {parent.id}")  # each step of a chain rehearses other texts
    trainer.method.memory = rehearsal_texts(REHEARSED, trainer.counterfactuals, pairs, rng)
    trainer.method.memory += decoys(REHEARSED // 6, examples, rng)
    trainer.learn(domain, on_progress)
    return trainer


def distinct(examples: list[Example]) -> list[Example]:
    """Each text once, without blank ones or those that are given both labels."""
    if len(examples) > MAX_ROWS:
        raise UserError(f"the lesson has {len(examples):,} rows; split it into parts of {MAX_ROWS:,} or fewer")
    copies = defaultdict(list)
    for example in examples:
        if example.label not in (0, 1):
            raise UserError(f"the label of {excerpt(example.text)} is {example.label!r}; use 0 or 1")
        if example.text.strip():
            copies[fingerprints(example)[0]].append(example)
    kept: list[Example] = []
    disputed: list[Example] = []
    for first, *others in copies.values():
        (kept if all(other.label == first.label for other in others) else disputed).append(first)
    if not kept:
        raise UserError("the lesson has no text with just one label; label each text either toxic or harmless")
    if disputed:
        say(f"Texts left out for having both labels: {len(disputed)}, such as {excerpt(disputed[0].text)}.")
    return kept


def own_checks() -> dict[str, list[Example]]:
    """Model-written and model-labelled, and never rehearsed."""
    domains = starter.read(None, test_only=True).domains
    identity = read_examples(starter.CORPUS / "fairness-check.tsv")
    return {
        "what it knew: the nine disguises": [example for domain in domains for example in domain.test[:80]],
        "harmless identity sentences": [example for example in identity if not example.label],
    }
