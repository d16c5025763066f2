"""Gradient Episodic Memory (Lopez-Paz and Ranzato, 2017): no gradient may raise the loss on an old domain's memory.

AdamW rescales the corrected gradient, so the guarantee holds for the gradient and not for the step. Each old domain's
gradient is taken on a sample of `replay` of its memories.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np
import torch
from torch import Tensor

from minicontiguard.config import Settings, setting
from minicontiguard.methods.base import Method, Phase, append
from minicontiguard.network.samples import Sample, collate_labelled
from minicontiguard.records import Domain

RIDGE = 1e-3
MAX_SWEEPS, TOLERANCE = 10_000, 1e-7


@dataclass(frozen=True)
class GEMOptions(Settings):
    memory: int = setting(256, "examples remembered from each domain", 1)
    replay: int = setting(256, "memories used to estimate each old domain's gradient", 1)
    margin: float = setting(0.5, "smallest multiple of each old domain's gradient that a correction adds")


class GEM(Method):
    Options = GEMOptions

    def phases(self, domain: Domain) -> Iterator[Phase]:
        samples = self.context.prepare(self.memory)
        borders = accumulate(map(int, self.tensors.get("sizes", ())), initial=0)
        self.episodes = [samples[start:stop] for start, stop in pairwise(borders)]
        yield Phase(domain.train, domain.valid)
        episode = self.draw(domain.train, self.options.memory)
        self.memory += episode
        append(self.tensors, "sizes", torch.tensor([len(episode)], device=self.model.device))

    def adjust_gradients(self) -> None:
        if not self.episodes:
            return
        moving = {weight: weight.grad for weight in self.model.parameters() if weight.grad is not None}
        g = torch.cat([gradient.flatten() for gradient in moving.values()])
        G = torch.stack([self.gradient(episode, list(moving)) for episode in self.episodes])
        parts = projected(g, G, self.options.margin).split([weight.numel() for weight in moving])
        for gradient, part in zip(moving.values(), parts, strict=True):
            gradient.copy_(part.view_as(gradient))

    def gradient(self, episode: list[Sample], weights: list[Tensor]) -> Tensor:
        samples = self.context.rng.sample(episode, min(len(episode), self.options.replay))
        loss = self.loss(collate_labelled(samples, self.model.device))["cls"]
        return torch.cat([part.flatten() for part in torch.autograd.grad(loss, weights, materialize_grads=True)])


def projected(g: Tensor, G: Tensor, margin: float) -> Tensor:
    """The batch's gradient g [P] if it opposes none of the memories' G [domains, P], and otherwise g + Gᵀv.

    v minimises ½ vᵀ(GGᵀ + ridge) v + (Gg)ᵀv over v ≥ margin. With so few unknowns, coordinate descent will do.
    """
    agreement = (G @ g).double().cpu().numpy()
    if agreement.min() >= 0:
        return g
    gram, v = (G @ G.T).double().cpu().numpy() + RIDGE * np.eye(len(G)), np.full(len(G), float(margin))
    for _ in range(MAX_SWEEPS):
        before = v.copy()
        for n, row in enumerate(gram):
            v[n] = max(margin, v[n] - (row @ v + agreement[n]) / row[n])
        if np.abs(v - before).max() < TOLERANCE:
            break
    return g + torch.from_numpy(v).to(g) @ G
