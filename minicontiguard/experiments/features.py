"""Which features are discriminative at each moment of a run, and how many of them stay so (Fig. 5)."""

from pathlib import Path

from safetensors.torch import load_file, save
from torch import Tensor

from minicontiguard.kernels import ops
from minicontiguard.measure import evaluation
from minicontiguard.methods.contiguard import ContiGuardOptions
from minicontiguard.system.files import write_atomic
from minicontiguard.train import Trainer

WATCHED = ("contiguard", "stream")  # in every run, so that `retention` needs no runs of its own
TEXTS = 24  # test texts a domain


def record(folder: Path, trainer: Trainer) -> None:
    """Write the complement of Eq. 9's mask, [TEXTS, d], for each domain met so far."""
    moment, hardware, bits = len(trainer.moments), trainer.hardware, {}
    for n, domain in enumerate(trainer.plan.dataset.domains[:moment]):
        samples = trainer.preparer.samples([domain.test[i] for i in evaluation.sample(domain, TEXTS)])
        with hardware.level_memory():
            f = trainer.method.features(samples)
        less = ops.less_discriminative_mask(
            f, trainer.model.head.weights, ContiGuardOptions.path_steps, hardware.backend
        )
        bits[str(n)] = ~less.cpu()
    write_atomic(folder / f"discriminative-{moment}.safetensors", save(bits))


def recorded(folder: Path, moment: int) -> list[Tensor]:
    """What `record` wrote after that many domains, in their order."""
    bits = load_file(folder / f"discriminative-{moment}.safetensors")
    return [bits[str(n)] for n in range(moment)]


def retained(then: Tensor, now: Tensor) -> float:
    """The share of the features that are discriminative `now` which also were `then`. Both are [texts, d]."""
    return float((then * now).sum() / now.sum().clamp(min=1))


def by_chance(then: Tensor, now: Tensor) -> float:
    """What `retained` would be on average if each text's features were drawn anew."""
    return retained(then.float().mean(1, keepdim=True), now)
