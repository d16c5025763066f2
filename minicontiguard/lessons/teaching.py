"""Teaching a copy of a detector: first its restorer, then its n-gram model if it has one, then its network's heads."""

import random
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial

import numpy as np
import torch

from minicontiguard.config import Config
from minicontiguard.data import rehearsal
from minicontiguard.data.counterfactuals import Counterfactuals
from minicontiguard.data.overlap import about_lesson
from minicontiguard.data.perturb import PREFIXES, perturb
from minicontiguard.data.records import DOMAINS, Dataset, Domain, Example
from minicontiguard.detector import Detector
from minicontiguard.folder.saved import SavedModel
from minicontiguard.lessons import words
from minicontiguard.lessons.finer import finer_phase, has_finer_labels
from minicontiguard.lessons.rehearsal import Rehearsal, RehearsalOptions, Repertoire
from minicontiguard.lessons.states import States
from minicontiguard.network.samples import Sample
from minicontiguard.runs import fitting
from minicontiguard.runs.plan import Plan
from minicontiguard.runs.preparing import Preparer
from minicontiguard.runs.start import inherited
from minicontiguard.scripts import spaced_out
from minicontiguard.train import OnProgress, Trainer
from minicontiguard.usage import Usage, usage_of

LESSON = Config(
    padding=0,
    batch_size=16,
    min_steps=50,  # in each round
    head_learning_rate=3e-3,
    ngram_passes=4,
    device="cpu",  # the steps are too small to repay a GPU
    precision="float32",
)
OPTIONS = RehearsalOptions()
SEARCHED, NEIGHBOURS = 15_000, 300  # of our own sentences
SENTENCES, BACKGROUND, MADE = 1000, 300, 600  # the other texts to rehearse from; see `Repertoire`
PREAMBLED = 80  # of those sentences
SURE = 0.95  # a row whose own label has this probability already needs no teaching
FEW = 30  # rows to teach. Up to so many, those that it only just gets right are taught with its mistakes


class Teacher:
    """Teaches copies of one parent. They share the text that is rehearsed, which is most of the work."""

    def __init__(self, parent: Detector, unrehearsed: list[Example], seed: int) -> None:
        self.parent, self.seed = parent, f"{seed} {parent.id}"  # each step of a chain rehearses other texts
        checks = Dataset([Domain("checks", train=[], valid=[], test=unrehearsed)], notes=[])
        self.ours = Counterfactuals(checks, parent.languages)
        self.preparer = Preparer(parent)
        self.states = States(parent.loaded_from().model())
        self.usage = usage_of(parent)

    def teach(self, examples: list[Example], on_progress: OnProgress) -> SavedModel:
        """The parent, once it has learnt the examples."""
        lesson = Domain("lesson", examples, valid=[], test=[])
        trainer = Trainer(Plan(Dataset([lesson], []), "rehearsal", LESSON, OPTIONS), inherited(self.parent), Rehearsal)
        detector, preparer, rng = trainer.detector, trainer.preparer, trainer.rng
        rng.seed(self.seed)
        torch.manual_seed(rng.getrandbits(32))

        fitting.teach_restorer(preparer, examples, ours=[])  # which is all that a new alphabet needs
        trainer.teach_speller(examples)
        passages, known = sorted_by_need(preparer, examples, self.usage)
        if passages:
            taught, repertoire = self.material(passages, known, preparer, rng)
            # The n-gram model has no loss to add a term to, so it studies what is closest under its labels.
            closest = [sample.example for sample in repertoire.neighbours[: OPTIONS.closest] + repertoire.contrasts]
            studied = list(dict.fromkeys(examples + taught + closest))
            fitting.teach_ngrams(preparer, studied, [], LESSON.ngram_passes, rng)
            self.teach_network(trainer, taught, repertoire, on_progress)
        if labelled := passages_of(preparer, list(filter(has_finer_labels, examples)), self.usage):
            phase = finer_phase(trainer.model, self.states, labelled, self.sentences)
            trainer.fit(phase, lambda _: preparer.samples(labelled), lambda share: None)
        detector.labels = fitting.learnt_labels(detector.labels, examples)
        history = about_lesson(self.parent.loaded_from().saved.manifest.about, examples)
        return trainer.snapshot({"examples": len(examples), **history})

    def material(
        self, passages: list[Example], known: list[Example], preparer: Preparer, rng: random.Random
    ) -> tuple[list[Example], Repertoire]:
        """What to teach, which is the passages and variants of them, and what to rehearse."""
        readings = preparer.read([passage.text for passage in passages])
        restored = [Example(r.restoration.text, e.label) for e, r in zip(passages, readings, strict=True)]
        rng.shuffle(restored)
        made = words.sentences_for(MADE, restored, self.usage, rng)
        copies = max(1, len(made.variants) // (2 * len(passages)))  # so that they stay about a third of the lesson
        return copies * passages + made.variants, Repertoire(
            neighbours=self.preparer.samples(self.neighbours(restored)),
            contrasts=preparer.samples(made.contrasts),
            threats=preparer.samples(made.threats),
            sentences=self.sentences,
            background=self.babble + preparer.samples(known),
        )

    def teach_network(
        self, trainer: Trainer, taught: list[Example], repertoire: Repertoire, on_progress: OnProgress
    ) -> None:
        method = trainer.method
        assert isinstance(method, Rehearsal)
        method.repertoire, method.states = repertoire, self.states
        method.parent, method.child = self.parent, trainer.detector
        samples = trainer.preparer.samples(taught)

        def show(rounds_done: int, share: float) -> None:
            on_progress((rounds_done + share) / OPTIONS.rounds)

        for done, phase in enumerate(method.phases(Domain("lesson", taught, valid=[], test=[]))):
            trainer.fit(phase, lambda _: samples, partial(show, done))

    def neighbours(self, lesson: Sequence[Example]) -> list[Example]:
        nearest = rehearsal.nearest_of_other_label(NEIGHBOURS, list(map(with_spaces, lesson)), list(self.searched))
        return [self.searched[example] for example in nearest]

    @cached_property
    def searched(self) -> dict[Example, Example]:
        """Our sentences, each under the form in which its words are compared."""
        drawn = self.ours.draw(SEARCHED, [], random.Random(f"{self.seed} searched"))
        distinct = {example.text.lower(): example for example in drawn}.values()
        return {with_spaces(example): example for example in distinct}

    @cached_property
    def sentences(self) -> list[Sample]:
        """Some stand behind a preamble, as a unit that is silent on short texts may fire somewhere in a long one."""
        rng = random.Random(f"{self.seed} sentences")
        drawn = self.ours.draw(SENTENCES, DOMAINS, rng)
        preambled = [Example(perturb(e.text, rng.choice(list(PREFIXES)), rng), e.label) for e in drawn[:PREAMBLED]]
        return self.preparer.samples(preambled + drawn[PREAMBLED:])

    @cached_property
    def babble(self) -> list[Sample]:
        """It has no labels, so the parent's verdicts stand in."""
        lexicon = self.usage.lexicon
        if not (lexicon and lexicon.counts):
            return []
        texts = rehearsal.babble(BACKGROUND, lexicon.counts, list(lexicon.costs), random.Random(self.seed))
        assessments = self.parent.assess_readings(texts, self.preparer.read(texts), finer=False)
        verdicts = [int(assessment.score >= 0.5) for assessment in assessments]
        return self.preparer.samples(list(map(Example, texts, verdicts)))


def with_spaces(example: Example) -> Example:
    return replace(example, text=spaced_out(example.text))


def sorted_by_need(
    preparer: Preparer, examples: Sequence[Example], usage: Usage
) -> tuple[list[Example], list[Example]]:
    """The passages that the detector has yet to learn, and those that it knows.

    In ordinary traffic most of the unsure rows are harmless. Teaching them all would lower the scores, and the recall.
    """
    detector, texts = preparer.detector, [example.text for example in examples]
    readings = preparer.read(texts)
    assessments = detector.assess_readings(texts, readings, finer=False)
    mistaken, unsure, sure = [], [], []
    for example, reading, assessment in zip(examples, readings, assessments, strict=True):
        if not reading.windows:
            continue
        chance = assessment.score if example.label else 1 - assessment.score
        if (assessment.score >= detector.threshold) != example.label:
            mistaken.append(example)
        elif chance < SURE:
            unsure.append(example)
        else:
            sure.append(example)
    room = max(0, FEW - len(mistaken))
    known = unsure[room:] + sure
    return passages_of(preparer, mistaken + unsure[:room], usage), passages_of(preparer, known[:BACKGROUND], usage)


def passages_of(preparer: Preparer, examples: Sequence[Example], usage: Usage) -> list[Example]:
    """Training reads one window of a text. Of a long one, that should be the window that its label is about."""
    detector = preparer.detector
    readings = preparer.read([example.text for example in examples])
    toxic = [reading.restoration.text for e, reading in zip(examples, readings, strict=True) if e.label]
    taught = set(words.recurring_words(toxic, usage))
    passages = []
    for example, reading in zip(examples, readings, strict=True):
        windows = reading.windows
        if len(windows) > 1:
            with_a_taught_word = [window for window in windows if taught & usage.subjects(window.text)]
            windows = with_a_taught_word if example.label and with_a_taught_word else windows
            worst = windows[np.argmax(detector.encode(windows).views @ detector.calibration.weights)]
            example = replace(example, text=worst.text, spans=None)
        passages.append(example)
    return passages
