"""Equation 11 in Triton: the masked unlearning loss in two launches, and all five gradients in one.

With two classes, the loss depends on the logits only through their margin m = logit_1 - logit_0:

    a      = (f∘mask)·W1ᵀ + b1                                       `forward_hidden`
    hidden = gelu(a)
    pull   = ∂m/∂a = gelu'(a) ∘ (W2[1] - W2[0])
    loss   = mean(|m|/2 + log(1 + exp(-|m|)))                        `forward_loss`
    error  = ∂loss/∂m = (sigmoid(m) - ½) / B

Every gradient is then a sum over `error` and one of the saved matrices. Each output element belongs to one program,
which adds its terms in a fixed order, so there are no atomics and results repeat bit for bit.
"""

from typing import Any

import torch
import triton
import triton.language as tl
from torch import Tensor
from torch.autograd.function import once_differentiable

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
    normal_cdf,
    operand,
    store,
    tiling,
)

# Sums down the batch are made in narrow strips, so that many programs share them.
STRIP_WIDTH = tl.constexpr(16)
STRIP_HEIGHT = tl.constexpr(128)
# The loss is finished by one program, from this many shares of a margin at a time.
SHARES_AT_ONCE = 4096


def unlearning_loss(f: Tensor, mask: Tensor, head: Head) -> Tensor:
    return _UnlearningLoss.apply(operand(f), mask.contiguous(), *(tensor.contiguous() for tensor in head))


class _UnlearningLoss(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, f: Tensor, mask: Tensor, w1: Tensor, b1: Tensor, w2: Tensor, b2: Tensor) -> Tensor:
        (B, D), H = f.shape, w1.shape[0]
        programs, side, depth = tiling(B, H, f.dtype)
        parts = -(-H // side)
        padded_parts = 1 << (parts - 1).bit_length()
        w1 = w1.to(f.dtype)
        hidden, pull = f.new_empty((B, H)), f.new_empty((B, H))
        shares, error, loss = (f.new_empty(shape, dtype=torch.float32) for shape in ((parts, B), (B,), ()))
        launch(
            forward_hidden, programs, f, mask, for_first_layer(w1), b1, w2, hidden, pull, shares, B, D, H, side, depth
        )
        launch(forward_loss, 1, shares, b2, error, loss, B, parts, padded_parts, max(1, SHARES_AT_ONCE // padded_parts))
        ctx.save_for_backward(f, mask, w1, hidden, pull, error)
        return loss

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, scale: Tensor) -> tuple[Tensor | None, ...]:
        f, mask, w1, hidden, pull, error = ctx.saved_tensors
        (B, D), H = f.shape, w1.shape[0]
        df = f.new_empty((B, D))
        dhead = [error.new_empty(shape) for shape in ((H, D), (H,), (2, H), (2,))]
        strips, of_w1, of_f = -(-H // STRIP_WIDTH.value), tiling(D, H, f.dtype), tiling(B, D, f.dtype)
        programs, sizes = strips + of_w1.programs + of_f.programs, (B, D, H, strips, *of_w1, of_f.side, of_f.depth)
        launch(gradients, programs, f, mask, w1, hidden, pull, error, scale, df, *dhead, *sizes)
        return df, None, *dhead


@triton.jit(do_not_specialize=["B"])
def forward_hidden(
    f: tl.tensor,  # [B, D]
    mask: tl.tensor,  # [B, D]
    w1: tl.tensor,  # from `for_first_layer`
    b1: tl.tensor,  # [H]
    w2: tl.tensor,  # [2, H]
    hidden: tl.tensor,  # [B, H], written
    pull: tl.tensor,  # [B, H], written
    shares: tl.tensor,  # [tiles across H, B], written
    B: tl.int32,
    D: tl.constexpr,
    H: tl.constexpr,
    SIDE: tl.constexpr,
    DEPTH: tl.constexpr,
) -> None:
    """One tile of the hidden layer, and its share of each row's margin."""
    b, h = locate(tl.program_id(0), H, SIDE)
    a = tl.zeros((SIDE, SIDE), tl.float32)
    for start in range(0, D, DEPTH):
        d = start + tl.arange(0, DEPTH)
        a = add_product(a, _masked(f, mask, b, d, B, D).to(f.dtype.element_ty), load_transposed(w1, d, h, D, H))
    a += load_vector(b1, h, H)[None, :]

    contrast = (load_vector(w2 + H, h, H) - load_vector(w2, h, H))[None, :]
    activation = a * normal_cdf(a)
    store(hidden, b, h, B, H, activation)
    store(pull, b, h, B, H, gelu_slope(a) * contrast)
    part = tl.program_id(0) % tl.cdiv(H, SIDE)
    tl.store(shares + part * B + b, tl.sum(activation * contrast, axis=1), mask=b < B)


@triton.jit(do_not_specialize=["B"])
def forward_loss(
    shares: tl.tensor,  # [PARTS, B]
    b2: tl.tensor,  # [2]
    error: tl.tensor,  # [B], written
    loss: tl.tensor,  # a scalar, written
    B: tl.int32,
    PARTS: tl.constexpr,
    PADDED_PARTS: tl.constexpr,
    ROWS: tl.constexpr,
) -> None:
    """Add the shares up into margins, and those into the loss."""
    offset = tl.load(b2 + 1).to(tl.float32) - tl.load(b2).to(tl.float32)
    total = tl.zeros((ROWS,), tl.float32)
    for start in range(0, B, ROWS):
        b = start + tl.arange(0, ROWS)
        margin = tl.sum(load(shares, tl.arange(0, PADDED_PARTS), b, PARTS, B), axis=0) + offset
        odds = tl.exp(-tl.abs(margin))  # of the less likely class, so at most 1
        total += tl.where(b < B, 0.5 * tl.abs(margin) + tl.log(1 + odds), 0.0)
        tl.store(error + b, tl.where(margin < 0, odds - 1, 1 - odds) / (2 + 2 * odds) / B, mask=b < B)
    tl.store(loss, tl.sum(total) / B)


@triton.jit(do_not_specialize=["B"])
def gradients(
    f: tl.tensor,  # [B, D]
    mask: tl.tensor,  # [B, D]
    w1: tl.tensor,  # [H, D]
    hidden: tl.tensor,  # [B, H]
    pull: tl.tensor,  # [B, H]
    error: tl.tensor,  # [B]
    upstream: tl.tensor,  # the gradient that arrives at the loss
    df: tl.tensor,  # this and the next four are written
    dw1: tl.tensor,
    db1: tl.tensor,
    dw2: tl.tensor,
    db2: tl.tensor,
    B: tl.int32,
    D: tl.constexpr,
    H: tl.constexpr,
    STRIPS: tl.constexpr,
    W1_PROGRAMS: tl.constexpr,
    W1_SIDE: tl.constexpr,
    W1_DEPTH: tl.constexpr,
    F_SIDE: tl.constexpr,
    F_DEPTH: tl.constexpr,
) -> None:
    """Three independent jobs in one launch. Those that run down the whole batch take longest, so they start first."""
    program, scale = tl.program_id(0), tl.load(upstream)
    if program < STRIPS:
        _vector_gradients(program, hidden, pull, error, scale, db1, dw2, db2, B, H)
    elif program < STRIPS + W1_PROGRAMS:
        _w1_gradient(program - STRIPS, f, mask, pull, error, scale, dw1, B, D, H, W1_SIDE, W1_DEPTH)
    else:
        _f_gradient(program - STRIPS - W1_PROGRAMS, mask, w1, pull, error, scale, df, B, D, H, F_SIDE, F_DEPTH)


@triton.jit
def _vector_gradients(
    strip: tl.tensor,
    hidden: tl.tensor,
    pull: tl.tensor,
    error: tl.tensor,
    scale: tl.tensor,
    db1: tl.tensor,
    dw2: tl.tensor,
    db2: tl.tensor,
    B: tl.int32,
    H: tl.constexpr,
) -> None:
    """db1 = error·pull, dW2 = ∓error·hidden and db2 = ∓Σ error."""
    h = strip * STRIP_WIDTH + tl.arange(0, STRIP_WIDTH)
    pulls = tl.zeros((STRIP_HEIGHT, STRIP_WIDTH), tl.float32)
    hiddens = tl.zeros((STRIP_HEIGHT, STRIP_WIDTH), tl.float32)
    errors = tl.zeros((STRIP_HEIGHT,), tl.float32)
    for start in range(0, B, STRIP_HEIGHT):
        b = start + tl.arange(0, STRIP_HEIGHT)
        weight = scale * load_vector(error, b, B)
        pulls += weight[:, None] * load(pull, b, h, B, H).to(tl.float32)
        hiddens += weight[:, None] * load(hidden, b, h, B, H).to(tl.float32)
        errors += weight

    toxic_row, toxic_bias = tl.sum(hiddens, axis=0), tl.sum(errors)
    tl.store(db1 + h, tl.sum(pulls, axis=0), mask=h < H)
    tl.store(dw2 + h, -toxic_row, mask=h < H)
    tl.store(dw2 + H + h, toxic_row, mask=h < H)
    if strip == 0:
        tl.store(db2, -toxic_bias)
        tl.store(db2 + 1, toxic_bias)


@triton.jit
def _w1_gradient(
    program: tl.tensor,
    f: tl.tensor,
    mask: tl.tensor,
    pull: tl.tensor,
    error: tl.tensor,
    scale: tl.tensor,
    dw1: tl.tensor,
    B: tl.int32,
    D: tl.constexpr,
    H: tl.constexpr,
    SIDE: tl.constexpr,
    DEPTH: tl.constexpr,
) -> None:
    """dW1ᵀ = (error∘f∘mask)ᵀ·pull. Transposed, because tensor cores take only their left operand from registers."""
    d, h = locate(program, H, SIDE)
    total = tl.zeros((SIDE, SIDE), tl.float32)
    for start in range(0, B, DEPTH):
        b = start + tl.arange(0, DEPTH)
        weighted = _masked(f, mask, b, d, B, D) * load_vector(error, b, B)[:, None]
        total = add_product(total, tl.trans(weighted.to(f.dtype.element_ty)), load(pull, b, h, B, H))
    store(dw1, h, d, H, D, tl.trans(scale * total))


@triton.jit
def _f_gradient(
    program: tl.tensor,
    mask: tl.tensor,
    w1: tl.tensor,
    pull: tl.tensor,
    error: tl.tensor,
    scale: tl.tensor,
    df: tl.tensor,
    B: tl.int32,
    D: tl.constexpr,
    H: tl.constexpr,
    SIDE: tl.constexpr,
    DEPTH: tl.constexpr,
) -> None:
    """df = mask∘error∘(pull·W1)."""
    b, d = locate(program, D, SIDE)
    total = tl.zeros((SIDE, SIDE), tl.float32)
    for start in range(0, H, DEPTH):
        h = start + tl.arange(0, DEPTH)
        total = add_product(total, load(pull, b, h, B, H), load(w1, h, d, H, D))
    total *= scale * load_vector(error, b, B)[:, None]
    store(df, b, d, B, D, tl.where(load(mask, b, d, B, D), total, 0.0))


@triton.jit
def _masked(f: tl.tensor, mask: tl.tensor, b: tl.tensor, d: tl.tensor, B: tl.int32, D: tl.constexpr) -> tl.tensor:
    """A tile of f∘mask, in float32."""
    return tl.where(load(mask, b, d, B, D), load(f, b, d, B, D).to(tl.float32), 0.0)
