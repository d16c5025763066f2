"""The detector's network: encoder, cooperation gate (Eq. 6-7) and two-layer head (section 3.1).

Shapes: B windows, T tokens in the longest, N tokens in all, D hidden width, d features.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from minicontiguard.kernels import ops
from minicontiguard.network.architecture import Architecture
from minicontiguard.network.batches import Batch, Tokens
from minicontiguard.network.bert import Bert
from minicontiguard.records import FINE_LABELS

GATE_KERNEL = 5  # the paper leaves the convolution's width open


class Output(NamedTuple):
    f: Tensor  # [B, d]: the features
    logits: Tensor  # [B, 1 + 5]: of toxicity, then of each finer label given toxicity
    evidence: Tensor | None  # [B, T]: each token's own logit of toxicity, if the pooling is by evidence
    early: Sequence["Output"] = ()  # the same at each early exit


class CooperationGate(nn.Module):
    """Mixes in the features of auxiliary text, feature by feature, according to how they differ from the text's."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.conv = nn.Conv1d(1, 1, GATE_KERNEL, padding="same")
        self.project = nn.Linear(width, width)

    def forward(self, x_p: Tensor, x_a: Tensor) -> Tensor:
        """Features of the perturbed and the auxiliary text, each [B, d], give the cooperated features f [B, d]."""
        smoothed = self.conv((x_p - x_a).square().unsqueeze(1)).squeeze(1)
        w = torch.sigmoid(self.project(smoothed))  # Eq. 6
        return (x_p + w * x_a) / (1 + w)  # Eq. 7

    def hold_open(self) -> None:
        """Fix w at 1, so that f is the plain mean of the two."""
        self.requires_grad_(False)
        self.project.weight.zero_()
        self.project.bias.fill_(20)


class Head(nn.Module):
    """Two layers, where Eq. 10 prints one: a linear head cannot give f and -f the same label."""

    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.first = nn.Linear(width, hidden)
        self.second = nn.Linear(hidden, 2)

    def forward(self, f: Tensor) -> Tensor:
        """The logits [B, 2] of harmless and of toxic."""
        return self.second(self.hidden(f))

    def hidden(self, f: Tensor) -> Tensor:
        return F.gelu(self.first(f))

    def toxicity(self, f: Tensor) -> Tensor:
        """The one logit [B, 1] that those two come to."""
        return self(f).diff()

    @property
    def weights(self) -> ops.Head:
        """As the kernels take them."""
        return ops.Head(self.first.weight, self.first.bias, self.second.weight, self.second.bias)


class Model(nn.Module):
    def __init__(
        self,
        encoder: Bert,
        pooling: str,
        hidden: int,
        exit_layer: int = 0,
        word_bits: int = 8,
        own_words: int = 0,
        exits: int = 1,
    ) -> None:
        super().__init__()
        self.architecture = Architecture(encoder.config, pooling, hidden, exit_layer, word_bits, own_words, exits)
        self.width = width = encoder.config.hidden_size * (2 if pooling == "mean+max" else 1)  # d
        self.encoder = encoder
        if own_words:
            encoder.add_own_words(own_words)
        self.gate = CooperationGate(width)
        self.head = Head(width, hidden)
        self.fine = nn.Linear(width, len(FINE_LABELS))
        if exit_layer:
            self.early_head = Head(width, hidden)
            self.early_fine = nn.Linear(width, len(FINE_LABELS))

    @classmethod
    def of(cls, architecture: Architecture, weights: Mapping[str, np.ndarray]) -> "Model":
        with torch.device("meta"):
            choices = {name: value for name, value in vars(architecture).items() if name != "bert"}
            model = cls(Bert(architecture.bert), **choices)
        model.load_state_dict({name: torch.from_numpy(weight) for name, weight in weights.items()}, assign=True)
        return model.eval()

    @property
    def device(self) -> torch.device:
        return self.fine.weight.device

    def trainable(self) -> dict[str, nn.Parameter]:
        return {name: weight for name, weight in self.named_parameters() if weight.requires_grad}

    def forward(self, batch: Batch) -> Tensor:
        """Logits [B, 1 + 5]: of toxicity, then of each finer label."""
        return self.output(batch, with_early=False).logits

    def features(self, batch: Batch) -> Tensor:
        return self.output(batch, with_early=False).f

    def output(self, batch: Batch, with_early: bool = True) -> Output:
        """All that a loss may need, from one pass through the encoder."""
        early, joined = [], batch.joined
        for layer, encoded in enumerate(self.encoder.states(joined.tokens if joined else batch.tokens), 1):
            states = encoded.index_select(0, joined.sources) if joined else encoded
            if with_early and layer in self.architecture.exit_layers:
                early.append(self.exit(states, batch.tokens))
        return self.conclude(states, batch)._replace(early=early)

    def conclude(self, states: Tensor, batch: Batch) -> Output:
        """From the last hidden states [N, D]."""
        x_p, evidence = self.pool(states, batch.tokens, self.head)
        f = self.cooperate(x_p, batch, self.embed)
        return Output(f, self.classify(f), evidence)

    def exit(self, states: Tensor, tokens: Tokens) -> Output:
        f, evidence = self.pool(states, tokens, self.early_head)
        return Output(f, torch.cat([self.early_head.toxicity(f), self.early_fine(f)], 1), evidence)

    def pool(self, states: Tensor, tokens: Tokens, head: Head) -> tuple[Tensor, Tensor | None]:
        """Hidden states [N, D] give features [B, d] and, if the pooling is by evidence, that evidence [B, T].

        The paper takes the state of [CLS]. By evidence, the head judges each token, and the features are those of the
        tokens that look worst. So friendly padding has no say, and a longer text has no more to add up.
        """
        padded, mask = tokens.pad(states), tokens.mask
        if self.architecture.pooling == "cls":
            return padded[:, 0], None
        if self.architecture.pooling == "mean+max":
            peak = padded.masked_fill(~mask[:, :, None], -torch.inf).amax(1)
            return torch.cat([tokens.mean(states), peak], 1), None
        evidence = tokens.pad(head.toxicity(states)).squeeze(2)
        evidence = evidence.masked_fill(~tokens.inner(), torch.finfo(evidence.dtype).min)
        shares = evidence.softmax(1).to(padded.dtype)
        return (shares[:, None] @ padded).squeeze(1), evidence

    def embed(self, tokens: Tokens) -> Tensor:
        features, _ = self.pool(self.encoder(tokens), tokens, self.head)
        return features

    def cooperate(self, x_p: Tensor, batch: Batch, embed: Callable[[Tokens], Tensor]) -> Tensor:
        """f [B, d]. A row without auxiliary text keeps its own features, which is the paper's ContiGuard-Eco."""
        if batch.aux is None or batch.enriched is None:
            return x_p
        mixed = self.gate(x_p[batch.enriched], embed(batch.aux))
        return x_p.index_copy(0, batch.enriched, mixed.to(x_p.dtype))

    def classify(self, f: Tensor) -> Tensor:
        return torch.cat([self.head.toxicity(f), self.fine(f)], 1)
