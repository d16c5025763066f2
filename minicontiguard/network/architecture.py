"""The sizes of a network and the form of its answers, which every engine shares. It needs no torch."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from minicontiguard.data.records import FINE_LABELS
from minicontiguard.network.early_exit import EarlyExit
from minicontiguard.network.speller import Speller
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
    word_bits: int = 8  # in which a model folder stores each number of the word embeddings
    own_words: int = 0  # how many words may have an embedding of their own. With none, it reads word pieces alone


class Prediction(NamedTuple):
    """For W windows, the longest of T tokens."""

    logits: np.ndarray  # [W, 1 + 5]: of toxicity, then of each finer label given toxicity
    evidence: np.ndarray  # [W, T]: each token's own logit of toxicity; all 0 unless the pooling is by evidence

    @classmethod
    def blank(cls, windows: Sequence[Window]) -> "Prediction":
        longest = max(len(window.ids) for window in windows)
        logits = np.zeros((len(windows), 1 + len(FINE_LABELS)), np.float32)
        return cls(logits, np.zeros((len(windows), longest), np.float32))

    def fill(self, rows: Sequence[int], logits: np.ndarray, evidence: np.ndarray | None) -> None:
        self.logits[rows] = logits
        if evidence is not None:
            self.evidence[rows, : evidence.shape[1]] = evidence


class Engine(Protocol):
    """A way to compute a network. A window that the `early_exit` settles is spared the later layers."""

    def __call__(self, windows: Sequence[Window], early_exit: EarlyExit | None = None) -> Prediction: ...

    def own_speller(self, speller: Speller) -> Speller:
        """The same speller, computed with this engine's library and on its device."""
