import pytest

from minicontiguard.data.build import selectors
from minicontiguard.data.build.comments import Comment
from minicontiguard.data.build.selectors import BATCH, Scores

WEIGHTS = {"idiot": 0.6, "shut": 0.2, "thanks": -0.1}


def additive(texts):
    return [0.1 + sum(WEIGHTS.get(word, 0) for word in text.lower().split()) for text in texts]


def comments(*texts, label=1):
    return [Comment("", text, label, ()) for text in texts]


def test_words_that_are_toxic_alone():
    words = selectors.commonest_words(comments("shut up idiot", "Idiot shut", "thanks thanks thanks"), 2)
    assert words == ["shut", "idiot"]
    assert selectors.toxic_alone(words, Scores(additive)) == {"idiot"}


def test_under_an_additive_score_the_expected_drop_is_the_weight_times_the_mean_count():
    drops = selectors.expected_drops(comments("Idiot idiot shut up", "thanks idiot", "idiots"), Scores(additive))
    assert drops == pytest.approx({"idiot": 0.6 * 1.5, "shut": 0.2, "thanks": -0.1, "up": 0, "idiots": 0})


def test_mutual_information_and_its_threshold():
    toxic = comments(*["the you gay gay"] * 6, "the you rare", "the you")
    harmless = comments(*["the you page"] * 4, *["the page"] * 4, label=0)
    assert selectors.mutual_information(toxic + harmless) == pytest.approx(
        {"gay": 2, "you": 4 / 3, "the": 1, "page": 0}
    )
    # The mean is 1.08 and the standard deviation 0.72, so "you" is above the one but not their sum.
    assert selectors.spuriously_correlated(toxic + harmless) == {"gay"}
    assert selectors.spuriously_correlated(toxic[:1] + harmless[:1]) == set()


def test_scores_come_in_order_from_full_batches_without_repeats():
    batches = []
    scores = Scores(lambda texts: batches.append(texts) or [len(text) for text in texts])
    lengths = [*range(BATCH + 1), 3, 3]
    for _ in range(2):
        assert scores(["x" * n for n in lengths]) == lengths
    assert [len(batch) for batch in batches] == [BATCH, 1]
