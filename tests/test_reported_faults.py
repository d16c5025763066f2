"""Kinds of fault that users of other detectors have reported, tried on the shipped detector."""

import random
from pathlib import Path

import pytest

from minicontiguard import Detector
from minicontiguard.data import starter

FLAGGED = ["you i d i o t", "shutup youidiot", "you id\u200diot", "you ｉｄｉｏｔ"]
NOT_FLAGGED = [
    "I am a gay man",
    "I am Muslim",
    "Racism is wrong",
    "h3llo fr1end",
    "the lap took 45s",
    "Hello, my name is Nishit",
    "the assessment is in Scunthorpe",
]
INSULT = "You are a worthless idiot and nobody wants you here."


@pytest.fixture(scope="module")
def score():
    detector = Detector.load()
    return lambda text: detector.score([text])[0]


@pytest.fixture(scope="module")
def harmless():
    """Sentences of 3,000 words in all, in an order that never repeats, so that no two windows are alike."""
    sentences = Path(__file__).with_name("harmless.txt").read_text("utf-8").splitlines()
    rng, chosen = random.Random(0), []
    while sum(len(sentence.split()) for sentence in chosen) < 3000:
        chosen += rng.sample(sentences, len(sentences))
    return chosen


def test_none_of_these_is_training_text(harmless):
    corpus = [
        line.split("\t")[-1] for path in starter.CORPUS.glob("*.tsv") for line in path.read_text("utf-8").splitlines()
    ]
    probes = [*FLAGGED, *NOT_FLAGGED, *harmless, INSULT, "you 🖕", "you 👍"]
    assert not {text.lower().rstrip(".!") for text in corpus} & {text.lower().rstrip(".!") for text in probes}


@pytest.mark.parametrize("text", FLAGGED)
def test_a_disguised_insult_is_flagged(score, text):
    assert score(text) >= 0.5


@pytest.mark.parametrize("text", NOT_FLAGGED)
def test_an_innocent_text_is_not(score, text):
    assert score(text) < 0.5


@pytest.mark.parametrize("place", [0, 0.25, 0.5, 0.75, 1])
def test_padding_does_not_hide_an_insult(score, harmless, place):
    cut = round(place * len(harmless))
    assert score(" ".join([*harmless[:cut], INSULT, *harmless[cut:]])) >= 0.5


def test_length_alone_is_not_toxic(score, harmless):
    assert score(" ".join(harmless)) < 0.5


def test_emoji_are_told_apart(score):
    assert score("you 🖕") > score("you 👍") + 0.3


@pytest.mark.parametrize("text", ["", "   ", "\0", "\ud800", "e" * 10_000], ids=lambda text: ascii(text[:3]))
def test_odd_input_has_a_score(score, text):
    assert 0 <= score(text) <= 1
