"""The encoder's matrix products in 8-bit integers, through oneDNN, which ships inside torch."""

from typing import cast

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from minicontiguard.bert import Layer
from minicontiguard.model import Model

ZERO = 128  # activations are unsigned bytes, and this one means 0
WEIGHT_STEPS = 63  # not 127: without VNNI two products are summed in 16 bits, and 2 * 255 * 63 just fits
TINY = 1e-12


def is_supported() -> bool:
    return torch.backends.mkldnn.is_available() and bool(torch.cpu.get_capabilities().get("avx2"))


def spare_rows(tokens: int) -> int:
    """oneDNN compiles and keeps code for each shape that it meets, so it is given few."""
    return -tokens % (8 if tokens < 128 else 64)


class Int8Linear(nn.Module):
    """Each row of the weights and each token has a scale of its own, so no text affects its neighbours' rounding."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        weight, self.bias = linear.weight.detach(), linear.bias.detach()
        self.scales = weight.abs().amax(1).clamp(min=TINY) / WEIGHT_STEPS
        self.zeros = torch.zeros(len(weight), dtype=torch.long)
        self.packed = torch.ops.onednn.qlinear_prepack((weight / self.scales[:, None]).round().to(torch.int8), None)
        self.offset = torch.tensor(ZERO + 0.5)  # the half makes truncation round

    def forward(self, x: Tensor) -> Tensor:
        tokens, width = x.shape
        scale = x.abs().amax(1, keepdim=True).clamp_(min=TINY).div_(127)  # [N, 1]
        rounded = torch.empty(tokens + spare_rows(tokens), width, dtype=torch.uint8)
        rounded[:tokens] = torch.addcmul(self.offset, x, scale.reciprocal())
        y = torch.ops.onednn.qlinear_pointwise(
            rounded, 1.0, ZERO, self.packed, self.scales, self.zeros, None, 1.0, 0, torch.float32, "none", [], ""
        )[:tokens]
        return torch.addcmul(self.bias, y, scale, out=y)


class Int8Layer(Layer):
    """It takes over a layer's weights, and can only score."""

    def __init__(self, layer: Layer) -> None:
        nn.Module.__init__(self)
        self.heads = layer.heads
        for name, child in layer.named_children():
            self.add_module(name, Int8Linear(child) if isinstance(child, nn.Linear) else child)

    def feed_forward(self, x: Tensor) -> Tensor:
        return super().feed_forward(F.pad(x, (0, 0, 0, spare_rows(len(x)))))[: len(x)]  # GELU is oneDNN's too

    def attend(self, x: Tensor, mask: Tensor, real: Tensor, prefix: Tensor | None) -> Tensor:
        """Without padding, which would change the order of a text's sums: rounding to int8 magnifies the last bit."""
        lengths, texts = mask.sum(1).unique_consecutive(return_counts=True)
        mixed = []
        for qkv, length in zip(self.qkv(x).split((lengths * texts).tolist()), lengths.tolist(), strict=True):
            q, k, v = qkv.view(-1, length, 3, self.heads, x.shape[1] // self.heads).permute(2, 0, 3, 1, 4)
            mixed.append(F.scaled_dot_product_attention(q, k, v).transpose(1, 2).reshape(len(qkv), -1))
        return torch.cat(mixed)


def quantised(model: Model) -> Model:
    """The model, changed in place."""
    model.encoder.layers = nn.ModuleList(Int8Layer(cast(Layer, layer)) for layer in model.encoder.layers)
    return model
