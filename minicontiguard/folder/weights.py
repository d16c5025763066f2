"""A network's weights at a third of the size.

The word embeddings, which are most of them, are int8 with a scale for each row. The rest are float16, since int8 would
round away the small steps that `learn` takes.
"""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save

WORDS, SCALE = "encoder.words.weight", ".scale"


def write_weights(path: Path, weights: Mapping[str, np.ndarray]) -> None:
    stored = {name: weight.astype(np.float16) for name, weight in weights.items() if name != WORDS}
    scale = np.maximum(np.abs(weights[WORDS]).max(1, keepdims=True) / 127, np.finfo(np.float32).tiny)
    path.write_bytes(save(stored | {WORDS: np.rint(weights[WORDS] / scale).astype(np.int8), WORDS + SCALE: scale}))


def read_weights(path: Path) -> dict[str, np.ndarray]:
    """In float32."""
    stored = load_file(path)
    return {
        name: weight * stored[name + SCALE] if weight.dtype == np.int8 else weight.astype(np.float32)
        for name, weight in stored.items()
        if not name.endswith(SCALE)
    }
