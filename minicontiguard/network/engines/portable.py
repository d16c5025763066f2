"""`model.py` and `bert.py` again, for scoring only, on numpy alone: torch takes 25 times the disk."""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from minicontiguard.network.architecture import Architecture, Prediction
from minicontiguard.network.calibration import sigmoid
from minicontiguard.network.windows import Window

WINDOWS_AT_ONCE = 16
LOGIT_OF_PHI = (1.595016, 0.07401129, -7.030336e-4)  # x, x³ and x⁵


def gelu(x: np.ndarray) -> np.ndarray:
    """x Φ(x), to within 3e-5. numpy has no erf, so Φ is the sigmoid of an odd polynomial."""
    a, b, c = LOGIT_OF_PHI
    square = np.minimum(x * x, 50)
    return x * sigmoid(x * (a + square * (b + c * square)))


def softmax(x: np.ndarray) -> np.ndarray:
    odds = np.exp(x - x.max(-1, keepdims=True))
    return odds / odds.sum(-1, keepdims=True)


class PortableEngine:
    def __init__(self, architecture: Architecture, weights: Mapping[str, np.ndarray]) -> None:
        self.architecture, self.bert, self.weights = architecture, architecture.bert, weights

    def __call__(self, windows: Sequence[Window], early: bool = False) -> Prediction:
        head, fine = ("early_head", "early_fine") if early else ("head", "fine")
        layers = self.architecture.exit_layer if early else self.bert.num_hidden_layers
        f, evidence = self.features([window.ids for window in windows], layers, head)
        enriched = [row for row, window in enumerate(windows) if window.aux]
        if enriched and not early:
            x_a, _ = self.features([windows[row].aux for row in enriched], layers, head)
            f[enriched] = self.gate(f[enriched], x_a)
        return Prediction(np.hstack([self.toxicity(head, f), self.linear(fine, f)]), evidence)

    def features(self, rows: Sequence[Sequence[int]], layers: int, head: str) -> tuple[np.ndarray, np.ndarray]:
        """The features [B, d] and the evidence [B, T] of rows of tokens."""
        features, evidence = [], np.zeros((len(rows), max(map(len, rows))), np.float32)
        for row, states in enumerate(self.states(rows, layers)):
            if self.architecture.pooling == "cls":
                features.append(states[0].copy())
            elif self.architecture.pooling == "mean+max":
                features.append(np.hstack([states.mean(0), states.max(0)]))
            else:
                inner = slice(1, len(states) - 1)
                evidence[row, inner] = self.toxicity(head, states[inner])[:, 0]
                features.append(softmax(evidence[row, inner]) @ states[inner])
        return np.array(features), evidence

    def toxicity(self, head: str, f: np.ndarray) -> np.ndarray:
        return np.diff(self.linear(f"{head}.second", gelu(self.linear(f"{head}.first", f))))

    def states(self, rows: Sequence[Sequence[int]], layers: int) -> Iterator[np.ndarray]:
        for start in range(0, len(rows), WINDOWS_AT_ONCE):
            yield from self.encode(rows[start : start + WINDOWS_AT_ONCE], layers)

    def gate(self, x_p: np.ndarray, x_a: np.ndarray) -> np.ndarray:
        kernel, bias = self.weights["gate.conv.weight"].ravel(), self.weights["gate.conv.bias"]
        smoothed = np.array([np.correlate(row, kernel, "same") for row in (x_p - x_a) ** 2]) + bias
        w = sigmoid(self.linear("gate.project", smoothed))  # Eq. 6
        return (x_p + w * x_a) / (1 + w)  # Eq. 7

    def encode(self, texts: Sequence[Sequence[int]], layers: int) -> list[np.ndarray]:
        """Each text's hidden states [T, D]. The tokens of all are stacked, without padding."""
        words, positions, segments = (self.weights[f"encoder.{n}.weight"] for n in ("words", "positions", "segments"))
        borders = np.cumsum([len(ids) for ids in texts])[:-1]
        x = self.norm(
            "encoder.norm", np.vstack([words[list(ids)] + positions[: len(ids)] for ids in texts]) + segments[0]
        )
        for layer in (f"encoder.layers.{n}" for n in range(layers)):
            mixed = np.vstack([self.attend(qkv) for qkv in np.split(self.linear(f"{layer}.qkv", x), borders)])
            x = self.norm(f"{layer}.attention_norm", x + self.linear(f"{layer}.attention_out", mixed))
            x = self.norm(f"{layer}.norm", x + self.linear(f"{layer}.down", gelu(self.linear(f"{layer}.up", x))))
        return np.split(x, borders)

    def attend(self, qkv: np.ndarray) -> np.ndarray:
        q, k, v = qkv.reshape(len(qkv), 3, self.bert.num_attention_heads, -1).transpose(1, 2, 0, 3)  # [heads, T, _]
        return (softmax(q @ k.mT / math.sqrt(q.shape[-1])) @ v).transpose(1, 0, 2).reshape(len(qkv), -1)

    def linear(self, name: str, x: np.ndarray) -> np.ndarray:
        return x @ self.weights[f"{name}.weight"].T + self.weights[f"{name}.bias"]

    def norm(self, name: str, x: np.ndarray) -> np.ndarray:
        x = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + self.bert.layer_norm_eps)
        return x * self.weights[f"{name}.weight"] + self.weights[f"{name}.bias"]
