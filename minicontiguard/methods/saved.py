"""A method with a `predict` of its own goes into the model folder, so that the saved detector scores as it did."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from safetensors.torch import load_file, save

from minicontiguard.errors import UserError
from minicontiguard.methods import METHODS
from minicontiguard.methods.base import Method
from minicontiguard.network.model import Model

KEPT = "predictor.safetensors"


def save_predictor(folder: Path, method: Method) -> dict[str, Any] | None:
    """Write what the method has `kept`, and return what `load_predictor` needs besides. None if the model will do."""
    if type(method).predict is Method.predict:
        return None
    (folder / KEPT).write_bytes(save(method.kept))
    [name] = [name for name, kind in METHODS.items() if kind is type(method)]
    return {"method": name, "options": asdict(method.options)}


def load_predictor(folder: Path, model: Model, method: str, options: dict[str, Any]) -> Method:
    if method not in METHODS:
        raise UserError(f"{folder} scores by the method {method!r}, which is unknown here; add it, or upgrade")
    predictor = METHODS[method](model, METHODS[method].Options(**options))
    predictor.kept = load_file(folder / KEPT, str(model.device))
    return predictor
