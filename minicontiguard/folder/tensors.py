"""The arrays of a model folder, stored small.

The word embeddings, which are most of the weights, are int8 with a scale for each row. The rest are float16, since
int8 would round away the small steps that `learn` takes.
"""

from collections.abc import Mapping

import numpy as np
from safetensors.numpy import load, save

from minicontiguard.network.ngrams import NgramModel, NgramSettings

WORDS = "encoder.words.weight"
WORD_SCALES = WORDS + ".scale"


def pack_weights(weights: Mapping[str, np.ndarray]) -> bytes:
    stored = {name: weight.astype(np.float16) for name, weight in weights.items() if name != WORDS}
    scales = np.maximum(np.abs(weights[WORDS]).max(1, keepdims=True) / 127, np.finfo(np.float32).tiny)
    return save(stored | {WORDS: np.rint(weights[WORDS] / scales).astype(np.int8), WORD_SCALES: scales})


def unpack_weights(content: bytes) -> dict[str, np.ndarray]:
    """In float32."""
    stored = load(content)
    words = stored.pop(WORDS) * stored.pop(WORD_SCALES)
    return {name: weight.astype(np.float32) for name, weight in stored.items()} | {WORDS: words}


def pack_ngrams(ngrams: NgramModel) -> bytes:
    counts = ngrams.counts.astype(np.min_scalar_type(ngrams.counts.max()))
    return save({"mean": ngrams.mean, "variance": ngrams.variance, "counts": counts, "totals": ngrams.totals})


def unpack_ngrams(content: bytes, settings: NgramSettings) -> NgramModel:
    stored = load(content)
    counts = stored["counts"].astype(np.uint32)
    return NgramModel(settings, stored["mean"].copy(), stored["variance"].copy(), counts, stored["totals"].copy())
