import math
from statistics import NormalDist

import numpy as np
import pytest

from minicontiguard.measure.metrics import delong


def test_delong_agrees_with_the_covariance_of_all_pairs():
    rng = np.random.default_rng(0)
    labels = rng.random(60) < 0.3
    first, second = ((labels * lead + rng.normal(size=60)).round(1) for lead in (2, 1))  # rounded, to have ties
    wins = np.array([(np.sign(own[labels, None] - own[~labels]) + 1) / 2 for own in (first, second)])
    covariance = np.cov(wins.mean(2)) / labels.sum() + np.cov(wins.mean(1)) / (~labels).sum()
    contrast = np.array([1, -1])
    z = contrast @ wins.mean((1, 2)) / math.sqrt(contrast @ covariance @ contrast)
    assert delong(first, second, labels) == pytest.approx(2 * NormalDist().cdf(-abs(z)))


def test_delong_where_there_is_nothing_to_test():
    assert delong([0.1, 0.2, 0.8, 0.9], [0.2, 0.3, 0.5, 0.6], [0, 0, 1, 1]) == 1
    assert delong([0.1, 0.2, 0.8], [0.9, 0.3, 0.5], [0, 0, 1]) is None
