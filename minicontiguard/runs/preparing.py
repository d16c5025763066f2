"""From examples to the samples that the network trains on."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace

from minicontiguard.data.edits import with_misspellings
from minicontiguard.data.records import Example
from minicontiguard.detector import Detector
from minicontiguard.network.samples import UNKNOWN, Sample
from minicontiguard.network.windows import Window
from minicontiguard.reader import Reading, batched

MISSES = 3  # harmless texts that turn out too long, before padding gives up on filling the window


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
        """Training reads one window of each text: the one that is likeliest to bear out its label."""
        windows = reading.windows or [self.detector.reader.windower.blank()]
        if example.spans:
            marked = (Sample(example, window, self.marks(example.spans, reading, window)) for window in windows)
            return max(marked, key=lambda sample: sum(sample.marks))
        window = windows[0]  # the last of the text, as two domains put a preamble first
        if self.detector.ngrams and len(windows) > 1:
            window = windows[self.detector.ngrams.logits([window.text for window in windows]).argmax()]
        return Sample(example, window, (0 if example.is_harmless else UNKNOWN,) * (len(window.ids) - 2))

    def marks(self, spans: Sequence[tuple[int, int]], reading: Reading, window: Window) -> tuple[int, ...]:
        """Whether each of a window's tokens lies in one of the spans."""
        words = self.detector.reader.locate(reading, range(window.start, window.start + len(window.ids) - 2))
        return tuple(int(any(start < last and first < end for first, last in spans)) for start, end in words)


def misspelt_copies(examples: Sequence[Example], share: float, rng: random.Random) -> list[Example]:
    """That share of the undisguised examples again, with random edits. They teach the network to settle a guess."""
    undisguised = [example for example in examples if example.original in (None, example.text)]
    chosen = rng.sample(undisguised, round(share * len(undisguised)))
    return [replace(each, text=with_misspellings(each.text, rng), original=each.text, spans=None) for each in chosen]


def with_padding(samples: Sequence[Sample], share: float, size: int, rng: random.Random) -> Iterator[Sample]:
    """The samples, with that share set among harmless ones. Those neither excuse an insult nor add up to one."""
    harmless = [sample for sample in samples if sample.example.is_harmless]
    for sample in samples:
        padded = harmless and not sample.window.aux and rng.random() < share
        yield among(sample, harmless, rng.randint(size // 3, size), rng) if padded else sample


def among(sample: Sample, harmless: Sequence[Sample], size: int, rng: random.Random) -> Sample:
    """The sample at a random place among others, in a window of up to `size` tokens."""
    parts, room, misses = [sample], size - len(sample.window.ids), 0
    while misses < MISSES:
        other = rng.choice(harmless)
        if 0 < len(other.marks) <= room:
            parts.append(other)
            room -= len(other.marks)
        else:
            misses += 1
    rng.shuffle(parts)
    cls, *_, sep = sample.window.ids
    ids = (cls, *(token for part in parts for token in part.window.ids[1:-1]), sep)
    return Sample(sample.example, Window("", ids), tuple(mark for part in parts for mark in part.marks))


def withheld(sample: Sample, share: float, rng: random.Random) -> Sample:
    """Now and then the sample without its auxiliary text, so that the detector also learns to do without."""
    if sample.window.aux and rng.random() < share:
        return replace(sample, window=replace(sample.window, aux=()))
    return sample
