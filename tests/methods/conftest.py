from dataclasses import replace

import pytest

from minicontiguard.config import RAW_TEXT, Config, settings_from
from minicontiguard.data import domains
from minicontiguard.methods import METHODS
from minicontiguard.records import Dataset
from minicontiguard.runs.plan import Plan
from minicontiguard.train import Trainer

TINY = {"hidden": 16, "window": 32, "min_steps": 0, "batch_size": 16, "frozen_layers": 0, "eval_sample": 4}
EXACT = {"precision": "float32"}
RATES = {"learning_rate": 0.003, "head_learning_rate": 0.01}
BUDGETS = {"memory": 8, "expert_epochs": 2, "replay_epochs": 1, "fisher_samples": 8}


@pytest.fixture(scope="package")
def three():
    """Domains that look nothing alike."""
    full = domains.load("starter", ["swap", "insert", "authorize"], fraction=0.1)
    return Dataset([replace(d, valid=d.valid[:10], test=d.test[:20]) for d in full.domains], [])


@pytest.fixture
def planned(three, encoder):
    def make(method, enricher=None, **settings):
        values = RAW_TEXT | TINY | EXACT | RATES | BUDGETS | {"encoder": str(encoder)} | settings
        return Plan(
            three, method, settings_from(Config, values), settings_from(METHODS[method].Options, values), enricher
        )

    return make


@pytest.fixture
def moments(planned, three):
    """The same trainer before it has learnt anything, and after each domain."""

    def go(method, **settings):
        yield (trainer := Trainer(planned(method, **settings)))
        for domain in three.domains:
            trainer.learn(replace(domain, valid=[]), lambda share: None)
            yield trainer

    return go
