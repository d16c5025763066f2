"""LFL, LwF and EWC, which have no memory: a term of the loss holds the model to its former self."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from minicontiguard.config import Settings, setting
from minicontiguard.methods.base import Losses, Method, Phase, supervision
from minicontiguard.network.batches import collate
from minicontiguard.network.samples import LabelledBatch, Sample
from minicontiguard.records import Domain

# LFL and LwF hold the model to what its former self makes of the new domain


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


# Elastic Weight Consolidation (Kirkpatrick et al., 2017): a weight is held the harder, the more it mattered


@dataclass(frozen=True)
class EWCOptions(Settings):
    pull_weight: float = setting(100.0, "how hard weights are pulled towards their old values; EWC's lambda")
    fisher_samples: int = setting(200, "examples used to estimate each domain's Fisher information", 1)


class EWC(Method):
    """Each domain adds a quadratic. Their sum is one quadratic but for a constant, so only that one is stored."""

    Options = EWCOptions

    def phases(self, domain: Domain) -> Iterator[Phase]:
        yield Phase(domain.train, domain.valid)
        samples, weights = self.draw(domain.train, self.options.fisher_samples), self.model.trainable()
        for name, new in self.fisher(self.context.prepare(samples)).items():
            fisher = self.tensors[f"fisher {name}"] = new + self.tensors.get(f"fisher {name}", 0)
            anchor = self.tensors.get(f"anchor {name}", weights[name].data)
            self.tensors[f"anchor {name}"] = anchor.lerp(weights[name].data, (new / fisher).nan_to_num())

    def loss(self, batch: LabelledBatch) -> Losses:
        terms = super().loss(batch)
        if self.tensors:
            pulls = [
                (self.tensors[f"fisher {name}"] * (weight - self.tensors[f"anchor {name}"]).square()).sum()
                for name, weight in self.model.trainable().items()
            ]
            terms["pull"] = torch.stack(pulls).sum() / 2
        return terms

    def fisher(self, samples: Sequence[Sample]) -> dict[str, Tensor]:
        """The diagonal. With two classes, the expectation over the model's own labels is p (1 - p) (dz/dθ)²."""
        weights = self.model.trainable()
        diagonal = {name: torch.zeros_like(weight) for name, weight in weights.items()}
        for sample in samples:
            z = self.model(collate([sample.window], self.model.device))[0, 0]
            p, slopes = z.sigmoid().item(), torch.autograd.grad(z, list(weights.values()), materialize_grads=True)
            for total, slope in zip(diagonal.values(), slopes, strict=True):
                total.addcmul_(slope, slope, value=p * (1 - p) / len(samples))
        return diagonal
