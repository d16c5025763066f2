"""The equations that the paper prints, and what was built in their place. Eq. 8-9 are with the kernels' tests."""

import math

import numpy as np
import pytest
import torch
import torch.nn.functional as F

from minicontiguard.methods.clusters import herd
from minicontiguard.methods.dyndetect import alignment_loss
from minicontiguard.network.model import CooperationGate, Head


def test_the_gate_is_eq_6_and_7():
    torch.manual_seed(0)
    gate = CooperationGate(7).double()
    x_p, x_a = np.random.default_rng(0).normal(size=(2, 7))
    kernel, bias, w_g, b_g = (parameter.detach().numpy() for parameter in gate.parameters())
    w = 1 / (1 + np.exp(-(w_g @ (np.correlate((x_p - x_a) ** 2, kernel.ravel(), "same") + bias) + b_g)))
    f = gate(torch.tensor(x_p)[None], torch.tensor(x_a)[None])
    np.testing.assert_allclose(f.detach()[0], (x_p + w * x_a) / (1 + w))


def flip_losses(head):
    """L_cls and L_more, averaged, after minimising both on separable features."""
    labels = torch.arange(64) % 2
    f = 2 * F.one_hot(labels, 8) + 0.1 * torch.randn(64, 8)
    optimiser = torch.optim.Adam(head.parameters(), 0.05)
    for _ in range(100):
        loss = (F.cross_entropy(head(f), labels) + F.cross_entropy(head(-f), labels)) / 2
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
    return loss.item()


def test_eq_10_stalls_with_the_printed_linear_head_and_not_with_ours():
    torch.manual_seed(0)
    assert flip_losses(torch.nn.Linear(8, 2)) > 0.68
    assert flip_losses(Head(8, 16)) < 0.01


def test_eq_12_as_printed_cannot_tell_aligned_from_opposed_and_ours_can():
    old, own = torch.eye(5), torch.arange(5)

    def printed(current):
        return -F.cosine_similarity(old, current).log_softmax(0).mean().item()

    assert printed(old) == pytest.approx(printed(-old)) == math.log(5)
    assert alignment_loss(old, old, own).item() == pytest.approx(math.log(math.e + 4) - 1)
    assert alignment_loss(-old, old, own).item() == pytest.approx(math.log(1 / math.e + 4) + 1)
    assert alignment_loss(old[[3, 1]], old, own[[3, 1]]).item() == pytest.approx(math.log(math.e + 4) - 1)


def test_herding_picks_from_each_cluster_in_proportion():
    torch.manual_seed(0)
    clusters = torch.tensor([0] * 60 + [1] * 30 + [2] * 10)
    picks = herd(F.one_hot(clusters) + 0.01 * torch.randn(100, 3), 10)
    assert len(set(picks)) == 10
    assert clusters[picks].bincount().tolist() == [6, 3, 1]
