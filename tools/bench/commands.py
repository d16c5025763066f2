"""The other ways in: `predict`, `serve`, and an installation without torch."""

import os
import shutil
import sys
import tempfile
import venv
from collections.abc import Iterator, Sequence
from functools import partial
from importlib.metadata import version
from pathlib import Path

from minicontiguard.serve.access import KEY_VARIABLE
from minicontiguard.system.files import weights_dir
from tools.bench.scoring import our_seconds
from tools.bench.setup import CHAT, GAME_CHAT, TIMED, Row, Setup
from tools.bench.timing import figure, in_turns, launch, predict, rates, scoring_seconds, seconds, spread
from tools.load import send_each
from tools.soak import launched

CLIENTS = 32

ROOT = Path(__file__).parents[2]
SOURCES = {"minicontiguard", "kernels", "weights", "pyproject.toml", "README.md", "LICENSE"}
NEEDED = ("numpy", "tokenizers", "safetensors")


# `predict` on a file, and `serve`, against `Detector.score` on the same texts


def predict_rows(setup: Setup) -> Iterator[Row]:
    """Each runs once. `predict` also finds the spans and the finer labels, and starts workers if the job is long."""
    texts = [text for kind in (*TIMED, GAME_CHAT) for text in setup.texts(kind)]
    one, whole = (predict([sys.executable], setup.model, some) for some in (texts[:1], texts))
    ours, theirs = len(texts) / whole.seconds, len(texts) / seconds(setup.detector().score, texts)
    measure = f"`predict` on a file of {len(texts):,} texts of all kinds, start-up included, against `Detector.score`"
    yield Row(measure, f"{figure(ours)} texts/s", f"{figure(theirs)} texts/s", f"{figure(ours / theirs)}×")
    memories = f"{whole.megabytes:.0f} MB", f"{one.megabytes:.0f} MB", f"{figure(whole.megabytes / one.megabytes)}×"
    yield Row("`predict`: the peak memory of its largest process, on that file against one text", *memories)


def serving_seconds(setup: Setup) -> float:
    """A new server each time, as it would remember the texts' words."""
    os.environ.pop(KEY_VARIABLE, None)
    with tempfile.TemporaryDirectory() as scratch, launched(str(setup.model), 0, Path(scratch, "log")) as (port, _):
        send_each(port, setup.warm_up(CHAT), CLIENTS)
        return send_each(port, setup.texts(CHAT), CLIENTS).seconds


def serve_rows(setup: Setup) -> Iterator[Row]:
    texts = setup.texts(CHAT)
    times = in_turns([partial(serving_seconds, setup), partial(our_seconds, setup, CHAT, texts)], setup.sizes.rounds)
    measure = f"`serve` with {CLIENTS} clients that send a chat line each, against `Detector.score` on all at once"
    yield Row(measure, *rates(len(texts), *times), "0.5×")


# What a deployment takes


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


def speed(python: Sequence[str | Path], setup: Setup) -> Iterator[Row]:
    texts, rounds = setup.texts(CHAT), setup.sizes.rounds
    ours = partial(scoring_seconds, python, setup.model, "numpy", setup.warm_up(CHAT), texts)
    times = in_turns([ours, partial(setup.detoxify.seconds, texts)], rounds)
    yield Row("Without torch: `Detector.score` against Detoxify, chat", *rates(len(texts), *times), "30×")

    def launch_seconds(python: Sequence[str | Path]) -> float:
        return predict(python, setup.model, texts[:1]).seconds

    full, light = in_turns([partial(launch_seconds, each) for each in ([sys.executable], python)], 3 * rounds)
    measure = "`predict` on one text, from launch to exit: with torch installed against without"
    yield Row(measure, spread(full, " s"), spread(light, " s"), spread(full / light, "×"), "1.2× at most")
    yield Row("Without torch: the peak memory of that", f"{predict(python, setup.model, texts[:1]).megabytes:.0f} MB")


def footprint_rows(setup: Setup) -> Iterator[Row]:
    yield Row("The model folder", f"{megabytes(setup.model):.1f} MB")
    with tempfile.TemporaryDirectory() as scratch:
        python = (install(Path(scratch)), "-I")  # which keeps the checkout off its path
        shipped = setup.model.is_relative_to(weights_dir())
        disk = megabytes(Path(scratch)) + (0 if shipped else megabytes(setup.model))
        yield Row("Without torch: the installation and the model on disk", f"{disk:.0f} MB")
        yield from speed(python, setup)
