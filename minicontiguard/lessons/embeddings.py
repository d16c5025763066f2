"""The embeddings that a lesson changes, and how fast. An id is a word piece's, or -1 - n for row n of the own words."""

import random
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

import torch
from torch import nn

from minicontiguard.network.bert import Bert
from minicontiguard.network.mixtures import Mixture
from minicontiguard.network.samples import Sample

# What an embedding has learnt so far counts for its uses in so many ordinary texts, and for a few more.
ORDINARY_TEXTS, FEW_MORE = 150_000, 9
LEAST_WEIGHT = 0.4  # in a mixture, for an embedding to count as used
ENOUGH_USES = 10  # to replay an embedding in. One with fewer is replayed less, or it would learn them by heart


class Rows:
    """Some rows of a table of embeddings, each of which learns at its own pace. The others stay exactly as they are."""

    def __init__(self, table: nn.Embedding, paces: Mapping[int, float]) -> None:
        self.table, table.sparse = table.requires_grad_(), True
        self.numbers = torch.tensor(list(paces), dtype=torch.long)
        self.paces = torch.tensor(list(paces.values()))[:, None]
        self.before = table.weight.data[self.numbers]
        self.change = torch.zeros_like(self.before, requires_grad=True)  # which the optimiser is given

    def take_gradient(self) -> None:
        if (gradient := self.table.weight.grad) is not None:
            self.change.grad = self.paces * gradient.index_select(0, self.numbers).to_dense()
            self.table.weight.grad = None

    def store(self) -> None:
        self.table.weight.data[self.numbers] = self.before + self.paces * self.change.data


def learning_rows(encoder: Bert, paces: Mapping[int, float]) -> list[Rows]:
    rows = [Rows(encoder.words, {n: pace for n, pace in paces.items() if n >= 0})]
    if encoder.own:
        rows.append(Rows(encoder.own, {-1 - n: pace for n, pace in paces.items() if n < 0}))
    return rows


def paces_of(taught: Sequence[Sample], book: Sequence[Sample], ordinary: Sequence[Sample]) -> dict[int, float]:
    """The lesson's share of all the evidence on each of its embeddings: most for a new word, and none for "the"."""
    uses, book_uses, ordinary_uses = map(uses_in, (taught, book, ordinary))
    earlier = {n: FEW_MORE + book_uses[n] + ORDINARY_TEXTS * ordinary_uses[n] / len(ordinary) for n in uses}
    return {n: uses[n] / (uses[n] + earlier[n]) for n in sorted(uses)}


def uses_in(samples: Sequence[Sample]) -> Counter[int]:
    return Counter(n for sample in samples for n in ids_in(sample))


def affected(count: int, samples: Sequence[Sample], paces: Mapping[int, float], rng: random.Random) -> list[Sample]:
    """So many draws from the samples that have an embedding which learns, the more often the faster it does."""
    having = defaultdict(list)
    for sample in samples:
        for n in ids_in(sample) & paces.keys():
            having[n].append(sample)
    ids = sorted(having)
    weights = [paces[n] * min(len(having[n]), ENOUGH_USES) for n in ids]
    return [rng.choice(having[n]) for n in rng.choices(ids, weights, k=count)] if ids else []


def ids_in(sample: Sample) -> set[int]:
    """Without a guess's long shots. A word with an embedding of its own leaves its pieces to other words."""
    found = set()
    for token in sample.window.ids[1:-1]:
        parts = zip(*token, strict=True) if isinstance(token, Mixture) else [(token, 1.0)]
        ids = [n for n, weight in parts if weight >= LEAST_WEIGHT]
        found.update([n for n in ids if n < 0] or ids)
    return found
