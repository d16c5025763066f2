"""A lesson goes into a few new units of the head, and every weight that was there stays as it is.

This is the idea of Transformer-Patcher (Huang et al., 2023). A unit that is silent on a text leaves its score alone,
so a lesson can be as narrow as its examples, and does not wear away the ones before it.

Shapes: N inputs of the head, d features, K new units.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from minicontiguard.network.model import Head

SHRINKAGE = 0.1  # of the mean variance, added to that of every direction
SHARPNESS = 4  # GELU(4x) / 4 is close to a ReLU, so a unit that is off leaks next to nothing


class PatchedHead(Head):
    def __init__(self, head: Head, units: int, usual_inputs: Tensor) -> None:
        """The new units see their input whitened, so that they learn from what is rare among `usual_inputs` [N, d]."""
        nn.Module.__init__(self)
        self.first, self.second = head.first, head.second
        self.mean, self.whitening = usual_inputs.mean(0), whitening(usual_inputs)
        width = len(self.mean)
        self.unit_weights = nn.Parameter(torch.randn(units, width) / width)
        self.unit_biases = nn.Parameter(torch.zeros(units))
        self.bias_scale = width**0.5  # the length of a whitened input, so that a bias keeps pace with its weights
        self.effects = torch.tensor([1.0, -1.0]).repeat(units // 2) / SHARPNESS  # half raise the logit, half lower it

    def units(self) -> tuple[Tensor, Tensor]:
        """Their weights [K, d] and biases [K] on the input as it comes."""
        weights = self.unit_weights @ self.whitening
        biases = self.bias_scale * self.unit_biases - weights @ self.mean
        return SHARPNESS * weights, SHARPNESS * biases

    def drives(self, x: Tensor) -> Tensor:
        """[N, K]: above 0, how far each new unit moves the logit of toxicity; below, how far it is from firing."""
        return F.linear(x, *self.units()) / SHARPNESS

    def toxicity(self, f: Tensor) -> Tensor:
        return super().toxicity(f) + F.gelu(F.linear(f, *self.units())) @ self.effects[:, None]

    @torch.no_grad()
    def merged(self) -> Head:
        """A plain, wider head that gives the same logit of toxicity."""
        weights, biases = self.units()
        to_classes = torch.stack([torch.zeros_like(self.effects), self.effects])  # [2, K]: harmless, toxic
        wider = Head(self.first.in_features, self.first.out_features + len(biases))
        wider.first.weight.copy_(torch.cat([self.first.weight, weights]))
        wider.first.bias.copy_(torch.cat([self.first.bias, biases]))
        wider.second.weight.copy_(torch.cat([self.second.weight, to_classes], 1))
        wider.second.bias.copy_(self.second.bias)
        return wider


def whitening(x: Tensor) -> Tensor:
    """[d, d]: the inverse square root of the covariance of x [N, d]."""
    variances, directions = torch.linalg.eigh(x.T.cov())
    return directions * (variances + SHRINKAGE * variances.mean()).rsqrt() @ directions.T
