"""Integrated gradients of the head (Eq. 8), for both classes, against Captum."""

from collections.abc import Iterator
from functools import partial

import torch
from captum.attr import IntegratedGradients  # type: ignore[import-untyped]
from torch import Tensor

from minicontiguard.kernels import ops
from minicontiguard.network.batches import collate
from minicontiguard.network.model import Head
from tools.bench.setup import Row, Setup
from tools.bench.timing import race, spread

STEPS = 50
CALLS = 4  # in a round, as ours takes about a millisecond


def by_ours(head: Head, f: Tensor) -> Tensor:
    return ops.attributions(f, head.weights, STEPS, "torch")


def by_captum(head: Head, f: Tensor) -> Tensor:
    """The whole path in one batch, which is Captum's default."""
    return torch.stack([IntegratedGradients(head).attribute(f, target=y, n_steps=STEPS) for y in (0, 1)])


def rows(setup: Setup) -> Iterator[Row]:
    model, reader = setup.network().requires_grad_(False), setup.detector().reader
    windows = [[reader.read(text).windows[0] for text in texts[: setup.config.batch_size]] for texts in setup.rounds()]
    features = [model.features(collate(batch, model.device)) for batch in windows]
    ours, theirs = 1e3 * race([partial(by_ours, model.head), partial(by_captum, model.head)], features * CALLS)
    measure = f"Attribution of the head against Captum, {len(features[0])} texts, {STEPS} steps"
    yield Row(measure, spread(ours, " ms"), spread(theirs, " ms"), spread(theirs / ours, "×"))
