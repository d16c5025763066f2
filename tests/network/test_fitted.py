"""What is fitted on validation data: the calibration and the early exit."""

import numpy as np
import pytest

from minicontiguard.network.calibration import Calibration, sigmoid
from minicontiguard.network.early_exit import EarlyExit
from minicontiguard.network.windows import Window


def test_calibration_finds_the_numbers_that_made_the_labels_in_one_go_or_in_two():
    rng = np.random.default_rng(0)
    texts = [2 * rng.normal(size=(windows, 1)) for windows in rng.choice([1, 4, 28], 8000)]
    penalties = {1: 0.0, 4: 0.75, 28: 1.35}  # none, half and nine tenths of 1.5
    labels = [int(rng.random() < sigmoid(0.7 * own.max() - penalties[len(own)] + 0.4)) for own in texts]
    initial = Calibration.initial(1)
    for fit in (
        initial.updated(texts, labels),
        initial.updated(texts[::2], labels[::2]).updated(texts[1::2], labels[1::2]),
    ):
        assert [*fit.weights, fit.length_penalty, fit.bias] == pytest.approx([0.7, 1.5, 0.4], rel=0.15, abs=0.15)


def test_calibrating_for_another_share_of_toxic_texts_shifts_the_log_odds_by_bayes_rule():
    rng = np.random.default_rng(0)
    logits = 2 * rng.normal(size=8000)
    labels = (rng.random(8000) < sigmoid(logits)).astype(int).tolist()  # half are toxic
    fit = Calibration.initial(1).updated(list(logits[:, None, None]), labels, toxic_share=0.2)
    assert [*fit.weights, fit.bias] == pytest.approx([1, np.log(0.2 / 0.8)], abs=0.1)


def test_no_amount_of_padding_takes_more_than_the_penalty_off():
    calibration = Calibration([1.0], 2.0, 0.0, [])
    assert calibration.logits(np.full((2, 1), 5), np.array([1, 10**9])) == pytest.approx([5, 3])


def test_no_data_makes_length_excuse_a_window_that_scores_nine_tenths():
    texts = [np.full((windows, 1), logit) for windows in (1, 30) for logit in (-3.0, 3.0)] * 500
    fit = Calibration.initial(1).updated(texts, [0, 1, 0, 0] * 500)
    alone, padded = fit.logits(np.zeros((2, 1)), np.array([1, 10**9]))
    assert 1 < alone - padded < np.log(0.9 / 0.1)


def test_at_the_border_a_short_text_scores_one_half():
    calibration = Calibration([0.5, 0.25], 2.0, 0.75, [])
    assert sigmoid(calibration.logits(np.full((1, 2), calibration.border), np.ones(1))) == pytest.approx([0.5])


@pytest.mark.parametrize("border", [0, -4, 3])
def test_the_early_exit_overturns_the_share_that_it_is_allowed_and_spares_the_rest(border):
    rng = np.random.default_rng(0)
    final = border + 10 * rng.normal(size=4000)
    logits = final[:, None] + [7.5, 5, 0] * rng.normal(size=(4000, 3))
    early_exit = EarlyExit.fit(logits, border, misses=0.02, false_alarms=0.005)
    for number, early in enumerate(logits.T[:2]):
        trust = early_exit.trust(number, [Window("", (1, 2, 3))] * 4000, early)
        verdicts = np.where(trust > 0, early, final) > border
        assert 1 - verdicts[final > border].mean() == pytest.approx(0.02, abs=0.002)
        assert verdicts[final < border].mean() == pytest.approx(0.005, abs=0.002)
        assert (trust == 1).mean() > 0.3
