"""The equations that the paper prints, and what was built in their place. Eq. 8-9 are with the kernels' tests."""

import math

import numpy as np
import pytest
import torch
import torch.nn.functional as F

from minicontiguard.methods.clusters import herd
from minicontiguard.methods.dyndetect import alignment_loss
from minicontiguard.methods.supervision import classification
from minicontiguard.network.model import CooperationGate, Head
from minicontiguard.network.samples import collate_labelled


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


def gelu(x):
    return x * (1 + np.vectorize(math.erf)(x / math.sqrt(2))) / 2


def test_the_loss_is_eq_13_worked_out_in_numpy(moments, three):
    *_, trainer = moments("contiguard", more_weight=0.3, less_weight=0.7, align_weight=2.0, epochs=3)
    method, model = trainer.method, trainer.model
    samples = trainer.preparer.samples(three.domains[2].train[:6] + method.memory[2:4])
    batch = collate_labelled(samples, model.device, replayed=[2, 3])
    model.head.second.weight.data *= 5  # near logits of 0, every mask gives a loss of about ln 2
    f, labels, old = (x.detach().double().cpu().numpy() for x in (model.features(batch), batch.labels, method.f_old))
    w1, b1, w2, b2 = (weight.detach().double().cpu().numpy() for weight in model.head.weights)

    def logits(x):
        return gelu(x @ w1.T + b1) @ w2.T + b2

    def surprise(z, classes):
        return np.mean(np.logaddexp.reduce(z, 1) - z[np.arange(len(z)), np.array(classes, int)])

    def undecided(x):
        return (surprise(logits(x), [0] * 8) + surprise(logits(x), [1] * 8)) / 2

    nudges = 1e-6 * np.eye(f.shape[1])  # Eq. 8, by finite differences at the midpoints of 64 steps
    slopes = [
        (logits(beta * f[:, None] + nudges) - logits(beta * f[:, None])) / 1e-6 for beta in np.arange(0.5, 64) / 64
    ]
    less = (f[:, :, None] * np.mean(slopes, 0)).prod(2) > 0  # Eq. 9
    unit, old = (x / np.linalg.norm(x, axis=1, keepdims=True) for x in (f, old))
    wanted = {
        "cls": surprise(logits(f), labels),
        "more": surprise(logits(-f), labels),
        "less": undecided(f * less),
        "align": surprise(unit[-2:] @ old.T, [2, 3]),
        "masked": less.mean(),
    }
    terms = method.loss(batch)
    assert abs(undecided(f * less) - undecided(f * ~less)) > 0.01
    assert {name: terms[name].item() for name in wanted} == pytest.approx(wanted, abs=3e-3)
    assert abs(wanted["more"] - wanted["cls"]) > 0.01 and abs(wanted["masked"] - 0.5) > 0.01
    total = wanted["cls"] + terms["fine"].item() + 0.3 * wanted["more"] + 0.7 * wanted["less"] + 2 * wanted["align"]
    assert method.total(terms).item() == pytest.approx(total, abs=3e-3)


def test_the_detector_is_a_running_average_of_weights_that_train_on_unaveraged(moments, monkeypatch):
    steps, starts, ends = moments("contiguard", uptake=0.25), [], []
    trainer = next(steps)
    weight, fit = trainer.model.head.first.weight, trainer.fit

    def watched(*arguments):
        starts.append(weight.detach().clone())
        progress = fit(*arguments)
        ends.append(weight.detach().clone())
        return progress

    monkeypatch.setattr(trainer, "fit", watched)
    list(steps)
    assert starts[1].equal(ends[0]) and starts[2].equal(ends[1]) and not ends[1].allclose(ends[2])
    torch.testing.assert_close(weight, 0.75**2 * ends[0] + 0.75 * 0.25 * ends[1] + 0.25 * ends[2])


def test_a_label_that_denies_only_hate_is_the_chance_of_not_being_both_toxic_and_hateful():
    z = torch.tensor([[2.0, 0, 0, 0, 0, -1.0]] * 3)
    labels, hate_only = torch.tensor([0, 1, 0]), torch.tensor([True, False, False])
    toxic, hate = 1 / (1 + math.exp(-2)), 1 / (1 + math.exp(1))
    wanted = -(math.log(1 - toxic * hate) + math.log(toxic) + math.log(1 - toxic)) / 3
    assert classification(z, labels, torch.full((3, 5), -1), hate_only)["cls"].item() == pytest.approx(wanted)


def test_herding_picks_from_each_cluster_in_proportion():
    torch.manual_seed(0)
    clusters = torch.tensor([0] * 60 + [1] * 30 + [2] * 10)
    picks = herd(F.one_hot(clusters) + 0.01 * torch.randn(100, 3), 10)
    assert len(set(picks)) == 10
    assert clusters[picks].bincount().tolist() == [6, 3, 1]
