"""A network's weights at a quarter of the size: each large matrix as int8, with a float32 scale for each row."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save

SCALE = ".scale"


def write_weights(path: Path, weights: Mapping[str, np.ndarray]) -> None:
    stored = dict(weights)
    for name, weight in weights.items():
        if weight.ndim == 2 and name.startswith(("encoder.words", "encoder.layers", "gate")):
            scale = np.maximum(np.abs(weight).max(1, keepdims=True) / 127, np.finfo(np.float32).tiny)
            stored[name], stored[name + SCALE] = np.rint(weight / scale).astype(np.int8), scale
    path.write_bytes(save(stored))


def read_weights(path: Path) -> dict[str, np.ndarray]:
    """In float32."""
    stored = load_file(path)
    return {
        name: weight * stored[name + SCALE] if weight.dtype == np.int8 else weight
        for name, weight in stored.items()
        if not name.endswith(SCALE)
    }
