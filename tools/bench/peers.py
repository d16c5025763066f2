"""How the peers are run: in batches sorted by length, of whichever size suits each best."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch
import transformers

from tools.bench.timing import seconds

Tokens = Sequence[Sequence[int]]
Network = Callable[[np.ndarray, np.ndarray], object]  # of ids and a mask, both [B, T]

BUDGETS = (1, 256, 1024)  # tokens in a batch, counting padding; the first means one text at a time


def sorted_batches(rows: Tokens, budget: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    rest = sorted(rows, key=len, reverse=True)
    while rest:
        count = max(1, budget // len(rest[0]))
        batch, rest = rest[:count], rest[count:]
        mask = np.arange(len(batch[0])) < np.array([[len(row)] for row in batch])
        ids = np.zeros(mask.shape, np.int64)
        ids[mask] = np.concatenate(batch)
        yield ids, mask


def run(network: Network, budget: int, rows: Tokens) -> list[object]:
    return [network(ids, mask) for ids, mask in sorted_batches(rows, budget)]


def tuned(network: Network, sample: Tokens, budgets: Sequence[int] = BUDGETS) -> Callable[[Tokens], object]:
    """The network with the batch size at which it gets through the sample soonest."""
    run(network, budgets[0], sample[:2])  # or the first size would pay for warming up
    return min((partial(run, network, budget) for budget in budgets), key=lambda call: seconds(call, sample))


class Detoxify:
    """Detoxify's checkpoint as its own package runs it: in transformers, in float32, cut at 512 tokens."""

    def __init__(self, folder: Path) -> None:
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
        self.model = transformers.BertForSequenceClassification.from_pretrained(folder)

    def tokens(self, texts: Sequence[str]) -> Tokens:
        limit = self.model.config.max_position_embeddings
        return self.tokenizer(list(texts), truncation=True, max_length=limit)["input_ids"]

    @torch.inference_mode()
    def __call__(self, ids: np.ndarray, mask: np.ndarray) -> np.ndarray:
        return self.model(torch.from_numpy(ids), torch.from_numpy(mask)).logits.sigmoid().numpy()
