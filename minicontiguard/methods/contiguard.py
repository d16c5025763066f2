"""ContiGuard (Kang et al., arXiv 2603.14843): discriminability losses, representative memory, feature alignment."""

from collections.abc import Iterator
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from minicontiguard.config import Settings, setting
from minicontiguard.data.batches import LabelledBatch
from minicontiguard.data.records import Domain, Example
from minicontiguard.kernels import ops
from minicontiguard.methods.base import Method, Phase, Terms

CANDIDATES = 256  # examples encoded to choose a domain's memories from, unless more memories are wanted


@dataclass(frozen=True)
class ContiGuardOptions(Settings):
    memory: int = setting(64, "examples remembered from each domain")
    replay: int = setting(4, "memories in each batch")
    more_weight: float = setting(0.1, "lambda of Eq. 13, for the flip loss")
    less_weight: float = setting(0.1, "lambda of Eq. 13, for the unlearning loss")
    align_weight: float = setting(1.0, "gamma of Eq. 13")
    uptake: float = setting(0.4, "the newest moment's share in the averaged weights; 1 is no averaging", 0.01, 1)
    path_steps: int = setting(16, "Gauss-Legendre nodes on the path of Eq. 8", 1, 1024)


class ContiGuard(Method):
    Options = ContiGuardOptions
    options: ContiGuardOptions
    f_old: Tensor  # [M, d]: the memories, as the detector saw them before this moment

    def phases(self, domain: Domain) -> Iterator[Phase]:
        """Not in the paper: the detector is a running average of the weights that each moment ends on.

        That evens out the pull of the latest domain. Training itself goes on from the unaveraged `tensors`.
        """
        live = {name: parameter.data for name, parameter in self.model.named_parameters() if parameter.requires_grad}
        average = {name: live[name].clone() for name in self.tensors}
        self.model.load_state_dict(self.tensors, strict=False)

        replay = self.context.prepare(self.memory)
        if replay:
            self.f_old = self.features(replay)
        yield Phase(domain.train, domain.valid, replay, self.options.replay)
        self.memory += self.representatives(domain.train)

        self.tensors = {name: weight.clone() for name, weight in live.items()}
        for name, weight in average.items():
            live[name].lerp_(weight, 1 - self.options.uptake)

    def loss(self, batch: LabelledBatch) -> Terms:
        f = self.model.features(batch)
        terms = self.discriminability(f, batch.labels, batch.fine)
        if len(batch.replayed):
            terms["align"] = alignment_loss(f[-len(batch.replayed) :], self.f_old, batch.replayed)
        return terms

    def discriminability(self, f: Tensor, labels: Tensor, fine: Tensor) -> Terms:
        """The terms that need no memory."""
        head, backend = self.model.head, self.context.backend
        weights = ops.Head(head.first.weight, head.first.bias, head.second.weight, head.second.bias)
        m_less = ops.less_discriminative_mask(f, weights, self.options.path_steps, backend)  # Eq. 8-9, [B, d]
        terms = self.classification(f, labels, fine)
        terms["more"] = F.cross_entropy(head(-f), labels)  # Eq. 10
        terms["less"] = ops.unlearning_loss(f, m_less, weights, backend)  # Eq. 11
        terms["masked"] = m_less.float().mean()  # no loss: reported, so that an empty mask shows
        return terms

    def total(self, terms: Terms) -> Tensor:
        """Eq. 13."""
        discriminability = self.options.more_weight * terms["more"] + self.options.less_weight * terms["less"]
        return super().total(terms) + discriminability + self.options.align_weight * terms.get("align", 0.0)

    def representatives(self, examples: list[Example]) -> list[Example]:
        """The paper's "top-k representative samples", read as herding within each class."""
        chosen = []
        for label in (0, 1):
            wanted = (self.options.memory + label) // 2
            pool = [example for example in examples if example.label == label]
            pool = self.context.rng.sample(pool, min(len(pool), max(CANDIDATES // 2, 2 * wanted)))
            if wanted and pool:
                chosen += [pool[n] for n in herd(self.features(self.context.prepare(pool)), wanted)]
        return chosen


def alignment_loss(f_cur: Tensor, f_old: Tensor, own: Tensor) -> Tensor:
    """Eq. 12: each current feature [R, d] should be nearest to its `own` among the old features [M, d].

    As printed, the denominator holds only matching pairs, so the loss cannot tell aligned features from opposed ones.
    Here it runs over the other memories.
    """
    return F.cross_entropy(F.normalize(f_cur) @ F.normalize(f_old).T, own)


def herd(features: Tensor, count: int) -> list[int]:
    """Pick rows one by one, each time the one that brings the mean of the picks nearest to the mean of all."""
    centred = F.normalize(features) - F.normalize(features).mean(0)
    picks: list[int] = []
    for _ in range(min(count, len(features))):
        distance = (centred + centred[picks].sum(0)).norm(dim=1)
        distance[picks] = torch.inf
        picks.append(int(distance.argmin()))
    return picks
