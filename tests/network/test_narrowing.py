import random
from copy import deepcopy

import pytest
import torch

from minicontiguard import Detector
from minicontiguard.cli import main
from minicontiguard.network.batches import Tokens
from minicontiguard.network.bert import load_bert
from minicontiguard.network.narrowing import most_telling, narrow


def tokens(seed):
    rng = random.Random(seed)
    return Tokens.of([rng.choices(range(200), k=rng.randint(5, 30)) for _ in range(60)], torch.device("cpu"))


def error(bert, whole):
    return (bert(tokens(2)) - whole(tokens(2))).abs().max()


@torch.no_grad()
def test_units_that_copy_others_go_without_loss(encoder):
    whole = load_bert(encoder)
    for layer in whole.layers:
        layer.up.weight[24:] = layer.up.weight[:24].mul_(10)
        layer.down.weight.mul_(10)
    thin, halved = deepcopy(whole), deepcopy(whole)
    narrow(thin, 4, 24, [tokens(0), tokens(1)])
    for layer in halved.layers:
        layer.down.weight[:, 24:] = 0

    assert thin.config.intermediate_size == thin.layers[0].up.out_features == 24
    assert error(thin, whole) < 0.05 and error(halved, whole) > 0.5


@torch.no_grad()
def test_heads_that_copy_others_go_without_loss(encoder):
    whole = load_bert(encoder)
    for layer in whole.layers:
        by_head = layer.qkv.weight.mul_(10).view(3, 4, 8, 32)
        by_head[:, 1], by_head[:, 3] = by_head[:, 0], by_head[:, 2]
        layer.attention_out.weight.mul_(10)
    thin, halved = deepcopy(whole), deepcopy(whole)
    narrow(thin, 2, 48, [tokens(0), tokens(1)])
    for layer in halved.layers:
        layer.attention_out.weight[:, 16:] = 0

    assert thin.layers[0].qkv.out_features == 3 * 2 * 8
    assert error(thin, whole) < 0.05 and error(halved, whole) > 0.5


@pytest.mark.parametrize("size", [1, 3])
def test_each_group_chosen_is_the_one_that_least_squares_would_add(size):
    generator = torch.Generator().manual_seed(0)
    shapes = [(300, 18), (18, 18), (18, 4)]
    units, mixing, weights = (torch.randn(*shape, generator=generator).double() for shape in shapes)
    units = units @ mixing
    outputs = units @ weights

    def residual(kept):
        return (units[:, kept] @ torch.linalg.lstsq(units[:, kept], outputs).solution - outputs).square().sum()

    kept, groups = [], [list(range(start, start + size)) for start in range(0, 18, size)]
    for count in range(1, 6):
        kept += min((group for group in groups if group[0] not in kept), key=lambda group: residual(kept + group))
        assert most_telling(count, size, units.T @ units, units.T @ outputs).tolist() == sorted(kept)


def test_a_thin_model_is_saved_and_scores_alike_without_torch(quick, tmp_path):
    data = ["--domains", "swap", "--fraction", "0.05"]
    assert main([*quick, *data, "--heads", "3", "--feed-forward", "16", "--out", str(tmp_path)]) == 0
    with_torch, without = (Detector.load(tmp_path, engine=engine) for engine in ("float32", "numpy"))
    assert without.source.saved.weights()["encoder.layers.1.up.weight"].shape == (16, 32)
    assert without.source.saved.weights()["encoder.layers.1.qkv.weight"].shape == (3 * 3 * 8, 32)
    assert without.score(["you idoit", "thanks"]) == pytest.approx(with_torch.score(["you idoit", "thanks"]), abs=1e-3)
