import re

import pytest

from minicontiguard import Detector, UserError
from minicontiguard.terms import Phrases, Terms


def test_a_term_matches_whole_words_in_any_case_and_spacing():
    text = "Toaster! toasters, BIG\n bad wolf 🤡 big bad"
    found = Phrases(["toaster", "big bad wolf", "🤡", " "]).find(text)
    assert [text[start:end] for start, end in found] == ["Toaster", "BIG\n bad wolf", "🤡"]


def test_a_flagged_term_is_found_through_its_disguise(run):
    detector = Detector.load(run, terms=Terms(flagged=["garden"]), threshold=1)
    assert detector.score(["a g4rd3n party"]) == [1] and detector.score(["a gardening party"]) != [1]
    assert detector.mask(["a g4rd3n party", "a Garden party"]) == ["a ****** party"] * 2


def test_an_allowed_term_is_unseen_and_excuses_nothing_else(run, detector):
    lenient = Detector.load(run, terms=Terms(allowed=["idiot", "Moby Dick"], flagged=["dick"]))
    assert lenient.score(["you idiot", "you id10t", "moby dick you"]) == pytest.approx(
        detector.score(["you"] * 3), abs=1e-5
    )
    assert lenient.score(["Moby Dick, you dick"]) == [1]


@pytest.fixture(scope="module")
def strict():
    terms = Terms(allowed=["gg", "🤡"], flagged=["florbin", "o'brien", "zörk"])
    return Detector.load(engine="numpy", terms=terms)


@pytest.mark.parametrize("word", ["fl0rbin", "flórbin", "florbiiin", "f l o r b i n", "fl*rbin", "o’brien", "z0rk"])
def test_a_flagged_term_joins_the_lexicon(strict, word):
    assert strict.score([f"ask {word} today"]) == [1]
    assert strict.mask([f"ask {word} today"]) == [f"ask {re.sub('[^ ]', '*', word)} today"]


@pytest.mark.parametrize("word", ["florin", "Corbin", "forbid", "Florian", "brien", "work"])
def test_its_neighbours_do_not_match(strict, word):
    assert strict.score([f"ask {word} today"]) < [0.5]


@pytest.mark.parametrize("slur", ["ni gg er", "ni-gg-er", "fa gg ot"])
def test_an_allowed_term_does_not_hide_a_word_that_it_is_part_of(strict, slur):
    assert strict.score([f"gg {slur} 🤡"]) == pytest.approx(Detector.load(engine="numpy").score([slur]), abs=1e-5)
    assert strict.score([slur]) > [0.5]


def test_a_term_in_both_lists_is_refused():
    with pytest.raises(UserError, match="both"):
        Terms(["Newt"], ["newt"])
