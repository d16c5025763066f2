"""What a continual-learning method is. The trainer calls four hooks, and never asks for a method's name."""

import random
from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from minicontiguard.config import Settings
from minicontiguard.data.records import Domain, Example
from minicontiguard.network.batches import Batch, LabelledBatch, Sample, infer
from minicontiguard.network.model import Model
from minicontiguard.network.reader import Window

Terms = dict[str, Tensor]
Loss = Callable[[LabelledBatch], Terms]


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
    counterfactuals: bool = True  # whether the run's built-in fairness text joins `train`


@dataclass(frozen=True)
class Context:
    """What the trainer lends to a method for one moment."""

    moment: int  # how many domains came before
    prepare: Callable[[Sequence[Example]], list[Sample]]
    rng: random.Random  # seeded anew at each moment, as torch is, so that a resumed run makes the same choices
    backend: str  # of the kernels


class Method:
    """Plain fine-tuning, for subclasses to depart from. All that outlives a moment must be in the three stores."""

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

    def loss(self, batch: LabelledBatch) -> Terms:
        """Named terms, which the trainer reports, and minimises by `total`."""
        return classification(self.model(batch), batch.labels, batch.fine)

    def adjust_gradients(self) -> None:
        """Called between the backward pass and the optimiser's step."""

    def predict(self, batch: Batch) -> Tensor:
        """Log-odds as `Model.forward` gives them. The batch does not say which domain it is from."""
        return self.model(batch)

    # What hooks are made of

    def total(self, terms: Terms) -> Tensor:
        """The terms' sum, with term x weighted by the option x_weight if there is one."""
        return torch.stack([getattr(self.options, f"{name}_weight", 1) * term for name, term in terms.items()]).sum()

    def log_odds(self, windows: Sequence[Window]) -> np.ndarray:
        return infer(self.predict, windows, self.model.device).cpu().numpy()

    def features(self, samples: Sequence[Sample]) -> Tensor:
        """f [N, d] under the model as it is now."""
        return self.over(samples, self.model.features)

    def over(self, samples: Sequence[Sample], function: Callable[[Batch], Tensor]) -> Tensor:
        """One row of `function` for each sample, without gradients."""
        return infer(function, [sample.window for sample in samples], self.model.device)

    def draw(self, examples: Sequence[Example], count: int) -> list[Example]:
        """That many at random, half of each label."""
        pools = enumerate(by_label(examples))
        return [e for y, pool in pools for e in self.context.rng.sample(pool, min(len(pool), (count + y) // 2))]

    def frozen(self) -> Self:
        """A copy that goes on predicting as this one does now."""
        old = type(self)(deepcopy(self.model).requires_grad_(False), self.options)
        old.kept = {name: tensor.detach().clone() for name, tensor in self.kept.items()}
        return old


def classification(z: Tensor, labels: Tensor, fine: Tensor) -> Terms:
    """From log-odds [B, 1 + 5]: L_cls of Eq. 13, and the finer labels of those toxic rows that have them."""
    return {"cls": F.binary_cross_entropy_with_logits(z[:, 0], labels.float()), "fine": finer(z[:, 1:], labels, fine)}


def finer(z: Tensor, labels: Tensor, fine: Tensor) -> Tensor:
    known = (fine >= 0) & (labels == 1).unsqueeze(1)
    return F.binary_cross_entropy_with_logits(z, fine.clamp(min=0).float(), known.float())


def by_label(examples: Sequence[Example]) -> list[list[Example]]:
    """The harmless ones, then the toxic ones."""
    return [[example for example in examples if example.label == label] for label in (0, 1)]


def append(store: dict[str, Tensor], name: str, rows: Tensor) -> None:
    """Add rows to a stored tensor, or begin it."""
    store[name] = torch.cat([store[name], rows]).detach() if name in store else rows.detach().contiguous()
