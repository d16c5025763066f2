"""Rivals take turns on the same work, so that a busy moment on the machine slows them all."""

import time
from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

T = TypeVar("T")


def seconds(call: Callable[[T], object], work: T) -> float:
    start = time.perf_counter()
    call(work)
    return time.perf_counter() - start


def race(rivals: Sequence[Callable[[T], object]], rounds: Sequence[T]) -> np.ndarray:
    """Seconds as [rivals, rounds - 1], for the first round only warms up. They take turns at going first."""
    times = np.zeros((len(rivals), len(rounds)))
    for number, work in enumerate(rounds):
        for rival in np.roll(range(len(rivals)), -number):
            times[rival, number] = seconds(rivals[rival], work)
    return times[:, 1:]


def figure(value: float) -> str:
    """Fewer decimals the larger it is, and never an exponent."""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.1f}" if abs(value) >= 10 else f"{value:.2f}"


def spread(values: np.ndarray, unit: str) -> str:
    return f"{figure(np.median(values))}{unit} ({figure(values.min())}–{figure(values.max())})"
