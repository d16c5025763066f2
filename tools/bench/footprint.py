"""What a deployment takes: the model folder, and an installation without torch."""

import shutil
import sys
import tempfile
import venv
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path

import numpy as np

from minicontiguard.system.files import weights_dir
from tools.bench.process import launch, predict
from tools.bench.setup import Row, Setup, take
from tools.bench.timing import spread

ROOT = Path(__file__).parents[2]
SOURCES = {"minicontiguard", "kernels", "weights", "pyproject.toml", "README.md", "LICENSE"}
NEEDED = ("numpy", "tokenizers", "safetensors")


def megabytes(folder: Path) -> float:
    return sum(path.lstat().st_size for path in folder.rglob("*") if not path.is_dir()) / 1e6


def size(setup: Setup) -> Iterator[Row]:
    yield Row("The model folder", f"{megabytes(setup.model):.1f} MB")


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


def without_torch(setup: Setup) -> Iterator[Row]:
    texts = take(setup.texts, setup.sizes.rounds * setup.sizes.texts)
    with tempfile.TemporaryDirectory() as scratch:
        python = (install(Path(scratch)), "-I")  # which keeps the checkout off its path
        shipped = setup.model.is_relative_to(weights_dir())
        disk = megabytes(Path(scratch)) + (0 if shipped else megabytes(setup.model))
        yield Row("Without torch: the installation and the model on disk", f"{disk:.0f} MB")

        starts = np.array([predict(python, setup.model, [text]).seconds for text in texts[: setup.sizes.rounds]])
        yield Row("Without torch: from launching `predict` to its end, for one text", spread(starts, " s"))
        light = predict(python, setup.model, texts)

    full = predict([sys.executable], setup.model, texts)
    subject = f"Without torch against with it, `predict` on {len(texts)} texts"
    yield Row(f"{subject}: time", f"{light.seconds:.1f} s", f"{full.seconds:.1f} s")
    yield Row(f"{subject}: peak memory", f"{light.megabytes:.0f} MB", f"{full.megabytes:.0f} MB")
    yield Row(f"{subject}: the same verdict", f"{np.equal(light.verdicts(), full.verdicts()).mean():.2%}")
