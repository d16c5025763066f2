import pytest

from minicontiguard.network.windows import Windower, WindowSettings
from minicontiguard.scripts import SENTENCE_ENDS
from minicontiguard.serve.perspective import sentence_starts
from minicontiguard.system.terminal import table
from minicontiguard.terms import Phrases


def test_a_token_is_located_as_its_word_or_else_as_itself(unigram):
    windower, text = Windower(unigram, WindowSettings(64)), "(idiotaz!) कमीने 傻逼，滚ง่"
    tokens = range(len(windower(text)[0].ids) - 2)
    words = [text[start:end] for start, end in dict.fromkeys(windower.locate(text, tokens))]
    assert words == ["(", "idiotaz", "!", ")", "कमीने", "傻逼", "，", "滚", "ง่"]


def test_windows_begin_after_a_full_stop_that_has_no_space(unigram):
    text = "今天天气很好。" * 30
    windows = Windower(unigram, WindowSettings(32, sentence_ends=SENTENCE_ENDS))(text)
    assert len(windows) > 3 and {unigram.id_to_token(window.ids[-2]) for window in windows} == {"。"}
    english = Windower(unigram, WindowSettings(32))(text)
    assert {unigram.id_to_token(window.ids[-2]) for window in english} != {"。"}


def test_only_a_multilingual_model_has_such_full_stops(polyglot, detector):
    assert "。" in polyglot.reader.windower.settings.sentence_ends
    assert detector.reader.windower.settings.sentence_ends.isascii()


def test_a_table_gives_a_chinese_character_two_columns():
    assert table([["你好", "1"], ["e\u0301", "22"]]).splitlines() == ["你好   1", "e\u0301     22"]


def test_sentences_end_in_any_script():
    assert sentence_starts("你好。「滚！」再见") == [0, 3, 7]
    assert sentence_starts("كيف؟ بخير") == [0, 5]


@pytest.mark.parametrize(
    ("term", "text", "found"),
    [
        ("傻逼", "你是傻逼吗", ["傻逼"]),
        ("ควาย", "ไอ้ควายโง่", ["ควาย"]),
        ("noob", "你是noob吗", ["noob"]),
        ("कम", "कमीना कम है", ["कम"]),
        ("сука", "СУКА сукам", ["СУКА"]),
        ("sik", "SİK sık", ["SİK"]),
        ("cabro\u0301n", "cabrón cabron", ["cabrón"]),
    ],
)
def test_a_term_matches_whole_words_in_any_script(term, text, found):
    assert [text[start:end] for start, end in Phrases([term]).find(text)] == found
