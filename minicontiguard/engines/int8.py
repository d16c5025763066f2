"""The encoder's matrix products in 8-bit integers, through oneDNN, which ships inside torch."""

import torch
from torch import Tensor, nn

from minicontiguard.model import Model

ZERO = 128  # activations are unsigned bytes, and this one means 0
WEIGHT_STEPS = 63  # not 127: without VNNI two products are summed in 16 bits, and 2 * 255 * 63 just fits
TINY = 1e-12


def is_supported() -> bool:
    return torch.backends.mkldnn.is_available() and bool(torch.cpu.get_capabilities().get("avx2"))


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
        spare = -tokens % (8 if tokens < 128 else 64)  # oneDNN compiles and keeps code for each shape, so use few
        rounded = torch.empty(tokens + spare, width, dtype=torch.uint8)
        rounded[:tokens] = torch.addcmul(self.offset, x, scale.reciprocal())
        y = torch.ops.onednn.qlinear_pointwise(
            rounded, 1.0, ZERO, self.packed, self.scales, self.zeros, None, 1.0, 0, torch.float32, "none", [], ""
        )[:tokens]
        return torch.addcmul(self.bias, y, scale, out=y)


def quantised(model: Model) -> Model:
    """The model, changed in place so that it can only score."""
    for layer in model.encoder.layers:
        for name, child in layer.named_children():
            if isinstance(child, nn.Linear):
                setattr(layer, name, Int8Linear(child))
    return model
