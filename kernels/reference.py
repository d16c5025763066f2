"""Equations 8, 9 and 11 in plain torch: what runs without Triton, and what the kernels have to beat.

From a zero baseline, the pre-activation along the path is β·z + b1 with z = f·W1ᵀ. So the attributions take three
matrix products, whatever the number of steps.

Matrix products run in f's type, and everything between them in at least float32.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

# Path steps are taken together up to this many elements: few calls for a small batch, little memory for a large one.
PATH_ELEMENTS = 2**18
# Finding the nodes takes cubic time, and float32 stops improving long before this.
MAX_STEPS = 1024


class Head(NamedTuple):
    """The two-layer classifier: logits = gelu(f·W1ᵀ + b1)·W2ᵀ + b2."""

    w1: Tensor  # [H, D]
    b1: Tensor  # [H]
    w2: Tensor  # [2, H]
    b2: Tensor  # [2]


@cache
def quadrature(steps: int, device: torch.device) -> Tensor:
    """Gauss-Legendre nodes β and weights on [0, 1], as the rows of a float32 [2, steps]."""
    if not 1 <= steps <= MAX_STEPS:
        raise ValueError(f"the path takes 1 to {MAX_STEPS:,} steps, not {steps}")
    nodes, weights = np.polynomial.legendre.leggauss(steps)
    return torch.tensor(np.stack([(nodes + 1) / 2, weights / 2]), dtype=torch.float32, device=device)


def attributions(f: Tensor, head: Head, path: Tensor) -> Tensor:
    """Eq. 8 as [2, B, D], for a `path` from `quadrature`.

    From a zero baseline the pre-activation at β is β·z + b1, so only GELU's slope changes along the path,
    and the matrix products are taken once whatever the number of steps.
    """
    w1 = head.w1.to(f.dtype)
    z = _widen(F.linear(f, w1))  # [B, H]
    slope = torch.zeros_like(z)
    for betas, weights in path[:, :, None, None].split(max(1, PATH_ELEMENTS // z.numel()), dim=1):
        points = torch.addcmul(head.b1, betas, z)  # [some steps, B, H]
        slope += torch.ops.aten.gelu_backward(weights.to(points.dtype).expand_as(points), points).sum(0)
    return _widen((slope * head.w2[:, None]).to(f.dtype) @ w1) * f


def less_discriminative_mask(f: Tensor, head: Head, path: Tensor) -> Tensor:
    """Eq. 9 as [B, D]. Signs are multiplied because the product of two tiny attributions underflows to zero."""
    harmless, toxic = attributions(f, head, path).sign()
    return harmless * toxic > 0


def unlearning_loss(f: Tensor, mask: Tensor, head: Head) -> Tensor:
    """Eq. 11. Cross-entropy against the uniform distribution is minus the mean log-probability."""
    hidden = F.gelu(_widen(F.linear(f * mask, head.w1.to(f.dtype))) + head.b1)  # [B, H]
    logits = F.linear(hidden, head.w2.to(hidden.dtype)) + head.b2  # [B, 2]
    return -logits.log_softmax(-1).mean()


def _widen(x: Tensor) -> Tensor:
    return x.to(torch.promote_types(x.dtype, torch.float32))
