import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from minicontiguard.measure.metrics import (
    auc,
    average_precision,
    calibration_error,
    forgetting,
    measure,
    operating_point,
)
from minicontiguard.network.calibration import Calibration
from minicontiguard.network.ngrams import NgramView, buckets


@settings(derandomize=True)
@given(*[st.lists(st.sampled_from([0, 0.2, 0.5, 1]), min_size=1)] * 2)
def test_auc_counts_the_pairs_in_order(toxic, harmless):
    wanted = np.mean([(a > b) + (a == b) / 2 for a in toxic for b in harmless])
    assert auc(toxic + harmless, [1] * len(toxic) + [0] * len(harmless)) == pytest.approx(wanted)


def test_rates_and_what_one_class_leaves_undefined():
    figures = measure([0.9, 0.5, 0.1, 0.7, 0.2], [1, 1, 1, 0, 0])
    assert [figures[key] for key in ("accuracy", "recall", "false_positive_rate")] == pytest.approx([0.6, 2 / 3, 0.5])
    assert measure([0.9], [1]) == {"texts": 1, "accuracy": 1, "recall": 1, "false_positive_rate": None, "auc": None}


def test_average_precision_is_the_mean_precision_at_each_toxic_text():
    scores, labels = [0.9, 0.8, 0.8, 0.3, 0.1], [1, 1, 0, 0, 1]
    assert average_precision(scores, labels) == pytest.approx((1 + 2 / 3 + 3 / 5) / 3)
    with_harmless_twice = average_precision([*scores, 0.8, 0.3], [*labels, 0, 0])
    assert average_precision(scores, labels, base_rate=3 / 7) == pytest.approx(with_harmless_twice)


def test_the_chosen_threshold_is_the_lowest_that_meets_each_rate():
    scores = [n / 1000 for n in range(1000)]
    for wanted in (n / 1000 for n in range(1, 1000, 7)):
        point = operating_point(scores, [0] * 1000, wanted)
        lower = measure(scores, [0] * 1000, round(point["threshold"] - 1e-6, 6))
        assert point["false_positive_rate"] == wanted < lower["false_positive_rate"]


def test_calibration_error():
    assert calibration_error([0.25] * 4 + [1.0] * 4, [0, 0, 0, 1, 1, 1, 0, 0]) == pytest.approx(0.25)


def test_forgetting_is_measured_from_each_domains_best():
    assert forgetting([[0.8], [0.9, 0.7], [0.6, 0.8, 0.5]]) == pytest.approx((0.3 - 0.1) / 2)
    assert forgetting([[0.8]]) is None


def test_calibration_recovers_the_true_weights_one_domain_at_a_time():
    rng, calibration = np.random.default_rng(0), Calibration.initial(2, 0.5)
    for _ in range(5):
        views = rng.normal(0, 2, (2000, 1, 2))
        calibration = calibration.updated(views, rng.logistic(size=2000) < views[:, 0] @ [0.3, 1.1] + 0.4)
    assert [*calibration.weights, calibration.bias] == pytest.approx([0.3, 1.1, 0.4], abs=0.07)


def test_the_worst_window_decides_and_only_doubtful_company_counts_against_it():
    calibration = Calibration.initial(1, 1.0)
    assert calibration.log_odds(np.array([[-20.0]] * 100 + [[4]])).max() == pytest.approx(4, abs=1e-4)
    assert calibration.log_odds(np.array([[0.0], [4]])).max() == pytest.approx(4 - np.log(2))


def test_buckets_count_the_distinct_ngrams_whatever_the_case_or_accent():
    text = " the theatre "
    assert len(buckets(text)) == len({text[i : i + n] for n in range(2, 6) for i in range(len(text) - n + 1)})
    assert buckets("Thé\n THEATRE").tolist() == buckets(text).tolist()


def test_the_ngram_view_blames_the_right_window_and_keeps_what_it_learnt():
    view = NgramView()
    first = [(["zorblax"], 1), (["good morning"], 0)] * 10
    for windows, label in first + [(["good morning", "you quimp"], 1), (["nice weather"], 0)] * 50:
        view.learn(windows, label)
    assert min(view.log_odds("zorblax"), view.log_odds("quimp")) > 1
    assert view.log_odds("good morning") < -1
