"""What every part of the bench is given, and what it gives back."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple, TypeVar

import torch

from minicontiguard import Detector, UserError
from minicontiguard.config import Config
from minicontiguard.data import domains
from minicontiguard.data.open import read_sets
from minicontiguard.data.open.catalogue import SOURCES
from minicontiguard.network.encoders import encoder_folder
from minicontiguard.records import Example
from tools.bench.peers import Detoxify, Peer

T = TypeVar("T")

WARM_UP_SHARE = 0.15  # of each kind of text

CHAT, FORUM, DISGUISED, GAME_CHAT = "chat", "forum comments", "DynEscape", "game chat"
TIMED = (CHAT, FORUM, DISGUISED)
OPEN_SETS = {CHAT: "chitchat", FORUM: "ruddit", GAME_CHAT: "conda"}


class Row(NamedTuple):
    measure: str
    ours: str
    against: str = ""
    ratio: str = ""
    bar: str = ""  # what we aim to reach
    fails: bool = False  # whether the bench must exit with an error


class Sizes(NamedTuple):
    rounds: int
    texts: int | None  # of each kind, at most
    detoxify_tokens: int  # that it is timed on in a round
    onnx_tokens: int  # likewise
    short_texts: int  # that are scored one at a time
    characters: int  # of the long text
    most_tokens: int  # in a call of an engine
    training_batches: int


FULL = Sizes(
    rounds=3,
    texts=None,
    detoxify_tokens=3000,
    onnx_tokens=40_000,
    short_texts=200,
    characters=300_000,
    most_tokens=4096,
    training_batches=3,
)
SMOKE = Sizes(
    rounds=1,
    texts=20,
    detoxify_tokens=40,
    onnx_tokens=200,
    short_texts=4,
    characters=600,
    most_tokens=4,
    training_batches=1,
)


@dataclass(frozen=True)
class Setup:
    model: Path
    validation: Callable[[str], list[Example]]  # of a kind of text, in a random order
    sizes: Sizes
    detoxify_encoder: str = "unitary/toxic-bert"
    onnx_encoder: str = "sentence-transformers/all-MiniLM-L6-v2"
    config: Config = field(default_factory=lambda: Config(device="cpu"))  # of the training step

    def examples(self, kind: str) -> list[Example]:
        return self.validation(kind)[: self.sizes.texts]

    def texts(self, kind: str) -> list[str]:
        """Those to time. None comes twice, even in another disguise, and none is among those to warm up on."""
        return self.distinct(kind)[len(self.warm_up(kind)) :]

    def warm_up(self, kind: str) -> list[str]:
        texts = self.distinct(kind)
        return texts[: round(WARM_UP_SHARE * len(texts))]

    def distinct(self, kind: str) -> list[str]:
        by_comment = {example.original or example.text: example.text for example in self.examples(kind)}
        return list(dict.fromkeys(by_comment.values()))

    def detector(self, *kinds: str) -> Detector:
        """Loaded anew and warmed up on these kinds of text, so that no timing fills the caches for another."""
        detector = Detector.load(self.model)
        for kind in kinds:
            detector.score(self.warm_up(kind))
        return detector

    @cached_property
    def detoxify(self) -> Peer:
        network = Detoxify(encoder_folder(self.detoxify_encoder))
        return Peer(network, network.tokens, self.sizes.detoxify_tokens)


def has_vnni() -> bool:
    """Instructions for int8 products, which make the encoder about twice as fast."""
    return bool(torch.cpu.get_capabilities().get("avx512_vnni"))


def take(items: Sequence[T], count: int) -> Sequence[T]:
    if len(items) < count:
        raise UserError("the data has too little validation text for these sizes; use --data dynescape, or --smoke")
    return items[:count]


# The kinds of text, all from validation splits


def validation_from(open_data: str, disguised_data: str) -> Callable[[str], list[Example]]:
    """A function from a kind of text to its examples in a fixed random order. It reads a set when first asked."""

    @cache
    def validation(kind: str) -> list[Example]:
        if kind == DISGUISED:
            examples = [example for domain in domains.load(disguised_data).domains for example in domain.valid]
        else:
            [source] = [source for source in SOURCES if source.name == OPEN_SETS[kind]]
            examples = read_sets([source], None if open_data == "open" else Path(open_data))[source.name].valid
        return random.Random(0).sample(examples, len(examples))

    return validation
