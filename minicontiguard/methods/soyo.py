"""SOYO (Wang et al., 2025): prompts and adapters for each domain, chosen by a selector that rehearses on Gaussians.

Like the authors' code, and unlike their paper, the selector sees the last layer's features alone.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import torch
import torch.nn.functional as F
from torch import Tensor

from minicontiguard.config import setting
from minicontiguard.errors import UserError
from minicontiguard.methods.base import Losses, Phase, append
from minicontiguard.methods.clusters import GaussianMixture
from minicontiguard.methods.experts import SCALE, Expert, ExpertOptions, Experts
from minicontiguard.network.batches import Tokens
from minicontiguard.network.bert import Steering
from minicontiguard.network.samples import LabelledBatch
from minicontiguard.records import Domain

COMPONENTS = 2
SELECTOR_EPOCHS, SELECTOR_RATE = 10, 0.03


@dataclass(frozen=True)
class SOYOOptions(ExpertOptions):
    expert_rate: float = setting(0.003, "peak learning rate of the weights that each domain adds", high=1)
    prompts: int = setting(10, "learnt tokens that each domain puts before the text", 1)
    rank: int = setting(16, "inner width of each domain's adapters", 1)


class SOYO(Experts):
    Options = SOYOOptions

    def phases(self, domain: Domain) -> Iterator[Phase]:
        layers, width = len(self.model.encoder.layers), self.model.encoder.config.hidden_size
        additions = {
            "prompts": SCALE * torch.randn(self.options.prompts, width),
            "down": SCALE * torch.randn(layers, width, self.options.rank),
            "up": torch.zeros(layers, self.options.rank, width),  # so an adapter begins by changing nothing
        }
        yield self.new_expert(domain, additions)

        plain = self.plain_of(domain.train)
        yield self.new_selector(domain, plain)
        for name, part in GaussianMixture.fit(plain, COMPONENTS)._asdict().items():
            append(self.tensors, name, part[None])

    def mixture_of(self, moment: int) -> GaussianMixture:
        return GaussianMixture(*(self.tensors[name][moment] for name in GaussianMixture._fields))

    def new_selector(self, domain: Domain, plain: Tensor) -> Phase:
        """It tells this domain's features from as many drawn from each old domain's mixture."""
        old = [self.mixture_of(moment) for moment in range(self.context.moment)]
        selector = self.kept["selector"] = plain.new_zeros(1 + plain.shape[1], len(old) + 1).requires_grad_()
        features = dict(zip(domain.train, plain, strict=True))

        def loss(batch: LabelledBatch) -> Losses:
            new = torch.stack([features[example] for example in batch.examples])
            mixed = torch.cat([*(mixture.sample(len(new)) for mixture in old), new])
            domains = torch.arange(len(mixed), device=mixed.device) // len(new)
            return {"selector": F.cross_entropy(self.select(mixed), domains)}

        return Phase(
            domain.train,
            parameters=[selector],
            loss=loss,
            epochs=SELECTOR_EPOCHS,
            rate=SELECTOR_RATE,
            counterfactuals=False,
        )

    def select(self, plain: Tensor) -> Tensor:
        """Logits [B, domains]. The selector's first row is its bias."""
        return F.pad(plain, (1, 0), value=1) @ self.kept["selector"]

    def route(self, plain: Tensor) -> Tensor:
        return self.select(plain).argmax(1)

    def steered(self, expert: Expert, tokens: Tokens) -> Tensor:
        encoder, prompts = self.model.encoder, expert["prompts"]
        if (room := encoder.config.max_position_embeddings - len(prompts)) < max(map(len, tokens.rows)):
            raise UserError(f"the prompts leave the encoder {room} positions; lower --window or --prompts")
        longer = Tokens.of([(cls, *[0] * len(prompts), *rest) for cls, *rest in tokens.rows], prompts.device)
        words = longer.pad(encoder.embed(longer))
        words[:, 1 : 1 + len(prompts)] = prompts  # [CLS] stays first
        steering = [Steering(adapter=partial(adapter, *own)) for own in zip(expert["down"], expert["up"], strict=True)]
        features, _ = self.model.pool(encoder(longer, longer.pack(words), steering), longer, self.model.head)
        return features


def adapter(down: Tensor, up: Tensor, x: Tensor) -> Tensor:
    return (x @ down).relu() @ up
