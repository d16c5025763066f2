"""Three ways to compute a saved network. Each takes windows, and gives log-odds [W, 1 + 5] as `Model.forward` does."""

from collections.abc import Callable, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from minicontiguard.errors import UserError
from minicontiguard.network.reader import Window

Network = Callable[[Sequence[Window]], np.ndarray]


def available(device: str = "cpu") -> list[str]:
    """The engines that work here, fastest first."""
    on_cpu = ["numpy"] if device == "cpu" else []
    if not find_spec("torch"):
        return on_cpu
    from minicontiguard.network.engines import int8

    return ["int8"] * (device == "cpu" and int8.is_supported()) + ["float32", *on_cpu]


def load_network(
    folder: Path, engine: str = "auto", device: str = "cpu", predictor: dict[str, Any] | None = None
) -> Network:
    """A `predictor` is a method that scores in a way of its own, which only the float32 engine can follow."""
    if predictor or (engine, device) != ("numpy", "cpu"):  # asking what else there is would import torch
        choices = [choice for choice in available(device) if not predictor or choice == "float32"]
        engine = choices[0] if engine == "auto" and choices else engine
        if engine not in choices:
            mend = f"choose from {', '.join(choices)}" if choices else "install torch"
            raise UserError(f"the {engine} engine cannot run this model on {device} here; {mend}")
    if engine == "numpy":
        from minicontiguard.network.engines.portable import PortableModel

        return PortableModel(folder).log_odds

    from minicontiguard.network.engines import int8
    from minicontiguard.network.model import Model

    model = Model.load(folder).to(device)
    if predictor:
        from minicontiguard.methods.saved import load_predictor

        return load_predictor(folder, model, **predictor).log_odds
    return (int8.quantised(model) if engine == "int8" else model).log_odds
