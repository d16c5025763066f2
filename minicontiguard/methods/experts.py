"""What EPI and SOYO share: a frozen encoder, a small expert for each domain, and a guess at each text's domain."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import compress
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from minicontiguard.config import Settings, setting
from minicontiguard.methods.base import Losses, Method, Phase, classification
from minicontiguard.network.batches import Batch, Tokens, collate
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
