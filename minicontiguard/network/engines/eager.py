"""The network in torch, as training has it."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from minicontiguard.network.architecture import LAST, Answer, Engine
from minicontiguard.network.batches import Batch, collate, extended, tokens_at_once
from minicontiguard.network.early_exit import EarlyExit
from minicontiguard.network.model import Model
from minicontiguard.network.speller import CANDIDATES, Speller
from minicontiguard.network.windows import Window, by_length

Pending = tuple[int, Sequence[int], Tensor, Tensor | None]  # an `Answer` that is still on the device


@dataclass(frozen=True)
class TorchEngine(Engine):
    model: Model
    predict: Callable[[Batch], Tensor] | None = None  # a method's own logits, in the place of the network's
    precision: Callable[[], AbstractContextManager[object]] = nullcontext

    def answers(self, windows: Sequence[Window], early_exit: EarlyExit | None) -> Iterator[Answer]:
        """A GPU is given all its work before it is asked for any answer."""
        device = self.model.device
        batches = by_length(windows, tokens_at_once(device))
        pending: Iterable[Pending] = (each for rows in batches for each in self.of_batch(windows, rows, early_exit))
        for head, rows, logits, evidence in pending if device.type == "cpu" else list(pending):
            yield Answer(head, rows, on_host(logits), None if evidence is None else on_host(evidence))

    def own_speller(self, speller: Speller) -> Speller:
        return TorchSpeller(speller.weights, speller.costs, speller.keys, self.model.device)

    def of_batch(self, windows: Sequence[Window], rows: list[int], early_exit: EarlyExit | None) -> list[Pending]:
        batch = collate([windows[n] for n in rows], self.model.device, few_shapes=not self.predict)
        with torch.inference_mode(), self.precision():
            if self.predict:  # which has no early form
                return [(LAST, rows, self.predict(batch), None)]
            return list(self.through_the_layers(rows, batch, early_exit))

    def through_the_layers(self, rows: list[int], batch: Batch, early_exit: EarlyExit | None) -> Iterator[Pending]:
        """Settled windows drop out, but not on a GPU, which would have to be waited for."""
        model, done = self.model, 0
        states = model.encoder.first_states(batch.tokens)
        if early_exit:
            for number, layer in enumerate(model.architecture.exit_layers):
                states, done = model.encoder.resume(states, batch.tokens, done, layer), layer
                early = model.exit(states, batch.tokens)
                yield number, rows, early.logits, early.evidence

                if states.is_cpu:
                    unsettled = early_exit.unsettled(number, batch.windows, on_host(early.logits[:, 0]))
                    if not unsettled:
                        return
                    rows = [rows[n] for n in unsettled]
                    batch, states = only(unsettled, batch, states)
        last = model.conclude(model.encoder.resume(states, batch.tokens, done), batch)
        yield LAST, rows, last.logits, last.evidence


def only(rows: Sequence[int], batch: Batch, states: Tensor) -> tuple[Batch, Tensor]:
    """Those windows of a batch, and their hidden states."""
    if len(rows) == len(batch.windows):
        return batch, states
    kept = collate([batch.windows[n] for n in rows], states.device, few_shapes=True)
    is_kept = np.bincount(rows, minlength=len(batch.windows))
    sources = np.flatnonzero(is_kept.repeat([len(window.ids) for window in batch.windows]))
    return kept, states.index_select(0, torch.from_numpy(extended(sources, len(kept.tokens.ids))))


class TorchSpeller(Speller):
    """The speller on torch's threads, or on its GPU. It pickles as the plain one, so workers need no torch for it."""

    xp = torch

    def __init__(
        self, weights: Mapping[str, np.ndarray], costs: Mapping[str, float], keys: np.ndarray, device: torch.device
    ) -> None:
        self.device = device
        super().__init__(weights, costs, keys)

    def rebuilt(self, weights: Mapping[str, np.ndarray], costs: Mapping[str, float], keys: np.ndarray) -> Speller:
        return type(self)(weights, costs, keys, self.device)

    def highest(self, logits: Tensor) -> tuple[np.ndarray, np.ndarray]:
        if logits.is_cpu:
            return super().highest(logits.numpy())
        values, columns = logits.topk(CANDIDATES)
        return self.fetched(values), self.fetched(columns)

    def placed(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.device)

    def fetched(self, array: Tensor) -> np.ndarray:
        return array.numpy(force=True)


def on_host(tensor: Tensor) -> np.ndarray:
    return tensor.float().numpy(force=True)
