"""What a deployment takes: the model folder, and an installation without torch."""

import shutil
import sys
import tempfile
import venv
from collections.abc import Iterator, Sequence
from functools import partial
from importlib.metadata import version
from pathlib import Path

from minicontiguard.system.files import weights_dir
from tools.bench.process import launch, predict, scoring_seconds
from tools.bench.setup import Row, Setup
from tools.bench.texts import CHAT
from tools.bench.timing import in_turns, rates, spread

ROOT = Path(__file__).parents[2]
SOURCES = {"minicontiguard", "kernels", "weights", "pyproject.toml", "README.md", "LICENSE"}
NEEDED = ("numpy", "tokenizers", "safetensors")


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


def rows(setup: Setup) -> Iterator[Row]:
    yield Row("The model folder", f"{megabytes(setup.model):.1f} MB")
    with tempfile.TemporaryDirectory() as scratch:
        python = (install(Path(scratch)), "-I")  # which keeps the checkout off its path
        shipped = setup.model.is_relative_to(weights_dir())
        disk = megabytes(Path(scratch)) + (0 if shipped else megabytes(setup.model))
        yield Row("Without torch: the installation and the model on disk", f"{disk:.0f} MB")
        yield from speed(python, setup)
