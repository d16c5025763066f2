"""A thinner encoder. Two thirds of a layer's weights are in its feed-forward block, and many of its units are alike.

Shapes: N tokens, D hidden width, U units of a feed-forward block.
"""

from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import Tensor, nn

from minicontiguard.network.batches import Tokens
from minicontiguard.network.bert import Bert, Layer, Steering

RIDGE = 1e-3  # of the mean variance, so that a unit which the sample hardly wakes gets no huge weights


@torch.no_grad()
def narrow(encoder: Bert, units: int, sample: Sequence[Tokens]) -> None:
    """Keep so many units of each feed-forward block, and refit them to give what all gave on the sample."""
    states = [encoder.first_states(tokens) for tokens in sample]
    for layer in encoder.layers:
        assert isinstance(layer, Layer)
        narrow_layer(layer, units, activations(layer, states, sample))
        states = [layer(x, tokens, Steering()) for x, tokens in zip(states, sample, strict=True)]
    encoder.config = replace(encoder.config, intermediate_size=units)


def activations(layer: Layer, states: Sequence[Tensor], sample: Sequence[Tokens]) -> Tensor:
    """[N, U], from the states that enter the layer."""
    found: list[Tensor] = []
    with layer.down.register_forward_pre_hook(lambda _, inputs: found.extend(inputs)):
        for x, tokens in zip(states, sample, strict=True):
            layer(x, tokens, Steering())
    return torch.cat(found)


def narrow_layer(layer: Layer, units: int, activations: Tensor) -> None:
    means, covariance = activations.mean(0), activations.T.cov()
    with_outputs = covariance @ layer.down.weight.T  # [U, D]
    covariance += RIDGE * covariance.diagonal().mean() * torch.eye(len(covariance))
    kept = most_telling(units, covariance, with_outputs)

    down = torch.linalg.solve(covariance[kept][:, kept], with_outputs[kept]).T  # least squares
    down_bias = layer.down(means) - down @ means[kept]
    layer.up, layer.down = linear(layer.up.weight[kept], layer.up.bias[kept]), linear(down, down_bias)


def most_telling(count: int, covariance: Tensor, with_outputs: Tensor) -> list[int]:
    """Forward selection: each time, the unit that explains most of what those before it leave unexplained."""
    covariance, with_outputs = covariance.clone(), with_outputs.clone()
    kept: list[int] = []
    for _ in range(count):
        explained = with_outputs.square().sum(1) / covariance.diagonal()
        explained[kept] = -torch.inf
        best = int(explained.argmax())
        kept.append(best)
        slopes = covariance[best] / covariance[best, best]  # of every unit on that one
        with_outputs.addr_(slopes, with_outputs[best].clone(), alpha=-1)
        covariance.addr_(slopes, covariance[best].clone(), alpha=-1)
    return sorted(kept)


def linear(weight: Tensor, bias: Tensor) -> nn.Linear:
    module = nn.Linear(weight.shape[1], weight.shape[0], device="meta")
    module.weight, module.bias = nn.Parameter(weight.contiguous()), nn.Parameter(bias)
    return module
