"""CEAR (Zhao et al., 2023): fine-tune, then replay an augmented memory against prototypes, with focal distillation.

Two choices are ours: a memory is augmented by putting others that are harmless or share its label in front of it, and
every loss term has weight 1.

A class is a domain's label: number 2 * domain + label. Shapes: C classes so far.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import torch
import torch.nn.functional as F
from torch import Tensor

from minicontiguard.config import Settings, setting
from minicontiguard.methods.base import Losses, Method, Phase, append, by_label
from minicontiguard.methods.clusters import exemplars
from minicontiguard.methods.supervision import finer
from minicontiguard.network.batches import Batch
from minicontiguard.network.samples import LabelledBatch
from minicontiguard.records import Domain, Example

TEMPERATURE = 0.1  # of InfoNCE
MARGIN = 0.1
FOCUS, LIKENESS_TEMPERATURE = 1.25, 0.5  # of the distillation
MEMORY_SHARE = 0.5  # of a prototype; the rest is the class's mean when it was learnt


@dataclass(frozen=True)
class CEAROptions(Settings):
    memory: int = setting(20, "examples remembered from each domain", 2)
    replay_epochs: int = setting(10, "passes over the augmented memory after each domain", 1)
    blend: float = setting(0.5, "the linear classifier's share of a prediction; the rest is the prototypes'", high=1)


class CEAR(Method):
    Options = CEAROptions

    def phases(self, domain: Domain) -> Iterator[Phase]:
        old, first = self.frozen() if self.kept else None, 2 * self.context.moment
        append(self.kept, "classifier", torch.zeros(2, self.model.width, device=self.model.device))
        parameters = [*self.model.trainable().values(), self.kept["classifier"].requires_grad_()]
        yield Phase(domain.train, domain.valid, parameters=parameters, loss=partial(self.new_loss, first))

        for label, pool in enumerate(by_label(domain.train)):
            f = self.features(self.context.prepare(pool))
            picks = exemplars(f, (self.options.memory + label) // 2)
            self.memory += [pool[n] for n in picks]
            append(self.tensors, "classes", torch.full((len(picks),), first + label, device=f.device))
            append(self.tensors, "means", f.mean(0, keepdim=True))
        self.place_prototypes()
        classes = self.augmented()
        loss, epochs = partial(self.replay_loss, classes, old), self.options.replay_epochs
        yield Phase(list(classes), parameters=parameters, loss=loss, epochs=epochs, counterfactuals=False)
        self.place_prototypes()

    def place_prototypes(self) -> None:
        members = F.normalize(F.one_hot(self.tensors["classes"]).T.float(), p=1)  # [C, memories]
        remembered = members @ self.features(self.context.prepare(self.memory))
        self.kept["prototypes"] = self.tensors["means"].lerp(remembered, MEMORY_SHARE)

    def augmented(self) -> dict[Example, int]:
        """Each memory's class: alone, and behind one and two others that are harmless or share its label."""
        harmless, _ = by_label(self.memory)
        classes = {}
        for example, number in zip(self.memory, self.tensors["classes"].tolist(), strict=True):
            classes[example] = number
            for other in self.context.rng.choices(self.memory if example.label else harmless, k=2):
                example = Example(f"{other.text} {example.text}", example.label)
                classes[example] = number
        return classes

    def logits(self, f: Tensor) -> Tensor:
        """[2, B, C]: the linear classifier's, and the prototypes'. The head's first layer serves as the projector."""
        z, prototypes = (F.normalize(self.model.head.first(x)) for x in (f, self.kept["prototypes"]))
        return torch.stack([f @ self.kept["classifier"].T, z @ prototypes.T / TEMPERATURE]).float()

    def new_loss(self, first: int, batch: LabelledBatch) -> Losses:
        f = self.model.features(batch)
        return {
            "cls": F.cross_entropy(f @ self.kept["classifier"].T, first + batch.labels),
            "fine": finer(self.model.fine(f), batch.labels, batch.fine),
        }

    def replay_loss(self, classes: dict[Example, int], old: "CEAR | None", batch: LabelledBatch) -> Losses:
        f = self.model.features(batch)
        own = F.one_hot(torch.tensor([classes[e] for e in batch.examples]), len(self.kept["classifier"])).to(f.device)
        logits = self.logits(f)
        surprise, cosines = -(own * logits.log_softmax(2)).sum(2), TEMPERATURE * logits[1]  # [2, B] and [B, C]
        lead = (own * cosines).sum(1) - cosines.masked_fill(own.bool(), -torch.inf).amax(1)
        terms = {"replay": surprise[0].mean(), "prototype": surprise[1].mean(), "margin": (MARGIN - lead).relu().mean()}
        if old:  # the old classes' probabilities, weighted towards hard texts and the classes that they resemble
            before = old.logits(old.model.features(batch)).softmax(2)
            count = before.shape[2]
            likeness = F.normalize(f) @ F.normalize(self.kept["prototypes"][:count]).T / LIKENESS_TEMPERATURE
            weights = (likeness.softmax(1) * (1 - (-surprise).exp()[:, :, None]) ** FOCUS).detach()
            terms["focal"] = -(weights * before * logits[:, :, :count].log_softmax(2)).sum((0, 2)).mean()
        return terms

    def predict(self, batch: Batch) -> Tensor:
        f = self.model.features(batch)
        linear, prototypes = self.logits(f).softmax(2)
        chances = prototypes.lerp(linear, self.options.blend).unflatten(1, (-1, 2)).sum(1)  # of each label
        return torch.cat([chances.clamp(min=1e-30).log().diff(), self.model.fine(f)], 1)
