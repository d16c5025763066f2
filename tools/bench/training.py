"""A ContiGuard step on the CPU, with our encoder and with transformers' in its place."""

import random
from collections.abc import Iterator
from functools import partial

from minicontiguard.network.samples import shuffled_batches
from tools.bench.setup import Row, Setup
from tools.bench.texts import DISGUISED
from tools.bench.timing import race, spread
from tools.bench.trainers import OPTIONS, fit_repeatedly, our_trainer, their_trainer

POOL = 8  # batches made for each one that is timed: a small pool would have more padding than an epoch has


def rows(setup: Setup) -> Iterator[Row]:
    count, size = setup.sizes.training_batches, setup.config.batch_size + OPTIONS.replay
    ours, theirs = our_trainer(setup.config), their_trainer(setup.config)
    pool = ours.preparer.samples(setup.examples(DISGUISED)[: POOL * count * size])
    batches = shuffled_batches(pool, size, random.Random(0))[:count]
    rivals = [partial(fit_repeatedly, trainer, passes=1) for trainer in (ours, theirs)]
    step, their_step = 1e3 * race(rivals, [batches] * (1 + setup.sizes.rounds)) / len(batches)
    measure = f"A ContiGuard step of {len(batches[0])} texts in {ours.hardware.precision} against transformers"
    yield Row(measure, spread(step, " ms"), spread(their_step, " ms"), spread(their_step / step, "×"))
