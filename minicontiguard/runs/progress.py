"""How far one phase of training has come: its losses, its best epoch, and all that it needs to go on after a kill."""

import math
import time
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import torch
from torch import Tensor

from minicontiguard.errors import UserError
from minicontiguard.runs import checkpoints

CHECK_EVERY = 50  # steps. Losses are summed on the device, as each read makes the host wait for it
SAVE_EVERY = 180.0  # seconds


class PhaseProgress:
    def __init__(self, parameters: Sequence[Tensor], optimiser: torch.optim.Optimizer, path: Path | None) -> None:
        """With a `path`, it saves there now and then, and goes on from what it finds there."""
        self.parameters, self.optimiser, self.path = parameters, optimiser, path
        self.steps = 0
        self.sums: dict[str, Tensor] = {}  # of each loss term
        self.gradient_norms = torch.zeros((), device=parameters[0].device)
        self.best_loss, self.best_epoch = math.inf, 0
        self.best_weights: list[Tensor] = []
        self.saved_at = time.monotonic()
        if path and path.exists():
            self.restore(checkpoints.read_midway(path))

    def record(self, terms: Mapping[str, Tensor], gradient_norm: Tensor) -> None:
        for name, term in terms.items():
            if name not in self.sums:
                self.sums[name] = torch.zeros_like(self.gradient_norms)
            self.sums[name] += term.detach()
        self.gradient_norms += gradient_norm

    def advance(self) -> None:
        self.steps += 1
        if self.steps % CHECK_EVERY == 0:
            self.check()
            if self.path and time.monotonic() - self.saved_at >= SAVE_EVERY:
                checkpoints.write_midway(self.path, self.state())
                self.saved_at = time.monotonic()

    def check(self) -> None:
        if not self.gradient_norms.isfinite():
            raise UserError("training diverged; lower --learning-rate")

    def state(self) -> dict[str, Tensor]:
        state = {
            "counters": torch.tensor([self.steps, self.best_epoch, self.best_loss], dtype=torch.float64),
            "random": torch.get_rng_state(),
        }
        state |= {f"sum/{name}": total for name, total in self.sums.items()}
        state |= {f"best/{n}": weight for n, weight in enumerate(self.best_weights)}
        for n, parameter in enumerate(self.parameters):
            state[f"weight/{n}"] = parameter.detach()
            state |= {f"adam {n}/{name}": value for name, value in self.optimiser.state[parameter].items()}
        return state

    def restore(self, state: Mapping[str, Tensor]) -> None:
        def group(prefix: str) -> dict[str, Tensor]:
            device = self.gradient_norms.device
            return {key.removeprefix(prefix): state[key].to(device) for key in state if key.startswith(prefix)}

        steps, best_epoch, self.best_loss = state["counters"].tolist()
        self.steps, self.best_epoch = int(steps), int(best_epoch)
        torch.set_rng_state(state["random"])
        self.sums = group("sum/")
        best = group("best/")
        self.best_weights = [best[str(n)] for n in range(len(best))]
        for n, parameter in enumerate(self.parameters):
            parameter.data.copy_(state[f"weight/{n}"])
            self.optimiser.state[parameter] = group(f"adam {n}/")


def mean_terms(phases: Iterable[PhaseProgress]) -> tuple[dict[str, float], int]:
    """Each term's mean over the steps that had it, and the most steps that any term had."""
    sums: dict[str, float] = {}
    steps = Counter[str]()
    for phase in phases:
        for name, total in sorted(phase.sums.items()):
            sums[name] = sums.get(name, 0) + total.item()
            steps[name] += phase.steps
    return {name: sums[name] / steps[name] for name in sums}, max(steps.values(), default=0)
