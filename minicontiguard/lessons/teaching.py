"""Teaching a copy of a detector: what its moment is given to learn, and to replay."""

import random
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate, chain

import numpy as np

from minicontiguard.config import Config
from minicontiguard.data.splits import about_lesson
from minicontiguard.detector import Detector
from minicontiguard.folder.saved import SavedModel
from minicontiguard.lessons import subjects
from minicontiguard.lessons.book import Lesson, rows_of
from minicontiguard.lessons.moment import LessonMoment, Syllabus, has_finer_labels
from minicontiguard.lessons.subjects import Subject
from minicontiguard.methods.contiguard import ContiGuardOptions
from minicontiguard.network.samples import Sample
from minicontiguard.records import Dataset, Domain, Example
from minicontiguard.restore.learning import teach_tricks
from minicontiguard.restore.lexicon import Lexicon
from minicontiguard.runs import fitting
from minicontiguard.runs.plan import Plan
from minicontiguard.runs.preparing import Preparer
from minicontiguard.runs.start import inherited
from minicontiguard.train import OnProgress, Trainer, with_some_misspelt
from minicontiguard.usage import Usage, usage_of

LESSON = Config(
    counterfactuals=0,
    padding=0,
    calibrate=False,
    batch_size=8,
    min_steps=180,
    head_learning_rate=3e-2,  # of an embedding whose pace is 1
    ngram_passes=0,  # nothing would keep that model from blaming every use of a word
    device="cpu",  # the steps are too small to repay a GPU
    precision="float32",
)
OPTIONS = ContiGuardOptions(replay=24, align_weight=0.1)
NEW_WORDS = 256  # that a lesson may give an embedding of their own
SURE = 0.9  # a row whose own label has this probability needs no teaching
FEW = 30  # rows to teach. Up to so many, those that it only just gets right are taught with its mistakes
SENTENCES, RANDOM_TEXTS = 10_000, 4000  # of ordinary text, among which those to replay are found
MISSPELT_SHARE = 0.2  # of those, since a disguised word is read as pieces that plain text seldom has
CROSSED = 600  # rows of the book that are replayed with a word of the new lesson in them
LONGEST_REPLAYED = 24  # tokens of such a text, as the longest in a batch sets its cost


def teach(
    parent: Detector,
    lessons: Sequence[Lesson],
    book: Sequence[Lesson] = (),
    checks: Sequence[Example] = (),
    seed: int = 0,
    on_progress: OnProgress = lambda share: None,
) -> SavedModel:
    """The parent, once it has learnt the lessons. It replays the `book`, and none of the `checks`."""
    examples = rows_of(lessons)
    domain = Domain("lesson", examples, valid=[], test=list(checks))
    plan = Plan(Dataset([domain], []), "contiguard", replace(LESSON, seed=seed), OPTIONS)
    trainer = Trainer(plan, inherited(parent, NEW_WORDS), LessonMoment)

    for lesson in lessons:
        if restorer := trainer.detector.reader.restorer:
            teach_tricks(restorer, [example.text for example in lesson.examples if example.label])
        if len(lessons) > 1:  # each lesson of a book may be in an alphabet of its own
            fitting.teach_restorer(trainer.preparer, lesson.examples, ours=[])

    moment, rng = trainer.method, random.Random(f"{seed} {parent.id}")  # each step of a chain replays other texts
    assert isinstance(moment, LessonMoment)
    moment.detector = trainer.detector
    moment.syllabus = partial(syllabus_for, trainer, lessons, book, usage_of(parent), rng)
    trainer.learn(domain, on_progress)
    history = about_lesson(parent.loaded_from().saved.manifest.about, examples)
    return trainer.snapshot({"examples": len(examples), **history})


def syllabus_for(
    trainer: Trainer, lessons: Sequence[Lesson], book: Sequence[Lesson], usage: Usage, rng: random.Random
) -> Syllabus | None:
    """`usage` is the parent's, to which a word that the lesson coins is unknown."""
    preparer, reader = trainer.preparer, trainer.detector.reader
    needed, taught, about, causes = [], [], [], []
    for lesson in lessons:
        rows = still_to_learn(preparer, lesson.examples)
        restored = restored_texts(preparer, rows)
        own_subjects = subjects.subjects_of(rows, restored, usage, reader)
        own_passages = passages(preparer, rows, own_subjects)
        needed += rows
        taught += own_passages
        about += own_subjects
        if reader.restorer and reader.restorer.own:
            causes += subjects.causes(own_passages, restored, own_subjects, usage)
        else:  # an insult without an embedding of its own cannot learn by itself
            causes += own_passages
    finer = list(filter(has_finer_labels, rows_of(lessons)))
    if not needed and not finer:
        return None

    site = restored_texts(preparer, rows_of(lessons))
    not_replayed = set(needed)
    contrasts = [each for subject in about for each in subjects.contrasts(subject, usage, reader, rng)]
    ordinary = trainer.counterfactuals.draw(SENTENCES, [], rng) + random_texts(RANDOM_TEXTS, usage.lexicon, rng)
    ordinary = list(chain(*with_some_misspelt(ordinary, MISSPELT_SHARE, rng)))
    other_verbs = subjects.with_other_verbs(taught, taken_for_threats(preparer, taught))
    return Syllabus(
        taught=taught + other_verbs,
        causes=causes + other_verbs,
        variants=[each for subject in about for each in subjects.variants(subject, site, usage, rng)],
        finer=finer,
        book=trainer.prepare([example for example in rows_of([*book, *lessons]) if example not in not_replayed]),
        contrasts=preparer.samples(contrasts + subjects.bare_threats(taught, rng) + crossed(book, causes, rng)),
        ordinary=list(filter(is_short, preparer.samples([replace(example, spans=None) for example in ordinary]))),
    )


def restored_texts(preparer: Preparer, examples: Sequence[Example]) -> list[str]:
    return [reading.restoration.text for reading in preparer.read([example.text for example in examples])]


def still_to_learn(preparer: Preparer, examples: Sequence[Example]) -> list[Example]:
    """Most of the unsure rows in ordinary traffic are harmless, so teaching them all would lower the recall."""
    detector, texts = preparer.detector, [example.text for example in examples]
    readings = preparer.read(texts)
    assessments = detector.assess_readings(texts, readings, finer=False)
    mistaken, unsure = [], []
    for example, reading, assessment in zip(examples, readings, assessments, strict=True):
        chance = assessment.score if example.label else 1 - assessment.score
        if reading.windows and (assessment.score >= detector.threshold) != example.label:
            mistaken.append(example)
        elif reading.windows and chance < SURE:
            unsure.append(example)
    return mistaken + unsure[: max(0, FEW - len(mistaken))]


def taken_for_threats(preparer: Preparer, examples: Sequence[Example]) -> set[str]:
    detector, texts = preparer.detector, [example.text for example in examples]
    assessments = zip(texts, detector.assess_readings(texts, preparer.read(texts), finer=True), strict=True)
    return {text for text, found in assessments if found.labels.get("threat", 0) >= detector.threshold}


def passages(preparer: Preparer, examples: Sequence[Example], about: Sequence[Subject]) -> list[Example]:
    """Training reads one window of a text. Of a long one, that should be the window that its label is about."""
    detector, found = preparer.detector, []
    for example, reading in zip(examples, preparer.read([example.text for example in examples]), strict=True):
        if len(reading.windows) > 1:
            words = [subject.text for subject in about if subject.label == example.label]
            windows = [each for each in reading.windows if any(word in each.text.lower() for word in words)]
            windows = windows or reading.windows
            worst = windows[np.argmax(detector.encode(windows).views @ detector.calibration.weights)]
            example = replace(example, text=worst.text, original=None, spans=None)
        found.append(example)
    return found


def crossed(book: Sequence[Lesson], causes: Sequence[Example], rng: random.Random) -> list[Example]:
    """Earlier abuse with a word of this lesson in it. The book's own rows seldom show what that word does to them."""
    abuse = [example.text.split() for example in rows_of(book) if example.label]
    words = sorted({word for example in causes for word in example.text.split()})
    texts = []
    for own in rng.choices(abuse, k=CROSSED) if abuse and words else ():
        place = rng.randint(0, len(own))
        texts.append(" ".join([*own[:place], rng.choice(words), *own[place:]]))
    return [Example(text, 1) for text in texts]


def random_texts(count: int, lexicon: Lexicon | None, rng: random.Random) -> list[Example]:
    """Of words drawn by the restorer's counts, which bring in the talk of the sites that it knows."""
    if not (lexicon and lexicon.counts):
        return []
    words, totals = list(lexicon.counts), list(accumulate(lexicon.counts.values()))
    lengths = (rng.randint(1, LONGEST_REPLAYED // 2) for _ in range(count))
    return [Example(" ".join(rng.choices(words, cum_weights=totals, k=length)), 0) for length in lengths]


def is_short(sample: Sample) -> bool:
    return len(sample.window.ids) <= LONGEST_REPLAYED
