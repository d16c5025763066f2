"""Two methods without a memory, which hold the model to what its former self makes of the new domain's texts."""

from collections.abc import Iterator
from dataclasses import dataclass

import torch.nn.functional as F

from minicontiguard.config import Settings, setting
from minicontiguard.methods.base import Losses, Method, Phase, supervision
from minicontiguard.network.samples import LabelledBatch
from minicontiguard.records import Domain


@dataclass(frozen=True)
class LwFOptions(Settings):
    distil_weight: float = setting(1.0, "weight of the loss that distils the previous moment's model")
    temperature: float = setting(2.0, "temperature that softens both models' outputs for distillation", 0.01)


class LwF(Method):
    """Learning without Forgetting (Li and Hoiem, 2017)."""

    Options = LwFOptions

    def phases(self, domain: Domain) -> Iterator[Phase]:
        self.old = self.frozen().model if self.context.moment else None
        yield Phase(domain.train, domain.valid)

    def loss(self, batch: LabelledBatch) -> Losses:
        output, temperature = self.model.output(batch), self.options.temperature
        terms = supervision(output, batch)
        if self.old:
            softened = (self.old(batch)[:, 0] / temperature).sigmoid()
            terms["distil"] = F.binary_cross_entropy_with_logits(output.logits[:, 0] / temperature, softened)
        return terms


@dataclass(frozen=True)
class LFLOptions(Settings):
    features_weight: float = setting(1.0, "weight of the loss that keeps the head's hidden layer as it was")


class LFL(Method):
    """Less-Forgetting Learning (Jung et al., 2016): the boundary stays put, and the features stay near."""

    Options = LFLOptions

    def phases(self, domain: Domain) -> Iterator[Phase]:
        self.old = self.frozen().model if self.context.moment else None
        self.model.head.second.requires_grad_(not self.old)
        yield Phase(domain.train, domain.valid)

    def loss(self, batch: LabelledBatch) -> Losses:
        output = self.model.output(batch)
        terms = supervision(output, batch)
        if self.old:
            before = self.old.head.hidden(self.old.features(batch))
            terms["features"] = F.mse_loss(self.model.head.hidden(output.f), before)
        return terms
