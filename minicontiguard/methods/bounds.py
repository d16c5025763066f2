"""The two reference points of continual learning: remember nothing, and remember everything."""

from collections.abc import Iterator

import torch

from minicontiguard.methods.base import Method, Phase, append
from minicontiguard.records import Domain


class Stream(Method):
    """Fine-tune on each new domain alone."""

    def phases(self, domain: Domain) -> Iterator[Phase]:
        yield Phase(domain.train, domain.valid, graphable=True)


class Joint(Method):
    """Train and validate on all the domains so far. Its memory is unbounded, so it is a yardstick, not a rival."""

    def phases(self, domain: Domain) -> Iterator[Phase]:
        self.memory += domain.train + domain.valid
        end = len(self.memory)
        append(self.tensors, "valid", torch.arange(end - len(domain.valid), end, device=self.model.device))
        valid = {n: self.memory[n] for n in self.tensors["valid"].tolist()}
        train = [example for n, example in enumerate(self.memory) if n not in valid]
        yield Phase(train, list(valid.values()), graphable=True)
