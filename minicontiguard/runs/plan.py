"""All that decides a run's result."""

import hashlib
import json
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from minicontiguard.config import Config, Settings
from minicontiguard.data.domains import capped
from minicontiguard.detector import Enriches
from minicontiguard.records import SPLITS, Dataset, Domain

FORMAT = 3


@dataclass(frozen=True)
class Plan:
    dataset: Dataset
    method: str
    config: Config
    options: Settings  # the method's
    enricher: Enriches | None = None

    def moments(self) -> list[Domain]:
        """What is learnt at each moment. A domain without a training split is held out, its validation split too."""
        domains = self.dataset.domains
        if self.config.per_label:
            domains = [capped(domain, self.config.per_label, self.config.seed) for domain in domains]
        if not self.dataset.together:
            return domains
        learnt = [domain for domain in domains if domain.train]
        train, valid, test = ([example for domain in learnt for example in getattr(domain, split)] for split in SPLITS)
        return [Domain("together", train, valid, test)]

    def identity(self) -> dict[str, Any]:
        """Two commands with the same identity are the same run. The data counts by its content, not its path."""
        return {
            "format": FORMAT,
            "method": self.method,
            "domains": [domain.name for domain in self.dataset.domains],
            "enricher": self.enricher.name if self.enricher else None,
            "data": self.data_digest,
            **asdict(self.config),
            **asdict(self.options),
        }

    @cached_property
    def data_digest(self) -> str:
        digest = hashlib.sha256()
        for domain in self.dataset.domains:
            for split in (domain.train, domain.valid, domain.test):
                digest.update(json.dumps([(e.text, e.label, e.original, e.fine) for e in split]).encode())
        return digest.hexdigest()

    def name(self) -> str:
        digest = hashlib.sha256(json.dumps(self.identity()).encode()).hexdigest()
        return f"{self.method}-{digest[:8]}"
