"""The front door to ContiGuard's discriminability equations, computed by Triton or by torch.

Features f are [B, D]. Their type alone sets the precision: autocast is switched off inside, so that both
backends compute the same thing. Float32 products are IEEE, never TF32. Bfloat16 products use tensor cores, and the
results are still float32. The Triton backend converts any other type to float32.

Triton compiles anew for each width, type, number of steps and tile size, but not for each batch size. Each call makes
at most one copy of a dense W1: transposed for float32, or cast for bfloat16.
"""

from importlib.util import find_spec

import torch
from torch import Tensor

from . import reference
from .reference import Head

__all__ = ["Head", "attributions", "choose", "less_discriminative_mask", "unlearning_loss"]

# The kernels index with 32 bits, and their largest tensor holds two matrices.
MAX_ELEMENTS = 2**30


def choose(device: torch.device, wanted: str = "auto") -> str:
    """Name the backend to use on `device`. A backend that was asked for is used or refused, never replaced."""
    if wanted == "auto":
        return "triton" if device.type == "cuda" and find_spec("triton") else "torch"
    if wanted == "torch":
        return wanted
    if wanted != "triton":
        raise ValueError(f"there is no backend {wanted!r}: choose auto, triton or torch")
    if not find_spec("triton"):
        raise ValueError("Triton is not installed: run `pip install triton` (Linux only), or choose torch")
    if device.type != "cuda":
        from triton import knobs

        if not knobs.runtime.interpret:
            raise ValueError(
                f"Triton cannot run on {device.type}: use a CUDA device, choose torch, or set TRITON_INTERPRET=1 (slow)"
            )
    return wanted


@torch.no_grad()
def attributions(f: Tensor, head: Head, steps: int, backend: str) -> Tensor:
    """Eq. 8: integrated gradients of both logits from a zero baseline, as [2, B, D].

    The paper attributes the probabilities. Two of those sum to one, so A0 = -A1 and Eq. 9 would select nothing.
    """
    _check(f, head, backend)
    path = reference.quadrature(steps, f.device)
    if backend == "triton":
        from . import integrated_gradients

        return integrated_gradients.attributions(f, head, path)
    with torch.autocast(f.device.type, enabled=False):
        return reference.attributions(f, head, path)


@torch.no_grad()
def less_discriminative_mask(f: Tensor, head: Head, steps: int, backend: str) -> Tensor:
    """Eq. 9: true where an element of f pushes both logits the same way, as [B, D]. A constant to autograd."""
    _check(f, head, backend)
    path = reference.quadrature(steps, f.device)
    if backend == "triton":
        from . import integrated_gradients

        return integrated_gradients.less_discriminative_mask(f, head, path)
    with torch.autocast(f.device.type, enabled=False):
        return reference.less_discriminative_mask(f, head, path)


def unlearning_loss(f: Tensor, mask: Tensor, head: Head, backend: str) -> Tensor:
    """Eq. 11: mean cross-entropy of head(f∘mask) against the uniform distribution, with gradients to f and the head."""
    _check(f, head, backend)
    if mask.shape != f.shape or mask.dtype != torch.bool:
        raise ValueError(f"the mask must be boolean and {list(f.shape)}, not {mask.dtype} and {list(mask.shape)}")
    if backend == "triton":
        from . import unlearning

        return unlearning.unlearning_loss(f, mask, head)
    with torch.autocast(f.device.type, enabled=False):
        return reference.unlearning_loss(f, mask, head)


def _check(f: Tensor, head: Head, backend: str) -> None:
    """A kernel given the wrong shape would read past a tensor's end instead of failing."""
    if backend not in ("triton", "torch"):
        raise ValueError(f"there is no backend {backend!r} here: pass what `choose` returns")
    if f.ndim != 2 or f.numel() == 0:
        raise ValueError(f"the features must be a non-empty [B, D], not {list(f.shape)}")
    (B, D), H = f.shape, head.b1.numel()
    shapes = [tuple(tensor.shape) for tensor in head]
    if H == 0 or shapes != [(H, D), (H,), (2, H), (2,)]:
        raise ValueError(f"the head must be (H, {D}), (H,), (2, H) and (2,) with H at least 1, not {shapes}")
    if max(B * D, B * H, H * D) > MAX_ELEMENTS:
        raise ValueError(f"a matrix may hold {MAX_ELEMENTS:,} elements, but B, D, H = {B}, {D}, {H}: split the batch")
