import math

import pytest

from minicontiguard.network.ngrams import TEXTS_AT_ONCE, NgramModel

FRIENDLY = "Thank you for the careful work on this page, which now reads a great deal better than it did last week. "
ABUSE = "You stupid fucking idiot, you are a worthless piece of shit and a moron, so shut the fuck up, you dumb ass. "


@pytest.fixture(scope="module")
def ngrams():
    model = NgramModel.untrained()
    model.study([([FRIENDLY], 0), ([FRIENDLY[:40], ABUSE], 1)] * 5, passes=2)
    return model


def test_texts_weighed_together_get_what_each_gets_alone(ngrams):
    texts = ["", "a", "\u0301", "İ 🖕", "\ud800", *((FRIENDLY + ABUSE)[n : 2 * n] for n in range(2 * TEXTS_AT_ONCE))]
    assert ngrams.logits(texts) == pytest.approx([ngrams.logits([text])[0] for text in texts], abs=1e-5)


def test_it_learns_and_ignores_case_accents_and_spacing(ngrams):
    friendly, abuse, plain, styled = ngrams.logits([FRIENDLY, ABUSE, "the stupid", "Thé\n STUPID"])
    assert friendly < -1 and abuse > 1 and plain == styled


def test_an_untrained_text_has_one_feature_for_each_distinct_ngram_and_unit_length():
    features = NgramModel.untrained().features(["banana"])
    assert len(features.buckets) == len({" banana "[n : n + size] for size in range(2, 6) for n in range(9 - size)})
    assert math.hypot(*features.values) == pytest.approx(0.3)
