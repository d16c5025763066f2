"""What a continual-learning method is. The trainer calls four hooks, and never asks for a method's name."""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import torch.nn.functional as F
from torch import Tensor, nn

from minicontiguard.config import Settings
from minicontiguard.data.batches import Batch, LabelledBatch, Sample, collate, infer
from minicontiguard.data.records import Domain, Example
from minicontiguard.model import Model

Terms = dict[str, Tensor]


@dataclass(frozen=True)
class Phase:
    """One stretch of training."""

    train: Sequence[Example]
    valid: Sequence[Example]  # for early stopping
    replay: Sequence[Sample] = ()
    replay_per_step: int = 0  # how many of `replay` join each batch
    parameters: Sequence[nn.Parameter] | None = None  # by default, all that require a gradient
    loss: Callable[[LabelledBatch], Terms] | None = None  # by default, the method's


@dataclass(frozen=True)
class Context:
    """What the trainer lends to a method."""

    model: Model
    prepare: Callable[[Sequence[Example]], list[Sample]]
    rng: random.Random  # seeded anew at each moment, so that a resumed run makes the same choices
    backend: str  # of the kernels


class Method:
    """Plain fine-tuning, for subclasses to depart from."""

    Options: ClassVar[type[Settings]] = Settings  # its hyper-parameters, which become flags of `train`

    def __init__(self, context: Context, options: Any) -> None:
        self.context, self.options, self.model = context, options, context.model
        self.memory: list[Example] = []  # checkpointed with the run, never saved with the model
        self.tensors: dict[str, Tensor] = {}  # likewise

    def phases(self, domain: Domain) -> Iterator[Phase]:
        """What to train at this moment. The model is in evaluation mode around the yields."""
        yield Phase(domain.train, domain.valid)

    def loss(self, batch: LabelledBatch) -> Terms:
        """Named terms, which the trainer reports and minimises by `total`."""
        return self.classification(self.model.features(batch), batch.labels, batch.fine)

    def total(self, terms: Terms) -> Tensor:
        return terms["cls"] + terms["fine"]

    def adjust_gradients(self) -> None:
        """Called between the backward pass and the optimiser's step."""

    def predict(self, batch: Batch) -> Tensor:
        """Log-odds as `Model.forward` gives them. The batch does not say which domain it is from."""
        return self.model(batch)

    def classification(self, f: Tensor, labels: Tensor, fine: Tensor) -> Terms:
        """L_cls of Eq. 13, and the finer labels of those toxic rows that have them."""
        known = (fine >= 0) & (labels == 1).unsqueeze(1)
        return {
            "cls": F.cross_entropy(self.model.head(f), labels),
            "fine": F.binary_cross_entropy_with_logits(self.model.fine(f), fine.clamp(min=0).float(), known.float()),
        }

    def features(self, samples: Sequence[Sample]) -> Tensor:
        """f [N, d] under the model as it is now, without gradients."""
        windows = [sample.window for sample in samples]
        return infer(lambda some: self.model.features(collate(some, self.model.device)), windows)
