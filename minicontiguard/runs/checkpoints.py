"""What a run keeps between moments and within a long one, so that it can go on after it is killed.

Files are read whole and never mapped, since Windows would refuse to delete them afterwards.
"""

import json
import math
from collections.abc import Sequence
from dataclasses import astuple, dataclass, field, replace
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import Tensor

from minicontiguard.detector import Detector
from minicontiguard.errors import UserError
from minicontiguard.folder.manifest import PREDICTOR, Manifest
from minicontiguard.folder.saved import SavedModel, packed
from minicontiguard.methods import predictors
from minicontiguard.methods.base import Method
from minicontiguard.records import Example
from minicontiguard.system.files import write_atomic


@dataclass
class PhaseProgress:
    """How far one phase of training has come."""

    parameters: Sequence[Tensor]
    optimiser: torch.optim.Optimizer
    gradient_norms: Tensor  # their sum, which is finite unless training has diverged
    steps: int = 0
    sums: dict[str, Tensor] = field(default_factory=dict)  # of each loss term
    best_loss: float = math.inf  # on the validation split, after any epoch
    best_epoch: int = 0
    best_weights: list[Tensor] = field(default_factory=list)


def snapshot(detector: Detector, method: Method, parent: str | None, about: dict[str, Any]) -> SavedModel:
    """A detector in training as a model folder. `method` is what its engine computes with."""
    reader, ngrams = detector.reader, detector.ngrams
    weights = {name: weight.numpy(force=True) for name, weight in method.model.state_dict().items()}
    files = packed(weights, method.model.architecture.word_bits, reader.windower, reader.restorer, ngrams)
    if method.predicts:
        files[PREDICTOR] = save(method.kept)
    manifest = Manifest(
        parent=parent,
        network=method.model.architecture,
        predictor=predictors.description(method),
        skip_foreign=reader.skip_foreign,
        windows=reader.windower.settings,
        early_exit=detector.early_exit,
        ngrams=ngrams.settings if ngrams else None,
        calibration=detector.calibration,
        labels=detector.labels,
        thresholds=detector.own_thresholds,
        languages=detector.languages,
        gate_trained=detector.gate_trained,
        about=about,
    )
    return SavedModel.of(manifest, files)


def write(folder: Path, saved: SavedModel, method: Method, moments: list[dict[str, Any]]) -> None:
    saved.write(folder / "model")
    (folder / "unrounded.safetensors").write_bytes(save(method.model.state_dict()))
    (folder / "method.safetensors").write_bytes(save(method.tensors))
    state = {"moments": moments, "memory": [astuple(example) for example in method.memory]}
    (folder / "state.json").write_text(json.dumps(state))


def read(folder: Path, detector: Detector, method: Method) -> list[dict[str, Any]]:
    """Put the detector and the method back as they were, and return the moments so far."""

    def tensors(content: bytes) -> dict[str, Tensor]:
        return {name: tensor.to(method.model.device) for name, tensor in load(content).items()}

    try:
        saved = SavedModel.read(folder / "model")
        method.model.load_state_dict(tensors((folder / "unrounded.safetensors").read_bytes()))
        method.tensors = tensors((folder / "method.safetensors").read_bytes())
        method.kept = tensors(saved.files[PREDICTOR]) if PREDICTOR in saved.files else {}
        state = json.loads((folder / "state.json").read_bytes())
    except (UserError, OSError, ValueError, SafetensorError):
        raise damaged(folder) from None
    method.memory = [Example(*map(tupled, row)) for row in state["memory"]]
    detector.reader = replace(detector.reader, restorer=saved.restorer(detector.engine))
    detector.ngrams = saved.ngrams()
    detector.early_exit = saved.manifest.early_exit
    detector.calibration = saved.manifest.calibration
    detector.labels = saved.manifest.labels
    return state["moments"]


def write_midway(path: Path, progress: PhaseProgress) -> None:
    state = {
        "counters": torch.tensor([progress.steps, progress.best_epoch, progress.best_loss], dtype=torch.float64),
        "random": torch.get_rng_state(),
    }
    state |= {f"sum/{name}": total for name, total in progress.sums.items()}
    state |= {f"best/{n}": weight for n, weight in enumerate(progress.best_weights)}
    for n, parameter in enumerate(progress.parameters):
        state[f"weight/{n}"] = parameter.detach()
        state |= {f"adam {n}/{name}": value for name, value in progress.optimiser.state[parameter].items()}
    write_atomic(path, save(state))


def read_midway(path: Path, progress: PhaseProgress) -> None:
    """Put a phase back as it was, with its parameters, its optimiser and torch's random numbers."""
    try:
        state = load(path.read_bytes())
    except SafetensorError:
        raise damaged(path) from None

    def group(prefix: str) -> dict[str, Tensor]:
        device = progress.gradient_norms.device
        return {key.removeprefix(prefix): state[key].to(device) for key in state if key.startswith(prefix)}

    steps, best_epoch, progress.best_loss = state["counters"].tolist()
    progress.steps, progress.best_epoch = int(steps), int(best_epoch)
    torch.set_rng_state(state["random"])
    progress.sums = group("sum/")
    best = group("best/")
    progress.best_weights = [best[str(n)] for n in range(len(best))]
    for n, parameter in enumerate(progress.parameters):
        parameter.data.copy_(state[f"weight/{n}"])
        progress.optimiser.state[parameter] = group(f"adam {n}/")


def tupled(value: Any) -> Any:
    """JSON has no tuples."""
    return tuple(map(tupled, value)) if isinstance(value, list) else value


def damaged(path: Path) -> UserError:
    return UserError(f"the checkpoint {path} is damaged; delete it to train that part again, or choose another --out")
