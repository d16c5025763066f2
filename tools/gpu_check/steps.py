"""A ContiGuard step: a CUDA graph changes nothing, the host never waits, and its time against transformers."""

import random
import statistics
import traceback
from dataclasses import replace
from itertools import pairwise, product
from unittest.mock import patch

import torch
from torch import Tensor
from torch.nn.utils import parameters_to_vector

from minicontiguard.config import PRESETS, Config, settings_from
from minicontiguard.network.samples import Sample, shuffled_batches
from minicontiguard.network.windows import Window
from minicontiguard.records import Example
from minicontiguard.train import Trainer
from tools.bench.timing import print_heading, print_row
from tools.bench.training import OPTIONS, fit_repeatedly, our_trainer, their_trainer
from tools.gpu_check.setup import TINY_WIDTH, Setup, fail_if_any

PRECISIONS = ("bfloat16", "float32")
WARM_UP = 2  # passes: the first sets the optimiser up and compiles, and the second records the graphs
POOL = 8  # batches made for each one that is used: a small pool would have more padding than an epoch has
TOKENS = range(5, 100)  # which every vocabulary has
# How far graphs may take the weights from an eager run's, as a share of the way that those have come. A GPU sums
# in no fixed order, so a multiple of the gap between two eager runs is allowed besides.
TOLERANCE, NOISE_MULTIPLE = 1e-3, 5


def random_batches(count: int, config: Config) -> list[list[Sample]]:
    """Most texts are short and a few are long, as comments are: the median is 55 tokens."""
    rng, size = random.Random(0), config.batch_size + OPTIONS.replay
    samples = []
    for n in range(POOL * count * size):
        length = min(3 + round(rng.lognormvariate(4, 1)), config.window)
        samples.append(Sample(Example("", n % 2), Window("", tuple(rng.choices(TOKENS, k=length)))))
    return shuffled_batches(samples, size, rng)[:count]


def tiny_config(setup: Setup) -> Config:
    """With the shipped detector's pooling, an early exit and no dropout, and as wide as the peer's encoder."""
    own = {"encoder": setup.random_encoder(), "hidden": TINY_WIDTH, "restore": False, "batch_size": 8}
    like_the_peer = {"heads": 0, "feed_forward": 0, "exit_layer": 1, "tune_embeddings": False}
    return settings_from(Config, PRESETS["shipped"] | like_the_peer | own | {"device": setup.device.type})


def weights_of(trainer: Trainer) -> Tensor:
    return parameters_to_vector(trainer.model.parameters()).detach()


def check_graphs(setup: Setup) -> None:
    """Several of the batches have one shape, so a graph that ignored its new inputs would show."""
    config = tiny_config(setup)
    batches = random_batches(setup.sizes.training_batches, config)

    def trained(precision: str, graphable: bool) -> Tensor:
        trainer = our_trainer(replace(config, precision=precision))
        fit_repeatedly(trainer, batches, WARM_UP + 1, graphable=graphable)
        return weights_of(trainer)

    start = weights_of(our_trainer(config))
    print_heading("type", "steps replayed", "graphs against eager", "eager against eager")
    failures = []
    for precision in PRECISIONS:
        eager, eager_again = trained(precision, graphable=False), trained(precision, graphable=False)
        with patch.object(
            torch.cuda.CUDAGraph, "replay", autospec=True, side_effect=torch.cuda.CUDAGraph.replay
        ) as spy:
            graphed = trained(precision, graphable=True)
        gap, noise = (float((other - eager).norm() / (eager - start).norm()) for other in (graphed, eager_again))
        print_row(precision, spy.call_count, f"{gap:.1e}", f"{noise:.1e}")
        if not gap <= TOLERANCE + NOISE_MULTIPLE * noise or (setup.on_gpu and not spy.called):
            failures.append(precision)
    fail_if_any(failures, "graphs were not used, or gave other weights than eager steps")


def check_waits(setup: Setup) -> None:
    """It watches the trainer's whole loop, from making a batch to the optimiser's step."""
    config, passes = tiny_config(setup), WARM_UP + 1
    batches = random_batches(setup.sizes.training_batches, config)

    def forbid_waiting(forbidden: bool) -> None:
        if setup.on_gpu:
            torch.cuda.set_sync_debug_mode("error" if forbidden else "default")

    print_heading("kernels", "step", "outcome")
    failures = []
    for kernels, step in product(("triton", "torch"), ("eager", "graph")):
        trainer = our_trainer(replace(config, kernels=kernels))
        try:
            fit_repeatedly(trainer, batches, passes, lambda done: forbid_waiting(done == WARM_UP), step == "graph")
            print_row(kernels, step, "never waits" if setup.on_gpu else "runs")
        except RuntimeError:
            traceback.print_exc()
            print_row(kernels, step, "FAILED")
            failures.append(f"{kernels} ({step})")
        finally:
            forbid_waiting(False)
    fail_if_any(failures, "a step waited for the GPU, or broke")


def seconds_by_pass(trainer: Trainer, batches: list[list[Sample]], graphable: bool, setup: Setup) -> list[float]:
    times = [setup.clock()]
    fit_repeatedly(trainer, batches, WARM_UP + setup.sizes.rounds, lambda _: times.append(setup.clock()), graphable)
    return [later - earlier for earlier, later in pairwise(times)]


def report_times(setup: Setup) -> None:
    """The `paper` preset, on random weights and tokens."""
    sizes = setup.sizes
    own = {"encoder": setup.random_encoder(sizes.width, sizes.layers), "hidden": sizes.width, "kernels": "triton"}
    config = settings_from(Config, PRESETS["paper"] | own | {"device": setup.device.type})
    batches = random_batches(sizes.training_batches, config)
    ours, theirs = our_trainer(config), their_trainer(config)
    rivals = {"transformers": (theirs, False), "ours, eager": (ours, False), "ours, with graphs": (ours, True)}

    subject = f"ContiGuard on {sizes.layers} layers, {len(batches[0])} texts"
    print_heading("type", subject, "a step", "against transformers", "set-up, compiling and recording")
    for precision in PRECISIONS:
        step = {}
        for name, (trainer, graphable) in rivals.items():
            trainer.hardware = replace(trainer.hardware, precision=precision)
            seconds = seconds_by_pass(trainer, batches, graphable, setup)
            steady = statistics.median(seconds[WARM_UP:])
            step[name], set_up = steady / len(batches), sum(seconds[:WARM_UP]) - WARM_UP * steady
            speed_up = step["transformers"] / step[name]
            print_row(precision, name, f"{1e3 * step[name]:.1f} ms", f"{speed_up:.2f}×", f"{set_up:.1f} s")
