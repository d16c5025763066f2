"""EPI and SOYO: a frozen encoder, a small expert for each domain, and a guess at each text's domain."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import compress
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from minicontiguard.config import Settings, setting
from minicontiguard.errors import UserError
from minicontiguard.methods.base import Losses, Method, Phase, append, by_label, classification
from minicontiguard.methods.clusters import GaussianMixture, cholesky
from minicontiguard.network.batches import Batch, Tokens, collate
from minicontiguard.network.bert import Steering
from minicontiguard.network.model import Model
from minicontiguard.network.samples import LabelledBatch
from minicontiguard.records import FINE_LABELS, Domain, Example

Expert = dict[str, Tensor]
SCALE = 0.02  # of new weights, as in BERT


@dataclass(frozen=True)
class ExpertOptions(Settings):
    expert_rate: float = setting(0.03, "peak learning rate of the weights that each domain adds", high=1)
    expert_epochs: int = setting(5, "most epochs for the weights that each domain adds", 1)


class Experts(Method, ABC):
    """Domain n's expert is in `kept`, under names that begin with "n/"."""

    def __init__(self, model: Model, options: Any) -> None:
        super().__init__(model.requires_grad_(False), options)

    @abstractmethod
    def steered(self, expert: Expert, tokens: Tokens) -> Tensor:
        """Features [B, d] from the encoder with an expert's additions."""

    @abstractmethod
    def route(self, plain: Tensor) -> Tensor:
        """The likeliest domain [B] of each text, from its `plain` features."""

    def new_expert(self, domain: Domain, additions: Expert) -> Phase:
        """The phase that trains these additions to the encoder, with a linear head."""
        outputs = 1 + len(FINE_LABELS)
        head = {"head": torch.zeros(outputs, self.model.width), "bias": torch.zeros(outputs)}
        expert = {name: weight.to(self.model.device).requires_grad_() for name, weight in (additions | head).items()}
        self.kept |= {f"{self.context.moment}/{name}": weight for name, weight in expert.items()}

        def loss(batch: LabelledBatch) -> Losses:
            return classification(self.logits(expert, batch), batch.labels, batch.fine, batch.hate_only)

        rate, epochs = self.options.expert_rate, self.options.expert_epochs
        return Phase(domain.train, domain.valid, parameters=list(expert.values()), loss=loss, epochs=epochs, rate=rate)

    def logits(self, expert: Expert, batch: Batch) -> Tensor:
        embed = partial(self.steered, expert)
        f = self.model.cooperate(embed(batch.tokens), batch, embed)
        return F.linear(f, expert["head"], expert["bias"])

    def predict(self, batch: Batch) -> Tensor:
        routes = self.route(self.plain(batch))
        z = torch.empty(len(routes), 1 + len(FINE_LABELS), device=routes.device)
        for n in routes.unique().tolist():
            expert = {name.partition("/")[2]: weight for name, weight in self.kept.items() if name.startswith(f"{n}/")}
            routed = collate(list(compress(batch.windows, (routes == n).tolist())), routes.device)
            z[routes == n] = self.logits(expert, routed).float()
        return z

    def plain(self, batch: Batch) -> Tensor:
        """The mean hidden state [B, D] without any expert, which therefore never drifts."""
        return batch.tokens.mean(self.model.encoder(batch.tokens))

    def plain_of(self, examples: Sequence[Example]) -> Tensor:
        return self.over(self.context.prepare(examples), self.plain)


# Efficient Parameter Isolation (Wang et al., 2023): a prefix for each domain, chosen by Mahalanobis distance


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


# SOYO (Wang et al., 2025): prompts and adapters for each domain, chosen by a selector that rehearses on Gaussians.
#
# Like the authors' code, and unlike their paper, the selector sees the last layer's features alone.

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
