"""A thinner encoder. Many of a layer's attention heads are alike, and so are many of its feed-forward units.

Both feed a linear map. The most telling are kept, and that map is refitted to give what all of them gave on a sample.
Shapes: N tokens, D hidden width, U inputs of such a map, in G groups of S. A head is a group, and so is a single unit.
"""

from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import Tensor, nn

from minicontiguard.network.batches import Tokens
from minicontiguard.network.bert import Bert, Layer, Steering

RIDGE = 1e-3  # of the mean variance, so that an input which the sample hardly wakes gets no huge weights


@torch.no_grad()
def narrow(encoder: Bert, heads: int, units: int, sample: Sequence[Tokens]) -> None:
    """Keep so many attention heads and feed-forward units in each layer."""
    config = encoder.config
    states = [encoder.first_states(tokens) for tokens in sample]
    for layer in encoder.layers:
        assert isinstance(layer, Layer)
        if heads < config.heads:
            mixed = inputs_of(layer.attention_out, layer, states, sample)
            kept, layer.attention_out = refitted(layer.attention_out, mixed, heads, config.head_size)
            kept_in_qkv = torch.cat([kept + part * mixed.shape[1] for part in range(3)])
            layer.qkv, layer.heads = with_outputs(layer.qkv, kept_in_qkv), heads
        if units < config.intermediate_size:
            kept, layer.down = refitted(layer.down, inputs_of(layer.down, layer, states, sample), units, size=1)
            layer.up = with_outputs(layer.up, kept)
        states = [layer(x, tokens, Steering()) for x, tokens in zip(states, sample, strict=True)]
    encoder.config = replace(config, kept_heads=heads, intermediate_size=units)


def inputs_of(module: nn.Module, layer: Layer, states: Sequence[Tensor], sample: Sequence[Tokens]) -> Tensor:
    """[N, U], from the states that enter the module's layer."""
    found: list[Tensor] = []
    with module.register_forward_pre_hook(lambda _, inputs: found.extend(inputs)):
        for x, tokens in zip(states, sample, strict=True):
            layer(x, tokens, Steering())
    return torch.cat(found)


def refitted(whole: nn.Linear, inputs: Tensor, groups: int, size: int) -> tuple[Tensor, nn.Linear]:
    """Which inputs are kept, and the map from those alone that comes nearest to the whole one, by least squares."""
    means, covariance = inputs.mean(0), inputs.T.cov()
    with_output = covariance @ whole.weight.T  # [U, D]
    covariance += RIDGE * covariance.diagonal().mean() * torch.eye(len(covariance))
    kept = most_telling(groups, size, covariance, with_output)

    weight = torch.linalg.solve(covariance[kept][:, kept], with_output[kept]).T
    return kept, linear(weight, whole(means) - weight @ means[kept])


def most_telling(count: int, size: int, covariance: Tensor, with_output: Tensor) -> Tensor:
    """Forward selection: each time, the group that explains most of what those before it leave unexplained."""
    covariance, with_output = covariance.clone(), with_output.clone()
    groups = torch.arange(len(covariance)).view(-1, size)  # [G, S]
    is_kept = torch.zeros(len(groups), dtype=torch.bool)
    for _ in range(count):
        others = groups[~is_kept]
        precisions = covariance[others[:, :, None], others[:, None]].inverse()  # [G, S, S]
        explained = (precisions @ with_output[others] * with_output[others]).sum((1, 2))
        best = others[explained.argmax()]
        is_kept[best[0] // size] = True
        slopes = covariance[:, best] @ precisions[explained.argmax()]  # [U, S]: of every input on that group
        with_output.addmm_(slopes, with_output[best], alpha=-1)
        covariance.addmm_(slopes, covariance[best], alpha=-1)
    return groups[is_kept].flatten()


def with_outputs(whole: nn.Linear, kept: Tensor) -> nn.Linear:
    return linear(whole.weight[kept], whole.bias[kept])


def linear(weight: Tensor, bias: Tensor) -> nn.Linear:
    module = nn.Linear(weight.shape[1], weight.shape[0], device="meta")
    module.weight, module.bias = nn.Parameter(weight.contiguous()), nn.Parameter(bias)
    return module
