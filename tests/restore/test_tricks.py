import json
import random
import re

import pytest

from minicontiguard import Detector
from minicontiguard.data import starter
from minicontiguard.restore import Restorer
from minicontiguard.restore.learning import teach_tricks
from minicontiguard.restore.tricks import Trick

ABUSE = [example.text.lower() for example in starter.comments() if example.label]
TRICKS = {
    "a syllable before each vowel": ("(?<![aeiou])(?=[aeiou])", "op"),
    "an ending": ("$", "izzle"),
    "a beginning": ("^", "vro"),
    "one letter for every vowel": ("[aeiou]", "j"),
    "two letters for one": ("o", "wk"),
}


def played(trick, text):
    return re.sub("[a-z]{4,}", lambda word: re.sub(*TRICKS[trick], word[0]), text)


@pytest.fixture(scope="module")
def shipped():
    return Detector.load(engine="numpy").reader.restorer


def copy_of(restorer):
    return Restorer(json.loads(json.dumps(restorer.state)), restorer.speller, restorer.languages)


@pytest.mark.parametrize("trick", TRICKS)
def test_a_trick_is_read_in_words_that_the_lesson_lacks(shipped, trick):
    lesson = [text for text in ABUSE if not re.search("pompous|worthless|coward", text)]
    learner = copy_of(shipped)
    teach_tricks(learner, [played(trick, text) for text in lesson[:20]] + lesson[20:60])
    assert len(learner.tricks.learnt) == 1

    saved, written = copy_of(learner), played(trick, "you pompous, worthless coward!")
    restoration = saved.restore(written)
    assert restoration.text == "you pompous, worthless coward!" and restoration.readable
    assert written[slice(*restoration.origin(13, 22))] == played(trick, "worthless")
    readings = zip(saved.restore_all(ABUSE), shipped.restore_all(ABUSE), strict=True)
    assert sum(after.text != before.text for after, before in readings) <= 2  # a rare word may look like the trick


def test_typos_and_words_run_together_are_no_trick(shipped):
    learner = copy_of(shipped)
    teach_tricks(learner, [*ABUSE[:100], "dumbtrash", "holytrash", "dogtrash", "fattrash", "teh", "idoit", "stuipd"])
    assert not learner.tricks.learnt


def test_whatever_a_trick_makes_of_a_word_can_be_undone():
    rng = random.Random(0)
    for _ in range(200):
        word, mark = ("".join(rng.choices(letters, k=rng.randint(1, 4))) for letters in ("abe", "xy"))
        letters = rng.choice(["", word[0], "ae"])
        spelling = re.sub(f"[{letters}]" if letters else "", mark, word, count=rng.randint(0, 1))
        assert spelling == word or word in Trick(mark, letters).undone(spelling)
