"""Ways to compute a saved network. They differ in speed and in what they need, and hardly in their answers."""

from collections.abc import Mapping
from importlib.util import find_spec

import numpy as np

from minicontiguard.errors import UserError
from minicontiguard.network.architecture import Architecture, Engine

LIGHTEST = "lightest"  # in the place of a name: the engine that is ready soonest, as "auto" is the fastest


def available(device: str = "cpu") -> list[str]:
    """The engines that work here, fastest first."""
    if not find_spec("torch"):
        return ["numpy"] if device == "cpu" else []
    if device != "cpu":
        import torch

        return ["float16", "float32"] if torch.cuda.is_available() else []
    from minicontiguard.network.engines import onednn

    return [*filter(onednn.works, onednn.ENGINES), "float32", "numpy"]


def load_engine(
    architecture: Architecture, weights: Mapping[str, np.ndarray], name: str = "auto", device: str = "cpu"
) -> Engine:
    name = "numpy" if name == LIGHTEST else name
    if (name, device) != ("numpy", "cpu"):  # asking what else there is would import torch
        choices = available(device)
        if name == "auto" and choices:
            name = choices[0]
        if name not in choices:
            mend = f"choose from {', '.join(choices)}" if choices else "use the CPU, or install torch with CUDA"
            raise UserError(f"the {name} engine cannot run on {device} here; {mend}")
    if name == "numpy":
        from minicontiguard.network.engines.portable import PortableEngine

        return PortableEngine(architecture, weights)

    from minicontiguard.network.engines import onednn
    from minicontiguard.network.engines.eager import TorchEngine
    from minicontiguard.network.model import Model

    model = Model.of(architecture, weights).to(device)
    if name in onednn.ENGINES:
        return onednn.OneDnnEngine.of(model, name)
    return TorchEngine(model.half() if name == "float16" else model)
