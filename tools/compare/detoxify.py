"""Detoxify's scores, kept on disk by text, because it is slow and never changes."""

import hashlib
import json
from functools import cached_property
from pathlib import Path

from minicontiguard.system.files import cache_dir, read_json, write_atomic
from minicontiguard.system.terminal import say
from tools.bench.peers import Detoxify, sorted_batches

BATCH_TOKENS = 256
SAVE_EVERY = 200  # texts, so that an interrupted run keeps most of its work
TOXIC = 0  # the first of its six outputs


class CachedDetoxify:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        with (folder / "model.safetensors").open("rb") as weights:
            self.path = cache_dir() / "detoxify" / f"{hashlib.file_digest(weights, 'sha256').hexdigest()}.json"
        self.known: dict[str, float] = read_json(self.path) if self.path.exists() else {}

    @cached_property
    def network(self) -> Detoxify:
        return Detoxify(self.folder)

    def __call__(self, texts: list[str]) -> list[float]:
        new = [text for text in dict.fromkeys(texts) if _key(text) not in self.known]
        if new:
            say(f"Detoxify scores {len(new):,} texts")
        for start in range(0, len(new), SAVE_EVERY):
            self._score(new[start : start + SAVE_EVERY])
            write_atomic(self.path, json.dumps(self.known))
        return [self.known[_key(text)] for text in texts]

    def _score(self, texts: list[str]) -> None:
        tokens = dict(zip(texts, self.network.tokens(texts), strict=True))
        longest_first = sorted(texts, key=lambda text: len(tokens[text]), reverse=True)  # the order of the batches
        batches = sorted_batches([tokens[text] for text in longest_first], BATCH_TOKENS)
        scores = [float(outputs[TOXIC]) for ids, mask in batches for outputs in self.network(ids, mask)]
        self.known.update(zip(map(_key, longest_first), scores, strict=True))


def _key(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]
