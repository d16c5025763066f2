"""`model.py` and `bert.py` again, for scoring only, on numpy alone: torch takes 25 times the disk."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, groupby

import numpy as np

from minicontiguard.network.architecture import LAST, Answer, Architecture, Engine
from minicontiguard.network.calibration import sigmoid
from minicontiguard.network.early_exit import EarlyExit
from minicontiguard.network.mixtures import Flat, Token
from minicontiguard.network.windows import Window, by_length

TOKENS_AT_ONCE = 512
LOGIT_OF_PHI = (1.595016, 0.07401129, -7.030336e-4)  # x, x³ and x⁵
LARGEST_SQUARE = 50  # beyond which that polynomial would turn back, and Φ is 0 or 1
LARGEST_EXPONENT = 50  # well within float32
GELU_ROWS = 32  # at once, so that its passes stay in the cache

States = list[np.ndarray]  # each window's hidden states [T, D]


def gelu(x: np.ndarray) -> np.ndarray:
    """x Φ(x) in place, to within 3e-5. numpy has no erf, so Φ is the sigmoid of an odd polynomial."""
    a, b, c = LOGIT_OF_PHI
    for start in range(0, len(x), GELU_ROWS):
        rows = x[start : start + GELU_ROWS]
        square = np.minimum(rows * rows, LARGEST_SQUARE)
        negated_logit = rows * (-a - square * (b + c * square))
        rows /= 1 + np.exp(np.minimum(negated_logit, LARGEST_EXPONENT))
    return x


def softmax(x: np.ndarray) -> np.ndarray:
    odds = np.exp(x - x.max(-1, keepdims=True))
    return odds / odds.sum(-1, keepdims=True)


class PortableEngine(Engine):
    def __init__(self, architecture: Architecture, weights: Mapping[str, np.ndarray]) -> None:
        self.architecture, self.bert, self.weights = architecture, architecture.bert, weights
        self.layers = [f"encoder.layers.{n}" for n in range(self.bert.num_hidden_layers)]

    def answers(self, windows: Sequence[Window], early_exit: EarlyExit | None) -> Iterator[Answer]:
        for rows in by_length(windows, TOKENS_AT_ONCE):
            yield from self.through_the_layers(windows, rows, early_exit)

    def through_the_layers(
        self, windows: Sequence[Window], rows: list[int], early_exit: EarlyExit | None
    ) -> Iterator[Answer]:
        states, done = self.embed([windows[n].ids for n in rows]), 0
        if early_exit:
            for number, layer in enumerate(self.architecture.exit_layers):
                states, done = self.encode(states, self.layers[done:layer]), layer
                f, evidence = self.pool(states, "early_head")
                logits = self.classify(f, "early_head", "early_fine")
                yield Answer(number, rows, logits, evidence)

                unsettled = early_exit.unsettled(number, [windows[n] for n in rows], logits[:, 0])
                if not unsettled:
                    return
                rows, states = [rows[n] for n in unsettled], [states[n] for n in unsettled]
        x_p, evidence = self.pool(self.encode(states, self.layers[done:]), "head")
        f = self.cooperate(x_p, [windows[n] for n in rows])
        yield Answer(LAST, rows, self.classify(f, "head", "fine"), evidence)

    def pool(self, states: States, head: str) -> tuple[np.ndarray, np.ndarray | None]:
        """The features [B, d] and, if the pooling is by evidence, that evidence [B, T]."""
        if self.architecture.pooling == "cls":
            return np.array([own[0] for own in states]), None
        if self.architecture.pooling == "mean+max":
            return np.array([np.hstack([own.mean(0), own.max(0)]) for own in states]), None
        lengths = np.array([len(own) for own in states])
        places = np.arange(lengths.max())
        inner = (places > 0) & (places < lengths[:, None] - 1)
        evidence = np.full(inner.shape, -np.inf, np.float32)
        evidence[inner] = self.toxicity(head, np.vstack([own[1:-1] for own in states]))[:, 0]
        features = [shares[: len(own)] @ own for shares, own in zip(softmax(evidence), states, strict=True)]
        return np.array(features), evidence

    def cooperate(self, x_p: np.ndarray, windows: Sequence[Window]) -> np.ndarray:
        if enriched := [row for row, window in enumerate(windows) if window.aux]:
            x_a, _ = self.pool(self.encode(self.embed([windows[row].aux for row in enriched]), self.layers), "head")
            x_p[enriched] = self.gate(x_p[enriched], x_a)
        return x_p

    def classify(self, f: np.ndarray, head: str, fine: str) -> np.ndarray:
        return np.hstack([self.toxicity(head, f), self.linear(fine, f)])

    def toxicity(self, head: str, f: np.ndarray) -> np.ndarray:
        return np.diff(self.linear(f"{head}.second", gelu(self.linear(f"{head}.first", f))))

    def gate(self, x_p: np.ndarray, x_a: np.ndarray) -> np.ndarray:
        kernel, bias = self.weights["gate.conv.weight"].ravel(), self.weights["gate.conv.bias"]
        smoothed = np.array([np.correlate(row, kernel, "same") for row in (x_p - x_a) ** 2]) + bias
        w = sigmoid(self.linear("gate.project", smoothed))  # Eq. 6
        return (x_p + w * x_a) / (1 + w)  # Eq. 7

    def embed(self, rows: Sequence[Sequence[Token]]) -> States:
        positions, segments = (self.weights[f"encoder.{name}.weight"] for name in ("positions", "segments"))
        places = [place for row in rows for place in range(len(row))]
        x = self.norm("encoder.norm", self.words(Flat.of(rows)) + positions[places] + segments[0])
        return unstacked(x, [len(row) for row in rows])

    def words(self, tokens: Flat) -> np.ndarray:
        ids, parts, weights = tokens
        pieces = self.weights["encoder.words.weight"]
        words = pieces[ids.clip(min=0)]
        if len(parts):
            embeddings = pieces[parts.clip(min=0)]  # [M, parts, D]
            embeddings[parts < 0] = self.weights["encoder.own.weight"][-1 - parts[parts < 0]]
            mixtures = (weights[:, None] @ embeddings)[:, 0]
            words[ids < 0] = mixtures[-1 - ids[ids < 0]]
        return words

    def encode(self, states: States, layers: Sequence[str]) -> States:
        """The tokens of all the windows are stacked, without padding."""
        x, lengths = np.vstack(states), [len(own) for own in states]
        for layer in layers:
            mixed = np.vstack(list(self.attend(self.linear(f"{layer}.qkv", x), lengths)))
            x = self.norm(f"{layer}.attention_norm", x + self.linear(f"{layer}.attention_out", mixed))
            x = self.norm(f"{layer}.norm", x + self.linear(f"{layer}.down", gelu(self.linear(f"{layer}.up", x))))
        return unstacked(x, lengths)

    def attend(self, qkv: np.ndarray, lengths: Sequence[int]) -> Iterator[np.ndarray]:
        """Windows of one length go together."""
        runs = [(length, len(list(alike))) for length, alike in groupby(lengths)]
        for (length, count), part in zip(runs, unstacked(qkv, [length * count for length, count in runs]), strict=True):
            alike = part.reshape(count, length, 3, self.bert.heads, -1)
            q, k, v = alike.transpose(2, 0, 3, 1, 4)  # each [windows, heads, length, _]
            mixed = softmax(q @ k.mT / math.sqrt(q.shape[-1])) @ v
            yield mixed.transpose(0, 2, 1, 3).reshape(len(part), -1)

    def linear(self, name: str, x: np.ndarray) -> np.ndarray:
        y = x @ self.weights[f"{name}.weight"].T
        y += self.weights[f"{name}.bias"]
        return y

    def norm(self, name: str, x: np.ndarray) -> np.ndarray:
        """In place."""
        x -= x.mean(1, keepdims=True)
        variance = np.vecdot(x, x)[:, None] / x.shape[1]
        x /= np.sqrt(variance + self.bert.layer_norm_eps)
        x *= self.weights[f"{name}.weight"]
        x += self.weights[f"{name}.bias"]
        return x


def unstacked(x: np.ndarray, lengths: Sequence[int]) -> States:
    return [x[stop - length : stop] for length, stop in zip(lengths, accumulate(lengths), strict=True)]
