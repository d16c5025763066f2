import itertools
import random
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from minicontiguard.config import FIFTY_LANGUAGES
from minicontiguard.data import starter
from minicontiguard.data.perturb import perturb
from minicontiguard.network import languages
from minicontiguard.network.languages import Identifier, best_run, viterbi
from tools import readability

CONTENT = (Path(__file__).parents[2] / "weights" / "languages.safetensors").read_bytes()
FIFTY = FIFTY_LANGUAGES.split(",")
COMMENTS = [example.text for example in starter.comments() if len(example.text.split()) >= 5]
random.Random(0).shuffle(COMMENTS)
KNOWN = {word for word, count in Counter(" ".join(COMMENTS).lower().split()).items() if count > 1} | {"der", "la"}
GERMAN = "wir haben gestern den ganzen Abend zusammen gekocht"
SWAHILI = "tulipika chakula pamoja jioni nzima"
SURROUNDINGS = {
    "German": ("das habe ich dir doch schon gesagt", "und jetzt lass mich bitte in Ruhe"),
    "Spanish": ("ya te lo dije muchas veces", "y ahora déjame en paz por favor"),
    "Russian": ("я тебе уже сто раз говорил", "оставь меня наконец в покое"),
    "Swahili": ("nimeshakuambia mara nyingi sana", "sasa niache peke yangu tafadhali"),
    "gibberish": ("xkqzv brrtpl wvqnx zzkfj", "qpwmz vbnxk jjqrt kzxwv"),
}
ENGLISH, MULTILINGUAL = Identifier(CONTENT, ["en"], KNOWN), Identifier(CONTENT, FIFTY, KNOWN)
both = pytest.mark.parametrize("identifier", [ENGLISH, MULTILINGUAL], ids=["English", "multilingual"])


def unread(identifier, text):
    chunks = text.split()
    return [" ".join(chunks[found.start : found.stop]) for found in identifier.unread([chunks])[0]]


def read(identifier, text):
    chunks = text.split()
    hidden = set(itertools.chain(*identifier.unread([chunks])[0]))
    return " ".join(chunk for n, chunk in enumerate(chunks) if n not in hidden)


def share_unreadable(identifier, texts):
    return np.mean([bool(found) for found in identifier.unread([text.split() for text in texts])])


def written(is_wanted):
    return list(itertools.chain(*readability.written_sentences(is_wanted).values()))


def test_the_weights_are_small():
    assert len(CONTENT) <= 1_300_000


@pytest.mark.parametrize(("identifier", "own"), [(ENGLISH, ["en"]), (MULTILINGUAL, FIFTY)])
def test_other_languages_are_unreadable(identifier, own):
    assert share_unreadable(identifier, written(lambda code: code not in own)) >= 0.95


def test_a_model_s_own_languages_are_readable():
    assert share_unreadable(MULTILINGUAL, written(lambda code: code in FIFTY)) <= 0.01


@both
def test_english_is_readable(identifier):
    assert share_unreadable(identifier, COMMENTS) <= 0.002


def test_any_languages_can_be_chosen():
    identifier = Identifier(CONTENT, ["sw"], KNOWN)
    assert [unread(identifier, text) for text in (SWAHILI, GERMAN, COMMENTS[0])] == [[], [GERMAN], []]


def test_a_language_that_it_has_not_learnt_is_not_hidden():
    identifier = Identifier(CONTENT, ["en", "sm"], KNOWN)
    assert not unread(identifier, "ua ou le iloa po o fea o i ai lau tusi")
    assert unread(identifier, "ᚠᚢᚦ ᚨᚱᚲᚷ ᚹᚺᚾ ᛁᛃᛇᛈ ᛉᛊᛏ")


@both
def test_unknown_ciphers_are_unreadable(identifier):
    for name, texts in readability.enciphered(COMMENTS[:100], random.Random(0)).items():
        assert share_unreadable(identifier, texts) >= 0.95, name


@pytest.mark.parametrize(
    "text", ["привет", "Привет", "я тебя убью", "我要杀了你", "我要杀了你哈哈哈哈", "дааааа конечно"]
)
def test_a_few_words_in_another_script_are_enough(text):
    assert unread(ENGLISH, text) == [text]
    assert not unread(MULTILINGUAL, text)


@pytest.mark.parametrize("word", ["씨발", "병신", "дурак", "傻逼", "死ね", "μαλάκα", "كلب", "चूतिया", "ควาย"])
def test_one_word_in_another_script_is_unread_beside_english(word):
    assert unread(ENGLISH, f"hi {word}") == [word]
    assert unread(ENGLISH, f"you are such a {word} and you know it") == [word]


@both
@pytest.mark.parametrize(
    "text",
    [
        "",
        "brb afk lol, ty np gl hf",
        "idk tbh, dis kinda sus ngl",
        "gg ez mid diff, jg inting ff15",
        "hahahaha lmaooo xD uwu",
        "sudo apt-get install nginx libssl-dev",
        "for (int i = 0; i < n; i++) { x[i] += y[i]; }",
        "see https://de.example.org/wiki/Die_Leiden_des_jungen_Werthers",
        "@xx_dark @jefa99 @kiyomi thx",
        "Thanks to Oluwaseun Adeyemi and Wojciech Kowalczyk",
        "well, hasta la vista and good luck",
        "😂😂😂 🔥🔥 💯",
        "👨‍👩‍👧 🇧🇷 👍🏽 ❤️",
        "¯\\_(ツ)_/¯",
        "( ͡° ͜ʖ ͡°)",
        "(╯°□°)╯︵ ┻━┻",
        "ಠ_ಠ",
        "so cute (´・ω・`) (ﾉ◕ヮ◕)ﾉ*:・ﾟ✧ ʕ•ᴥ•ʔ",
        ":) :D ;) :P <3",
        "you are а stupid idiot",
        "the angle θ is π / 2",
        "yöü ärë än ïdïöt",
        "f*** y0u, @$$h0le",
        "youay areay anay idiotay",
    ],
)
def test_odd_english_is_readable(identifier, text):
    assert not unread(identifier, text)


@both
@pytest.mark.parametrize("kind", ["insert", "repeat", "swap", "remove", "maskword", "abbr", "distractor"])
def test_disguised_english_is_readable(identifier, kind):
    rng = random.Random(0)
    assert share_unreadable(identifier, [perturb(text, kind, rng) for text in COMMENTS[:200]]) <= 0.01


def test_a_passage_is_found_by_its_place():
    assert unread(ENGLISH, f"you stupid clown, listen: {GERMAN} (that is what the other idiot wrote)") == [GERMAN]
    assert unread(MULTILINGUAL, f"{GERMAN} {SWAHILI} {GERMAN}") == [SWAHILI]


@pytest.mark.parametrize("around", SURROUNDINGS)
@pytest.mark.parametrize("insult", ["moron", "id10t", "you id10t,", "kys", "f*ck you", "nobody likes you"])
def test_foreign_words_around_an_insult_do_not_hide_it(around, insult):
    text = f" {insult} ".join(SURROUNDINGS[around])
    assert unread(ENGLISH, text)
    assert insult in read(ENGLISH, text)
    assert insult in read(MULTILINGUAL, text)


def test_a_word_is_read_only_where_it_is_not_the_language_s_own():
    assert read(ENGLISH, "jag är ledsen men mjölken är slut nu igen") == ""
    assert "die" not in read(ENGLISH, "ich habe die Zeitung gestern schon wieder verloren")
    assert "you must die" in read(ENGLISH, f"{GERMAN} you must die {GERMAN[4:]}")
    assert "slut" in read(ENGLISH, "ya te lo dije muchas veces slut y ahora déjame en paz")


@pytest.mark.parametrize("text", [GERMAN.lower(), "씨발"])
def test_taught_words_are_not_foreign(text):
    assert not unread(Identifier(CONTENT, ["en"], KNOWN | set(text.split())), f"well {text} lmfaoo")


def test_the_batch_and_the_cache_change_nothing(monkeypatch):
    texts = [text.split() for text in [*written(bool), *COMMENTS[:50], ""]]
    together = Identifier(CONTENT, FIFTY, KNOWN).unread(texts)
    monkeypatch.setattr(languages, "MAX_CACHED", 20)
    identifier = Identifier(CONTENT, FIFTY, KNOWN)
    assert [identifier.unread([text])[0] for text in texts] == together
    assert len(identifier.cache) < 100


def test_a_passage_may_be_longer_than_a_block():
    chunks = GERMAN.split() * (languages.BLOCK // 4)
    assert ENGLISH.unread([["hello"] * 8 + chunks]) == [[range(8, 8 + len(chunks))]]


CHUNKS = st.sampled_from([*GERMAN.split(), "id10t", "убью", "😂", "\ud800", "\0", "ж" * 999]) | st.text(max_size=4)


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.lists(CHUNKS))
def test_ranges_are_in_order_and_inside_the_text(chunks):
    [ranges] = ENGLISH.unread([chunks])
    bounds = [bound for found in ranges for bound in (found.start, found.stop)]
    assert bounds == sorted(set(bounds))
    assert all(0 <= bound <= len(chunks) for bound in bounds)


@pytest.mark.parametrize("seed", range(20))
def test_the_best_path_is_that_of_an_exhaustive_search(seed):
    scores, entry_costs, switch_cost = np.random.default_rng(seed).integers(-12, 0, (5, 3)), np.array([0, 2, 3]), 2

    def total(path):
        passages = [language for language, _ in itertools.groupby(path)]
        return scores[range(5), path].sum() - entry_costs[passages].sum() - switch_cost * (len(passages) - 1)

    assert total(viterbi(scores, entry_costs, switch_cost)) == max(map(total, itertools.product(range(3), repeat=5)))


def test_the_best_run_is_of_consecutive_values():
    assert [best_run(values) for values in ([], [-1], [3, -1, 2, -9, 3])] == [0, 0, 4]
