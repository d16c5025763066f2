"""Integrated gradients of the head (Eq. 8), for both classes, against Captum."""

from collections.abc import Iterator
from functools import partial

import torch
from captum.attr import IntegratedGradients  # type: ignore[import-untyped]
from torch import Tensor

from minicontiguard.kernels import ops
from minicontiguard.network.batches import collate
from minicontiguard.network.model import Head
from tools.bench.setup import DISGUISED, Row, Setup
from tools.bench.timing import race, spread

STEPS = 50
CALLS = 4  # in a round, as ours takes about a millisecond


def by_ours(head: Head, f: Tensor) -> Tensor:
    return ops.attributions(f, head.weights, STEPS, "torch")


def by_captum(head: Head, f: Tensor) -> Tensor:
    """The whole path in one batch, which is Captum's default."""
    return torch.stack([IntegratedGradients(head).attribute(f, target=y, n_steps=STEPS) for y in (0, 1)])


def rows(setup: Setup) -> Iterator[Row]:
    detector = setup.detector()
    model = detector.loaded_from().model().requires_grad_(False)
    readings = detector.reader.read_all(setup.texts(DISGUISED)[: setup.config.batch_size])
    f = model.features(collate([reading.windows[0] for reading in readings], model.device))
    ours, theirs = 1e3 * race(
        [partial(by_ours, model.head), partial(by_captum, model.head)], [f] * (1 + CALLS * setup.sizes.rounds)
    )
    measure = f"Attribution of the head against Captum, {len(f)} texts, {STEPS} steps"
    yield Row(measure, spread(ours, " ms"), spread(theirs, " ms"), spread(theirs / ours, "×"))
