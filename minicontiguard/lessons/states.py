"""A lesson never changes the encoder, so each window goes through it once, and the heads train on its stored states.

Shapes: H heads (the last layer's, then the early exit's if there is one), B windows, T tokens in the longest, N tokens
in all, D hidden width, d features.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from minicontiguard.network.batches import CPU_TOKENS, Tokens
from minicontiguard.network.mixtures import Token
from minicontiguard.network.model import Head, Model
from minicontiguard.network.windows import Window, by_length

MOST_WINDOWS = 6000  # that stay stored, which bounds the memory. Any more are encoded each time


class Pooled(NamedTuple):
    """What one head makes of some windows."""

    f: Tensor  # [B, d]
    logits: Tensor  # [B]: of toxicity
    inputs: Tensor  # what it judged: the tokens' states [N, D] if the pooling is by evidence, or else f


class States:
    def __init__(self, model: Model) -> None:
        self.model = model
        last_layer, exit_layer = len(model.encoder.layers), model.architecture.exit_layer
        self.layers = {"head": last_layer} | ({"early_head": exit_layer} if exit_layer else {})  # that each head reads
        self.stored: dict[Sequence[Token], Tensor] = {}  # by a window's tokens: [H, T, D]

    def pooled(self, heads: Sequence[Head], windows: Sequence[Window]) -> list[Pooled]:
        """One for each of the heads."""
        fresh = self.encoded([window for window in windows if window.ids not in self.stored])
        if len(self.stored) < MOST_WINDOWS:
            self.stored |= fresh
        rows = [window.ids for window in windows]
        by_head = torch.cat([fresh[row] if row in fresh else self.stored[row] for row in rows], 1).float()  # [H, N, D]
        tokens = Tokens.of(rows, self.model.device)

        found = []
        for head, states in zip(heads, by_head, strict=True):
            f, evidence = self.model.pool(states, tokens, head)
            found.append(Pooled(f, head.toxicity(f)[:, 0], inputs=f if evidence is None else states))
        return found

    @torch.no_grad()
    def in_batches(self, heads: Sequence[Head], windows: Sequence[Window]) -> Iterator[tuple[list[int], list[Pooled]]]:
        """The same for many windows: each batch's numbers among them, with its results."""
        for numbers in by_length(windows, CPU_TOKENS):
            yield numbers, self.pooled(heads, [windows[n] for n in numbers])

    @torch.no_grad()
    def encoded(self, windows: Sequence[Window]) -> dict[Sequence[Token], Tensor]:
        found: dict[Sequence[Token], Tensor] = {}
        for numbers in by_length(windows, CPU_TOKENS):
            rows = [windows[n].ids for n in numbers]
            by_layer = list(self.model.encoder.states(Tokens.of(rows, self.model.device)))
            states = torch.stack([by_layer[layer - 1] for layer in self.layers.values()]).half()
            found.update(zip(rows, states.split([len(row) for row in rows], 1), strict=True))
        return found
