"""A method with a `predict` of its own goes into the model folder, so that the saved detector scores as it did."""

from dataclasses import asdict
from typing import Any

from safetensors.torch import load

from minicontiguard.errors import UserError
from minicontiguard.methods import METHODS
from minicontiguard.methods.base import Method
from minicontiguard.network.architecture import Engine
from minicontiguard.network.engines.eager import TorchEngine
from minicontiguard.network.model import Model


def description(method: Method) -> dict[str, Any] | None:
    """What `predictor_engine` needs besides the tensors. None if the network's own head will do."""
    if not method.predicts:
        return None
    [name] = [name for name, kind in METHODS.items() if kind is type(method)]
    return {"method": name, "options": asdict(method.options)}


def predictor_engine(model: Model, kept: bytes, method: str, options: dict[str, Any]) -> Engine:
    if method not in METHODS:
        raise UserError(f"the model scores by the method {method!r}, which is unknown here; add it, or upgrade")
    predictor = METHODS[method](model, METHODS[method].Options(**options))
    predictor.kept = {name: tensor.to(model.device) for name, tensor in load(kept).items()}
    return TorchEngine(model, predictor.predict)
