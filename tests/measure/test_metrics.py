import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from minicontiguard.measure.metrics import (
    auc,
    average_precision,
    calibration_error,
    measure,
    operating_point,
)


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
