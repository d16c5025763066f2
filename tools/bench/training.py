"""The real trainer on batches that we choose, with our encoder and with transformers' in its place."""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from unittest.mock import patch

import torch
import torch.nn.functional as F
import transformers
from torch import Tensor, nn

from minicontiguard.config import Config
from minicontiguard.methods.base import Phase
from minicontiguard.methods.contiguard import ContiGuard, ContiGuardOptions
from minicontiguard.network.batches import Tokens
from minicontiguard.network.encoders import encoder_folder
from minicontiguard.network.samples import Sample, shuffled_batches
from minicontiguard.records import DOMAINS, Dataset
from minicontiguard.runs.checkpoints import PhaseProgress
from minicontiguard.runs.plan import Plan
from minicontiguard.train import Trainer
from tools.bench.setup import DISGUISED, Row, Setup
from tools.bench.timing import race, spread

OPTIONS = ContiGuardOptions()

POOL = 8  # batches made for each one that is timed: a small pool would have more padding than an epoch has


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
        """It is padded to the longest row, and spared the further padding by which we round shapes."""
        longest, width = max(map(len, tokens.rows)), tokens.mask.shape[1]
        ids = tokens.pad(tokens.ids[:, None]).squeeze(2)
        states = self.bert(ids[:, :longest], tokens.mask[:, :longest]).last_hidden_state
        yield tokens.pack(F.pad(states, (0, 0, 0, width - longest)))


def our_trainer(config: Config) -> Trainer:
    """ContiGuard with a full memory, whose old features are random. It reads word pieces, as transformers does."""
    config = replace(config, epochs=1, min_steps=0, own_words=0)
    trainer = Trainer(Plan(Dataset([], []), "contiguard", config, OPTIONS))
    assert isinstance(trainer.method, ContiGuard)
    f_old = torch.randn(len(DOMAINS) * OPTIONS.memory, trainer.model.width, generator=torch.Generator().manual_seed(0))
    trainer.method.f_old = f_old.to(trainer.hardware.device)
    return trainer


def their_trainer(config: Config) -> Trainer:
    trainer = our_trainer(replace(config, kernels="torch"))
    trainer.model.add_module("encoder", TransformersEncoder(config).to(trainer.hardware.device))
    return trainer


def fit_repeatedly(
    trainer: Trainer,
    batches: Sequence[list[Sample]],
    passes: int,
    after_pass: Callable[[int], None] = lambda number: None,
    graphable: bool = False,
) -> PhaseProgress:
    """One epoch that goes through the same batches again and again. The last rows of each count as replayed."""
    steps = [(batch, list(range(OPTIONS.replay)), list[int]()) for batch in batches] * passes

    def on_progress(share: float) -> None:
        done, further_steps = divmod(round(share * len(steps)), len(batches))
        if not further_steps:
            after_pass(done)

    epoch = batches[0][:1] * len(steps) * trainer.config.batch_size  # only its length is used
    with patch.object(trainer, "batches", lambda *_: iter(steps)):
        return trainer.fit(Phase([], graphable=graphable), lambda _: epoch, on_progress)


def rows(setup: Setup) -> Iterator[Row]:
    count, size = setup.sizes.training_batches, setup.config.batch_size + OPTIONS.replay
    ours, theirs = our_trainer(setup.config), their_trainer(setup.config)
    pool = ours.prepare(setup.examples(DISGUISED)[: POOL * count * size])
    batches = shuffled_batches(pool, size, random.Random(0))[:count]
    rivals = [partial(fit_repeatedly, trainer, passes=1) for trainer in (ours, theirs)]
    step, their_step = 1e3 * race(rivals, [batches] * (1 + setup.sizes.rounds)) / len(batches)
    measure = f"A ContiGuard step of {len(batches[0])} texts in {ours.hardware.precision} against transformers"
    yield Row(measure, spread(step, " ms"), spread(their_step, " ms"), spread(their_step / step, "×"))
