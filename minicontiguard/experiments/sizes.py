"""How much each experiment does, and with which settings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from minicontiguard.errors import UserError
from minicontiguard.experiments.orders import ORDERS
from minicontiguard.methods import METHODS

RESTORER = "restorer"  # a row beside the methods: ContiGuard reading through our restorer
CONTENDERS = tuple(dict.fromkeys(["contiguard", *METHODS, RESTORER]))

# What `tuning` tries: one main setting of each method, at as many values as every other method gets.
CANDIDATES: dict[str, tuple[str, Sequence[Any]]] = {
    "contiguard": ("align_weight", (0.1, 1.0, 10.0)),
    "stream": ("learning_rate", (2e-5, 2e-4, 6e-4)),
    "joint": ("learning_rate", (2e-5, 2e-4, 6e-4)),
    "lfl": ("features_weight", (0.1, 1.0, 10.0)),
    "ewc": ("pull_weight", (300.0, 1e4, 3e5)),
    "lwf": ("distil_weight", (0.1, 1.0, 10.0)),
    "gem": ("margin", (0.0, 0.1, 0.5)),
    "epi": ("expert_rate", (0.003, 0.01, 0.03)),
    "cear": ("blend", (0.25, 0.5, 0.75)),
    "duct": ("merge", (0.05, 0.1, 0.25)),
    "soyo": ("expert_rate", (0.001, 0.003, 0.01)),
    "dyndetect": ("align_weight", (0.1, 1.0, 10.0)),
}


@dataclass(frozen=True)
class Size:
    """As in a preset, a setting applies to the methods that have an option of that name."""

    name: str
    preset: str
    settings: Mapping[str, Any]  # over the preset's
    fraction: float  # of each training and validation split
    test: int | None  # texts a domain; None is all
    memories: Sequence[int]  # for `memory`
    fractions: Sequence[float]  # for `fractions`
    tuning_fraction: float
    tuned: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # by method, over `settings`
    methods: Sequence[str] = CONTENDERS
    orders: Sequence[str] = tuple(ORDERS)  # every run is in the first, unless its method is `reordered`
    reordered: Sequence[str] = CONTENDERS
    seeds: Sequence[int] = (0, 1, 2)  # every run has the first, unless its method is `reseeded`
    reseeded: Sequence[str] = ("contiguard",)

    def __post_init__(self) -> None:
        for kind, given, known in (("method", self.methods, CONTENDERS), ("order", self.orders, ORDERS)):
            if unknown := [name for name in given if name not in known]:
                raise UserError(f"there is no {kind} '{unknown[0]}'; choose from {', '.join(known)}")
        if not 0 < self.fraction <= 1:
            raise UserError(f"the fraction is {self.fraction}; choose one above 0 and at most 1")
        if self.test is not None and self.test < 2:
            raise UserError(f"--test is {self.test}; ask for 2 or more texts a domain")


SIZES = {
    "small": Size(
        name="small",
        preset="plain",
        settings={
            "layers": 2,
            "window": 96,
            "batch_size": 16,
            "learning_rate": 6e-4,
            "min_steps": 0,
            "eval_sample": 60,
            "memory": 16,
            "replay": 4,
            "expert_epochs": 2,
            "replay_epochs": 5,
            "fisher_samples": 64,
            "uptake": 1.0,
        },
        tuned={  # as `tuning` chose
            "contiguard": {"align_weight": 0.1},
            "lfl": {"features_weight": 10.0},
            "ewc": {"pull_weight": 300000.0},
            "lwf": {"distil_weight": 1.0},
            "epi": {"expert_rate": 0.03},
            "gem": {"margin": 0.5},
            "cear": {"blend": 0.25},
            "duct": {"merge": 0.1},
            "soyo": {"expert_rate": 0.01},
            "dyndetect": {"align_weight": 0.1},
            "joint": {"learning_rate": 0.0002},
        },
        fraction=0.2,
        test=400,
        reordered=("contiguard", "stream", "dyndetect"),
        memories=(0, 4, 16, 64),
        fractions=(0.05, 0.1, 0.2, 0.4),
        tuning_fraction=0.1,
    ),
    "full": Size(
        name="full",
        preset="paper",
        settings={"eval_sample": 1294},
        fraction=1.0,
        test=None,
        memories=(0, 2, 5, 8),
        fractions=(0.2, 0.4, 0.6, 0.8, 1.0),
        tuning_fraction=0.2,
    ),
}
