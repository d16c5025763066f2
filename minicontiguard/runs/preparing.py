"""From examples to the samples that the network trains on."""

import random
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from minicontiguard.data.edits import with_misspellings
from minicontiguard.data.records import Example
from minicontiguard.detector import Detector
from minicontiguard.network.samples import Sample
from minicontiguard.network.windows import Window
from minicontiguard.reader import Reading, batched


class Preparer:
    """Reads with a detector's reader, and remembers each reading until the restorer next learns."""

    def __init__(self, detector: Detector) -> None:
        self.detector = detector
        self.readings: dict[str, Reading] = {}

    def forget(self) -> None:
        self.readings.clear()

    def read(self, texts: Sequence[str], enrich: bool = False) -> list[Reading]:
        """An enricher is given the text, and never the label or the original."""
        reader, enricher = self.detector.reader, self.detector.enricher
        unread = [text for text in dict.fromkeys(texts) if text not in self.readings]
        for some in batched(unread):
            self.readings.update(zip(some, reader.read_all(some), strict=True))
        readings = [self.readings[text] for text in texts]
        return list(map(reader.with_auxiliary, readings, enricher(texts))) if enricher and enrich else readings

    def samples(self, examples: Sequence[Example], enrich: bool = True) -> list[Sample]:
        readings = self.read([example.text for example in examples], enrich)
        return list(map(self.sample, examples, readings))

    def sample(self, example: Example, reading: Reading) -> Sample:
        """Training reads one window of each text: that with the most of its spans, or until one is chosen, the last."""
        windows = reading.windows or [self.detector.reader.windower.blank()]
        if example.spans:
            marked = (Sample(example, window, self.marks(example.spans, reading, window)) for window in windows)
            return max(marked, key=lambda sample: sum(sample.marks))
        return Sample.unmarked(example, windows[0], windows if len(windows) > 1 else ())

    def marks(self, spans: Sequence[tuple[int, int]], reading: Reading, window: Window) -> tuple[int, ...]:
        """Whether each of a window's tokens lies in one of the spans."""
        words = self.detector.reader.locate(reading, range(window.start, window.start + len(window.ids) - 2))
        return tuple(int(any(start < last and first < end for first, last in spans)) for start, end in words)


def with_some_misspelt(
    examples: Sequence[Example], share: float, rng: random.Random
) -> tuple[list[Example], list[Example]]:
    """Those left as they are, and that share of the undisguised with random edits, which teach it to settle a guess."""
    kept, misspelt = [], []
    for each in examples:
        if each.original in (None, each.text) and rng.random() < share:
            misspelt.append(replace(each, text=with_misspellings(each.text, rng), original=each.text, spans=None))
        else:
            kept.append(each)
    return kept, misspelt


def at_any_window(sample: Sample, rng: random.Random) -> Sample:
    """Every window of a harmless text is harmless. A toxic text's longest holds the place of its worst."""
    if not sample.choices:
        return sample
    longest = max(sample.choices, key=lambda window: len(window.ids))
    window = longest if sample.example.label else rng.choice(sample.choices)
    return Sample.unmarked(sample.example, window, sample.choices)


def at_worst_windows(samples: Sequence[Sample], detector: Detector) -> list[Sample]:
    """A toxic text is blamed on the window that the detector now finds worst, which is how scoring will judge it."""
    undecided = [n for n, sample in enumerate(samples) if sample.choices and sample.example.label]
    windows = [window for n in undecided for window in samples[n].choices]
    logits = iter(detector.encode(windows).views @ detector.calibration.weights)
    decided = list(samples)
    for n in undecided:
        example, choices = samples[n].example, samples[n].choices
        worst = int(np.argmax(list(islice(logits, len(choices)))))
        decided[n] = Sample.unmarked(example, choices[worst])
    return decided


def withheld(sample: Sample, share: float, rng: random.Random) -> Sample:
    """Now and then the sample without its auxiliary text, so that the detector also learns to do without."""
    if sample.window.aux and rng.random() < share:
        return replace(sample, window=replace(sample.window, aux=()))
    return sample
