import codecs
import json
import pickle
import random
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import Tokenizer, models

from minicontiguard import UserError
from minicontiguard.folder.saved import new_restorer
from minicontiguard.network.windows import Windower, WindowSettings
from minicontiguard.restore import Restoration, Restorer

TAMIL = "வணக்கம் நீங்கள் எப்படி இருக்கிறீர்கள்"


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("id\u200bio\xadta", "idiota"),
        ("i̶d̶i̶o̶t̶a̶", "idiota"),
        ("i\u0337\u0301d\u0338\u0308iota", "idiota"),
        ("𝕚𝕕𝕚𝕠𝕥𝕒 ⓜⓔⓡⓓⓐ ᴘᴜᴛᴀ", "idiota merda puta"),
        ("<b>id</b>iota &amp; co", "idiota & co"),
        ("eres un i d i o t a", "eres un idiota"),
        ("y o u a r e a n i d i o t", "you are an idiot"),
        ("с.у.к.а, m-e-r-d-a", "сука, merda"),
        ("idi.ota", "idiota"),
        ("你是傻 逼吗", "你是傻逼吗"),
        ("idiotaaaa ссссука coooool", "idiota сука cool"),
        ("ควายยยยยย", "ควาย"),
        ("كـــلـــب", "كلب"),
        ("cукa пoшeл idiоtа μαλάκαs", "сука пошел idiota μαλάκας"),
        ("1d10ta п0шел a$$", "idiota пошел ass"),
        ("می\u200cخواهم", "می خواهم"),
        ("IDIOTA", "idiota"),
        ("😂 ok🫠🫠", "😂 ok melting face"),
        (unicodedata.normalize("NFD", "tiếng việt が й"), "tiếng việt が й"),
    ],
)
def test_a_disguise_is_undone_in_any_script(neutral, written, meant):
    assert neutral.restore(written).text == meant


@pytest.mark.parametrize(
    "text",
    [
        "sık नमस्ते สวัสดีครับ 人々、ラーメン、ﾊﾞｶﾔﾛｳ 안녕하세요",
        "l'homme du-te, Hausaufgaben 0.1 <3 or 1 2 3",
        "copiii Schifffahrt 1000",
        "mp3 4x4 5min win10 14h17",
        "@1d10ta @sanna_l",
        "我买了iphone手机",
    ],
)
def test_what_people_really_write_is_left_alone(neutral, text):
    assert neutral.restore(text) == Restoration(text, [])


@pytest.mark.parametrize("language", ["el", "es", "fa", "hi", "ko", "ru", "tr", "vi"])
def test_its_languages_are_readable_and_seldom_changed(neutral, sentences, language):
    texts = [text.lower() for text in sentences(language)[:100]]
    restorations = list(map(neutral.restore, texts))
    assert [restoration.text for restoration in restorations if restoration.unread] == []
    assert sum(bool(restoration.edits) for restoration in restorations) <= 12  # emoji, and stretched words


@pytest.mark.parametrize(
    ("text", "word", "origin"),
    [
        ("eres (1d10ta), no", "idiota", "1d10ta"),
        ("ты с.у.к.а, да", "сука", "с.у.к.а"),
        ("你\u200b是傻 逼吗", "傻逼", "傻 逼"),
    ],
)
def test_a_word_maps_to_what_it_came_from(neutral, text, word, origin):
    restored = neutral.restore(text)
    start = restored.text.index(word)
    assert text[slice(*restored.origin(start, start + len(word)))] == origin


PARTS = [
    "i",
    " ",
    "d",
    ".",
    "aaa",
    "с",
    "0",
    "\u0301",
    "\u200b",
    "\ud800",
    "傻",
    "ᚠᚢᚦᚨᚱ",
    "🫠",
    "<b>",
    "𝕚",
    "ี",
    "\n",
    "İ",
]


@given(st.lists(st.sampled_from(PARTS), max_size=20).map("".join))
@settings(derandomize=True, deadline=None, max_examples=300)
def test_the_edits_are_in_order_and_make_the_restored_text(neutral, text):
    restored = neutral.restore(text)
    borders = [border for edit in restored.edits for border in edit[:2]]
    assert borders == sorted(borders) and Restoration.of(text, restored.edits).text == restored.text
    for start, end in restored.unread:
        assert restored.text[start:end] == restored.text[start:end].strip() != ""


@pytest.mark.parametrize(
    "passage",
    [TAMIL, "ᚠᚢᚦ ᚨᚱᚲᚷ ᚹᚺᚾ", "▲■●◇ ◆▼▲□ ○●■◆ ▲▼□◈", codecs.encode("nobody wants your stupid opinion", "rot13")],
)
def test_an_unknown_script_or_cipher_is_unread_and_hides_no_insult(neutral, passage):
    restored = neutral.restore(f"{passage} 1d10ta {passage[::-1]}")
    assert restored.text == f"{passage} idiota {passage[::-1]}"
    assert [restored.text[start:end] for start, end in restored.unread] == [passage, passage[::-1]]


def test_a_cipher_of_punctuation_is_unread_but_a_few_faces_are_not(neutral):
    assert not neutral.restore("%*#&+ ?^<# &!*>% #{+^? <&%}").readable
    assert neutral.restore("gracias :-) hasta luego ;-) <3").readable


def test_an_unlisted_language_is_unread_and_hides_no_insult(neutral, unigram):
    swahili = "tafadhali niambie kwamba utakuja kesho asubuhi"
    restored = neutral.restore(f"{swahili} eres un 1d10ta de verdad")
    assert [restored.text[start:end] for start, end in restored.unread] == [swahili] and "idiota" in restored.text
    assert new_restorer(unigram, ["es", "sw"]).restore(swahili).readable


def test_a_script_is_readable_only_if_one_of_the_languages_has_it(neutral, unigram):
    assert neutral.restore("привет, как дела ಠ_ಠ").readable
    assert not new_restorer(unigram, ["en", "es"]).restore("привет, как дела").readable


def enciphered(texts, first_glyph):
    letters = sorted({char for text in texts for char in text if char.isalpha()})
    glyphs = random.Random(0).sample(range(first_glyph, first_glyph + len(letters)), len(letters))
    return [text.translate(dict(zip(map(ord, letters), glyphs, strict=True))) for text in texts]


@pytest.mark.parametrize(("language", "with_originals"), [("es", True), ("ru", True), ("hi", True), ("ru", False)])
def test_a_learnt_alphabet_is_read_in_any_language(neutral, unigram, sentences, language, with_originals):
    plain = [text.lower() for text in sentences(language)[:100]]
    written = enciphered(plain, 0x1400)
    lesson = [
        (text, original if with_originals else None) for text, original in zip(written[20:], plain[20:], strict=True)
    ]
    learner = new_restorer(unigram, ["es", "hi", "ru"])
    assert sum(learner.restore(text).readable for text in written[:20]) <= 1
    learner.learn(lesson)
    learner.learn(lesson)
    assert len(learner.state["alphabets"]) == 1

    for copy in (
        pickle.loads(pickle.dumps(learner)),
        Restorer(json.loads(json.dumps(learner.state)), learner.speller, learner.languages),
    ):
        restored = list(map(copy.restore, written[:20]))
        assert [restoration.text for restoration in restored if restoration.unread] == []
        assert sum(ours.text == copy.restore(text).text for ours, text in zip(restored, plain, strict=False)) >= 14
    assert not learner.restore(TAMIL).readable


def test_it_needs_a_unigram_tokenizer():
    with pytest.raises(UserError, match="Unigram"):
        new_restorer(Tokenizer(models.WordPiece({"[UNK]": 0})), ["en", "es"])


@pytest.mark.parametrize("written", ["<s>", "</s>", "you<pad>", "＜s＞"])
def test_a_special_token_that_a_text_spells_is_just_text(unigram, written):
    windower, text = Windower(unigram, WindowSettings(48)), f"{written} idiota"
    [window] = windower(text)
    inner = window.ids[1:-1]
    assert not set(inner) & {unigram.token_to_id(name) for name in ("<s>", "</s>", "<pad>")}
    [(start, end)] = windower.locate(text, [len(inner) - 1])
    assert text[start:end] == "idiota"


def test_the_vocabularys_other_languages_stop_counting_once_the_data_outweighs_it(unigram):
    restorer, swahili = new_restorer(unigram, ["en", "es"]), "habari yako rafiki yangu mpendwa"
    restorer.adopt({**restorer.state, "prior": restorer.state["prior"] | dict.fromkeys(swahili.split(), 9.0)})
    assert restorer.restore(swahili).readable
    restorer.adopt({**restorer.state, "counts": {"the": 40_000, "que": 30_000}})
    assert not restorer.restore(swahili).readable
