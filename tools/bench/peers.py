"""How the peers are run: in batches sorted by length, of whichever size suits each best."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
import torch
import transformers

from minicontiguard.network.windows import Window, by_length
from tools.bench.timing import seconds

Tokens = Sequence[Sequence[int]]
Network = Callable[[np.ndarray, np.ndarray], object]  # of ids and a mask, both [B, T]

BUDGETS = (1, 256, 1024)  # tokens in a batch, counting padding; the first means one text at a time


def sorted_batches(rows: Tokens, budget: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The padded ids and the mask of each batch, longest first. The rows are batched as our own windows are."""
    for numbers in by_length([Window("", tuple(row)) for row in rows], budget):
        batch = [rows[n] for n in numbers]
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


@dataclass
class Peer:
    """A network that may be too slow to go through all the texts that we are timed on."""

    network: Network
    tokens: Callable[[Sequence[str]], Tokens]
    sample_tokens: int  # how many it is timed on
    best_budgets: dict[tuple[str, ...], int] = field(default_factory=dict)  # for the texts that it has met

    def seconds(self, texts: Sequence[str]) -> float:
        """What all the texts would take it, at its best batch size."""
        started = time.perf_counter()
        rows = self.tokens(texts)
        tokenizing = time.perf_counter() - started
        if (key := tuple(texts)) not in self.best_budgets:
            run(self.network, BUDGETS[0], rows[:2])  # or the first size would pay for warming up
            self.best_budgets[key] = min(BUDGETS, key=lambda budget: self.estimate(rows, budget))
        return tokenizing + self.estimate(rows, self.best_budgets[key])

    def estimate(self, rows: Tokens, budget: int) -> float:
        """It batches all the rows, runs evenly spaced batches, and scales their time by the tokens.

        So the sample has the lengths of the whole, and no more padding. A sample of texts would have more.
        """
        batches = list(sorted_batches(rows, budget))
        total = sum(ids.size for ids, _ in batches)
        stride = int(np.clip(total // self.sample_tokens, 1, len(batches)))
        sample = batches[stride // 2 :: stride]
        taken = sum(seconds(lambda batch: self.network(*batch), batch) for batch in sample)
        return taken * total / sum(ids.size for ids, _ in sample)

    def one_by_one(self, texts: Sequence[str]) -> object:
        return run(self.network, BUDGETS[0], self.tokens(texts))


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
