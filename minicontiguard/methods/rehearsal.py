"""The method behind `learn`: ContiGuard for a detector that was handed on without its memory.

Text of our own takes the memory's place. Nobody has labelled most of it, so the detector is held to what it made of
that text before the lesson, as in Learning without Forgetting (Li and Hoiem, 2016).
"""

from collections.abc import Iterator
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from minicontiguard.config import setting
from minicontiguard.data.records import Domain
from minicontiguard.methods.base import Phase, Terms
from minicontiguard.methods.contiguard import ContiGuard, ContiGuardOptions
from minicontiguard.network.batches import LabelledBatch


@dataclass(frozen=True)
class RehearsalOptions(ContiGuardOptions):
    replay: int = setting(24, "rehearsed texts in each batch")
    keep_weight: float = setting(0.5, "weight of the change in their log-odds")
    align_weight: float = setting(10.0, "weight of the change in their features")


class Rehearsal(ContiGuard):
    Options = RehearsalOptions
    z_old: Tensor  # [M, 1 + 5]: the memories' log-odds before this moment

    def phases(self, domain: Domain) -> Iterator[Phase]:
        replay = self.context.prepare(self.memory)
        self.f_old = self.features(replay)
        with torch.no_grad():
            self.z_old = self.model.classify(self.f_old)
        yield Phase(domain.train, domain.valid, replay, self.options.replay)

    def loss(self, batch: LabelledBatch) -> Terms:
        f = self.model.features(batch)
        new = len(f) - len(batch.replayed)
        terms = self.supervision(f[:new], batch.labels[:new], batch.fine[:new])
        terms["keep"] = F.smooth_l1_loss(self.model.classify(f[new:])[:, 0], self.z_old[batch.replayed, 0])
        terms["align"] = F.mse_loss(f[new:], self.f_old[batch.replayed])  # stricter than Eq. 12, which sees only angles
        return terms
