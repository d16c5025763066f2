"""The encoder's matrix products in 8-bit integers, through oneDNN, which ships inside torch."""

from collections.abc import Iterator
from functools import cache
from itertools import groupby
from typing import cast

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from minicontiguard.network.batches import Tokens
from minicontiguard.network.bert import Layer, Steering
from minicontiguard.network.model import Model
from minicontiguard.system.terminal import say

ZERO = 128  # activations are unsigned bytes, and this one means 0
ROUNDER = 2.0**23  # added to a float32, it leaves the nearest whole number in the low bits
TOKEN_STEPS = 127
WEIGHT_STEPS = 63  # not 127: without VNNI two products are summed in 16 bits, and 2 * 255 * 63 just fits
TINY = 1e-12


@cache
def works() -> bool:
    """oneDNN's operators are private to torch and differ by processor, so they are tried against float32 first."""
    if not (torch.backends.mkldnn.is_available() and torch.cpu.get_capabilities().get("avx2")):
        return False
    linear = nn.utils.skip_init(nn.Linear, 64, 32).requires_grad_(False)
    linear.weight.copy_(torch.arange(32 * 64).view(32, 64).sin())
    linear.bias.fill_(1)
    x = torch.cat([linear.weight[:7], torch.ones(1, 64)])
    try:
        agrees = Int8Linear(linear)(x).allclose(linear(x), atol=0.3)
    except (AttributeError, RuntimeError):
        agrees = False
    if not agrees:
        say("This torch's int8 operators are missing or disagree with float32, so scoring uses float32.")
    return agrees


class Int8Linear(nn.Module):
    """Each row of the weights and each token has a scale of its own, so no text affects its neighbours' rounding."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        weight, self.bias = linear.weight.detach(), linear.bias.detach()
        step_sizes = weight.abs().amax(1).clamp(min=TINY) / WEIGHT_STEPS
        steps = (weight / step_sizes[:, None]).round()
        packed = torch.ops.onednn.qlinear_prepack(steps.char(), None)
        scales = step_sizes / TOKEN_STEPS
        shift = -ZERO * steps.sum(1) * scales  # takes ZERO out again, sooner than oneDNN's own zero point does
        self.weights = packed, scales, torch.zeros(len(weight), dtype=torch.long), shift
        self.offset = torch.full_like(weight[0], ROUNDER + ZERO)

    def forward(self, x: Tensor) -> Tensor:
        """Results overwrite what is spent, since fresh memory costs more than the arithmetic."""
        sizes = x.abs()
        peaks = sizes.amax(1, keepdim=True)  # [N, 1]. A row of zeros gives any bytes, which its peak of 0 then cancels
        rounded = torch.addcdiv(self.offset, x, peaks, value=TOKEN_STEPS, out=sizes).view(torch.int32).byte()
        y = torch.ops.onednn.qlinear_pointwise(rounded, 1.0, 0, *self.weights, 1.0, 0, torch.float32, "none", [], "")
        return torch.addcmul(self.bias, y, peaks, out=y)


def spare_rows(count: int) -> int:
    """oneDNN keeps code for each shape that it meets, so counts are rounded up, and the larger ones further."""
    step = 8 if count < 128 else 32
    return -count % step


class Int8Layer(nn.Module):
    """A `Layer` that can only score."""

    def __init__(self, layer: Layer) -> None:
        super().__init__()
        self.heads, self.attention_norm, self.norm = layer.heads, layer.attention_norm, layer.norm
        self.qkv, self.attention_out = Int8Linear(layer.qkv), Int8Linear(layer.attention_out)
        self.up, self.down = Int8Linear(layer.up), Int8Linear(layer.down)

    def forward(self, x: Tensor, tokens: Tokens, steering: Steering) -> Tensor:
        count = len(x)
        spare = spare_rows(count)
        x = F.pad(x, (0, 0, 0, spare)) if spare else x
        mixed = list(self.attend(self.qkv(x), tokens))
        x = self.attention_norm(self.attention_out(torch.cat([*mixed, x.new_zeros(spare, mixed[0].shape[1])])).add_(x))
        inner = torch.ops.aten.gelu_(self.up(x))
        return self.norm(self.down(inner).add_(x))[:count]

    def attend(self, qkv: Tensor, tokens: Tokens) -> Iterator[Tensor]:
        """Without padding, which would change the order of a text's sums: rounding to int8 magnifies the last bit."""
        start = 0
        for length, rows in groupby(tokens.rows, len):
            stop = start + length * len(list(rows))
            alike = qkv[start:stop].unflatten(0, (-1, length)).unflatten(2, (3, self.heads, -1))
            q, k, v = alike.permute(2, 0, 3, 1, 4)  # each [rows, heads, length, _]
            yield F.scaled_dot_product_attention(q, k, v).transpose(1, 2).reshape(stop - start, -1)
            start = stop


def quantise(model: Model) -> None:
    model.encoder.layers = nn.ModuleList(Int8Layer(cast(Layer, layer)) for layer in model.encoder.layers)
