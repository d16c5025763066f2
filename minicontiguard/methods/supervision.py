"""The loss terms that come from labels alone, which the methods share."""

import torch
import torch.nn.functional as F
from torch import Tensor

from minicontiguard.network.model import Output
from minicontiguard.network.samples import UNKNOWN, LabelledBatch
from minicontiguard.records import FINE_LABELS

Losses = dict[str, Tensor]

HATE = 1 + FINE_LABELS.index("identity_hate")  # its column among the logits
TOKEN_WEIGHT = 0.1  # a token's label counts for this much of a text's


def supervision(output: Output, batch: LabelledBatch) -> Losses:
    """The texts' labels, and whatever else this network has a place for."""
    terms = classification(output.logits, batch.labels, batch.fine, batch.hate_only)
    if output.evidence is not None:
        terms["spans"] = token_loss(output.evidence, batch.marks.clamp(min=0), batch.marks != UNKNOWN)
    if output.early:
        terms["early"] = torch.stack([distillation(each, output, batch.tokens.inner()) for each in output.early]).mean()
    return terms


def classification(z: Tensor, labels: Tensor, fine: Tensor, hate_only: Tensor | None = None) -> Losses:
    """From logits [B, 1 + 5]: L_cls of Eq. 13, and the finer labels of those toxic rows that have them."""
    toxicity = z[:, 0].float()
    if hate_only is not None:  # such a 0 denies hate alone
        toxicity = torch.where(hate_only, logit_of_both(toxicity, z[:, HATE].float()), toxicity)
    return {"cls": F.binary_cross_entropy_with_logits(toxicity, labels.float()), "fine": finer(z[:, 1:], labels, fine)}


def logit_of_both(a: Tensor, b: Tensor) -> Tensor:
    """The logit of sigmoid(a) * sigmoid(b)."""
    return -torch.stack([-a, -b, -a - b]).logsumexp(0)


def finer(z: Tensor, labels: Tensor, fine: Tensor) -> Tensor:
    known = (fine != UNKNOWN) & (labels == 1).unsqueeze(1)
    return F.binary_cross_entropy_with_logits(z.float(), fine.clamp(min=0).float(), known.float())


def token_loss(evidence: Tensor, targets: Tensor, known: Tensor) -> Tensor:
    """The cross-entropy of the `known` tokens, summed within each text. All three are [B, T]."""
    logits = evidence.float().masked_fill(~known, 0)
    losses = F.binary_cross_entropy_with_logits(logits, targets.float(), known.float(), reduction="sum")
    return TOKEN_WEIGHT * losses / len(evidence)


def distillation(early: Output, final: Output, inner: Tensor) -> Tensor:
    """The early exit learns to foresee the last layer's answers, so that the two are on one scale."""
    wanted = final.logits.detach().float().sigmoid()
    toxic, fine = wanted[:, 0], wanted[:, 1:]
    logits = early.logits.float()
    loss = F.binary_cross_entropy_with_logits(logits[:, 0], toxic)
    loss = loss + F.binary_cross_entropy_with_logits(logits[:, 1:], fine, toxic[:, None])
    if early.evidence is not None and final.evidence is not None:
        loss = loss + token_loss(early.evidence, final.evidence.detach().sigmoid(), inner)
    return loss
