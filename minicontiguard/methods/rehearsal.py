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
from minicontiguard.methods.base import Phase
from minicontiguard.methods.contiguard import ContiGuard, ContiGuardOptions
from minicontiguard.methods.supervision import Terms, classification, distillation
from minicontiguard.network.samples import LabelledBatch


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
        output = self.model.output(batch)
        f, z, new = output.f, output.logits, len(batch.labels) - len(batch.replayed)
        terms = classification(z[:new], batch.labels[:new], batch.fine[:new])
        terms |= self.discriminability(f[:new], batch.labels[:new])
        terms["keep"] = F.smooth_l1_loss(z[new:, 0], self.z_old[batch.replayed, 0])
        terms["align"] = F.mse_loss(f[new:], self.f_old[batch.replayed])  # stricter than Eq. 12, which sees only angles
        if output.early:
            terms["early"] = distillation(output.early, output, batch.tokens.inner())
        return terms

    def weights(self) -> dict[str, float]:
        return super().weights() | {"keep": self.options.keep_weight}
