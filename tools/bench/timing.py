"""Rivals take turns on the same work, so that a busy moment on the machine slows them all."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np

from minicontiguard import UserError

T = TypeVar("T")

# A process's peak memory starts at its parent's, so a small launcher stands between the bench and the command.
LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.call(sys.argv[1:])
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(status)
"""
TIME_SCORING = """
import json, pathlib, sys, time
from minicontiguard import Detector
warm_up, texts = json.loads(pathlib.Path(sys.argv[2]).read_text())
detector = Detector.load(sys.argv[1], engine=sys.argv[3])
detector.score(warm_up)
start = time.perf_counter()
detector.score(texts)
print(time.perf_counter() - start)
"""
RSS_UNIT = 1 if sys.platform == "darwin" else 1024  # bytes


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


def print_row(*cells: object) -> None:
    print("| " + " | ".join(str(cell).removeprefix("torch.") for cell in cells) + " |", flush=True)


def print_heading(*names: str) -> None:
    print()
    print_row(*names)
    print_row(*["---"] * len(names))


# A command in a process of its own: its time, its peak memory and its output


class Outcome(NamedTuple):
    seconds: float
    megabytes: float
    lines: list[str]


def launch(*command: str | Path) -> Outcome:
    done = subprocess.run([sys.executable, "-S", "-c", LAUNCHER, *command], capture_output=True, text=True)
    if done.returncode:
        complaint = done.stderr.strip().rpartition("\n")[2]
        raise UserError(f"`{' '.join(map(str, command))}` failed: {complaint}")
    *lines, costs = done.stdout.splitlines()
    seconds, peak = map(float, costs.split())
    return Outcome(seconds, peak * RSS_UNIT / 1e6, lines)


def scoring_seconds(
    python: Sequence[str | Path], model: Path, engine: str, warm_up: Sequence[str], texts: Sequence[str]
) -> float:
    """Of `Detector.score`, in a new process of that Python."""
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "texts.json"
        path.write_text(json.dumps([warm_up, texts]))
        return float(launch(*python, "-c", TIME_SCORING, model, path, engine).lines[-1])


def predict(python: Sequence[str | Path], model: Path, texts: Sequence[str]) -> Outcome:
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "texts.jsonl"
        path.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
        return launch(*python, "-m", "minicontiguard", "predict", "--model", model, "--input", path, "--format=jsonl")
