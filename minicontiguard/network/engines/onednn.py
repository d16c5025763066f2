"""The encoder's matrix products in bfloat16 or in 8-bit integers, through oneDNN, which ships inside torch."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial
from itertools import groupby
from typing import cast

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from minicontiguard.network.batches import CPU_GRID, Tokens, rounded_up
from minicontiguard.network.bert import Layer, Steering
from minicontiguard.network.engines.eager import TorchEngine, TorchSpeller
from minicontiguard.network.model import Head, Model
from minicontiguard.network.speller import Speller
from minicontiguard.system.terminal import say

ZERO = 128  # activations are unsigned bytes, and this one means 0
ROUNDER = 2.0**23  # added to a float32, it leaves the nearest whole number in the low bits
TOKEN_STEPS = 127
WEIGHT_STEPS = 63  # not 127: without VNNI two products are summed in 16 bits, and 2 * 255 * 63 just fits
TINY = 1e-12
USUAL_ROWS = 256  # that weights are laid out for
LARGEST_BLOCK = 31 << 20  # bytes: glibc takes no notice of 32 MiB or more


class FloatProduct:
    """A linear layer that can only score. Even in float32, it may take half of the time that torch's own does."""

    def __init__(self, weight: Tensor, bias: Tensor | None = None, dtype: torch.dtype = torch.float32) -> None:
        self.dtype = dtype
        self.weight = torch.ops.mkldnn._reorder_linear_weight(weight.to(dtype), USUAL_ROWS)
        self.bias = None if bias is None else bias.to(dtype)

    def __call__(self, x: Tensor, gelu: bool = False) -> Tensor:
        activation, approximation = ("gelu", "none") if gelu else ("none", "")
        linear = torch.ops.mkldnn._linear_pointwise.default
        return linear(x.to(self.dtype), self.weight, self.bias, activation, [], approximation)

    __rmatmul__ = __call__  # so that it can stand in for a matrix


def in_steps(weight: Tensor) -> tuple[Tensor, Tensor]:
    """A matrix as whole numbers, and the size of a step in each of its rows."""
    step_sizes = weight.abs().amax(1).clamp(min=TINY) / WEIGHT_STEPS
    return (weight / step_sizes[:, None]).round(), step_sizes


@torch.no_grad()
def round_to_steps(layers: nn.Module) -> None:
    """After this the int8 engine has the same weights as the others, and rounds only the tokens' states."""
    for module in layers.modules():
        if isinstance(module, nn.Linear):
            steps, step_sizes = in_steps(module.weight)
            module.weight.copy_(steps * step_sizes[:, None])


class Int8Product:
    """Each row of the weights and each token has a scale of its own, so no text affects its neighbours' rounding."""

    dtype = torch.float32  # of its inputs and outputs

    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        self.bias = bias
        steps, step_sizes = in_steps(weight)
        packed = torch.ops.onednn.qlinear_prepack(steps.char(), None)
        scales = step_sizes / TOKEN_STEPS
        shift = -ZERO * steps.sum(1) * scales  # takes ZERO out again, sooner than oneDNN's own zero point does
        self.weights = packed, scales, torch.zeros(len(weight), dtype=torch.long), shift
        self.offset = torch.full_like(weight[0], ROUNDER + ZERO)

    def __call__(self, x: Tensor, gelu: bool = False) -> Tensor:
        """Results overwrite what is spent, since fresh memory costs more than the arithmetic."""
        sizes = x.abs()
        peaks = sizes.amax(1, keepdim=True)  # [N, 1]. A row of zeros gives any bytes, which its peak of 0 then cancels
        rounded = torch.addcdiv(self.offset, x, peaks, value=TOKEN_STEPS, out=sizes).view(torch.int32).byte()
        y = torch.ops.onednn.qlinear_pointwise(rounded, 1.0, 0, *self.weights, 1.0, 0, torch.float32, "none", [], "")
        torch.addcmul(self.bias, y, peaks, out=y)
        return torch.ops.aten.gelu_(y) if gelu else y


Products = Callable[[Tensor, Tensor], FloatProduct | Int8Product]  # from a linear layer's weight and bias

# The two are about as fast, and bfloat16 rounds far less.
ENGINES: dict[str, Products] = {"bfloat16": partial(FloatProduct, dtype=torch.bfloat16), "int8": Int8Product}


def has_instructions(name: str) -> bool:
    """The processor must have them, and `ONEDNN_MAX_CPU_ISA` must not keep oneDNN from them."""
    if not (torch.backends.mkldnn.is_available() and torch.cpu.get_capabilities().get("avx2")):
        return False
    return name == "int8" or (cpu_has_bfloat16() and torch.ops.mkldnn._is_mkldnn_bf16_supported())


def cpu_has_bfloat16() -> bool:
    capabilities = torch.cpu.get_capabilities()
    return bool(capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))


@cache
def works(name: str) -> bool:
    """oneDNN's operators are private to torch and differ by processor, so they are tried against float32 first."""
    if not has_instructions(name):
        return False
    weight, bias = torch.arange(32 * 64).view(32, 64).sin(), torch.ones(32)
    x = torch.cat([weight[:7], torch.ones(1, 64)])
    try:
        found = [each(weight, bias)(x, gelu=True).float() for each in (ENGINES[name], FloatProduct)]
        agrees = all(each.allclose(F.gelu(F.linear(x, weight, bias)), atol=0.3) for each in found)
    except (AttributeError, RuntimeError):
        agrees = False
    if not agrees:
        say(f"This torch's {name} operators are missing or disagree with float32, so scoring does without them.")
    return agrees


def keep_freed_memory() -> None:
    """glibc holds on to twice the largest block that was ever freed. With less, each batch waits for fresh pages."""
    np.empty(LARGEST_BLOCK, np.uint8)


class OneDnnLayer(nn.Module):
    """A `Layer` that can only score. Its attention stays in float32, which is also faster for short rows."""

    def __init__(self, layer: Layer, product: Products) -> None:
        super().__init__()
        self.heads, self.attention_norm, self.norm = layer.heads, layer.attention_norm, layer.norm
        linears = layer.qkv, layer.attention_out, layer.up, layer.down
        self.qkv, self.attention_out, self.up, self.down = (product(each.weight, each.bias) for each in linears)

    def forward(self, x: Tensor, tokens: Tokens, steering: Steering) -> Tensor:
        x = x.to(self.qkv.dtype)
        x = self.attention_norm(self.attention_out(self.attend(x, tokens)).add_(x))
        return self.norm(self.down(self.up(x, gelu=True)).add_(x)).float()

    def attend(self, x: Tensor, tokens: Tokens) -> Tensor:
        qkv = tokens.pad(self.qkv(x)).unflatten(2, (3, self.heads, -1))  # [B, T, 3, heads, _]
        if len(tokens.rows) == 1:
            return tokens.pack(attention(qkv, tokens.mask).flatten(2))
        mixed = torch.zeros_like(qkv[:, :, 0])
        for part in padded_alike(tokens):
            mixed[part] = attention(qkv[part], tokens.mask[part])
        return tokens.pack(mixed.flatten(2))


def attention(qkv: Tensor, mask: Tensor) -> Tensor:
    """[B, T, heads, _], from the queries, keys and values [B, T, 3, heads, _]."""
    q, k, v = qkv.float().permute(2, 0, 3, 1, 4)
    return F.scaled_dot_product_attention(q, k, v, mask[:, None, None]).transpose(1, 2)


def padded_alike(tokens: Tokens) -> Iterator[tuple[slice, slice]]:
    """Parts of [B, T] that pad each row as it would be alone. More would reorder its sums, which rounding magnifies."""
    start, width_step = 0, CPU_GRID[0]
    for length, rows in groupby(tokens.rows, lambda row: rounded_up(len(row), width_step)):
        stop = start + len(list(rows))
        yield slice(start, stop), slice(length)
        start = stop


class OneDnnHead(Head):
    def __init__(self, head: Head) -> None:
        nn.Module.__init__(self)
        self.product, self.second = FloatProduct(head.first.weight, head.first.bias), head.second

    def hidden(self, f: Tensor) -> Tensor:
        return self.product(f, gelu=True)


class OneDnnSpeller(TorchSpeller):
    def __init__(
        self, weights: Mapping[str, np.ndarray], costs: Mapping[str, float], keys: np.ndarray, device: torch.device
    ) -> None:
        super().__init__(weights, costs, keys, device)
        self.placed_weights["first"] = FloatProduct(self.placed_weights["first"].T)
        if self.words:  # oneDNN takes no empty matrix
            self.columns = FloatProduct(self.columns.T)


class OneDnnEngine(TorchEngine):
    @classmethod
    def of(cls, model: Model, name: str) -> "OneDnnEngine":
        """It takes the model over."""
        product = ENGINES[name]
        keep_freed_memory()
        model.requires_grad_(False)
        model.encoder.layers = nn.ModuleList(OneDnnLayer(cast(Layer, layer), product) for layer in model.encoder.layers)
        for part, module in list(model.named_children()):
            if isinstance(module, Head):
                setattr(model, part, OneDnnHead(module))
        return cls(model)

    def own_speller(self, speller: Speller) -> Speller:
        return OneDnnSpeller(speller.weights, speller.costs, speller.keys, self.model.device)
