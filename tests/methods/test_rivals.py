"""Each method's defining property, and its mathematics against something independent."""

import itertools
from copy import deepcopy

import numpy as np
import pytest
import torch
import torch.nn.functional as F
import transformers
from captum.attr import ShapleyValues

from minicontiguard.methods import gem
from minicontiguard.methods.clusters import GaussianMixture, exemplars
from minicontiguard.methods.duct import sinkhorn
from minicontiguard.methods.shapley import shapley_values
from minicontiguard.network.batches import Tokens, collate
from minicontiguard.network.bert import Steering, load_bert
from minicontiguard.network.model import Head
from minicontiguard.network.samples import collate_labelled


def weights(module):
    return torch.cat([weight.detach().flatten() for weight in module.parameters()])


def batch_of(trainer, examples):
    return collate_labelled(trainer.preparer.samples(examples), trainer.model.device)


def drift(moments, three, measure, method, **settings):
    """How far `measure` of the model, on the second domain's texts, moves while that domain is learnt."""
    found = [
        measure(trainer.model, batch_of(trainer, three.domains[1].train)).detach()
        for trainer in itertools.islice(moments(method, epochs=8, **settings), 1, 3)
    ]
    return (found[1] - found[0]).square().mean()


def test_lwf_holds_the_outputs_on_the_new_domain(moments, three):
    def outputs(model, batch):
        return model(batch)[:, 0]

    assert drift(moments, three, outputs, "lwf", distil_weight=100) < drift(moments, three, outputs, "stream") / 5


def test_lwfs_term_is_the_cross_entropy_with_the_old_models_softened_outputs(moments, three):
    *_, trainer = moments("lwf", temperature=3.0)
    method, batch = trainer.method, batch_of(trainer, three.domains[0].train[:8])
    for model, bias in [(method.old, 4), (method.model, -2)]:
        model.head.second.bias.data[1] = bias
    old, new = ((model(batch)[:, 0].detach().double() / 3).sigmoid() for model in (method.old, method.model))
    wanted = -(old * new.log() + (1 - old) * (1 - new).log()).mean()
    assert method.loss(batch)["distil"].item() == pytest.approx(wanted.item(), abs=1e-5)


def test_lfl_holds_the_features_and_freezes_the_last_layer_after_the_first_domain(moments, three):
    def features(model, batch):
        return model.head.hidden(model.features(batch))

    assert drift(moments, three, features, "lfl", features_weight=100) < drift(moments, three, features, "stream") / 5
    before, first, *later = [weights(trainer.model.head.second) for trainer in moments("lfl")]
    assert not before.equal(first) and all(map(first.equal, later))


def test_ewcs_fisher_is_the_expected_squared_score(moments, three):
    trainer = next(moments("ewc"))
    samples, weight = trainer.preparer.samples(three.domains[0].train[:3]), trainer.model.head.first.weight
    wanted = 0
    for sample, label in itertools.product(samples, (0, 1)):
        f = trainer.model.features(collate([sample.window], trainer.model.device))
        log_p = trainer.model.head(f).log_softmax(1)[0, label]
        wanted += log_p.exp().item() * torch.autograd.grad(log_p, weight)[0].square() / 3
    torch.testing.assert_close(trainer.method.fisher(samples)["head.first.weight"], wanted, rtol=1e-3, atol=1e-8)


def test_ewc_pulls_as_a_quadratic_for_each_domain_would(moments, three, monkeypatch):
    steps, name, fishers = moments("ewc"), "head.first.weight", []
    method = next(steps).method
    estimate = method.fisher
    monkeypatch.setattr(method, "fisher", lambda samples: fishers.append(estimate(samples)) or fishers[-1])
    anchors = [(trainer := moment).model.head.first.weight.detach().clone() for moment in steps]
    weight = method.model.head.first.weight
    [pull] = torch.autograd.grad(method.loss(batch_of(trainer, three.domains[0].train[:2]))["pull"], weight)
    wanted = sum(fisher[name] * (weight.detach() - anchor) for fisher, anchor in zip(fishers, anchors, strict=True))
    assert wanted.abs().max() > 1e-5
    torch.testing.assert_close(pull, wanted, rtol=1e-3, atol=1e-7)


@pytest.mark.parametrize("seed", range(10))
def test_gem_solves_its_quadratic_programme(seed):
    """By trying every set of unknowns that might be at their bound."""
    rng, margin = np.random.default_rng(seed), seed % 2 / 2
    G, g = rng.normal(size=(4, 9)), 3 * rng.normal(size=9)
    G[0] *= -np.sign(G[0] @ g)
    gram, candidates = G @ G.T + gem.RIDGE * np.eye(4), []
    for free in map(np.array, itertools.product([False, True], repeat=4)):
        v = np.full(4, margin)
        v[free] = np.linalg.solve(gram[np.ix_(free, free)], -(G @ g + gram[:, ~free] @ v[~free])[free])
        candidates += [v] * int(v.min() >= margin)
    best = min(candidates, key=lambda v: v @ gram @ v / 2 + G @ g @ v)
    assert gem.projected(torch.tensor(g), torch.tensor(G), margin).numpy() == pytest.approx(g + best @ G, abs=1e-4)


def test_gems_gradient_opposes_no_memorys(moments, three):
    *_, trainer = moments("gem")
    method, corrected = trainer.method, 0
    memories = [method.memory[:8], method.memory[8:16]]

    def gradient():
        return torch.cat([weight.grad.flatten() for weight in method.model.parameters() if weight.grad is not None])

    def of(examples, sign=1):
        method.model.zero_grad()
        (sign * method.total(method.loss(batch_of(trainer, examples)))).backward()
        return gradient()

    method.total = lambda terms: terms["cls"]
    G = torch.stack([of(memory) for memory in memories])
    for examples, sign in [(memories[0], -1), (memories[1], -1), (three.domains[2].train[:8], 1), (method.memory, 1)]:
        raw = of(examples, sign)
        method.adjust_gradients()
        assert (G @ gradient()).min() > -0.01 * (G @ raw).abs().max()
        assert gradient().equal(raw) == ((G @ raw).min() >= 0)
        corrected += not gradient().equal(raw)
    assert corrected >= 2


@pytest.mark.parametrize("method", ["epi", "soyo"])
def test_experts_move_neither_the_model_nor_each_other_and_texts_find_their_own(moments, three, method):
    states = [(weights((trainer := t).model), deepcopy(t.method.kept)) for t in moments(method, window=64)]
    assert all(states[0][0].equal(model) for model, _ in states)
    first = {name: weight for name, weight in states[1][1].items() if name.startswith("0/")}
    assert all(weight.equal(states[3][1][name]) for name, weight in first.items())
    assert all(weight.abs().max() > 0 for weight in first.values())
    routes = [trainer.method.route(trainer.method.plain_of(domain.test)) for domain in three.domains]
    assert all((own == n).float().mean() > 0.6 for n, own in enumerate(routes))


def test_epi_routes_by_mahalanobis_distance(moments, three):
    *_, trainer = moments("epi")
    method = trainer.method
    classes = [method.plain_of([e for e in d.train if e.label == y]).double() for d in three.domains for y in (0, 1)]
    covariance = torch.cat([own - own.mean(0) for own in classes]).T.cov()
    precision = (covariance + 0.01 * covariance.diag().mean() * torch.eye(32)).inverse()
    plain = method.plain_of([example for domain in three.domains for example in domain.test])
    gaps = plain[:, None] - torch.stack([own.mean(0) for own in classes])
    assert method.route(plain).equal(((gaps @ precision) * gaps).sum(2).argmin(1) // 2)


@torch.no_grad()
def test_a_prefix_is_as_if_more_tokens_had_those_keys_and_values(encoder):
    """In the first layer, the keys and values of further tokens do not depend on the text."""
    ours, theirs = load_bert(encoder, layers=1), transformers.BertModel.from_pretrained(encoder, num_hidden_layers=1)
    ids = torch.tensor([[2, 50, 60, 70, 3, 80, 90]])
    tokens = Tokens.of(ids[:, :5].tolist(), ids.device)
    further, attention = theirs.embeddings(ids)[0, 5:], theirs.encoder.layer[0].attention.self
    prefix = torch.stack([attention.key(further), attention.value(further)])
    got = ours(tokens, steering=[Steering(prefix)])
    torch.testing.assert_close(got, theirs(ids).last_hidden_state[0, :5])
    assert not got.allclose(ours(tokens), atol=1e-4)


def test_a_mixture_finds_two_gaussians_and_draws_from_them():
    torch.manual_seed(0)
    points = torch.cat([torch.randn(3000, 2) @ torch.tensor([[1, 0.8], [0, 0.6]]) + 8, 0.5 * torch.randn(1000, 2)])
    mixture = GaussianMixture.fit(points, 2)
    assert mixture.shares.sort().values.tolist() == pytest.approx([0.25, 0.75], abs=0.01)
    drawn = mixture.sample(8000)
    torch.testing.assert_close(drawn[drawn.sum(1) > 6].T.cov(), torch.tensor([[1, 0.8], [0.8, 1]]), atol=0.1, rtol=0)


def test_ducts_backbone_is_the_pretrained_one_plus_a_share_of_each_update(moments, monkeypatch):
    steps, starts, ends = moments("duct", merge=0.3), [], []
    trainer = next(steps)
    pretrained, fit = weights(trainer.model.encoder), trainer.fit

    def watched(*arguments):
        starts.append(weights(trainer.model.encoder))
        progress = fit(*arguments)
        ends.append(weights(trainer.model.encoder))
        return progress

    monkeypatch.setattr(trainer, "fit", watched)
    heads = [trainer.method.kept["heads"].clone() for _ in steps]
    assert all(map(pretrained.equal, starts[::2])) and all(map(torch.equal, starts[1::2], ends[1::2]))
    torch.testing.assert_close(ends[-1], pretrained + 0.3 * sum(end - pretrained for end in ends[::2]))
    moved = torch.linalg.lstsq(heads[1][2:].T, (2 * heads[1][:2] - heads[0]).T).solution  # old rows from new ones
    assert moved.sum(0).tolist() == pytest.approx([1, 1], abs=1e-3) and moved.min() > -1e-3


def test_sinkhorn_has_uniform_margins_and_the_form_of_the_optimum():
    cost = torch.rand(6, 2, generator=torch.Generator().manual_seed(0), dtype=torch.float64)
    plan = sinkhorn(cost)
    assert plan.sum(0).tolist() == pytest.approx([1 / 2] * 2) and plan.sum(1).tolist() == pytest.approx([1 / 6] * 6)
    assert (plan.log() + cost / cost.max() / 0.1).diff().std() < 1e-9  # a row's term plus a column's


def test_exemplars_come_one_from_each_cluster():
    torch.manual_seed(0)
    clusters = torch.tensor([0] * 60 + [1] * 30 + [2] * 10)
    assert sorted(clusters[exemplars(F.one_hot(clusters) + 0.01 * torch.randn(100, 3), 3)].tolist()) == [0, 1, 2]


@torch.no_grad()
def test_cear_augments_without_changing_a_label_and_blends_its_prototypes_and_its_predictions(moments, three):
    with torch.enable_grad():
        *_, trainer = moments("cear")
    method = trainer.method
    assert {"replay", "prototype", "margin", "focal"} < trainer.moments[-1]["terms"].keys()
    classes, toxic = method.augmented(), [example.text for example in method.memory if example.label]
    assert len(classes) > 2 * len(method.memory) and all(e.label == number % 2 for e, number in classes.items())
    assert not any(text in example.text for example in classes if not example.label for text in toxic)

    own = [example for example in method.memory if classes[example] == 1]
    remembered = method.features(trainer.preparer.samples(own)).mean(0)
    torch.testing.assert_close(method.kept["prototypes"][1], (method.tensors["means"][1] + remembered) / 2)
    batch = batch_of(trainer, three.domains[0].test)
    toxic_classes = method.logits(method.model.features(batch)).softmax(2)[:, :, 1::2]
    torch.testing.assert_close(method.predict(batch)[:, 0].sigmoid(), toxic_classes.sum(2).mean(0))


def test_dyndetect_is_replay_and_alignment_and_nothing_else(moments):
    *_, aligned = moments("dyndetect", align_weight=10, epochs=2)
    *_, loose = moments("dyndetect", align_weight=0, epochs=2)
    assert aligned.moments[-1]["terms"].keys() == {"cls", "fine", "align"} and len(aligned.method.memory) == 24
    assert aligned.moments[-1]["terms"]["align"] < loose.moments[-1]["terms"]["align"]


def test_sampled_shapley_values_approach_captums_exact_ones():
    torch.manual_seed(0)
    head, f = Head(4, 6).requires_grad_(False), 3 * torch.randn(3, 4)
    exact = torch.stack([ShapleyValues(head).attribute(f, target=y) for y in (0, 1)])
    torch.testing.assert_close(shapley_values(f, head, orders=1000), exact, atol=0.02, rtol=0)
    torch.testing.assert_close(shapley_values(f, head, orders=1).sum(2), (head(f) - head(0 * f)).T)


def test_without_cooperation_the_gate_takes_the_plain_mean(moments):
    *_, trainer = moments("contiguard", cooperate=False, attribution="shapley")
    x_p, x_a = torch.randn(2, 3, 64)
    torch.testing.assert_close(trainer.model.gate(x_p, x_a), (x_p + x_a) / 2)
    assert 0 < trainer.moments[-1]["terms"]["masked"] < 1
