"""Three ways to compute a saved network. Each takes windows, and gives log-odds [W, 1 + 5] as `Model.forward` does."""

from collections.abc import Callable, Sequence
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from minicontiguard.errors import UserError
from minicontiguard.reader import Window

Network = Callable[[Sequence[Window]], np.ndarray]


def available(device: str = "cpu") -> list[str]:
    """The engines that work here, fastest first."""
    on_cpu = ["numpy"] if device == "cpu" else []
    if not find_spec("torch"):
        return on_cpu
    from minicontiguard.engines import int8

    return ["int8"] * (device == "cpu" and int8.is_supported()) + ["float32", *on_cpu]


def load_network(folder: Path, engine: str = "auto", device: str = "cpu") -> Network:
    if (engine, device) != ("numpy", "cpu"):  # asking what else there is would import torch
        choices = available(device)
        engine = choices[0] if engine == "auto" and choices else engine
        if engine not in choices:
            raise UserError(f"the {engine} engine cannot run on {device} here; choose from {choices}, or install torch")
    if engine == "numpy":
        from minicontiguard.engines.portable import PortableModel

        return PortableModel(folder).log_odds

    from minicontiguard.engines import int8
    from minicontiguard.model import Model

    model = Model.load(folder).to(device)
    return (int8.quantised(model) if engine == "int8" else model).log_odds
