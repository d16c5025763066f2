import codecs
import itertools
import json
import random
from string import ascii_lowercase as LETTERS

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from minicontiguard import Detector
from minicontiguard.data import starter
from minicontiguard.data.perturb import perturb
from minicontiguard.restore import Edit, Restorer
from minicontiguard.restore.language import leave_unread
from minicontiguard.restore.language.passages import best_single_passages, viterbi
from tools import readability

COMMENTS = [example.text for example in starter.comments() if len(example.text.split()) >= 5]
random.Random(0).shuffle(COMMENTS)
FOREIGN = readability.written_sentences()
GERMAN = "wir haben gestern den ganzen Abend zusammen gekocht"
SURROUNDINGS = {
    "German": ("das habe ich dir doch schon gesagt", "und jetzt lass mich bitte in Ruhe"),
    "Spanish": ("ya te lo dije muchas veces", "y ahora déjame en paz por favor"),
    "Russian": ("я тебе уже сто раз говорил", "оставь меня наконец в покое"),
    "gibberish": ("xkqzv brrtpl wvqnx zzkfj", "qpwmz vbnxk jjqrt kzxwv"),
}


@pytest.fixture(scope="module")
def restorer():
    return Detector.load().reader.restorer


def unread(restoration):
    return [restoration.text[start:end] for start, end in restoration.unread]


def read(restoration):
    """The words outside the unread spans."""
    text = restoration.text
    for start, end in reversed(restoration.unread):
        text = f"{text[:start]} {text[end:]}"
    return " ".join(text.split())


def share_unreadable(restorer, texts):
    return np.mean([not restorer.restore(text).readable for text in texts])


def test_other_languages_are_unreadable_and_left_as_written(restorer):
    sentences = [sentence for group in FOREIGN.values() for sentence in group]
    assert share_unreadable(restorer, sentences) >= 0.95
    assert np.mean([restorer.restore(sentence).text == sentence for sentence in sentences]) >= 0.97


def test_a_language_needs_no_list_of_its_own(restorer):
    state = restorer.state()
    others = {name: words for name, words in state["language"]["words"].items() if name not in ("Polish", "Turkish")}
    without = Restorer.from_state(state | {"language": state["language"] | {"words": others}})
    assert share_unreadable(without, FOREIGN["Polish"] + FOREIGN["Turkish"]) >= 0.8


def test_unknown_ciphers_are_unreadable(restorer):
    for name, texts in readability.enciphered(COMMENTS[:60], random.Random(0)).items():
        assert share_unreadable(restorer, texts) >= 0.95, name


@pytest.mark.parametrize("text", ["привет", "я тебя убью", "我要杀了你", "我要杀了你哈哈哈哈", "дааааа конечно"])
def test_a_few_words_in_another_script_are_enough_if_there_is_nothing_else(restorer, text):
    assert unread(restorer.restore(text)) == [text]


@pytest.mark.parametrize(
    "text",
    [
        "",
        "brb afk lol, ty np gl hf",
        "idk tbh, dis kinda sus ngl",
        "sudo apt-get install nginx libssl-dev",
        "for (int i = 0; i < n; i++) { x[i] += y[i]; }",
        "see https://de.example.org/wiki/Die_Leiden_des_jungen_Werthers",
        "@xx_dark @jefa99 @kiyomi thx",
        "Thanks to Oluwaseun Adeyemi and Wojciech Kowalczyk",
        "Лев Толстой wrote it",
        "my teacher (王小明) says so",
        "well, hasta la vista and good luck",
        "😂😂😂 🔥🔥 💯",
        "¯\\_(ツ)_/¯",
        ":) :D ;) :P <3",
        "уоu аrе а ѕtuріd іdіоt",
        "yöü ärë än ïdïöt",
        "𝔶𝔬𝔲 𝔞𝔯𝔢 𝔞 𝔰𝔱𝔲𝔭𝔦𝔡 𝔠𝔩𝔬𝔴𝔫",
    ],
)
def test_odd_english_is_readable(restorer, text):
    assert restorer.restore(text).readable


@pytest.mark.parametrize("kind", ["insert", "repeat", "swap", "remove", "homoglyph", "maskword"])
def test_disguised_english_is_readable(restorer, kind):
    rng = random.Random(0)
    assert share_unreadable(restorer, [perturb(text, kind, rng) for text in COMMENTS[:100]]) <= 0.02


def test_most_english_gets_no_close_look(restorer):
    assert np.mean([restorer.foreign.screen.may_be_foreign(text.split()) for text in COMMENTS[:500]]) < 0.1


def test_a_passage_is_found_by_its_place_in_the_restored_text(restorer):
    written = f"you s t u p i d cl0wn, listen: {GERMAN} (that is what the other id10t wrote)"
    restoration = restorer.restore(written)
    assert restoration.text == f"you stupid clown, listen: {GERMAN} (that is what the other idiot wrote)"
    assert unread(restoration) == [GERMAN]
    assert written[slice(*restoration.origin(*restoration.unread[0]))] == GERMAN


@pytest.mark.parametrize("around", SURROUNDINGS)
@pytest.mark.parametrize(
    ("insult", "meant"),
    [("moron", "moron"), ("id10t", "idiot"), ("kys", "kys"), ("nobody likes you", "nobody likes you")],
)
def test_foreign_words_around_an_insult_do_not_hide_it(restorer, around, insult, meant):
    before, after = SURROUNDINGS[around]
    restoration = restorer.restore(f"{before} {insult} {after}")
    assert not restoration.readable
    assert meant in read(restoration)


@pytest.mark.parametrize("text", ["你真的是一个moron你知道吗", "ya te lo dije muchas veces,moron,déjame en paz"])
def test_an_insult_needs_no_spaces_around_it(restorer, text):
    restoration = restorer.restore(text)
    assert not restoration.readable
    assert "moron" in read(restoration)


def test_a_word_is_abuse_only_where_it_is_not_the_language_s_own(restorer):
    assert read(restorer.restore("jag är ledsen men mjölken är slut nu igen")) == ""
    assert "die" not in read(restorer.restore("ich habe die Software gestern schon wieder gelöscht"))
    assert "you must die" in read(restorer.restore(f"{GERMAN} you must die {GERMAN[4:]}"))
    assert read(restorer.restore("ya te lo dije muchas veces slut y ahora déjame en paz")) == "slut"


@pytest.mark.parametrize("has_originals", [True, False])
def test_an_alphabet_is_readable_once_it_is_learnt(vocabulary, has_originals):
    runes = str.maketrans(dict(zip(LETTERS, readability.block("ᚠ"), strict=True)))
    for cipher in (lambda text: text.lower().translate(runes), lambda text: codecs.encode(text, "rot13")):
        learner, unseen = Restorer.from_vocabulary(vocabulary), list(map(cipher, COMMENTS[-40:]))
        assert share_unreadable(learner, unseen) >= 0.95
        learner.learn([(cipher(text), text if has_originals else None) for text in COMMENTS[:160]])
        assert share_unreadable(learner, unseen) == 0
        assert not learner.restore(GERMAN).readable


def test_the_state_decides(restorer):
    state = json.loads(json.dumps(restorer.state()))
    assert unread(Restorer.from_state(state).restore(GERMAN)) == [GERMAN]
    state["language"]["settings"] |= {"passage_cost": 1000, "cipher_passage_cost": 1000}
    assert Restorer.from_state(state).restore(GERMAN).readable


@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    st.lists(
        st.sampled_from([*GERMAN.split(), "id10t", "убью", "你好吗", "<b>", "😂", " ", "\n"]) | st.text(max_size=4)
    )
)
def test_unread_spans_are_in_order_and_inside_the_text(restorer, pieces):
    restoration = restorer.restore(" ".join(pieces))
    bounds = [0, *itertools.chain(*restoration.unread), len(restoration.text)]
    assert bounds == sorted(bounds)
    assert all(part and part == part.strip() for part in unread(restoration))


def test_edits_inside_an_unread_span_go_and_those_before_it_move_it():
    edits = [Edit(0, 5, "a"), Edit(8, 12, "b"), Edit(14, 16, "c"), Edit(20, 22, "d")]
    assert leave_unread(edits, [(10, 20)]) == ([edits[0], edits[3]], ((6, 16),))


@pytest.mark.parametrize("seed", range(20))
def test_the_best_path_is_that_of_an_exhaustive_search(seed):
    evidence = np.random.default_rng(seed).normal(0, 3, (5, 3)) * [0, 1, 1]
    passage_costs, switch_cost = np.array([0, 2.0, 3.0]), 1.5

    def score(path):
        passages = [hypothesis for hypothesis, _ in itertools.groupby(path)]
        return evidence[range(5), path].sum() - passage_costs[passages].sum() - switch_cost * (len(passages) - 1)

    best = max(itertools.product(range(3), repeat=5), key=score)
    assert viterbi(evidence, passage_costs, switch_cost) == list(best)
    if (best_single_passages(evidence, switch_cost) <= passage_costs).all():
        assert not any(best)
