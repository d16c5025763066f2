"""Elastic Weight Consolidation (Kirkpatrick et al., 2017): a weight is held the harder, the more it mattered."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from minicontiguard.config import Settings, setting
from minicontiguard.methods.base import Losses, Method, Phase
from minicontiguard.network.batches import collate
from minicontiguard.network.samples import LabelledBatch, Sample
from minicontiguard.records import Domain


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
