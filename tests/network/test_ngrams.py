import numpy as np
import pytest

from minicontiguard import Detector
from minicontiguard.network.ngrams import TEXTS_AT_ONCE, NgramView
from minicontiguard.network.views import Views

FRIENDLY = "Thank you for the careful work on this page, which now reads a great deal better than it did last week. "
ABUSE = "You stupid fucking idiot, you are a worthless piece of shit and a moron, so shut the fuck up, you dumb ass. "
DOUBTFUL = (
    "What a silly thing to write, and how rude of you to say it to the people who sat here and did all of the work. "
)


def test_texts_weighed_together_get_what_each_gets_alone():
    view = NgramView()
    view.study([([FRIENDLY], 0), ([ABUSE], 1)] * 5, passes=2)
    texts = [
        "",
        "a",
        "\u0301",
        "Thé\n STUPID",
        "İ 🖕",
        *((FRIENDLY + ABUSE)[n : 2 * n] for n in range(2 * TEXTS_AT_ONCE)),
    ]
    assert view.log_odds_of_each(texts) == pytest.approx({text: view.log_odds(text) for text in texts}, abs=1e-5)
    assert view.log_odds_of_each([]) == {}


def test_a_window_settled_as_toxic_spares_the_others_unless_finer_labels_are_wanted():
    detector, encoded = Detector.load(engine="numpy"), []

    def network(windows):
        encoded.extend(windows)
        return np.ones((len(windows), 6))

    views = Views(detector.reader, network, detector.ngrams, detector.settle)
    [abuse], [doubtful] = map(detector.reader.read, (ABUSE, DOUBTFUL))
    [spared, _] = views.consult([[abuse, doubtful], [doubtful]], finer=False)
    assert encoded.count(doubtful) == 1 and abuse not in encoded
    [labelled] = views.consult([[abuse, doubtful]], finer=True)
    assert labelled.fine.min() == 1 and labelled.views.tolist() == spared.views.tolist()
