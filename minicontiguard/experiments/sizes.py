"""How much each experiment does, with which settings, and in which orders of the domains."""

import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

from minicontiguard.data.names import canonical
from minicontiguard.errors import UserError
from minicontiguard.methods import METHODS

# DynEscape's three levels.
CHARACTER = ("insert", "repeat", "swap", "remove", "homoglyph")
WORD = ("maskword", "abbr")
SENTENCE = ("authorize", "distractor")

Changes = Mapping[str, Any]  # to a run's settings


def shuffled(permutation: Sequence[str], names: Sequence[str]) -> list[str]:
    """The benchmark's domains as in `permutation`, and then any others in a fixed random order."""
    rank = {name: n for n, name in enumerate(permutation)}
    mixed = random.Random(" ".join(permutation)).sample(names, len(names))
    return sorted(mixed, key=lambda name: rank.get(canonical(name), len(rank)))


# The four of Table 2. The papers do not publish their two shuffles, so these are ours.
ORDERS: dict[str, Callable[[Sequence[str]], Sequence[str]]] = {
    "raw": lambda names: names,
    "reversed": lambda names: names[::-1],
    "within-levels": partial(
        shuffled, ("swap", "homoglyph", "repeat", "insert", "remove", *WORD[::-1], *SENTENCE[::-1])
    ),
    "across-levels": partial(shuffled, (*SENTENCE, *CHARACTER, *WORD)),
}


class Variant(NamedTuple):
    """A row beside the methods: ContiGuard, with some changes."""

    title: str
    changes: Changes


ABLATIONS: dict[str, Changes] = {
    "w/o aux": {"llm": False},
    "w/o coop": {"cooperate": False},
    "w/o disc": {"more_weight": 0.0, "less_weight": 0.0},
    "w/o more": {"more_weight": 0.0},
    "w/o less": {"less_weight": 0.0},
    "w/o mem": {"memory": 0},
    "w/o align": {"align_weight": 0.0},
}
VARIANTS = {
    "no-disc": Variant("ContiGuard w/o disc", ABLATIONS["w/o disc"]),
    "restorer": Variant("ContiGuard with our restorer", {"restore": True}),
}
CONTENDERS = tuple(dict.fromkeys(["contiguard", *METHODS, *VARIANTS]))


def trying(settings: str, *values: float) -> list[Changes]:
    """Each value in turn, for all of these settings at once."""
    return [dict.fromkeys(settings.split(), value) for value in values]


LEARNING_RATES = trying("learning_rate", 2e-4, 6e-5, 6e-4)
GAMMAS = trying("align_weight", 1.0, 0.1, 10.0)

# What `tuning` tries for each method, one list after another. A setting waits for its turn at its first value.
CANDIDATES: dict[str, list[list[Changes]]] = {
    "contiguard": [LEARNING_RATES, trying("more_weight less_weight", 0.1, 0.01, 1.0), GAMMAS],
    "stream": [LEARNING_RATES],
    "joint": [LEARNING_RATES],
    "lfl": [trying("features_weight", 0.1, 1.0, 10.0)],
    "ewc": [trying("pull_weight", 300.0, 1e4, 3e5)],
    "lwf": [trying("distil_weight", 0.1, 1.0, 10.0)],
    "gem": [trying("margin", 0.0, 0.1, 0.5)],
    "epi": [trying("expert_rate", 0.003, 0.01, 0.03)],
    "cear": [trying("blend", 0.25, 0.5, 0.75)],
    "duct": [trying("merge", 0.05, 0.1, 0.25)],
    "soyo": [trying("expert_rate", 0.001, 0.003, 0.01)],
    "dyndetect": [LEARNING_RATES, GAMMAS],
    "no-disc": [LEARNING_RATES, GAMMAS],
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
    reseeded: Sequence[str] = ("contiguard", "no-disc", "dyndetect", "stream")
    ablations: Sequence[str] = tuple(ABLATIONS)
    validation: bool = False  # whether validation texts are scored in the place of test texts, as a choice needs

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
            "window": 64,
            "min_steps": 0,
            "eval_sample": 40,
            "memory": 64,
            "expert_epochs": 2,
            "replay_epochs": 5,
            "fisher_samples": 64,
            "uptake": 1.0,
        },
        tuned={
            "contiguard": {"more_weight": 1.0, "less_weight": 1.0},
            "lfl": {"features_weight": 10.0},
            "ewc": {"pull_weight": 1e4},
            "cear": {"blend": 0.25},
            "duct": {"merge": 0.1},
            "soyo": {"expert_rate": 0.01},
        },
        fraction=0.3,
        test=None,
        reordered=(),
        memories=(0, 5, 64),
        fractions=(0.05, 0.1, 0.3),
        tuning_fraction=0.3,
    ),
    "plain": Size(  # for the four methods that the papers' claims rest on, each tuned over the same values
        name="plain",
        preset="plain",
        settings={"min_steps": 0},  # so that a part of the data has one pass, as the whole has
        tuned={
            "contiguard": {"learning_rate": 6e-5, "more_weight": 0.01, "less_weight": 0.01},
            "no-disc": {"learning_rate": 6e-5, "align_weight": 0.1},
            "dyndetect": {"learning_rate": 6e-5, "align_weight": 0.1},
            "stream": {"learning_rate": 6e-5},
        },
        fraction=1.0,
        test=None,
        methods=("contiguard", "no-disc", "dyndetect", "stream"),
        reordered=(),
        memories=(0, 5, 64),
        fractions=(0.2, 0.6, 1.0),
        tuning_fraction=0.2,
    ),
    "mini": Size(  # for choosing which of ContiGuard's losses that preset keeps
        name="mini",
        preset="mini",
        settings={"min_steps": 0, "eval_sample": 2},
        fraction=0.15,
        test=None,
        memories=(0, 5, 64),
        fractions=(0.05, 0.15),
        tuning_fraction=0.15,
        seeds=(0,),
        ablations=("w/o more", "w/o less", "w/o align"),
        validation=True,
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
