"""What every part of the bench is given, and what it gives back."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, TypeVar

from minicontiguard import Detector, UserError
from minicontiguard.config import Config
from minicontiguard.data.records import Dataset, Example
from minicontiguard.network.model import Model

T = TypeVar("T")


class Row(NamedTuple):
    measure: str
    ours: str
    against: str = ""
    ratio: str = ""


class Sizes(NamedTuple):
    rounds: int  # besides the one that warms up
    texts: int  # in a round
    comments: int  # short ones, scored one at a time
    batches: int  # of training, each a round
    steps: int  # on each of those batches
    rows: int  # the smaller input of `predict`; the larger is ten times that
    characters: int  # likewise, of one long text


FULL = Sizes(rounds=5, texts=96, comments=200, batches=9, steps=3, rows=300, characters=100_000)
SMOKE = Sizes(rounds=2, texts=3, comments=4, batches=1, steps=1, rows=3, characters=300)


@dataclass(frozen=True)
class Setup:
    model: Path
    examples: list[Example]
    sizes: Sizes
    detoxify: str = "unitary/toxic-bert"
    config: Config = field(default_factory=lambda: Config(device="cpu"))  # of the training step

    @property
    def texts(self) -> list[str]:
        return [example.text for example in self.examples]

    def detector(self) -> Detector:
        """Loaded anew, so that one part does not fill the restorer's caches for the next."""
        return Detector.load(self.model)

    def network(self) -> Model:
        return self.detector().loaded_from().model()

    def rounds(self) -> list[Sequence[str]]:
        """Texts to warm up on, then those of each round. None comes twice."""
        count, size = 1 + self.sizes.rounds, self.sizes.texts
        texts = take(self.texts, count * size)
        return [texts[start : start + size] for start in range(0, len(texts), size)]


def distinct_validation(dataset: Dataset) -> list[Example]:
    """All domains' validation examples in a fixed random order, with each comment in one disguise only."""
    examples = [example for domain in dataset.domains for example in domain.valid]
    random.Random(0).shuffle(examples)
    return list({example.original or example.text: example for example in examples}.values())


def take(items: Sequence[T], count: int) -> Sequence[T]:
    if len(items) < count:
        raise UserError("the data has too little validation text for these sizes; use --data dynescape, or --smoke")
    return items[:count]
