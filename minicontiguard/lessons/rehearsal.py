"""The method behind `learn`, for a detector that was handed on without its memory.

New units of the heads learn the lesson. Text of our own takes the memory's place: on it they must keep silent, and take
nothing from any margin. Text drawn at random would hardly ever be about the lesson's subject, so much of it is chosen:
first the lesson's nearest neighbours of the other label, then whatever the lesson has moved furthest the wrong way, as
in Maximally Interfered Retrieval (Aljundi et al., 2019).

A margin is how far the logit of a score lies on the side of its label. Shapes: H heads, B windows.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from minicontiguard.config import Settings, setting
from minicontiguard.data.records import Domain
from minicontiguard.detector import Detector
from minicontiguard.lessons.patch import PatchedHead
from minicontiguard.lessons.states import Pooled, States
from minicontiguard.methods.base import Method, Phase, Terms
from minicontiguard.network.model import Head
from minicontiguard.network.samples import LabelledBatch, Sample
from minicontiguard.network.windows import Window

DRAWS = 1000  # from each source, for a round's replay list


class Repertoire(NamedTuple):
    """The text that there is to rehearse."""

    neighbours: list[Sample]  # the lesson's, of the other label, nearest first
    contrasts: list[Sample]  # other uses of the words that it is about
    threats: list[Sample]  # its harmless violent talk, without the setting
    sentences: list[Sample]  # on every subject
    background: list[Sample]  # like real traffic


@dataclass(frozen=True)
class RehearsalOptions(Settings):
    units: int = setting(16, "new units in each head", 2)
    rounds: int = setting(3, "times that the closest texts are chosen", 1)
    closest: int = setting(64, "texts that are chosen each time", 1)
    replay: int = setting(48, "rehearsed texts in each batch", 1)
    goal: float = setting(2.0, "the margin that the lesson's texts are pushed past")
    contrast_margin: float = setting(1.0, "the most of a contrast's margin that is protected")
    clearance: float = setting(3.0, "how far from firing a new unit must be, to count as silent")
    keep_weight: float = setting(4.0, "weight of the margin that rehearsed texts lose")
    silence_weight: float = setting(0.007, "weight of the new units' activity")


class Rehearsal(Method):
    Options = RehearsalOptions
    repertoire: Repertoire
    states: States
    parent: Detector
    child: Detector  # whose n-gram model has had the lesson already

    def phases(self, domain: Domain) -> Iterator[Phase]:
        """Afterwards the model has wider heads."""
        options, repertoire = self.options, self.repertoire
        old_heads = [getattr(self.model, name).requires_grad_(False) for name in self.states.layers]
        usual_inputs = self.inputs(old_heads, repertoire.sentences + repertoire.background)
        self.heads = [PatchedHead(head, options.units, x) for head, x in zip(old_heads, usual_inputs, strict=True)]
        units = [weight for head in self.heads for weight in (head.unit_weights, head.unit_biases)]

        pool = list(chain.from_iterable(repertoire))
        places = torch.arange(len(pool)).split([len(source) for source in repertoire])
        neighbours, contrasts, threats, *others = (own.tolist() for own in places)
        before = self.margins(self.parent, old_heads, pool)
        # These have the lesson's own words, which could not move if their whole margin were protected.
        before[:, contrasts] = before[:, contrasts].clamp(max=options.contrast_margin)
        before[:, threats] = before[:, threats].clamp(max=options.goal)
        closest = neighbours[: options.closest]
        for done in range(options.rounds):
            if done:
                closest += most_interfered(before, self.margins(self.child, self.heads, pool))[: options.closest]
            drawn = self.mixed(closest, closest, contrasts, threats, *others)
            replay, self.protected = [pool[n] for n in drawn], before[:, drawn]
            yield Phase(domain.train, replay=replay, replay_per_step=options.replay, parameters=units)

        for name, head in zip(self.states.layers, self.heads, strict=True):
            setattr(self.model, name, head.merged())
        self.model.architecture = replace(self.model.architecture, hidden=self.model.head.first.out_features)

    def mixed(self, *sources: Sequence[int]) -> list[int]:
        """An equal share from each source, whatever its size."""
        return [n for source in sources if source for n in self.context.rng.choices(source, k=DRAWS)]

    def loss(self, batch: LabelledBatch) -> Terms:
        """The early exit learns the lesson too, or it would settle the lesson's texts as it did before."""
        new = len(batch.labels) - len(batch.replayed)
        taught, rehearsed = (self.states.pooled(self.heads, own) for own in (batch.windows[:new], batch.windows[new:]))
        logits = torch.cat([logits_of(taught), logits_of(rehearsed)], 1)
        margins = calibrated(self.child, logits, batch.windows) * (2 * batch.labels - 1)  # [H, B]
        lost = F.relu(self.protected[:, batch.replayed] - margins[:, new:])
        drives = torch.cat([head.drives(pooled.inputs) for head, pooled in zip(self.heads, rehearsed, strict=True)])
        return {
            "cls": F.softplus(self.options.goal - margins[:, :new]).mean(1).sum(),
            "keep": F.smooth_l1_loss(lost, torch.zeros_like(lost), reduction="none").mean(1).sum(),
            # A unit that only just fails to fire on the rehearsed text would fire on the next word that it meets.
            "silence": F.relu(drives + self.options.clearance).sum() / len(batch.replayed),
        }

    def margins(self, detector: Detector, heads: Sequence[Head], samples: Sequence[Sample]) -> Tensor:
        """[H, samples]."""
        windows, logits = [sample.window for sample in samples], torch.empty(len(heads), len(samples))
        for numbers, by_head in self.states.in_batches(heads, windows):
            logits[:, numbers] = logits_of(by_head)
        signs = torch.tensor([2 * sample.example.label - 1 for sample in samples])
        return signs * calibrated(detector, logits, windows)

    def inputs(self, heads: Sequence[Head], samples: Sequence[Sample]) -> list[Tensor]:
        """For each head, all that it judges in these samples."""
        batches = [by_head for _, by_head in self.states.in_batches(heads, [sample.window for sample in samples])]
        return [torch.cat([pooled.inputs for pooled in own]) for own in zip(*batches, strict=True)]


def logits_of(by_head: Sequence[Pooled]) -> Tensor:
    return torch.stack([pooled.logits for pooled in by_head])


def calibrated(detector: Detector, logits: Tensor, windows: Sequence[Window]) -> Tensor:
    """[H, B]: the logit of the score that each head's own would lead to, with the n-gram model's say in it."""
    weights, bias = detector.calibration.weights, detector.calibration.bias
    if not detector.ngrams:
        return weights[0] * logits + bias
    ngram_logits = torch.from_numpy(detector.ngrams.logits([window.text for window in windows])).float()
    return weights[0] * logits + weights[1] * ngram_logits + bias


def most_interfered(before: Tensor, after: Tensor) -> list[int]:
    """From margins [H, texts]: the texts whose loss has grown under some head, most of all first."""
    growth = (F.softplus(-after) - F.softplus(-before)).amax(0)
    ranked = growth.argsort(descending=True, stable=True)
    return ranked[growth[ranked] > 0].tolist()
