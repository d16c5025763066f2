"""The sizes of a network and the form of its answers, which every engine shares. It needs no torch."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from minicontiguard.network.early_exit import EarlyExit
from minicontiguard.network.speller import Speller
from minicontiguard.network.windows import Window
from minicontiguard.records import FINE_LABELS

LAST = -1  # among the heads, which are otherwise the exits' numbers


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
    kept_heads: int | None = None  # our own: how many of the attention heads are left after narrowing

    def __post_init__(self) -> None:
        sizes = [size for size in vars(self).values() if size is not None]
        if min(sizes) <= 0 or self.hidden_size % self.num_attention_heads:
            raise ValueError("sizes must be positive, and hidden_size a multiple of num_attention_heads")

    @property
    def heads(self) -> int:
        return self.kept_heads or self.num_attention_heads

    @property
    def head_size(self) -> int:
        return self.hidden_size // self.num_attention_heads


@dataclass(frozen=True)
class Architecture:
    bert: BertConfig
    pooling: str  # how the tokens' states become the features f: "evidence", "mean+max" or "cls"
    hidden: int  # the width of the head's first layer
    exit_layer: int  # the first layer after which a second head gives an early answer; 0 for none
    word_bits: int = 8  # in which a model folder stores each number of the word embeddings
    own_words: int = 0  # how many words may have an embedding of their own. With none, it reads word pieces alone
    exits: int = 1  # how many layers in a row that second head follows

    @property
    def exit_layers(self) -> range:
        return range(self.exit_layer, self.exit_layer + self.exits) if self.exit_layer else range(0)


class Answer(NamedTuple):
    """Of one head, for B windows."""

    head: int
    rows: Sequence[int]  # which windows they are
    logits: np.ndarray  # [B, 1 + 5]
    evidence: np.ndarray | None  # [B, at least the tokens of the longest]


class Prediction(NamedTuple):
    """For W windows, the longest of T tokens."""

    logits: np.ndarray  # [W, 1 + 5]: of toxicity, then of each finer label given toxicity
    evidence: np.ndarray  # [W, T]: each token's own logit of toxicity; all 0 unless the pooling is by evidence
    shares: np.ndarray  # [W, exits + 1]: each head's part in those logits


class Engine(ABC):
    """A way to compute a network."""

    @abstractmethod
    def answers(self, windows: Sequence[Window], early_exit: EarlyExit | None) -> Iterator[Answer]:
        """Each window's, from one head after another. One that an exit has settled may be spared the rest."""

    def own_speller(self, speller: Speller) -> Speller:
        """The same speller, computed with this engine's library and on its device."""
        return speller

    def __call__(self, windows: Sequence[Window], early_exit: EarlyExit | None = None) -> Prediction:
        """Each exit takes what it is trusted with of a window's answer, and the last head has the rest."""
        logits = np.zeros((len(windows), 1 + len(FINE_LABELS)), np.float32)
        evidence = np.zeros((len(windows), max(len(window.ids) for window in windows)), np.float32)
        shares = np.zeros((len(windows), 1 + (early_exit.exits if early_exit else 0)))
        unanswered = np.ones(len(windows))
        for answer in self.answers(windows, early_exit):
            rows = np.array(answer.rows)
            share = unanswered[rows]
            if early_exit and answer.head != LAST:
                share *= early_exit.trust(answer.head, [windows[n] for n in answer.rows], answer.logits[:, 0])
            logits[rows] += share[:, None] * answer.logits
            shares[rows, answer.head] = share
            unanswered[rows] -= share
            if answer.evidence is not None:
                answered = answer.evidence[share > 0, : evidence.shape[1]]
                evidence[rows[share > 0], : answered.shape[1]] = answered
        return Prediction(logits, evidence, shares)

    def logits_by_head(self, windows: Sequence[Window], exits: int) -> np.ndarray:
        """[W, exits + 1]: of toxicity."""
        logits = np.zeros((len(windows), exits + 1))
        for answer in self.answers(windows, EarlyExit.never(exits)):
            logits[answer.rows, answer.head] = answer.logits[:, 0]
        return logits
