"""`model.py` and `bert.py` again, for scoring only, on numpy alone: torch takes 25 times the disk."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from minicontiguard.folder.weights import read_weights
from minicontiguard.network.calibration import sigmoid
from minicontiguard.network.reader import Window
from minicontiguard.system.files import read_json

WINDOWS_AT_ONCE = 8
LOGIT_OF_PHI = (1.595016, 0.07401129, -7.030336e-4)  # x, x³ and x⁵


def gelu(x: np.ndarray) -> np.ndarray:
    """x Φ(x), to within 3e-5. numpy has no erf, so Φ is the sigmoid of an odd polynomial."""
    a, b, c = LOGIT_OF_PHI
    square = np.minimum(x * x, 50)
    return x * sigmoid(x * (a + square * (b + c * square)))


class PortableModel:
    def __init__(self, folder: Path) -> None:
        shape = read_json(folder / "detector.json")["network"]
        self.bert, self.pooling = shape["bert"], shape["pooling"]
        self.weights = read_weights(folder / "model.safetensors")

    def log_odds(self, windows: Sequence[Window]) -> np.ndarray:
        f = self.features([window.ids for window in windows])
        if enriched := [row for row, window in enumerate(windows) if window.aux]:
            f[enriched] = self.gate(f[enriched], self.features([windows[row].aux for row in enriched]))
        logits = self.linear("head.second", gelu(self.linear("head.first", f)))
        return np.hstack([np.diff(logits), self.linear("fine", f)])

    def features(self, texts: Sequence[Sequence[int]]) -> np.ndarray:
        batches = (texts[start : start + WINDOWS_AT_ONCE] for start in range(0, len(texts), WINDOWS_AT_ONCE))
        return np.array([self.pool(states) for batch in batches for states in self.encode(batch)])

    def pool(self, states: np.ndarray) -> np.ndarray:
        return states[0].copy() if self.pooling == "cls" else np.hstack([states.mean(0), states.max(0)])

    def gate(self, x_p: np.ndarray, x_a: np.ndarray) -> np.ndarray:
        kernel, bias = self.weights["gate.conv.weight"].ravel(), self.weights["gate.conv.bias"]
        smoothed = np.array([np.correlate(row, kernel, "same") for row in (x_p - x_a) ** 2]) + bias
        w = sigmoid(self.linear("gate.project", smoothed))  # Eq. 6
        return (x_p + w * x_a) / (1 + w)  # Eq. 7

    def encode(self, texts: Sequence[Sequence[int]]) -> list[np.ndarray]:
        """Each text's hidden states [T, D]. The tokens of all are stacked, without padding."""
        words, positions, segments = (self.weights[f"encoder.{n}.weight"] for n in ("words", "positions", "segments"))
        borders = np.cumsum([len(ids) for ids in texts])[:-1]
        x = self.norm(
            "encoder.norm", np.vstack([words[list(ids)] + positions[: len(ids)] for ids in texts]) + segments[0]
        )
        for layer in (f"encoder.layers.{n}" for n in range(self.bert["num_hidden_layers"])):
            mixed = np.vstack([self.attend(qkv) for qkv in np.split(self.linear(f"{layer}.qkv", x), borders)])
            x = self.norm(f"{layer}.attention_norm", x + self.linear(f"{layer}.attention_out", mixed))
            x = self.norm(f"{layer}.norm", x + self.linear(f"{layer}.down", gelu(self.linear(f"{layer}.up", x))))
        return np.split(x, borders)

    def attend(self, qkv: np.ndarray) -> np.ndarray:
        q, k, v = qkv.reshape(len(qkv), 3, self.bert["num_attention_heads"], -1).transpose(1, 2, 0, 3)  # [heads, T, _]
        scores = q @ k.mT / math.sqrt(q.shape[-1])
        shares = np.exp(scores - scores.max(-1, keepdims=True))
        return (shares @ v / shares.sum(-1, keepdims=True)).transpose(1, 0, 2).reshape(len(qkv), -1)

    def linear(self, name: str, x: np.ndarray) -> np.ndarray:
        return x @ self.weights[f"{name}.weight"].T + self.weights[f"{name}.bias"]

    def norm(self, name: str, x: np.ndarray) -> np.ndarray:
        x = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + self.bert["layer_norm_eps"])
        return x * self.weights[f"{name}.weight"] + self.weights[f"{name}.bias"]
