"""What a continual-learning method is. The trainer calls four hooks, and never asks for a method's name."""

import random
from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, fields
from typing import Any, ClassVar, Self

import torch
from torch import Tensor

from minicontiguard.config import Settings
from minicontiguard.methods.supervision import Losses, classification, supervision
from minicontiguard.network.batches import Batch, infer
from minicontiguard.network.model import Model
from minicontiguard.network.samples import LabelledBatch, Sample
from minicontiguard.records import Domain, Example

__all__ = ["Context", "Loss", "Losses", "Method", "Phase", "append", "by_label", "classification", "supervision"]

Loss = Callable[[LabelledBatch], Losses]


@dataclass(frozen=True)
class Phase:
    """One stretch of training."""

    train: Sequence[Example]
    valid: Sequence[Example] = ()  # for early stopping, which goes by the loss's "cls" term
    replay: Sequence[Sample] = ()
    replay_per_step: int = 0  # how many of `replay` join each batch
    parameters: Sequence[Tensor] | None = None  # by default, those of the model that require a gradient
    loss: Loss | None = None  # by default, the method's
    epochs: int | None = None  # by default, the run's
    rate: float | None = None  # for what is not the encoder's; by default, the run's head_learning_rate
    counterfactuals: bool = True  # whether the run's built-in text, and the originals, join `train`
    graphable: bool = False  # whether a step reads nothing but the batch's tensors, so that a GPU may record it


@dataclass(frozen=True)
class Context:
    """What the trainer lends to a method for one moment."""

    moment: int  # how many domains came before
    prepare: Callable[[Sequence[Example]], list[Sample]]
    rng: random.Random  # seeded anew at each moment, as torch is, so that a resumed run makes the same choices
    backend: str  # of the kernels


class Method:
    """Plain fine-tuning, for subclasses to depart from.

    A run resumes exactly if the method takes its random numbers from `context.rng` or torch, and keeps all that
    outlives a moment in the model or in the three stores: `memory`, `tensors` and `kept`.
    """

    Options: ClassVar[type[Settings]] = Settings  # its hyper-parameters, which become flags of `train`
    context: Context  # there is none in a saved detector, which only predicts

    def __init__(self, model: Model, options: Any) -> None:
        self.model, self.options = model, options
        self.memory: list[Example] = []  # checkpointed with the run, never saved with the model
        self.tensors: dict[str, Tensor] = {}  # likewise
        self.kept: dict[str, Tensor] = {}  # what `predict` needs besides the model, and is saved with it

    # The hooks

    def phases(self, domain: Domain) -> Iterator[Phase]:
        """What to train at this moment. The model is in evaluation mode around the yields."""
        yield Phase(domain.train, domain.valid)

    def loss(self, batch: LabelledBatch) -> Losses:
        """Named terms, which the trainer reports, and minimises by `total`."""
        return supervision(self.model.output(batch), batch)

    def adjust_gradients(self) -> None:
        """Called between the backward pass and the optimiser's step."""

    def predict(self, batch: Batch) -> Tensor:
        """Logits as `Model.forward` gives them. The batch does not say which domain it is from."""
        return self.model(batch)

    # What hooks are made of

    def weights(self) -> dict[str, float]:
        """The weight of each term that does not count once. By default, that of term x is the option x_weight."""
        names = [spec.name for spec in fields(self.options) if spec.name.endswith("_weight")]
        return {name.removesuffix("_weight"): getattr(self.options, name) for name in names}

    def total(self, terms: Losses) -> Tensor:
        weights = self.weights()
        return torch.stack([weights.get(name, 1) * term for name, term in terms.items()]).sum()

    @property
    def predicts(self) -> bool:
        """Whether it scores in a way of its own."""
        return type(self).predict is not Method.predict

    def features(self, samples: Sequence[Sample]) -> Tensor:
        """f [N, d] under the model as it is now."""
        return self.over(samples, self.model.features)

    def over(self, samples: Sequence[Sample], function: Callable[[Batch], Tensor]) -> Tensor:
        """One row of `function` for each sample, without gradients."""
        return infer(function, [sample.window for sample in samples], self.model.device)

    def draw(self, examples: Sequence[Example], count: int) -> list[Example]:
        """That many at random, half of each label."""
        drawn = []
        for label, pool in enumerate(by_label(examples)):
            drawn += self.context.rng.sample(pool, min(len(pool), (count + label) // 2))
        return drawn

    def frozen(self) -> Self:
        """A copy that goes on predicting as this one does now."""
        old = type(self)(deepcopy(self.model).requires_grad_(False), self.options)
        old.kept = {name: tensor.detach().clone() for name, tensor in self.kept.items()}
        return old


def by_label(examples: Sequence[Example]) -> list[list[Example]]:
    """The harmless ones, then the toxic ones."""
    return [[example for example in examples if example.label == label] for label in (0, 1)]


def append(store: dict[str, Tensor], name: str, rows: Tensor) -> None:
    """Add rows to a stored tensor, or begin it."""
    store[name] = torch.cat([store[name], rows]).detach() if name in store else rows.detach().contiguous()
