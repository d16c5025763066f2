"""The network in torch, as training has it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from minicontiguard.network.architecture import Prediction
from minicontiguard.network.batches import Batch, collate, tokens_at_once
from minicontiguard.network.early_exit import EarlyExit
from minicontiguard.network.model import Model
from minicontiguard.network.speller import CANDIDATES, Speller
from minicontiguard.network.windows import Window, by_length


class Answer(NamedTuple):
    rows: list[int]  # the windows that it is for
    logits: Tensor
    evidence: Tensor | None


@dataclass(frozen=True)
class TorchEngine:
    model: Model
    predict: Callable[[Batch], Tensor] | None = None  # a method's own logits, in the place of the network's
    precision: Callable[[], AbstractContextManager[object]] = nullcontext

    def __call__(self, windows: Sequence[Window], early_exit: EarlyExit | None = None) -> Prediction:
        with torch.inference_mode(), self.precision():
            if early_exit and not self.predict:  # a method's own logits have no early form
                answers = list(self.exiting(windows, early_exit))
            else:
                answers = list(self.whole(windows))
        prediction = Prediction.blank(windows)
        for rows, logits, evidence in answers:
            prediction.fill(rows, on_host(logits), None if evidence is None else on_host(evidence))
        return prediction

    def own_speller(self, speller: Speller) -> Speller:
        return TorchSpeller(speller.weights, speller.costs, speller.keys, self.model.device)

    def whole(self, windows: Sequence[Window]) -> Iterator[Answer]:
        for rows, batch in self.batches(windows):
            if self.predict:
                yield Answer(rows, self.predict(batch), None)
            else:
                output = self.model.output(batch, with_early=False)
                yield Answer(rows, output.logits, output.evidence)

    def exiting(self, windows: Sequence[Window], early_exit: EarlyExit) -> Iterator[Answer]:
        """Every window's early answer. Those that are unsettled wait for enough others, and then answer again."""
        waiting: dict[int, Tensor] = {}  # each one's hidden states
        half_a_batch = tokens_at_once(self.model.device) // 2
        for rows, batch in self.batches(windows):
            states = self.model.early_states(batch.tokens)
            early = self.model.exit(states, batch.tokens)
            yield Answer(rows, early.logits, early.evidence)

            by_window = states.split([len(window.ids) for window in batch.windows])
            for n in early_exit.unsettled(batch.windows, on_host(early.logits[:, 0])):
                waiting[rows[n]] = by_window[n]
            if sum(map(len, waiting.values())) >= half_a_batch:
                yield self.resumed(windows, waiting)
                waiting = {}
        if waiting:
            yield self.resumed(windows, waiting)

    def resumed(self, windows: Sequence[Window], waiting: dict[int, Tensor]) -> Answer:
        batch = collate([windows[n] for n in waiting], self.model.device)
        output = self.model.resume(torch.cat(list(waiting.values())), batch)
        return Answer(list(waiting), output.logits, output.evidence)

    def batches(self, windows: Sequence[Window]) -> Iterator[tuple[list[int], Batch]]:
        device = self.model.device
        for rows in by_length(windows, tokens_at_once(device)):
            yield rows, collate([windows[n] for n in rows], device)


class TorchSpeller(Speller):
    """The speller on torch's threads, or on its GPU. It pickles as the plain one, so workers need no torch for it."""

    xp = torch

    def __init__(
        self, weights: Mapping[str, np.ndarray], costs: Mapping[str, float], keys: np.ndarray, device: torch.device
    ) -> None:
        self.device = device
        super().__init__(weights, costs, keys)

    def rebuilt(self, weights: Mapping[str, np.ndarray], costs: Mapping[str, float], keys: np.ndarray) -> Speller:
        return TorchSpeller(weights, costs, keys, self.device)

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
