"""From examples to the samples that the network trains on."""

from collections.abc import Sequence

from minicontiguard.detector import Detector
from minicontiguard.network.samples import Sample
from minicontiguard.network.windows import Window
from minicontiguard.reader import Reading, batched
from minicontiguard.records import Example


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
