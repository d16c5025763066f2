"""ContiGuard (Kang et al., arXiv 2603.14843): discriminability losses and a representative memory.

It builds on the same authors' DynDetect, from which it takes the replay and the alignment of Eq. 12.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import torch.nn.functional as F
from torch import Tensor

from minicontiguard.config import setting
from minicontiguard.kernels import ops
from minicontiguard.methods.base import Phase, by_label
from minicontiguard.methods.clusters import herd
from minicontiguard.methods.dyndetect import DynDetect, DynDetectOptions, alignment_loss
from minicontiguard.methods.shapley import shapley_values
from minicontiguard.methods.supervision import Losses, supervision
from minicontiguard.network.model import Output
from minicontiguard.network.samples import LabelledBatch
from minicontiguard.records import Domain, Example

CANDIDATES = 256  # examples encoded to choose a domain's memories from, unless more memories are wanted


@dataclass(frozen=True)
class ContiGuardOptions(DynDetectOptions):
    more_weight: float = setting(0.1, "weight of the flip loss, Eq. 10; lambda in Eq. 13")
    less_weight: float = setting(0.1, "weight of the unlearning loss, Eq. 11; lambda in Eq. 13")
    uptake: float = setting(0.4, "the newest moment's share in the averaged weights; 1 is no averaging", 0.01, 1)
    path_steps: int = setting(16, "Gauss-Legendre nodes for the integrated gradients of Eq. 8", 1, 1024)
    attribution: str = setting(
        "gradients", "how the features are attributed in Eq. 8", choices=("gradients", "shapley")
    )
    cooperate: bool = setting(True, "learn the gate of Eq. 6; without it, auxiliary text always counts half")


class ContiGuard(DynDetect):
    Options = ContiGuardOptions

    def loss(self, batch: LabelledBatch) -> Losses:
        return self.terms(self.model.output(batch), batch)

    def terms(self, output: Output, batch: LabelledBatch) -> Losses:
        terms = supervision(output, batch) | self.discriminability(output.f, batch.labels)
        if replayed := len(batch.replayed):
            terms["align"] = alignment_loss(output.f[-replayed:], self.f_old, batch.replayed)  # Eq. 12
        return terms

    def discriminability(self, f: Tensor, labels: Tensor) -> Losses:
        """The flip loss and the unlearning loss of the features f [B, d], and the share of them that is masked."""
        head = self.model.head
        m_less = self.less_discriminative(f)  # Eq. 8-9
        return {
            "more": F.cross_entropy(head(-f), labels),  # Eq. 10
            "less": ops.unlearning_loss(f, m_less, head.weights, self.context.backend),  # Eq. 11
            "masked": m_less.float().mean(),
        }

    def weights(self) -> dict[str, float]:
        """Eq. 13: L = L_cls + lambda (L_more + L_less) + gamma L_align."""
        return {
            "cls": 1,
            "more": self.options.more_weight,
            "less": self.options.less_weight,
            "align": self.options.align_weight,
            "masked": 0,  # only reported, so that an empty mask shows
        }

    def less_discriminative(self, f: Tensor) -> Tensor:
        """The mask [B, d] of the features that push both logits the same way."""
        head = self.model.head
        if self.options.attribution == "shapley":
            harmless, toxic = shapley_values(f, head).sign()
            return harmless * toxic > 0
        return ops.less_discriminative_mask(f, head.weights, self.options.path_steps, self.context.backend)

    def phases(self, domain: Domain) -> Iterator[Phase]:
        """Not in the paper: the detector is a running average of the weights that each moment ends on.

        That evens out the pull of the latest domain. Training itself goes on from the unaveraged `tensors`.
        """
        if not self.options.cooperate:
            self.model.gate.hold_open()
        live = {name: parameter.data for name, parameter in self.model.trainable().items()}
        average = {name: live[name].clone() for name in self.tensors}
        self.model.load_state_dict(self.tensors, strict=False)

        yield from super().phases(domain)

        self.tensors = {name: weight.clone() for name, weight in live.items()}
        for name, weight in average.items():
            live[name].lerp_(weight, 1 - self.options.uptake)

    def representatives(self, examples: list[Example]) -> list[Example]:
        """The paper's "top-k representative samples", read as herding among random candidates of each class."""
        chosen = []
        for label, pool in enumerate(by_label(examples)):
            wanted = (self.options.memory + label) // 2
            candidates = self.context.rng.sample(pool, min(len(pool), max(CANDIDATES // 2, 2 * wanted)))
            if wanted and candidates:
                features = self.features(self.context.prepare(candidates))
                chosen += [candidates[n] for n in herd(features, wanted)]
        return chosen
