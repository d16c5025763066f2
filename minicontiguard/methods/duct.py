"""DUCT (Zhou et al., 2025): merge the domains' backbones, and carry the old heads along by optimal transport.

A class is a domain's label: number 2 * domain + label.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import torch
import torch.nn.functional as F
from torch import Tensor

from minicontiguard.config import Settings, setting
from minicontiguard.methods.base import Losses, Method, Phase, append, by_label, classification
from minicontiguard.network.batches import Batch
from minicontiguard.network.samples import LabelledBatch
from minicontiguard.records import Domain

COSINE_SCALE = 20.0
REGULARISER, SINKHORN_STEPS = 0.1, 200


@dataclass(frozen=True)
class DUCTOptions(Settings):
    merge: float = setting(0.25, "share of each domain's update that is added to the encoder; DUCT's alpha", high=1)
    transport: float = setting(0.5, "share of each old head that optimal transport takes from the new one", high=1)


class DUCT(Method):
    Options = DUCTOptions

    def phases(self, domain: Domain) -> Iterator[Phase]:
        model, trainable = self.model, self.model.trainable()
        backbone = {name: weight for name, weight in trainable.items() if name.startswith("encoder.")}
        merged = {name: weight.data.clone() for name, weight in backbone.items()}
        pretrained = {name: self.tensors.setdefault(name, merged[name]) for name in backbone}

        model.load_state_dict(pretrained, strict=False)
        means = torch.stack([self.features(self.context.prepare(own)).mean(0) for own in by_label(domain.train)])
        head = (0.02 * torch.randn_like(means)).requires_grad_()
        loss = partial(self.head_loss, head)
        yield Phase(domain.train, domain.valid, parameters=[*trainable.values(), head], loss=loss)

        for name, weight in backbone.items():  # pretrained + alpha * the sum of all the updates so far
            weight.requires_grad_(False).sub_(pretrained[name]).mul_(self.options.merge).add_(merged[name])
        yield Phase(domain.train, domain.valid, parameters=[*model.trainable().values(), head], loss=loss)
        for weight in backbone.values():
            weight.requires_grad_()

        new = F.normalize(head.detach())
        if self.kept:
            plan = sinkhorn(torch.cdist(F.normalize(self.tensors["means"]), F.normalize(means)).square())
            self.kept["heads"].lerp_(F.normalize(plan, p=1) @ new, self.options.transport)
        append(self.kept, "heads", new)
        append(self.tensors, "means", means)

    def head_loss(self, head: Tensor, batch: LabelledBatch) -> Losses:
        return classification(self.verdict(head, batch), batch.labels, batch.fine, batch.hate_only)

    def predict(self, batch: Batch) -> Tensor:
        return self.verdict(self.kept["heads"], batch)

    def verdict(self, heads: Tensor, batch: Batch) -> Tensor:
        """The best toxic row against the best harmless one: positive just when the argmax over all rows is odd."""
        f = self.model.features(batch)
        cosines = (F.normalize(f) @ F.normalize(heads).T).unflatten(1, (-1, 2))  # [B, domains, 2]
        return torch.cat([COSINE_SCALE * cosines.amax(1).diff(), self.model.fine(f)], 1)


def sinkhorn(cost: Tensor) -> Tensor:
    """The entropic transport plan [old classes, new classes] between uniform masses. The dearest move costs 1."""
    plan = (-cost / cost.max().clamp(min=1e-12) / REGULARISER).exp()
    for _ in range(SINKHORN_STEPS):
        plan = F.normalize(plan, p=1, dim=0) / plan.shape[1]
        plan = F.normalize(plan, p=1, dim=1) / plan.shape[0]
    return plan
