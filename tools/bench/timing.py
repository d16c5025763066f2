"""Rivals take turns on the same work, so that a busy moment on the machine slows them all."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

import numpy as np

T = TypeVar("T")


def seconds(call: Callable[[T], object], work: T) -> float:
    start = time.perf_counter()
    call(work)
    return time.perf_counter() - start


def in_turns(timings: Sequence[Callable[[], float]], rounds: int) -> np.ndarray:
    """The seconds that each reports, as [rivals, rounds]. They take turns at going first."""
    times = np.zeros((len(timings), rounds))
    for number in range(rounds):
        for rival in np.roll(range(len(timings)), -number):
            times[rival, number] = timings[rival]()
    return times


def race(rivals: Sequence[Callable[[T], object]], rounds: Sequence[T]) -> np.ndarray:
    """Seconds as [rivals, rounds - 1], for the first round only warms up."""
    timings = [partial(next, map(partial(seconds, rival), rounds)) for rival in rivals]
    return in_turns(timings, len(rounds))[:, 1:]


def figure(value: float) -> str:
    """Fewer decimals the larger it is, and never an exponent."""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.1f}" if abs(value) >= 10 else f"{value:.2f}"


def spread(values: np.ndarray, unit: str) -> str:
    return f"{figure(np.median(values))}{unit} ({figure(values.min())}–{figure(values.max())})"


def rates(count: int, ours: np.ndarray, theirs: np.ndarray, unit: str = "texts") -> tuple[str, str, str]:
    """The cells for two rivals that took these seconds for `count` things: both their rates, and the ratio."""
    return spread(count / ours, f" {unit}/s"), spread(count / theirs, f" {unit}/s"), spread(theirs / ours, "×")
