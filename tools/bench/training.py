"""A step of the real trainer, with our encoder and with transformers' in its place.

The batches, the frozen layers, the head, the precision and the fused optimiser are the same on both sides.
"""

import random
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from unittest.mock import patch

import torch
import transformers
from torch import Tensor, nn

from minicontiguard.config import Config
from minicontiguard.data.records import DOMAINS, Dataset
from minicontiguard.methods import METHODS
from minicontiguard.methods.base import Method, Phase
from minicontiguard.methods.contiguard import ContiGuard, ContiGuardOptions
from minicontiguard.network.batches import Tokens
from minicontiguard.network.encoders import encoder_folder
from minicontiguard.network.model import Output
from minicontiguard.network.samples import Sample, collate_labelled, shuffled_batches
from minicontiguard.runs.plan import Plan
from minicontiguard.runs.progress import PhaseProgress
from minicontiguard.train import Trainer
from tools.bench.setup import Row, Setup, take
from tools.bench.timing import race, spread

POOL = 3  # batches made for each one that is timed: a small pool would have more padding than an epoch has


class TransformersEncoder(nn.Module):
    """transformers' BERT behind our encoder's interface, cut and frozen as `config` says."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.bert = transformers.BertModel.from_pretrained(
            encoder_folder(config.encoder),
            add_pooling_layer=False,
            hidden_dropout_prob=config.dropout,
            attention_probs_dropout_prob=config.dropout,
        )
        layers = self.bert.encoder.layer = self.bert.encoder.layer[: config.layers or None]
        self.bert.requires_grad_(not config.frozen_layers)
        layers[config.frozen_layers :].requires_grad_()
        self.bert.get_input_embeddings().requires_grad_(config.tune_embeddings)

    def states(self, tokens: Tokens) -> Iterator[Tensor]:
        ids = tokens.pad(tokens.ids[:, None]).squeeze(2)
        yield tokens.pack(self.bert(ids, tokens.mask).last_hidden_state)


def our_trainer(config: Config, method: str) -> Trainer:
    return Trainer(Plan(Dataset([], []), method, config, METHODS[method].Options()))


def their_trainer(config: Config, method: str) -> Trainer:
    trainer = our_trainer(config, method)
    trainer.model.add_module("encoder", TransformersEncoder(config).to(trainer.hardware.device))
    return trainer


def fit(trainer: Trainer, batch: list[Sample], graphable: bool = False) -> PhaseProgress:
    """Take `min_steps` steps on one batch."""
    return trainer.fit(Phase([], graphable=graphable), batch, lambda share: None)


def losses(trainer: Trainer, method: Method) -> Callable[[list[Sample]], None]:
    """A method's losses and their gradients, from given features. One step less another would be mostly noise."""
    model, replayed = trainer.model, range(ContiGuardOptions.replay)
    features = torch.randn(2 * trainer.config.batch_size, model.head.first.in_features, requires_grad=True)

    def run(samples: list[Sample]) -> None:
        batch = collate_labelled(samples, model.device, replayed)
        f = features[: len(samples)]
        with patch.object(model, "output", lambda _: Output(f, model.classify(f), None)), trainer.hardware.autocast():
            loss = method.total(method.loss(batch))
        loss.backward()

    return run


def rows(setup: Setup) -> Iterator[Row]:
    sizes = setup.sizes
    config = replace(setup.config, epochs=1, min_steps=sizes.steps)
    ours, theirs = our_trainer(config, "stream"), their_trainer(config, "stream")
    pool = ours.preparer.samples(take(setup.examples, POOL * (1 + sizes.batches) * config.batch_size))
    batches = shuffled_batches(pool, config.batch_size, random.Random(0))[: 1 + sizes.batches]
    step, their_step = 1e3 * race([partial(fit, ours), partial(fit, theirs)], batches) / sizes.steps
    measure = f"A `stream` training step of {config.batch_size} texts in {ours.hardware.precision} against transformers"
    yield Row(measure, spread(step, " ms"), spread(their_step, " ms"), spread(their_step / step, "×"))

    contiguard = ContiGuard(ours.model, ContiGuardOptions())
    contiguard.context = ours.method.context
    contiguard.f_old = torch.randn(len(DOMAINS) * contiguard.options.memory, ours.model.head.first.in_features)
    full, plain = 1e3 * race([losses(ours, contiguard), losses(ours, ours.method)], batches)
    extra = full - plain
    measure = "ContiGuard's masks and losses against that whole step"
    yield Row(measure, spread(extra, " ms"), spread(step, " ms"), spread(100 * extra / step, "%"))
