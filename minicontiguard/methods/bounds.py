"""The two reference points of continual learning: remember nothing, and remember everything."""

from collections.abc import Iterator
from itertools import compress

import torch

from minicontiguard.data.records import Domain
from minicontiguard.methods.base import Method, Phase, append


class Stream(Method):
    """Fine-tune on each new domain alone."""


class Joint(Method):
    """Train and validate on all the domains so far. Its memory is unbounded, so it is a yardstick, not a rival."""

    def phases(self, domain: Domain) -> Iterator[Phase]:
        self.memory += domain.train + domain.valid
        splits = [False] * len(domain.train) + [True] * len(domain.valid)
        append(self.tensors, "valid", torch.tensor(splits, device=self.model.device))
        valid = self.tensors["valid"].cpu()
        yield Phase(list(compress(self.memory, ~valid)), list(compress(self.memory, valid)))
