"""Efficient Parameter Isolation (Wang et al., 2023): a prefix for each domain, chosen by Mahalanobis distance."""

from collections.abc import Iterator
from dataclasses import dataclass

import torch
from torch import Tensor

from minicontiguard.config import setting
from minicontiguard.methods.base import Phase, append, by_label
from minicontiguard.methods.clusters import cholesky
from minicontiguard.methods.experts import SCALE, Expert, ExpertOptions, Experts
from minicontiguard.network.batches import Tokens
from minicontiguard.network.bert import Steering
from minicontiguard.records import Domain


@dataclass(frozen=True)
class EPIOptions(ExpertOptions):
    prefix: int = setting(16, "length of the prefix that each domain adds to every attention layer", 1)


class EPI(Experts):
    Options = EPIOptions

    def phases(self, domain: Domain) -> Iterator[Phase]:
        shape = self.model.encoder.config
        prefixes = SCALE * torch.randn(shape.num_hidden_layers, 2, self.options.prefix, shape.heads * shape.head_size)
        yield self.new_expert(domain, {"prefixes": prefixes})

        for plain in map(self.plain_of, by_label(domain.train)):
            append(self.kept, "means", plain.mean(0, keepdim=True))  # [2 * domains, D]
            centred = plain - plain.mean(0)
            self.tensors["scatter"] = centred.T @ centred + self.tensors.get("scatter", 0)
        self.kept["whitening"] = cholesky(self.tensors["scatter"]).inverse().T.contiguous()  # any scale will do

    def steered(self, expert: Expert, tokens: Tokens) -> Tensor:
        states = self.model.encoder(tokens, steering=[Steering(prefix) for prefix in expert["prefixes"]])
        features, _ = self.model.pool(states, tokens, self.model.head)
        return features

    def route(self, plain: Tensor) -> Tensor:
        distances = ((plain[:, None] - self.kept["means"]) @ self.kept["whitening"]).norm(dim=2)
        nearest_class = distances.argmin(1)
        return nearest_class // 2
