"""The two reference points of continual learning: remember nothing, and remember everything."""

from collections.abc import Iterator

from minicontiguard.data.records import Domain
from minicontiguard.methods.base import Method, Phase


class Stream(Method):
    """Fine-tune on each new domain alone."""


class Joint(Method):
    """Fine-tune on all the domains so far. Its memory is unbounded, so it is a yardstick and not a rival."""

    def phases(self, domain: Domain) -> Iterator[Phase]:
        self.memory += domain.train
        yield Phase(self.memory, domain.valid)
