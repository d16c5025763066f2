import pytest
import torch

from minicontiguard.measure import run_report
from minicontiguard.measure.metrics import by_domain, matrix, mean_forgetting
from minicontiguard.methods.dyndetect import alignment_loss

MOMENTS = [
    {"domain": "a", "untrained": [0.5, 0.4, 0.45], "accuracy": [0.8], "ahead": [0.6, 0.5]},
    {"domain": "b", "accuracy": [0.9, 0.95], "ahead": [0.55]},
    {"domain": "c", "accuracy": [0.7, 0.96, 0.85], "ahead": []},
]


def test_gain_and_forgetting_of_each_domain():
    found = by_domain(MOMENTS)
    assert found["a"] == pytest.approx((0.5, 0.8, 0.3, 0.9, 0.7, 0.2))
    assert found["b"] == pytest.approx((0.6, 0.95, 0.35, 0.95, 0.96, -0.01))
    assert found["c"] == pytest.approx((0.55, 0.85, 0.3, None, 0.85, None))
    assert mean_forgetting(MOMENTS) == pytest.approx((0.2 - 0.01) / 2)
    assert mean_forgetting(MOMENTS[:1]) is None


def test_what_a_run_did_not_score_is_none():
    first = {"domain": "a", "accuracy": [0.8]}
    assert matrix([first, *MOMENTS[1:]])[:3] == [[None] * 3, [0.8, None, None], [0.9, 0.95, 0.55]]
    assert [own.before for own in by_domain([first, *MOMENTS[1:]]).values()] == [None, None, 0.55]


@pytest.mark.parametrize("memories", [64, 640])
def test_the_reference_for_align_is_the_loss_of_features_that_have_not_moved(memories):
    features = torch.eye(memories)
    loss = alignment_loss(features, features, torch.arange(memories))
    assert run_report.alignment_reference(memories) == pytest.approx(loss.item(), abs=0.03)


def test_a_term_without_weight_is_said_to_be_only_measured():
    assert "weight is 0" in run_report.meaning("less", {"less_weight": 0.0})
    assert "weight is 0" not in run_report.meaning("less", {"less_weight": 0.1})
    assert run_report.meaning("mine", {"mine_weight": 0}) is None
