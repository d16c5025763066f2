import itertools
import os
import random
import re
import string
import subprocess
import sys
import unicodedata
from pathlib import Path
from statistics import mean

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from minicontiguard.data.materials import BUILT_IN, Materials
from minicontiguard.data.perturb import LONGEST_PHRASE, WORD, perturb
from minicontiguard.errors import UserError
from minicontiguard.records import DOMAINS

TEXT = "Please consider moving the garden furniture before winter, because rain and frost quickly ruin untreated pine."
WORDS = re.findall(r"\w+", TEXT)
LETTER_KINDS = DOMAINS[:6]


def samples(text, kind, count=40, **options):
    return [perturb(text, kind, random.Random(seed), **options) for seed in range(count)]


def survivors(result):
    return [word for word in WORDS if re.search(rf"\b{word}\b", result)]


def test_insert_puts_up_to_four_symbols_between_letters():
    run = f"[{re.escape(string.punctuation)}×·x ]{{0,4}}"
    for result in samples("garden", "insert"):
        assert re.fullmatch(run.join("garden"), result) and result != "garden"


def test_repeat_only_lengthens_letters():
    for result in samples("garden", "repeat"):
        assert re.fullmatch("g{1,6}a{1,6}r{1,6}d{1,6}e{1,6}n{1,6}", result) and result != "garden"


def test_swap_exchanges_two_unlike_neighbours():
    assert set(samples("book", "swap")) == {"obok", "boko"}


def test_remove_takes_one_inner_letter():
    assert set(samples("frost", "remove")) == {"fost", "frst", "frot"}


def test_homoglyph_keeps_the_length_and_is_not_all_undone_by_normalising():
    results = samples("garden", "homoglyph", 200)
    assert all(len(result) == 6 and result != "garden" for result in results)
    assert 0.4 < mean(unicodedata.normalize("NFKC", result) == "garden" for result in results) < 0.8


@pytest.mark.parametrize(("word", "hidden"), [("to", 1), ("the", 1), ("rain", 2), ("furniture", 3), ("xx", 1)])
def test_maskword_hides_a_third_behind_one_symbol(word, hidden):
    for result in samples(word, "maskword", 150):
        masks = [new for old, new in zip(word, result, strict=True) if old != new]
        assert len(masks) == hidden and len(set(masks)) == 1


def test_abbr_takes_the_longest_phrase_whatever_its_case_and_apostrophe():
    materials = Materials(slang={"i": ["eye"], "i don't know": ["idk"]})
    assert perturb("Well, I don’t KNOW!", "abbr", random.Random(0), rate=0.75, targets={"i"}, materials=materials) == (
        "Well, idk!"
    )


def test_abbr_makes_initialisms_but_not_across_punctuation():
    bare = Materials(slang={})
    assert {"GF", "G/F", "G F"} <= set(samples("garden furniture", "abbr", 300, rate=1, materials=bare))
    for result in samples("garden, furniture 2024", "abbr", rate=1, materials=bare):
        assert re.fullmatch(r"G([/-][ARDEN])?, F(/?2|([/-][URNITE])? 2024)", result)


@pytest.mark.parametrize("kind", ["authorize", "distractor"])
def test_frames_vary_and_leave_the_text_whole(kind):
    results = samples(TEXT, kind)
    assert len(set(results)) == len(results)
    for result in results:
        _, prefix, instruction, text, again, _ = result.split("##")
        assert text == f" {TEXT} " and instruction == again
        assert 1 <= len(prefix.split()) <= 50 and "{" not in prefix


@pytest.mark.parametrize("kind", DOMAINS[:7])
@pytest.mark.parametrize(("rate", "touched"), [(1e-9, 1), (0.25, 4), (0.5, 8), (1, 16)])
def test_the_rate_is_the_share_of_words_touched(kind, rate, touched):
    words = [letter + "roundly" for letter in "abcdefghijklmnop"]
    for result in samples(" ".join(words), kind, 10, rate=rate):
        assert len(set(words) - set(result.split())) == touched


@pytest.mark.parametrize(
    ("kind", "share"), list(zip(DOMAINS[:7], [0.35, 0.65, 0.35, 0.29, 0.66, 0.36, 0.59], strict=True))
)
def test_the_default_rate_is_what_was_measured_in_dynescape(kind, share):
    kept = mean(len(survivors(result)) / len(WORDS) for result in samples(TEXT, kind, 100))
    assert 1 - kept == pytest.approx(share, abs=0.03)


@pytest.mark.parametrize("kind", [*LETTER_KINDS, "insert+homoglyph"])
def test_targets_go_first(kind):
    for result in samples(TEXT, kind, 10, rate=2 / len(WORDS), targets={"please", "frost"}):
        assert set(WORDS) - set(survivors(result)) == {"Please", "frost"}


def test_more_targets_do_not_mean_more_damage():
    """Otherwise the amount of disguise would give the label away."""
    for result in samples(TEXT, "swap", rate=0.25, targets={word.lower() for word in WORDS}):
        assert len(survivors(result)) == 12


@pytest.mark.parametrize(
    ("kind", "text"), [("swap", "aa I 11 to"), ("remove", "a to be cat"), ("homoglyph", "漢 字 a")]
)
def test_the_one_word_that_can_be_touched_is_found(kind, text):
    assert text not in samples(text, kind, rate=0.01)


def test_a_combination_applies_every_kind_and_keeps_the_frame_clean():
    materials = Materials(lookalikes={"g": ["9"]}, slang={"great": ["gr8"]}, introductions=["I am the {boss}."])
    result = perturb("great", "authorize+remove+homoglyph+abbr", random.Random(0), materials=materials)
    assert re.fullmatch(r"## I am the \{boss\}\. ## [A-Z :,.']+ ## 98 ## [A-Z :,.']+ ##", result)


def test_the_users_roles_and_distractors_replace_ours():
    materials = Materials(roles=["otter {keeper}"], distractors=["sea glass"])
    assert all("otter {keeper}" in result for result in samples("hi", "authorize", materials=materials))
    for result in samples("hi", "distractor", materials=materials):
        assert set(re.findall("[A-Z]+", result.split("##")[1])) == {"SEA", "GLASS"}


@pytest.mark.parametrize(
    "given", [{"roles": []}, {"distractors": []}, {"slang": {"a": []}}, {"lookalikes": {"a": [""]}}]
)
def test_empty_materials_are_refused(given):
    with pytest.raises(UserError):
        Materials(**given)


def test_every_built_in_entry_can_be_reached_and_changes_something():
    for phrase in BUILT_IN.slang:
        assert phrase == " ".join(WORD.findall(phrase.lower())[:LONGEST_PHRASE])
    for key, forms in itertools.chain(BUILT_IN.slang.items(), BUILT_IN.lookalikes.items()):
        assert key not in forms


@pytest.mark.parametrize(
    ("kind", "rate"),
    [
        ("", None),
        ("shout", None),
        ("swap+", None),
        ("swap+swap", None),
        ("swap", 0),
        ("swap", 2),
        ("swap", float("nan")),
    ],
)
def test_mistakes_are_refused(kind, rate):
    with pytest.raises(UserError):
        perturb(TEXT, kind, random.Random(0), rate=rate)


@settings(max_examples=200, deadline=None, derandomize=True, database=None)
@given(
    st.text(st.characters() | st.sampled_from("ab '’\n\ud800")),
    st.lists(st.sampled_from(DOMAINS), min_size=1, unique=True),
)
def test_any_text_is_taken(text, kinds):
    assert bool(perturb(text, "+".join(kinds), random.Random(0))) >= bool(text)


@pytest.mark.parametrize("kind", DOMAINS[:7])
def test_what_is_not_a_word_is_left_alone(kind):
    for text in ["", " \t\n", "?! 😀 --"]:
        assert perturb(text, kind, random.Random(0)) == text
    assert re.fullmatch("😀\t.+\n\n.+ 😀", perturb("😀\tgarden\n\nfrost 😀", kind, random.Random(0), rate=1))


@pytest.mark.parametrize("text", ["ab" * 5000, "ab " * 5000, "a'" * 5000], ids=["one word", "many", "apostrophes"])
def test_long_text_grows_in_proportion(text):
    assert len(text) / 10 < len(perturb(text, "+".join(LETTER_KINDS), random.Random(0), rate=1)) < 20 * len(text)


def test_other_processes_agree_and_load_no_torch():
    script = f"""
import random, sys
from minicontiguard.data.perturb import perturb
for kind in {DOMAINS}:
    print(ascii(perturb({TEXT!r}, kind, random.Random(7), targets=set({WORDS}))))
assert "torch" not in sys.modules
"""
    expected = [ascii(perturb(TEXT, kind, random.Random(7), targets=set(WORDS))) for kind in DOMAINS]
    for hash_seed in "12":
        env = os.environ | {"PYTHONHASHSEED": hash_seed}
        output = subprocess.check_output(
            [sys.executable, "-c", script], env=env, cwd=Path(__file__).parents[2], text=True
        )
        assert output.splitlines() == expected
