"""DynDetect (Kang et al., arXiv 2412.15267): replay a memory, and keep its features where they were."""

from collections.abc import Iterator
from dataclasses import dataclass

import torch.nn.functional as F
from torch import Tensor

from minicontiguard.config import Settings, setting
from minicontiguard.methods.base import Losses, Method, Phase, supervision
from minicontiguard.network.samples import LabelledBatch
from minicontiguard.records import Domain, Example


@dataclass(frozen=True)
class DynDetectOptions(Settings):
    memory: int = setting(64, "examples remembered from each domain")
    replay: int = setting(4, "remembered examples that are replayed in each step")
    align_weight: float = setting(1.0, "weight of the feature alignment loss, Eq. 12; gamma in Eq. 13")


class DynDetect(Method):
    Options = DynDetectOptions
    f_old: Tensor  # [M, d]: the memories, as the detector saw them before this moment

    def phases(self, domain: Domain) -> Iterator[Phase]:
        replay = self.context.prepare(self.memory)
        if replay:
            self.f_old = self.features(replay)
        yield Phase(domain.train, domain.valid, replay, self.options.replay, graphable=True)
        self.memory += self.representatives(domain.train)

    def loss(self, batch: LabelledBatch) -> Losses:
        output = self.model.output(batch)
        terms = supervision(output, batch)
        if replayed := len(batch.replayed):
            terms["align"] = alignment_loss(output.f[-replayed:], self.f_old, batch.replayed)
        return terms

    def representatives(self, examples: list[Example]) -> list[Example]:
        return self.draw(examples, self.options.memory)


def alignment_loss(f_cur: Tensor, f_old: Tensor, own: Tensor) -> Tensor:
    """DynDetect's Eq. 8 and ContiGuard's Eq. 12: of the old features [M, d], a current one [R, d] is nearest its `own`.

    As Eq. 12 is printed, the denominator holds only matching pairs, so the loss cannot tell aligned features from
    opposed ones. Here it runs over all the memories. Cosines lie between -1 and 1, so the loss has a floor, which
    rises with M.
    """
    return F.cross_entropy(F.normalize(f_cur) @ F.normalize(f_old).T, own)
