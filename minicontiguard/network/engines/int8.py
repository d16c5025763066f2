"""The encoder's matrix products in 8-bit integers, through oneDNN, which ships inside torch."""

from collections.abc import Iterator
from typing import cast

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from minicontiguard.network.bert import Layer, Steering
from minicontiguard.network.model import Model

ZERO = 128  # activations are unsigned bytes, and this one means 0
ROUNDER = 2.0**23  # added to a float32, it leaves the nearest whole number in the low bits
WEIGHT_STEPS = 63  # not 127: without VNNI two products are summed in 16 bits, and 2 * 255 * 63 just fits
POINTWISE = ([1, 1], [0, 0], [1, 1], 1)  # a convolution's stride, padding, dilation and groups
TINY = 1e-12


def is_supported() -> bool:
    return torch.backends.mkldnn.is_available() and bool(torch.cpu.get_capabilities().get("avx2"))


class Int8Linear(nn.Module):
    """Each row of the weights and each token has a scale of its own, so no text affects its neighbours' rounding.

    It is a 1 × 1 convolution, for which oneDNN packs the weights once. Its matrix product packs them at every call.
    """

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        weight, self.bias = linear.weight.detach(), linear.bias.detach()
        scales = weight.abs().amax(1).clamp(min=TINY) / WEIGHT_STEPS
        steps = (weight / scales[:, None]).round()
        packed = torch.ops.onednn.qconv_prepack(steps.char()[..., None, None], scales, 1.0, 0, *POINTWISE, None)
        shift = -ZERO * steps.sum(1) * scales  # takes ZERO out again, sooner than oneDNN's own zero point does
        self.weights = packed, scales, torch.zeros(len(weight), dtype=torch.long), shift
        self.offset = torch.full_like(weight[0], ROUNDER + ZERO)

    def forward(self, x: Tensor) -> Tensor:
        """It overwrites `x`, since fresh memory costs more than the arithmetic."""
        scale = torch.maximum(x.amax(1), -x.amin(1)).clamp_(min=TINY).div_(127)[:, None]  # [N, 1]
        rounded = torch.addcdiv(self.offset, x, scale, out=x).view(torch.int32).byte()
        image = rounded[None, None].permute(0, 3, 1, 2)  # [1, C, 1, N], channels last
        y = torch.ops.onednn.qconv_pointwise(
            image, 1.0, 0, *self.weights, *POINTWISE, 1.0, 0, torch.float32, "none", [], ""
        )[0, :, 0].T
        return torch.addcmul(self.bias, y, scale, out=y)


class Int8Layer(nn.Module):
    """A `Layer` that can only score."""

    def __init__(self, layer: Layer) -> None:
        super().__init__()
        self.heads, self.attention_norm, self.norm = layer.heads, layer.attention_norm, layer.norm
        self.qkv, self.attention_out = Int8Linear(layer.qkv), Int8Linear(layer.attention_out)
        self.up, self.down = Int8Linear(layer.up), Int8Linear(layer.down)

    @torch.inference_mode()
    def forward(self, x: Tensor, mask: Tensor, real: Tensor, steering: Steering) -> Tensor:
        spare = -len(x) % (8 if len(x) < 128 else 32)  # oneDNN keeps code for each shape it meets, so it is given few
        x = F.pad(x, (0, 0, 0, spare))
        mixed = self.attend(self.qkv(x.clone())[: len(real)], mask)
        x = self.attention_norm(self.attention_out(torch.cat([*mixed, x.new_zeros(spare, x.shape[1])])).add_(x))
        inner = torch.ops.aten.gelu_(self.up(x.clone()))
        return self.norm(self.down(inner).add_(x))[: len(real)]

    def attend(self, qkv: Tensor, mask: Tensor) -> Iterator[Tensor]:
        """Without padding, which would change the order of a text's sums: rounding to int8 magnifies the last bit."""
        lengths, texts = mask.sum(1).unique_consecutive(return_counts=True)
        for alike, length in zip(qkv.split((lengths * texts).tolist()), lengths.tolist(), strict=True):
            q, k, v = alike.unflatten(0, (-1, length)).unflatten(2, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
            yield F.scaled_dot_product_attention(q, k, v).transpose(1, 2).reshape(len(alike), -1)


def quantised(model: Model) -> Model:
    """The model, changed in place."""
    model.encoder.layers = nn.ModuleList(Int8Layer(cast(Layer, layer)) for layer in model.encoder.layers)
    return model
