"""Labelled windows, and the batches that training takes its steps on."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, compress, islice

import numpy as np
import torch
from torch import Tensor

from minicontiguard.network.batches import Batch, Joined, collate, sent
from minicontiguard.network.windows import Window
from minicontiguard.records import Example

UNKNOWN = -1  # among labels


@dataclass(frozen=True, slots=True)
class Sample:
    """An example, with the window of it that training reads."""

    example: Example
    window: Window
    marks: tuple[int, ...] = ()  # for each token between [CLS] and [SEP], whether it offends: 1, 0 or UNKNOWN
    choices: Sequence[Window] = ()  # the text's windows, if it has several and its label does not say which offends

    @classmethod
    def unmarked(cls, example: Example, window: Window, choices: Sequence[Window] = ()) -> "Sample":
        """No token of a harmless text offends. In another text, any may."""
        mark = 0 if example.is_harmless else UNKNOWN
        return cls(example, window, (mark,) * (len(window.ids) - 2), choices)


@dataclass(frozen=True)
class LabelledBatch(Batch):
    examples: list[Example]
    labels: Tensor  # [B]
    hate_only: Tensor  # [B], true where the label, a 0, says only that the text is not identity hate
    fine: Tensor  # [B, 5]: 1, 0 or UNKNOWN
    marks: Tensor  # [B, T]: likewise
    replayed: Tensor  # [R]: the last R rows are these entries of the phase's replay list


def collate_labelled(
    samples: Sequence[Sample], device: torch.device, replayed: Sequence[int] = (), group_sizes: Sequence[int] = ()
) -> LabelledBatch:
    """With `group_sizes`, that many samples at a time share a window. Each is still judged by its own tokens."""
    batch = collate([sample.window for sample in samples], device, few_shapes=True)
    if group_sizes:
        batch = replace(batch, joined=Joined.of(batch.tokens, group_sizes))
    examples = [sample.example for sample in samples]
    fine = [[UNKNOWN if value is None else value for value in example.fine] for example in examples]
    marks = np.full(batch.tokens.mask.shape, UNKNOWN)
    for row, sample in enumerate(samples):
        marks[row, 1 : 1 + len(sample.marks)] = sample.marks
    return LabelledBatch(
        **vars(batch),
        examples=examples,
        labels=sent(np.array([example.label for example in examples], np.int64), device),
        hate_only=sent(np.array([example.hate_only for example in examples]), device),
        fine=sent(np.array(fine), device),
        marks=sent(marks, device),
        replayed=sent(np.array(replayed, np.int64), device),
    )


def shuffled_batches(samples: Sequence[Sample], size: int, rng: random.Random) -> list[list[Sample]]:
    """Sorted by a blurred length, so that padding is slight and yet no two epochs are alike."""
    ordered = sorted(samples, key=lambda sample: len(sample.window.ids) * rng.uniform(0.8, 1.2))
    count = -(-len(ordered) // size)
    batches = [ordered[len(ordered) * n // count : len(ordered) * (n + 1) // count] for n in range(count)]
    rng.shuffle(batches)
    return batches


def with_some_mixed(
    batches: Sequence[list[Sample]], share: float, rng: random.Random
) -> Iterator[tuple[list[Sample], bool]]:
    """That share of the batches are dealt anew, so that short texts meet long ones. Each says whether it was."""
    are_mixed = [share > 0 and rng.random() < share for _ in batches]
    deck = list(chain.from_iterable(compress(batches, are_mixed)))
    dealt = iter(rng.sample(deck, len(deck)))
    for batch, is_mixed in zip(batches, are_mixed, strict=True):
        yield list(islice(dealt, len(batch))) if is_mixed else batch, is_mixed


def group_sizes(samples: Sequence[Sample], window: int, rng: random.Random) -> list[int]:
    """How many of the samples in turn share each window. Windows are filled from a half to the whole."""
    sizes: list[int] = []
    room = -1
    for sample in samples:
        length = len(sample.window.ids) - 2
        if length > room:
            sizes.append(0)
            room = rng.randint(window // 2, window) - 2
        sizes[-1] += 1
        room -= length
    return sizes


def endless(count: int, rng: random.Random) -> Iterator[int]:
    """0 to count - 1 in a new order, again and again."""
    while count:
        yield from rng.sample(range(count), count)
