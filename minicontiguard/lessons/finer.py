"""A lesson's finer labels, such as `threat`. They have layers of their own, which take no part in the score."""

from collections.abc import Sequence

import torch

from minicontiguard.data.records import Example
from minicontiguard.lessons.states import States
from minicontiguard.methods.base import Phase, Terms
from minicontiguard.methods.supervision import finer
from minicontiguard.network.model import Model
from minicontiguard.network.samples import LabelledBatch, Sample

RATE = 1e-3
REPLAY = 32  # of our own sentences in each batch, under their own finer labels


def has_finer_labels(example: Example) -> bool:
    return bool(example.label) and any(value is not None for value in example.fine)


def finer_phase(model: Model, states: States, examples: Sequence[Example], sentences: Sequence[Sample]) -> Phase:
    heads = [getattr(model, name) for name in states.layers]
    layers = [model.fine, model.early_fine] if len(heads) > 1 else [model.fine]

    def loss(batch: LabelledBatch) -> Terms:
        with torch.no_grad():
            by_head = states.pooled(heads, batch.windows)
        logits = [layer(pooled.f) for layer, pooled in zip(layers, by_head, strict=True)]
        return {"fine": torch.stack([finer(z, batch.labels, batch.fine) for z in logits]).sum()}

    replay = [sample for sample in sentences if has_finer_labels(sample.example)]
    parameters = [weight for layer in layers for weight in layer.parameters()]
    return Phase(examples, replay=replay, replay_per_step=REPLAY, parameters=parameters, loss=loss, rate=RATE)
