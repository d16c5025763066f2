"""The network in torch, as training has it."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from minicontiguard.data.records import FINE_LABELS
from minicontiguard.network.architecture import Prediction
from minicontiguard.network.batches import Batch, by_length, collate
from minicontiguard.network.model import Model
from minicontiguard.network.windows import Window


@dataclass(frozen=True)
class TorchEngine:
    model: Model
    predict: Callable[[Batch], Tensor] | None = None  # a method's own logits, in the place of the network's
    precision: Callable[[], AbstractContextManager[object]] = nullcontext

    def __call__(self, windows: Sequence[Window], early: bool = False) -> Prediction:
        device = self.model.device
        batches = list(by_length(windows, device))
        with torch.inference_mode(), self.precision():  # a GPU is given every batch before it is waited for
            answers = [self.answer(collate([windows[n] for n in rows], device), early) for rows in batches]

        longest = len(windows[batches[0][0]].ids)
        prediction = Prediction(
            logits=np.zeros((len(windows), 1 + len(FINE_LABELS)), np.float32),
            evidence=np.zeros((len(windows), longest), np.float32),
        )
        for rows, (logits, evidence) in zip(batches, answers, strict=True):
            prediction.logits[rows] = logits.float().numpy(force=True)
            if evidence is not None:
                prediction.evidence[rows, : evidence.shape[1]] = evidence.float().numpy(force=True)
        return prediction

    def answer(self, batch: Batch, early: bool) -> tuple[Tensor, Tensor | None]:
        if self.predict:
            return self.predict(batch), None
        output = self.model.early_output(batch) if early else self.model.output(batch, with_early=False)
        return output.logits, output.evidence
