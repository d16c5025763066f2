"""One continual step from a few labelled examples, with a check that it did no harm."""

import glob
import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path

from minicontiguard.data.splits import fingerprints
from minicontiguard.data.tables import DEFAULTS, TableOptions, excerpt
from minicontiguard.detector import Detector, Source, checked
from minicontiguard.errors import UserError
from minicontiguard.lessons import book, gate
from minicontiguard.lessons.book import Lesson, rows_of
from minicontiguard.lessons.gate import Change, Judge, compare
from minicontiguard.records import Example
from minicontiguard.system.files import remove_partial, require_new_folder
from minicontiguard.system.terminal import Progress, say

__all__ = ["MARGIN", "Change", "Example", "Harmful", "Outcome", "learn"]

MARGIN = 3.0  # points of recall, or of false positives
MAX_ROWS = 20_000
TAUGHT, YOURS, EARLIER = "new examples, as taught", "your check", "earlier lesson {}: {}"


@dataclass(frozen=True)
class Outcome:
    new: dict[str, Change]  # on the lesson
    old: dict[str, Change]  # on what must not suffer from it
    harms: dict[str, str]  # for each of those that the gate objects to, why
    threshold: float
    parent: str
    id: str | None = None  # of the new model; None if none was written
    book: Path | None = None  # likewise, of its lesson book

    @property
    def fallen(self) -> list[str]:
        return list(self.harms)


class Harmful(UserError):
    """The lesson was not learnt, or cost the detector too much of what it knew, so no model was written."""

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

    The model's lesson book is replayed, and the new model's is written beside `out`. Unless `force`, nothing is written
    if the lesson was not learnt, or if recall or false positives get worse by over `margin` points and beyond chance:
    on one of our own checks, on `check` or on an earlier lesson. Verdicts are taken at `threshold`, which is by default
    the model's own. `options` say how to read the file. Its rows without a label are left out.
    """
    from minicontiguard.lessons.teaching import teach  # it needs torch, and `learn --help` must not

    out, parent = Path(out), Detector.load(model)
    if not 0 <= margin <= 100:
        raise UserError(f"the margin is {margin}; choose from 0 to 100 points")
    threshold = parent.threshold if threshold is None else checked({"toxic": threshold})["toxic"]
    claim(out, parent)
    lessons = lessons_from(lesson, out.name, options)
    earlier = earlier_lessons(parent, lessons)

    ours = gate.own_checks() | gate.language_checks(parent.languages)
    unreplayed = [*check, *chain.from_iterable(ours.values())]
    progress = Progress(1)
    child = teach(parent, lessons, earlier, unreplayed, seed, lambda share: progress.update(share, "learning"))

    as_loaded = Detector.of(Source(child, out), parent.own_thresholds)  # with its weights rounded for storage
    change_on = partial(compare, Judge(parent, threshold), Judge(as_loaded, threshold))
    new = {TAUGHT: change_on(rows_of(lessons))}
    remembered = {EARLIER.format(n, name): change_on(examples) for n, (name, examples) in enumerate(earlier, 1)}
    built_in = {name: change_on(examples) for name, examples in ours.items()}
    yours = {YOURS: change_on(check)} if check else {}
    objections = {
        **{name: change.forgotten(margin) for name, change in remembered.items()},
        **{name: change.harm(margin, gate.OUR_CHANCE) for name, change in built_in.items()},
        **{name: change.harm(margin) for name, change in yours.items()},
        TAUGHT: new[TAUGHT].unlearnt(margin),
    }
    harms = {name: harm for name, harm in objections.items() if harm}
    outcome = Outcome(new, remembered | built_in | yours, harms, threshold, parent.id)
    if harms and not force:
        raise Harmful(outcome)

    book_path = book.path_for(out, child.id)
    book.write(book_path, earlier + lessons)  # first, so that no model is ever without it
    child.write(out)
    return replace(outcome, id=child.id, book=book_path)


def lessons_from(given: str | os.PathLike[str] | Iterable[Example], name: str, options: TableOptions) -> list[Lesson]:
    """Several, if it is a lesson book."""
    lessons = book.read(Path(given), options) if isinstance(given, str | os.PathLike) else [Lesson("", list(given))]
    if (rows := len(rows_of(lessons))) > MAX_ROWS:
        raise UserError(f"the lesson has {rows:,} rows; split it into parts of {MAX_ROWS:,} or fewer")
    lessons = book.overruled([Lesson(lesson.name or name, distinct(lesson.examples)) for lesson in lessons])
    if not lessons:
        raise UserError("the lesson has no text with just one label; label each text either toxic or harmless")
    return lessons


def earlier_lessons(parent: Detector, lessons: Sequence[Lesson]) -> list[Lesson]:
    """Those in the parent's book, without the rows that the new lessons overrule."""
    path = book.find(parent)
    if path:
        say(f"Replaying the lesson book {path}.")
    elif parent.parent:
        say(f"No lesson book of model {parent.id} lies beside it, so its earlier lessons cannot be checked.")
    return book.overruled(book.lessons_at(path), lessons)


def claim(out: Path, parent: Detector) -> None:
    """Refuse a place that the new model could not go to, and clear what a killed run left beside it."""
    require_new_folder(out)
    if parent.folder and out.resolve().is_relative_to(parent.folder.resolve()):
        raise UserError(f"{out} is inside the model that it would learn from; choose a folder outside it")
    for pattern in (glob.escape(out.name), book.path_for(Path(glob.escape(out.name)), "*").name):
        remove_partial(out.parent, pattern)


def distinct(examples: list[Example]) -> list[Example]:
    """Each text once, without blank ones or those that are given both labels."""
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
    if disputed:
        say(f"Texts left out for having both labels: {len(disputed)}, such as {excerpt(disputed[0].text)}.")
    return kept
