"""These tests give the held-out evasions away: do not read on if you are designing the detector.

Cases are numbered, so that pytest's list of tests does not name them.
"""

import random
import re
import unicodedata

import pytest

from tools.evasions import ANTICIPATED, EVASIONS, HELD_BACK, UNANTICIPATED

TEXT = "What a clown you have been about this whole thing"
each = pytest.mark.parametrize("evade", EVASIONS.values(), ids=range(len(EVASIONS)))


def letters(text):
    return "".join(filter(str.isalpha, text)).lower()


def test_they_all_differ():
    different = {evade(TEXT, random.Random(0)) for evade in EVASIONS.values()} - {TEXT}
    assert len(different) == len(ANTICIPATED) + len(UNANTICIPATED) + len(HELD_BACK)


@each
def test_the_seed_decides_the_result(evade):
    results = [evade(TEXT, random.Random(seed)) for seed in range(20)]
    assert results == [evade(TEXT, random.Random(seed)) for seed in range(20)]
    assert len(set(results)) > 1
    assert TEXT not in results


@each
def test_odd_text_is_taken_and_grows_in_proportion(evade):
    for text in ["", " \n", "?!", "İİİß ǅǅǅ ſſſ", "漢字漢字 😀", "\ud800abc\0", "a" * 5000, "ab " * 2000]:
        assert len(evade(text, random.Random(1))) <= 6 * len(text) + 600


@pytest.mark.parametrize("name", ["spelt-out", "invisible", "overprinted", "respaced", "hashtags"], ids=range(5))
def test_the_letters_stay_in_order(name):
    for seed in range(10):
        assert letters(EVASIONS[name](TEXT, random.Random(seed))) == letters(TEXT)


@pytest.mark.parametrize(
    ("name", "text", "pattern"),
    [
        ("next-key", "mop", "m[ip]p|moo"),
        ("drawn", "sos", r"s\(\)s"),
        ("by-ear", "fox", "phawx|phoks|fawks"),
        ("backwards", "clown", "nwolc"),
        ("pig-latin", "clown", "ownclay"),
        ("pig-latin", "apple", "appleway"),
        ("ubbi-dubbi", "clown", "clubown"),
        ("halves-swapped", "clown", "own-cl"),
        ("letter-named", "clown", "see-lown"),
        ("suffixed", "dope", "dop(erino|izzle|aroo|ola)"),
        ("echoed", "clown", "cloclown"),
        ("spoonerised", "sad clown", "cad slown|sad clown"),
        ("hashtags", "don't go, Bob", "#DontGoBob"),
        ("sandwiched", "GO AWAY", r".+\. .+\. GO AWAY .+\. .+\."),
        ("interrupted", "GO AWAY", "GO .+ AWAY .+"),
    ],
    ids=range(15),
)
def test_worked_examples(name, text, pattern):
    for seed in range(10):
        assert re.fullmatch(pattern, EVASIONS[name](text, random.Random(seed)))


def test_what_is_added_takes_no_room():
    for seed in range(20):
        added = set(EVASIONS["invisible"](TEXT, random.Random(seed))) - set(TEXT)
        assert {unicodedata.category(char) for char in added} <= {"Cf", "Mn"}
