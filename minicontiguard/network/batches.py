"""Windows become tensors. Every index is worked out on the host, so that a GPU is never asked and waited for.

Shapes: B windows, T tokens in the longest, N tokens in all, M mixtures among them.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, chain, islice, pairwise

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from minicontiguard.network.mixtures import Flat, Token
from minicontiguard.network.windows import Window, by_length

# In a batch without gradients. On a CPU, those that pass the first exit still fill the matrix products.
CPU_TOKENS, GPU_TOKENS = 4096, 65_536
# What T and N, and on a GPU M, are rounded up to. oneDNN compiles code for each shape, and a GPU records a graph.
CPU_GRID, GPU_GRID = (8, 128), (32, 512)
GPU_ROWS = 16  # likewise, for the number of joined rows


@dataclass(frozen=True)
class Tokens:
    """Rows of tokens, packed end to end. Only attention and pooling need them padded to [B, T]."""

    rows: Sequence[Sequence[Token]]
    ids: Tensor  # [N]: these three are as in `mixtures.Flat`
    parts: Tensor  # [M, PARTS]
    weights: Tensor  # [M, PARTS]
    positions: Tensor  # [N]: where each stands in its row
    places: Tensor  # [N]: where each stands in a flattened [B, T]
    mask: Tensor  # [B, T], true at real tokens

    @classmethod
    def of(cls, rows: Sequence[Sequence[Token]], device: torch.device, few_shapes: bool = False) -> "Tokens":
        """With `few_shapes`, the sizes are rounded up. The extra tokens are padding, which the mask hides."""
        width_step, count_step = (CPU_GRID if device.type == "cpu" else GPU_GRID) if few_shapes else (1, 1)
        lengths = np.array([len(row) for row in rows])
        mask = np.arange(rounded_up(lengths.max(), width_step)) < lengths[:, None]
        ids, parts, weights = Flat.of(rows)
        if device.type == "cuda":
            parts, weights = (extended(array, rounded_up(len(parts), count_step)) for array in (parts, weights))
        real, padding = np.flatnonzero(mask), np.flatnonzero(~mask)
        places = np.concatenate([real, padding])[: rounded_up(len(real), count_step)]
        ids, positions = (extended(array, len(places)) for array in (ids, real % mask.shape[1]))
        return cls(rows, *(sent(array, device) for array in (ids, parts, weights, positions, places, mask)))

    def pad(self, x: Tensor) -> Tensor:
        """[N, C] to [B, T, C]. A lone row's tokens are in their places already."""
        if len(self.rows) == 1:
            return x[None]
        grid = x.new_zeros(self.mask.numel(), x.shape[1])
        return grid.index_copy_(0, self.places, x).unflatten(0, self.mask.shape)

    def pack(self, x: Tensor) -> Tensor:
        """[B, T, C] to [N, C]."""
        if len(self.rows) == 1:
            return x[0]
        return x.flatten(0, 1).index_select(0, self.places)

    def mean(self, x: Tensor) -> Tensor:
        """[N, C] to [B, C], over each row's real tokens."""
        return (self.pad(x) * self.mask[:, :, None]).sum(1) / self.mask.sum(1, keepdim=True)

    def inner(self) -> Tensor:
        """[B, T], true at the real tokens between [CLS] and [SEP]."""
        followed_by_a_real_token = self.mask[:, 2:]
        return F.pad(followed_by_a_real_token, (1, 1))


@dataclass(frozen=True)
class Joined:
    """Rows run together in groups, each group between one [CLS] and one [SEP]."""

    tokens: Tokens
    sources: Tensor  # [N]: for each token of the separate rows, which of these it is

    @classmethod
    def of(cls, separate: Tokens, group_sizes: Sequence[int]) -> "Joined":
        rows, groups, sources, start = iter(separate.rows), [], [], 0
        first, *_, last = separate.rows[0]
        for size in group_sizes:
            texts = [row[1:-1] for row in islice(rows, size)]
            groups.append((first, *chain.from_iterable(texts), last))
            borders = list(accumulate(map(len, texts), initial=start + 1))
            for begins, ends in pairwise(borders):
                sources += [start, *range(begins, ends), borders[-1]]
            start += len(groups[-1])
        device = separate.ids.device
        if device.type == "cuda":  # which records a graph for each shape
            groups += [(first, last)] * (rounded_up(len(groups), GPU_ROWS) - len(groups))
        sources += [0] * (len(separate.ids) - len(sources))
        return cls(Tokens.of(groups, device, few_shapes=True), sent(np.array(sources), device))


@dataclass(frozen=True)
class Batch:
    windows: Sequence[Window]
    tokens: Tokens
    aux: Tokens | None  # the auxiliary texts
    enriched: Tensor | None  # the rows that they belong to
    joined: Joined | None = field(default=None, kw_only=True)  # in training, the windows as the encoder reads them


def collate(windows: Sequence[Window], device: torch.device, few_shapes: bool = False) -> Batch:
    tokens = Tokens.of([window.ids for window in windows], device, few_shapes)
    if enriched := [row for row, window in enumerate(windows) if window.aux]:
        aux = Tokens.of([windows[row].aux for row in enriched], device, few_shapes)
        return Batch(windows, tokens, aux, sent(np.array(enriched), device))
    return Batch(windows, tokens, None, None)


def sent(array: np.ndarray, device: torch.device) -> Tensor:
    """From pinned memory, a copy to the GPU joins its queue and the host goes on."""
    tensor = torch.from_numpy(array)
    return (tensor.pin_memory() if device.type == "cuda" else tensor).to(device, non_blocking=True)


def extended(array: np.ndarray, length: int) -> np.ndarray:
    """With zeros after its rows."""
    longer = np.zeros((length, *array.shape[1:]), array.dtype)
    longer[: len(array)] = array
    return longer


def rounded_up(count: int, step: int) -> int:
    return -(-count // step) * step


def tokens_at_once(device: torch.device) -> int:
    return CPU_TOKENS if device.type == "cpu" else GPU_TOKENS


@torch.no_grad()
def infer(function: Callable[[Batch], Tensor], windows: Sequence[Window], device: torch.device) -> Tensor:
    """One row of `function` for each window, in the order given."""
    batches = list(by_length(windows, tokens_at_once(device)))
    results = [function(collate([windows[n] for n in numbers], device)).float() for numbers in batches]
    return torch.cat(results)[sent(np.argsort(np.concatenate(batches)), device)]
