"""Each method learns two small domains on the GPU, and its saved detector scores alike there and on the CPU."""

import io
import traceback
from contextlib import redirect_stderr
from dataclasses import replace

import numpy as np

from minicontiguard import Detector
from minicontiguard.config import Config, settings_from
from minicontiguard.data import domains
from minicontiguard.methods import METHODS
from minicontiguard.records import Dataset
from minicontiguard.runs.plan import Plan
from minicontiguard.train import train
from tools.bench.timing import print_heading, print_row
from tools.gpu_check.setup import TINY_WIDTH, Setup, fail_if_any

SETTINGS = {
    "hidden": TINY_WIDTH,
    "window": 32,
    "restore": False,
    "ngrams": False,
    "counterfactuals": 0.0,
    "frozen_layers": 0,
    "batch_size": 16,
    "min_steps": 0,
    "eval_sample": 4,
    "memory": 8,
    "expert_epochs": 2,
    "replay_epochs": 1,
    "fisher_samples": 4,
}
HELD_OUT = 16  # validation texts of each domain, and test texts
TOLERANCE = 0.02  # in the median score, since rounding may send a text to another expert


def two_domains(fraction: float) -> Dataset:
    """The second is the first in which a method has a past to keep."""
    dataset = domains.load("starter", ["swap", "authorize"], fraction)
    return Dataset([replace(d, valid=d.valid[:HELD_OUT], test=d.test[:HELD_OUT]) for d in dataset.domains], [])


def train_and_compare(plan: Plan, setup: Setup) -> tuple[int, float]:
    """The steps that it took, and the median gap between the scores on the two devices."""
    run, moments = setup.scratch / plan.method, []
    with redirect_stderr(io.StringIO()):
        train(plan, run, observe=lambda trainer: moments.append(trainer.moments[-1]))
    texts = [example.text for domain in plan.dataset.domains for example in domain.test]
    on_device = Detector.load(run, setup.device.type).score(texts)
    on_cpu = Detector.load(run, engine="float32").score(texts)
    gap = np.median(np.abs(np.subtract(on_device, on_cpu)))
    return sum(moment["steps"] for moment in moments), float(gap)


def check(setup: Setup) -> None:
    dataset = two_domains(setup.sizes.fraction)
    settings = SETTINGS | {"encoder": setup.random_encoder(), "device": setup.device.type}
    print_heading("method", "steps", "median gap to the CPU's scores")
    failures = []
    for name, method in METHODS.items():
        plan = Plan(dataset, name, settings_from(Config, settings), settings_from(method.Options, settings))
        try:
            steps, gap = train_and_compare(plan, setup)
        except Exception:  # the other methods still get their turn
            traceback.print_exc()
            steps, gap = 0, np.nan
        print_row(name, steps, f"{gap:.1e}")
        if not gap <= TOLERANCE:
            failures.append(name)
    fail_if_any(failures, "these methods failed")
