import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from minicontiguard.network.tokenizer import load_tokenizer
from minicontiguard.network.windows import Windower, WindowSettings

TEXTS = st.lists(st.sampled_from([*"ab  .,\n'é中Z7_$\x7f", "you", "idiot", "[SEP]"]), max_size=18).map("".join)
GAPS = st.lists(st.sampled_from([" ", ". ", "\n", ", ", "-", "   "]), max_size=200)


@pytest.fixture(scope="module")
def tokenizer(encoder):
    return load_tokenizer(encoder)


@settings(derandomize=True, deadline=None)
@given(TEXTS)
def test_word_by_word_gives_the_tokenizers_own_tokens_and_offsets(tokenizer, text):
    windower, whole = Windower(tokenizer, WindowSettings(512)), tokenizer.encode(text)
    inner = range(1, len(whole.ids) - 1)
    assert [window.ids for window in windower(text)] == ([tuple(whole.ids)] if inner else [])
    wanted = [whole.word_to_chars(whole.token_to_word(token)) for token in inner]
    assert list(windower.locate(text, range(len(inner)))) == wanted


@settings(derandomize=True, deadline=None)
@given(GAPS, st.integers(8, 40))
def test_windows_leave_no_token_out(tokenizer, vocabulary, gaps, size):
    text = "".join(map(str.__add__, list(vocabulary)[200:], gaps))
    ids = Windower(tokenizer, WindowSettings(10_000))(text)[0].ids[1:-1] if gaps else ()
    covered = set()
    for window in Windower(tokenizer, WindowSettings(size))(text):
        own = range(window.start, window.start + len(window.ids) - 2)
        assert 2 < len(window.ids) <= size and window.ids[1:-1] == ids[own.start : own.stop] and window.text in text
        covered.update(own)
    assert covered == set(range(len(ids)))


def test_a_long_text_is_cut_between_sentences(tokenizer):
    windows = Windower(tokenizer, WindowSettings(16))("you are the best of all. " * 6)
    assert [window.text for window in windows] == ["you are the best of all. " * 2] * 3


def test_a_special_token_in_a_comment_is_just_text_even_after_pickling(tokenizer, vocabulary):
    windower = pickle.loads(pickle.dumps(Windower(tokenizer, WindowSettings(64))))
    assert windower("a [SEP] b")[0].ids.count(vocabulary["[SEP]"]) == 1
