"""The sizes of a network and the form of its answers, which every engine shares. It needs no torch."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from minicontiguard.network.windows import Window


@dataclass(frozen=True)
class BertConfig:
    """Under the names that a checkpoint's `config.json` uses."""

    vocab_size: int
    hidden_size: int
    num_hidden_layers: int
    num_attention_heads: int
    intermediate_size: int
    max_position_embeddings: int = 512
    type_vocab_size: int = 2
    layer_norm_eps: float = 1e-12

    def __post_init__(self) -> None:
        if min(vars(self).values()) <= 0 or self.hidden_size % self.num_attention_heads:
            raise ValueError("sizes must be positive, and hidden_size a multiple of num_attention_heads")


@dataclass(frozen=True)
class Architecture:
    bert: BertConfig
    pooling: str  # how the tokens' states become the features f: "evidence", "mean+max" or "cls"
    hidden: int  # the width of the head's first layer
    exit_layer: int  # the layer after which a second head gives an early answer; 0 for none


class Prediction(NamedTuple):
    """For W windows, the longest of T tokens."""

    logits: np.ndarray  # [W, 1 + 5]: of toxicity, then of each finer label given toxicity
    evidence: np.ndarray  # [W, T]: each token's own logit of toxicity; all 0 unless the pooling is by evidence


class Engine(Protocol):
    """A way to compute a network. With `early`, it stops at the early exit."""

    def __call__(self, windows: Sequence[Window], early: bool = False) -> Prediction: ...
