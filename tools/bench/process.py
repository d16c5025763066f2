"""A command in a process of its own: its time, its peak memory and its output."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from minicontiguard import UserError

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
