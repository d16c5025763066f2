"""The parts of a detector that learn without gradients: before the network's training, and after it."""

import random
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, pairwise

from minicontiguard.config import Config
from minicontiguard.data.counterfactuals import innocent_words
from minicontiguard.network.early_exit import EarlyExit
from minicontiguard.records import FINE_LABELS, Example
from minicontiguard.runs.preparing import Preparer

THREAD_SHARE = 0.05  # of the validation texts
LONGEST_THREAD = 600  # words


def teach_restorer(preparer: Preparer, examples: Sequence[Example], ours: Sequence[Example]) -> None:
    """Our own sentences teach it words, but not the disguises that we gave them, nor a foreign language."""
    if restorer := preparer.detector.reader.restorer:
        texts = [example.original or example.text for example in ours]
        readings = zip(ours, texts, preparer.read(texts), strict=True)
        plain = [text for example, text, reading in readings if example.label or reading.restoration.readable]
        pairs = [(example.text, example.original) for example in examples] + [(text, text) for text in plain]
        restorer.learn(pairs, innocent_words() if ours else ())
        preparer.forget()


def teach_ngrams(
    preparer: Preparer, examples: Sequence[Example], ours: Sequence[Example], passes: int, rng: random.Random
) -> None:
    if passes and (ngrams := preparer.detector.ngrams):
        lesson = [*examples, *originals(examples), *ours[::2]]  # more of ours would crowd out the data's cues
        rng.shuffle(lesson)
        readings = preparer.read([example.text for example in lesson])
        texts = [
            ([window.text for window in reading.windows], example.label)
            for example, reading in zip(lesson, readings, strict=True)
            if reading.windows
        ]
        ngrams.study(texts, passes)


def originals(examples: Sequence[Example]) -> list[Example]:
    """The disguised examples, as they were before."""
    return [replace(e, text=e.original, spans=None) for e in examples if e.original and e.original != e.text]


def learnt_labels(known: Sequence[str], examples: Sequence[Example]) -> list[str]:
    """The finer labels that were known, and those that some toxic example has."""
    toxic = [example for example in examples if example.label]
    return [name for n, name in enumerate(FINE_LABELS) if name in known or any(example.fine[n] for example in toxic)]


def fit_to_validation(
    preparer: Preparer,
    valid: Sequence[Example],
    hard_cases: Sequence[Example],
    exits: int,
    config: Config,
    rng: random.Random,
) -> None:
    """The calibration comes first, as it decides the verdicts that the early exit must keep.

    The exit must hold on the hard cases by themselves, since among ordinary texts they would hardly count.
    """
    certain = [example for example in valid if not example.hate_only]
    threads = long_threads(certain, rng) if config.whole_text else []
    if config.calibrate:
        fit_calibration(preparer, certain, threads, config.toxic_share)
    if config.exit_layer:
        fit_early_exit(preparer, [*valid, *threads], exits, config)
        fit_early_exit(preparer, hard_cases, exits, config)


def long_threads(valid: Sequence[Example], rng: random.Random) -> list[Example]:
    """Some validation texts, each among short harmless ones. Long texts are rare in the data, but not in use."""
    harmless = [example.text for example in valid if not example.label]
    threads = []
    for example in rng.sample(valid, round(THREAD_SHARE * len(valid))) if harmless else ():
        parts, words = [example.text], rng.randint(0, LONGEST_THREAD)
        while words > 0:
            parts.append(min(rng.choices(harmless, k=4), key=len))
            words -= len(parts[-1].split()) or 1
        rng.shuffle(parts)
        threads.append(Example("\n".join(parts), example.label))
    return threads


def fit_early_exit(preparer: Preparer, valid: Sequence[Example], exits: int, config: Config) -> None:
    """Bounds only ever widen, so that those which other texts needed still hold."""
    detector = preparer.detector
    windows = [window for reading in preparer.read([example.text for example in valid]) for window in reading.windows]
    if not windows:
        return
    logits = detector.engine.logits_by_head(windows, exits)
    old = detector.early_exit
    new = EarlyExit.fit(logits, detector.calibration.border, config.exit_misses, config.exit_false_alarms)
    detector.early_exit = new.widened(old) if new and old else new or old


def fit_calibration(
    preparer: Preparer, valid: Sequence[Example], threads: Sequence[Example], toxic_share: float
) -> None:
    """An LLM is asked about the validation texts, but not about the threads that were made of them."""
    detector = preparer.detector
    readings = preparer.read([e.text for e in valid], enrich=True) + preparer.read([e.text for e in threads])
    labelled = [(reading, e.label) for reading, e in zip(readings, [*valid, *threads], strict=True) if reading.windows]
    if labelled:
        views = detector.encode([window for reading, _ in labelled for window in reading.windows]).views
        borders = pairwise(accumulate((len(reading.windows) for reading, _ in labelled), initial=0))
        texts = [views[start:stop] for start, stop in borders]
        detector.calibration = detector.calibration.updated(texts, [label for _, label in labelled], toxic_share)
