"""One continual step from a few labelled examples, with a check that it did no harm."""

import glob
import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from minicontiguard.data.examples import labelled_rows
from minicontiguard.data.records import Example
from minicontiguard.data.splits import assign, fingerprints
from minicontiguard.data.tables import DEFAULTS, TableOptions, excerpt
from minicontiguard.detector import Detector, checked
from minicontiguard.errors import UserError
from minicontiguard.folder.saved import SavedModel
from minicontiguard.folder.source import Source
from minicontiguard.lessons import gate
from minicontiguard.lessons.gate import Change, Judge, compare
from minicontiguard.system.files import remove_partial, require_new_folder
from minicontiguard.system.terminal import Progress, say

__all__ = ["MARGIN", "Change", "Example", "Harmful", "Outcome", "learn"]

MARGIN = 3.0  # points of recall, or of false positives
MAX_ROWS = 20_000
SHARES = {"train": 4, "test": 1}  # of the trial


@dataclass(frozen=True)
class Outcome:
    new: dict[str, Change]  # on the lesson
    old: dict[str, Change]  # on what must not suffer from it
    harms: dict[str, str]  # for those of `old` that got worse by more than the margin, how
    threshold: float
    parent: str
    id: str | None = None  # of the new model; None if none was written

    @property
    def fallen(self) -> list[str]:
        return list(self.harms)


class Harmful(UserError):
    """The lesson cost the detector too much of what it knew, so no model was written."""

    def __init__(self, outcome: Outcome) -> None:
        name = outcome.fallen[0]
        super().__init__(
            f"on '{name}', {outcome.harms[name]}, which is past the margin, so no model was written; check the "
            "labels, add rows like the texts that went wrong, or use --margin or --force"
        )
        self.outcome = outcome


def learn(
    lesson: str | os.PathLike[str] | Iterable[Example],
    out: str | os.PathLike[str],
    model: str | os.PathLike[str] | None = None,
    *,
    check: Sequence[Example] = (),
    margin: float = MARGIN,
    threshold: float | None = None,
    force: bool = False,
    seed: int = 0,
    options: TableOptions = DEFAULTS,
) -> Outcome:
    """Teach a copy of `model` from a labelled file or from examples, and write it to the new folder `out`.

    Unless `force`, nothing is written if recall or false positives get worse by over `margin` points on one of our own
    checks or on `check`. Verdicts are taken at `threshold`, which is by default the model's own.
    `options` say how to read the file. Its rows without a label are left out.
    """
    from minicontiguard.lessons.teaching import Teacher  # it needs torch, and `learn --help` must not

    out, parent = Path(out), Detector.load(model)
    if not 0 <= margin <= 100:
        raise UserError(f"the margin is {margin}; choose from 0 to 100 points")
    threshold = parent.threshold if threshold is None else checked({"toxic": threshold})["toxic"]
    claim(out, parent)
    if isinstance(lesson, str | os.PathLike):
        lesson = [example for _, example in labelled_rows(Path(lesson), options, skip_unlabelled=True)]
    examples = distinct(list(lesson))

    ours = gate.own_checks() | gate.language_checks(parent.languages)
    checks = ours | ({"your check": list(check)} if check else {})
    shown, held_out = split(examples)
    teacher = Teacher(parent, [*held_out, *chain.from_iterable(checks.values())], seed)
    before, progress = Judge(parent, threshold), Progress(2)

    def judge(saved: SavedModel) -> Judge:
        """The model as it would be loaded, with its weights rounded for storage."""
        return Judge(Detector.of(Source(saved, out), parent.own_thresholds), threshold)

    # A trial without some examples shows how well the lesson carries over. The model then learns from them all.
    new = {}
    if held_out:
        trial = teacher.teach(shown, lambda share: progress.update(share, "a trial"))
        new["new examples, held out"] = compare(before, judge(trial), held_out)
    child = teacher.teach(examples, lambda share: progress.update(1 + share, "learning"))
    after = judge(child)
    new["new examples, as taught"] = compare(before, after, examples)

    old = {name: compare(before, after, texts) for name, texts in checks.items()}
    harms = {}
    for name, change in old.items():
        if harm := change.harm(margin, gate.LEAST_TEXTS if name in ours else 0):
            harms[name] = harm
    outcome = Outcome(new, old, harms, threshold, parent.id)
    if harms and not force:
        raise Harmful(outcome)
    child.write(out)
    return replace(outcome, id=child.id)


def claim(out: Path, parent: Detector) -> None:
    """Refuse a place that the new model could not go to, and clear what a killed run left beside it."""
    require_new_folder(out)
    if parent.folder and out.resolve().is_relative_to(parent.folder.resolve()):
        raise UserError(f"{out} is inside the model that it would learn from; choose a folder outside it")
    remove_partial(out.parent, glob.escape(out.name))


def split(examples: list[Example]) -> tuple[list[Example], list[Example]]:
    """Those that a trial is shown, and those that are held out from it."""
    splits = list(zip(examples, assign([("", example) for example in examples], SHARES), strict=True))
    shown, held_out = ([example for example, split in splits if split == name] for name in SHARES)
    return shown, held_out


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
