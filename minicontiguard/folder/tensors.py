"""The arrays of a model folder, stored small.

The word embeddings, which are most of the weights, have 8 or 4 bits and a scale for each row. The rest are float16,
since int8 would round away the small steps that `learn` takes.
"""

from collections.abc import Mapping

import numpy as np
from safetensors.numpy import load, save

from minicontiguard.network.ngrams import NgramModel, NgramSettings
from minicontiguard.network.speller import Speller

WORDS, OWN_WORDS = "encoder.words.weight", "encoder.own.weight"
SCALE = ".scale"

HIGHEST_LEVEL = {8: 127, 4: 7.5}  # by the number of bits. The sixteen levels of 4 bits are -7.5, -6.5, ... 7.5
LEVELS_OF_BYTE = np.stack(np.divmod(np.arange(256), 16), 1).astype(np.float32) - HIGHEST_LEVEL[4]  # [256, 2]


def pack_weights(weights: Mapping[str, np.ndarray], word_bits: int = 8) -> bytes:
    bits, stored = {WORDS: word_bits, OWN_WORDS: 8}, {}
    for name, weight in weights.items():
        if name in bits:
            stored[name], stored[name + SCALE] = quantised(weight, bits[name])
        else:
            stored[name] = weight.astype(np.float16)
    return save(stored)


def unpack_weights(content: bytes) -> dict[str, np.ndarray]:
    """In float32."""
    stored = load(content)
    embeddings = [name for name in (WORDS, OWN_WORDS) if name in stored]
    words = {name: dequantised(stored.pop(name), stored.pop(name + SCALE)) for name in embeddings}
    return {name: weight.astype(np.float32) for name, weight in stored.items()} | words


def quantised(words: np.ndarray, bits: int) -> tuple[np.ndarray, np.ndarray]:
    """Embeddings [V, D] as codes and scales [V, 1]. The codes are int8 [V, D], or two to a byte in uint8 [V, D / 2]."""
    largest = np.abs(words).max(1, keepdims=True)
    scales = np.maximum(largest / HIGHEST_LEVEL[bits], np.finfo(np.float32).tiny)
    if bits == 8:
        return np.rint(words / scales).astype(np.int8), scales
    halves = np.rint(words / scales + HIGHEST_LEVEL[bits]).astype(np.uint8)
    return 16 * halves[:, 0::2] + halves[:, 1::2], scales


def dequantised(codes: np.ndarray, scales: np.ndarray) -> np.ndarray:
    if codes.dtype == np.int8:
        return codes * scales
    levels = LEVELS_OF_BYTE.view(np.uint64)[codes, 0].view(np.float32)  # as one item, a pair is copied much faster
    return np.multiply(levels, scales, out=levels)


def pack_ngrams(ngrams: NgramModel) -> bytes:
    counts = ngrams.counts.astype(np.min_scalar_type(ngrams.counts.max()))
    return save({"mean": ngrams.mean, "variance": ngrams.variance, "counts": counts, "totals": ngrams.totals})


def unpack_ngrams(content: bytes, settings: NgramSettings) -> NgramModel:
    stored = load(content)
    counts = stored["counts"].astype(np.uint32)
    return NgramModel(settings, stored["mean"].copy(), stored["variance"].copy(), counts, stored["totals"].copy())


def pack_speller(speller: Speller) -> bytes:
    """With its words, one to a line, and their keys."""
    words = np.frombuffer("\n".join(speller.words).encode(), np.uint8)
    weights = {name: weight.astype(np.float16) for name, weight in speller.weights.items()}
    return save(weights | {"words": words, "keys": speller.keys})


def unpack_speller(content: bytes) -> Speller:
    """Its words have no costs yet. `Speller.with_words` gives them, and makes any keys that are missing."""
    stored = load(content)
    words, keys = stored.pop("words").tobytes().decode().splitlines(), stored.pop("keys")
    weights = {name: weight.astype(np.float32) for name, weight in stored.items()}
    return Speller(weights, dict.fromkeys(words, 0.0), keys)
