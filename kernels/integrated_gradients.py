"""Equations 8 and 9 in Triton: integrated gradients of both logits, through to the mask.

    z      = f·W1ᵀ                                                   `walk_path`
    pull_y = W2[y] ∘ Σ_s weight_s · gelu'(β_s·z + b1)
    A_y    = f ∘ (pull_y·W1)                                         `attribute`

The path is walked in registers, so memory does not depend on the number of steps. There are two launches because
every A_y needs a whole row of pull_y: a program that made both would leave a small batch on one multiprocessor.
"""

import torch
import triton
import triton.language as tl
from torch import Tensor

from .reference import Head
from .tiles import (
    add_product,
    for_first_layer,
    gelu_slope,
    launch,
    load,
    load_transposed,
    load_vector,
    locate,
    operand,
    store,
    tiling,
)


def attributions(f: Tensor, head: Head, path: Tensor) -> Tensor:
    return _integrate(operand(f), head, path, f.new_empty((2, *f.shape), dtype=torch.float32))


def less_discriminative_mask(f: Tensor, head: Head, path: Tensor) -> Tensor:
    return _integrate(operand(f), head, path, f.new_empty(f.shape, dtype=torch.bool))


def _integrate(f: Tensor, head: Head, path: Tensor, out: Tensor) -> Tensor:
    (B, D), H = f.shape, head.w1.shape[0]
    w1, b1, w2 = head.w1.to(f.dtype).contiguous(), head.b1.contiguous(), head.w2.contiguous()
    pull = f.new_empty((2, B, H))
    programs, side, depth = tiling(B, H, f.dtype)
    launch(walk_path, programs, f, for_first_layer(w1), b1, w2, path, pull, B, D, H, path.shape[1], side, depth)
    programs, side, depth = tiling(B, D, f.dtype)
    launch(attribute, programs, f, w1, pull, out, B, D, H, out.dtype == torch.bool, side, depth)
    return out


@triton.jit(do_not_specialize=["B"])
def walk_path(
    f: tl.tensor,  # [B, D]
    w1: tl.tensor,  # from `for_first_layer`
    b1: tl.tensor,  # [H]
    w2: tl.tensor,  # [2, H]
    path: tl.tensor,  # [2, STEPS]: nodes, then weights
    pull: tl.tensor,  # [2, B, H], written
    B: tl.int32,
    D: tl.constexpr,
    H: tl.constexpr,
    STEPS: tl.constexpr,
    SIDE: tl.constexpr,
    DEPTH: tl.constexpr,
) -> None:
    """Each logit's gradient with respect to the pre-activation, averaged along the path."""
    b, h = locate(tl.program_id(0), H, SIDE)
    z = tl.zeros((SIDE, SIDE), tl.float32)
    for start in range(0, D, DEPTH):
        d = start + tl.arange(0, DEPTH)
        z = add_product(z, load(f, b, d, B, D), load_transposed(w1, d, h, D, H))

    bias = load_vector(b1, h, H)[None, :]
    slope = tl.zeros((SIDE, SIDE), tl.float32)
    for step in range(STEPS):
        beta, weight = tl.load(path + step), tl.load(path + STEPS + step)
        slope += weight * gelu_slope(beta * z + bias)

    for y in tl.static_range(2):
        store(pull + y * B * H, b, h, B, H, slope * load_vector(w2 + y * H, h, H)[None, :])


@triton.jit(do_not_specialize=["B"])
def attribute(
    f: tl.tensor,  # [B, D]
    w1: tl.tensor,  # [H, D]
    pull: tl.tensor,  # [2, B, H]
    out: tl.tensor,  # the mask [B, D] or the attributions [2, B, D], written
    B: tl.int32,
    D: tl.constexpr,
    H: tl.constexpr,
    AS_MASK: tl.constexpr,
    SIDE: tl.constexpr,
    DEPTH: tl.constexpr,
) -> None:
    """Carry both gradients back through W1, which is read once for the two."""
    b, d = locate(tl.program_id(0), D, SIDE)
    harmless = tl.zeros((SIDE, SIDE), tl.float32)
    toxic = tl.zeros((SIDE, SIDE), tl.float32)
    for start in range(0, H, DEPTH):
        h = start + tl.arange(0, DEPTH)
        weights = load(w1, h, d, H, D)
        harmless = add_product(harmless, load(pull, b, h, B, H), weights)
        toxic = add_product(toxic, load(pull + B * H, b, h, B, H), weights)

    features = load(f, b, d, B, D).to(tl.float32)
    harmless *= features  # Eq. 8
    toxic *= features
    if AS_MASK:  # Eq. 9, by signs: the product of two tiny attributions underflows to zero
        store(out, b, d, B, D, ((harmless > 0) & (toxic > 0)) | ((harmless < 0) & (toxic < 0)))
    else:
        store(out, b, d, B, D, harmless)
        store(out + B * D, b, d, B, D, toxic)
