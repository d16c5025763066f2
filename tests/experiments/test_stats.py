import math
import random

import pytest

from minicontiguard.experiments.result import difference, holm, share
from minicontiguard.measure.metrics import mcnemar


def paired(both, first, second, neither):
    pairs = [(True, True)] * both + [(True, False)] * first + [(False, True)] * second + [(False, False)] * neither
    return list(zip(*pairs, strict=True))


@pytest.mark.parametrize(("right", "n"), [(0, 10), (7, 10), (81, 263), (50, 50)])
def test_wilsons_ends_are_where_the_score_test_just_rejects(right, n):
    figure = share([True] * right + [False] * (n - right))
    low, high = (end / 100 for end in figure.interval)
    assert figure.value == pytest.approx(100 * right / n) and 0 <= low < high <= 1 + 1e-12
    for p in (low, high):
        assert (right / n - p) ** 2 == pytest.approx(1.959964**2 * p * (1 - p) / n, abs=1e-7)


@pytest.mark.parametrize(("wins", "losses"), [(0, 0), (0, 6), (9, 1), (5, 5), (700, 801)])
def test_mcnemar_is_the_binomial_tail_and_ignores_agreement(wins, losses):
    n = wins + losses
    uneven = sum(math.comb(n, k) for k in range(n + 1) if abs(2 * k - n) >= abs(wins - losses))
    assert mcnemar(*paired(40, wins, losses, 3)) == pytest.approx(uneven / 2**n)


def test_the_paired_interval_is_walds_with_half_a_text_in_each_cell():
    b, c, n = 16.5 / 102, 6.5 / 102, 102
    half = 1.959964 * math.sqrt((b + c - (b - c) ** 2) / n)
    figure = difference(*paired(70, 16, 6, 8))
    assert (figure.value, *figure.interval) == pytest.approx((10, 100 * (b - c - half), 100 * (b - c + half)))


def test_the_paired_interval_holds_the_truth_19_times_in_20():
    rng, kinds = random.Random(0), [(True, True), (True, False), (False, True), (False, False)]
    draws = (zip(*rng.choices(kinds, (70, 12, 7, 11), k=200), strict=True) for _ in range(1000))
    intervals = [difference(*draw).interval for draw in draws]
    assert 930 <= sum(low <= 5 <= high for low, high in intervals) <= 970


def test_holm_steps_down_and_never_reorders():
    corrected = holm({"a": 0.01, "b": 0.04, "c": 0.03, "d": 0.005, "e": 0.9, "f": 0.6})
    assert corrected == pytest.approx({"d": 0.03, "a": 0.05, "c": 0.12, "b": 0.12, "f": 1, "e": 1})
