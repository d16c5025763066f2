"""What a deployment takes: the model folder, and an installation without torch."""

import json
import shutil
import sys
import tempfile
import venv
from collections.abc import Iterator, Sequence
from functools import partial
from importlib.metadata import version
from pathlib import Path

import numpy as np

from minicontiguard.system.files import weights_dir
from tools.bench.process import launch, predict
from tools.bench.setup import Row, Setup
from tools.bench.texts import CHAT
from tools.bench.timing import in_turns, rates, spread

ROOT = Path(__file__).parents[2]
SOURCES = {"minicontiguard", "kernels", "weights", "pyproject.toml", "README.md", "LICENSE"}
NEEDED = ("numpy", "tokenizers", "safetensors")
TIME_SCORING = """
import json, pathlib, sys, time
from minicontiguard import Detector
warm_up, texts = json.loads(pathlib.Path(sys.argv[2]).read_text())
detector = Detector.load(sys.argv[1], engine="numpy")
detector.score(warm_up)
start = time.perf_counter()
detector.score(texts)
print(time.perf_counter() - start)
"""


def megabytes(folder: Path) -> float:
    return sum(path.lstat().st_size for path in folder.rglob("*") if not path.is_dir()) / 1e6


def install(environment: Path) -> Path:
    """Make an environment of our wheel and what scoring needs, at the versions used here. Returns its Python."""
    venv.create(environment, symlinks=True)
    python, pip = environment / "bin" / "python", (sys.executable, "-m", "pip")
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch) / "source"  # building in the checkout would leave files there, and pack stale ones
        shutil.copytree(ROOT, source, ignore=lambda at, names: set(names) - SOURCES if Path(at) == ROOT else ())
        launch(*pip, "wheel", "--no-deps", "--no-build-isolation", "--wheel-dir", scratch, source)
        packages = [*map(str, Path(scratch).glob("*.whl")), *(f"{name}=={version(name)}" for name in NEEDED)]
        launch(*pip, "--python", python, "install", "--no-deps", "--ignore-installed", *packages)
    return python


def scoring_seconds(python: Sequence[str | Path], setup: Setup) -> float:
    """Of `Detector.score` on chat, in that Python."""
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "texts.json"
        path.write_text(json.dumps([setup.warm_up(CHAT), setup.texts(CHAT)]))
        return float(launch(*python, "-c", TIME_SCORING, setup.model, path).lines[-1])


def speed(python: Sequence[str | Path], setup: Setup) -> Iterator[Row]:
    texts, rounds = setup.texts(CHAT), setup.sizes.rounds
    times = in_turns([partial(scoring_seconds, python, setup), partial(setup.detoxify.seconds, texts)], rounds)
    yield Row("Without torch: `Detector.score` against Detoxify, chat", *rates(len(texts), *times), "20×")

    starts = [predict(python, setup.model, [text]) for text in texts[:rounds]]
    seconds = np.array([start.seconds for start in starts])
    yield Row("Without torch: from launching `predict` to its end, for one text", spread(seconds, " s"))
    yield Row("Without torch: the peak memory of that", f"{max(start.megabytes for start in starts):.0f} MB")


def rows(setup: Setup) -> Iterator[Row]:
    yield Row("The model folder", f"{megabytes(setup.model):.1f} MB")
    with tempfile.TemporaryDirectory() as scratch:
        python = (install(Path(scratch)), "-I")  # which keeps the checkout off its path
        shipped = setup.model.is_relative_to(weights_dir())
        disk = megabytes(Path(scratch)) + (0 if shipped else megabytes(setup.model))
        yield Row("Without torch: the installation and the model on disk", f"{disk:.0f} MB")
        yield from speed(python, setup)
