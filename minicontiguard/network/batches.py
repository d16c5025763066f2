"""Windows become tensors, in batches of like length."""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from minicontiguard.data.records import Example
from minicontiguard.network.reader import Window

# In a batch without gradients. On a CPU that fills the matrix products, and more would only fault pages in.
CPU_TOKENS, GPU_TOKENS = 1024, 32_768


@dataclass(frozen=True, slots=True)
class Sample:
    """An example, with the window of it that training reads."""

    example: Example
    window: Window


@dataclass(frozen=True)
class Batch:
    ids: Tensor  # [B, T]
    mask: Tensor  # [B, T], true at real tokens
    enriched: Tensor  # [A], the rows that have auxiliary text
    aux_ids: Tensor  # [A, T']
    aux_mask: Tensor  # [A, T']

    def select(self, rows: Tensor) -> "Batch":
        """The rows at which `rows` [B] is true."""
        aux = rows[self.enriched]
        enriched = rows.cumsum(0)[self.enriched[aux]] - 1
        return Batch(self.ids[rows], self.mask[rows], enriched, self.aux_ids[aux], self.aux_mask[aux])


@dataclass(frozen=True)
class LabelledBatch(Batch):
    examples: list[Example]
    labels: Tensor  # [B]
    fine: Tensor  # [B, 5], -1 where unknown
    replayed: Tensor  # [R]: the last R rows are these entries of the phase's replay list


def padded(rows: Sequence[Sequence[int]], device: torch.device) -> tuple[Tensor, Tensor]:
    longest = max(map(len, rows), default=0)
    ids = torch.tensor([[*row, *[-1] * (longest - len(row))] for row in rows], dtype=torch.long, device=device)
    return ids.clamp(min=0), ids >= 0


def collate(windows: Sequence[Window], device: torch.device) -> Batch:
    enriched = [row for row, window in enumerate(windows) if window.aux]
    return Batch(
        *padded([window.ids for window in windows], device),
        torch.tensor(enriched, dtype=torch.long, device=device),
        *padded([windows[row].aux for row in enriched], device),
    )


def collate_labelled(samples: Sequence[Sample], device: torch.device, replayed: Sequence[int] = ()) -> LabelledBatch:
    fine = [[-1 if value is None else value for value in sample.example.fine] for sample in samples]
    return LabelledBatch(
        **vars(collate([sample.window for sample in samples], device)),
        examples=[sample.example for sample in samples],
        labels=torch.tensor([sample.example.label for sample in samples], device=device),
        fine=torch.tensor(fine, device=device),
        replayed=torch.tensor(replayed, dtype=torch.long, device=device),
    )


def shuffled_batches(samples: Sequence[Sample], size: int, rng: random.Random) -> list[list[Sample]]:
    """Sorted by a blurred length, so that padding is slight and yet no two epochs are alike."""
    ordered = sorted(samples, key=lambda sample: len(sample.window.ids) * rng.uniform(0.6, 1.4))
    count = -(-len(ordered) // size)
    batches = [ordered[len(ordered) * n // count : len(ordered) * (n + 1) // count] for n in range(count)]
    rng.shuffle(batches)
    return batches


def endless(count: int, rng: random.Random) -> Iterator[int]:
    """0 to count - 1 in a new order, again and again."""
    while count:
        yield from rng.sample(range(count), count)


@torch.no_grad()
def infer(function: Callable[[Batch], Tensor], windows: Sequence[Window], device: torch.device) -> Tensor:
    """One row of `function` for each window, in the order given, computed in batches of like length."""
    order = sorted(range(len(windows)), key=lambda n: -len(windows[n].ids))
    results, start = [], 0
    while start < len(order):
        stop = start + max(1, (CPU_TOKENS if device.type == "cpu" else GPU_TOKENS) // len(windows[order[start]].ids))
        results.append(function(collate([windows[n] for n in order[start:stop]], device)).float())
        start = stop
    return torch.cat(results)[torch.tensor(order).argsort()]
