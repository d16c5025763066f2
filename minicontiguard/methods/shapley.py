"""Sampled Shapley values of the head's logits, which the paper's Table 4 tries in the place of Eq. 8."""

import torch
import torch.nn.functional as F
from torch import Tensor

from minicontiguard.network.model import Head


@torch.no_grad()
def shapley_values(f: Tensor, head: Head, orders: int = 4) -> Tensor:
    """[2, B, d]: what each feature adds when all are switched on one by one, from zero, averaged over random orders.

    The first layer is linear, so its outputs along an order are a running sum.
    """
    values = torch.zeros(2, *f.shape, dtype=head.first.weight.dtype, device=f.device)
    with torch.autocast(f.device.type, enabled=False):  # one feature's share is too small for bfloat16
        for _ in range(orders):
            order = torch.randperm(f.shape[1], device=f.device)
            added = F.pad(f[:, order, None] * head.first.weight.T[order], (0, 0, 1, 0))  # [B, 1 + d, hidden]
            logits = head.second(F.gelu(added.cumsum_(1).add_(head.first.bias)))
            values[:, :, order] += logits.diff(dim=1).permute(2, 0, 1)
    return values / orders
