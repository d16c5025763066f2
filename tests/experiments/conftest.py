from dataclasses import replace

import pytest

from minicontiguard.data import domains
from minicontiguard.experiments import conduct
from minicontiguard.experiments.lab import Lab
from minicontiguard.experiments.sizes import Size
from minicontiguard.records import Example


@pytest.fixture(scope="session")
def tiny(encoder):
    shape = {"encoder": str(encoder), "layers": 1, "hidden": 16, "window": 24, "min_steps": 0, "eval_sample": 6}
    learning = {"batch_size": 8, "head_learning_rate": 0.01, "memory": 4, "replay": 2, "fisher_samples": 2}
    return Size(
        name="tiny",
        preset="plain",
        settings=shape | learning | {"expert_epochs": 1, "replay_epochs": 1},
        fraction=0.04,
        test=16,
        memories=(0, 4),
        fractions=(0.02, 0.04),
        tuning_fraction=0.02,
        reordered=("stream",),
        seeds=(0, 1),
        reseeded=("contiguard",),
    )


@pytest.fixture(scope="session")
def dataset():
    return domains.load("starter", ["insert", "swap"])


@pytest.fixture(scope="session")
def out(tmp_path_factory):
    return tmp_path_factory.mktemp("experiments")


@pytest.fixture(scope="session")
def wild():
    return [Example(text, 1) for text in ("you id10t", "m0ron", "shut up, l0ser", "st*pid fool")]


@pytest.fixture
def lab(dataset, tiny, out):
    """A new Lab on the folder that all tests share, as experiments share their runs."""

    def make(dataset=dataset, out=out, size=None, **extras):
        return Lab(dataset, replace(tiny, **size or {}), out, **extras)

    return make


@pytest.fixture
def tables():
    """Carry out one experiment, and give its tables."""
    return lambda name, lab: next(conduct([name], lab)).tables
