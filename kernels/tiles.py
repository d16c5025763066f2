"""What both Triton kernels are built from: tile sizes, guarded loads and stores, the tile product and GELU."""

from typing import NamedTuple

import torch
import triton
import triton.language as tl
from torch import Tensor

INTERPRETED = tl.constexpr(triton.knobs.runtime.interpret)

# About one program for each multiprocessor: an A100 has 108 and an H100 132.
ENOUGH_PROGRAMS = 96


class Tiling(NamedTuple):
    """How a matrix product is shared out: each of `programs` makes one square tile, `depth` terms at a time."""

    programs: int
    side: int
    depth: int


def tiling(height: int, width: int, dtype: torch.dtype) -> Tiling:
    """The largest tiles of a [height, width] result that still occupy the GPU.

    A rule replaces autotuning, which could pick another order of summation on each run. Small tiles wait on
    memory, so they take more terms at a time.
    """
    for side in (64, 32, 16):
        programs = -(-height // side) * -(-width // side)
        if programs >= ENOUGH_PROGRAMS:
            break
    elements = 4096 if dtype == torch.bfloat16 else 1024  # float32 operands have to fit in registers
    return Tiling(programs, side, depth=min(128, elements // side))


def launch(kernel: triton.JITFunction, programs: int, *arguments: Tensor | int) -> None:
    """Run on the first argument's device. Fused multiply-add is asked for: Triton 3.10 stops assuming it."""
    with torch.cuda.device_of(arguments[0]):
        kernel[(programs,)](*arguments, enable_fp_fusion=True)


def operand(f: Tensor) -> Tensor:
    """The features as the kernels multiply them: dense, and in float32 unless they are bfloat16."""
    return (f if f.dtype == torch.bfloat16 else f.float()).contiguous()


def for_first_layer(w1: Tensor) -> Tensor:
    """W1 as `load_transposed` reads it.

    Tensor cores transpose bfloat16 for free. Triton does not swizzle float32 tiles in shared memory, so
    transposing one there would send a warp's reads to the same bank: a transposed copy avoids that.
    """
    return w1 if w1.dtype == torch.bfloat16 else w1.T.contiguous()


@triton.jit
def locate(program: tl.tensor, WIDTH: tl.constexpr, SIDE: tl.constexpr) -> tuple[tl.tensor, tl.tensor]:
    """The rows and columns of a program's tile. Neighbouring programs share rows, and so share them in cache."""
    across = (WIDTH + SIDE - 1) // SIDE
    return program // across * SIDE + tl.arange(0, SIDE), program % across * SIDE + tl.arange(0, SIDE)


@triton.jit
def load(matrix: tl.tensor, rows: tl.tensor, columns: tl.tensor, height: tl.tensor, width: tl.tensor) -> tl.tensor:
    """A tile of a dense [height, width] matrix, with zeros beyond its edges."""
    inside = (rows[:, None] < height) & (columns[None, :] < width)
    return tl.load(matrix + rows[:, None] * width + columns[None, :], mask=inside, other=0.0)


@triton.jit
def store(
    matrix: tl.tensor, rows: tl.tensor, columns: tl.tensor, height: tl.tensor, width: tl.tensor, tile: tl.tensor
) -> None:
    inside = (rows[:, None] < height) & (columns[None, :] < width)
    tl.store(matrix + rows[:, None] * width + columns[None, :], tile, mask=inside)


@triton.jit
def load_transposed(w1: tl.tensor, d: tl.tensor, h: tl.tensor, D: tl.constexpr, H: tl.constexpr) -> tl.tensor:
    """A tile of W1ᵀ, from `for_first_layer`."""
    return tl.trans(load(w1, h, d, H, D)) if w1.dtype.element_ty == tl.bfloat16 else load(w1, d, h, D, H)


@triton.jit
def load_vector(vector: tl.tensor, places: tl.tensor, length: tl.tensor) -> tl.tensor:
    return tl.load(vector + places, mask=places < length, other=0.0).to(tl.float32)


@triton.jit
def add_product(total: tl.tensor, left: tl.tensor, right: tl.tensor) -> tl.tensor:
    """total + left·right, summed in float32. TF32 would flip the signs of small attributions."""
    if INTERPRETED:  # the interpreter would multiply bfloat16's bit patterns as integers
        left, right = left.to(tl.float32), right.to(tl.float32)
    return tl.dot(left, right, total, input_precision="ieee")


@triton.jit
def normal_cdf(x: tl.tensor) -> tl.tensor:
    """Φ(x); gelu(x) = x·Φ(x)."""
    return 0.5 + 0.5 * tl.erf(x * 0.7071067811865476)


@triton.jit
def gelu_slope(x: tl.tensor) -> tl.tensor:
    """gelu'(x) = Φ(x) + x·φ(x), with φ's exponential in base 2, which is one instruction."""
    return normal_cdf(x) + x * 0.3989422804014327 * tl.exp2(x * x * -0.7213475204444817)
