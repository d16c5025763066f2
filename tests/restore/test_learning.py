"""A restorer learns words and slang, and stores nobody's comment."""

import json
import random
from itertools import pairwise

import pytest

from minicontiguard.data import starter
from minicontiguard.folder.saved import restorer_files
from minicontiguard.network.mixtures import Mixture
from minicontiguard.network.tokenizer import load_tokenizer
from minicontiguard.network.windows import Windower, WindowSettings
from minicontiguard.reader import Reader
from minicontiguard.restore.learning import spellings

FRAMES = ["{} wrote this", "ask {} about it", "I met {} today", "thanks, {}!", "so {} is here"]
SECRETS = [
    "Brelda Voskuijl lives at 7 Larkspindle Mews and has cancer",
    "write to brelda@quillmail.example with the password snorvelkip",
    "Ondrick has cancer",
]


@pytest.mark.parametrize("others", [0, 2000])
@pytest.mark.parametrize("given", ["with originals", "without", "disguised"])
def test_a_comment_cannot_be_read_back_however_often_it_is_reposted(new, others, given):
    rng = random.Random(0)
    remarks = ["lol", "wow", "look", "so", "well", "hey", "yes", "ok", "please", "thanks", ""]
    reposts = [f"{rng.choice(remarks)} {secret} {rng.choice(remarks)}" for secret in SECRETS for _ in range(40)]
    written = [text.replace("o", "0") if given == "disguised" else text for text in reposts]
    lesson = [(text, None if given == "without" else original) for text, original in zip(written, reposts, strict=True)]
    lesson += [(example.text, example.text) for example in starter.comments()[:others]]
    rng.shuffle(lesson)
    restorer = new()
    restorer.learn(lesson)

    stored = b"".join(restorer_files(restorer).values())
    for word in (b"brelda", b"skuijl", b"larkspindle", b"quillmail", b"velkip", b"ndrick"):
        assert word not in stored


def test_a_comment_repeated_in_other_dress_is_not_stored(new):
    restorer = new()
    restorer.learn(
        [(text, None) for text in ("meet hunterzwei there", "Meet hunterzwei there!", "meet hunterzwei, there")]
    )
    assert "hunterzwei" not in json.dumps(restorer.state)


def test_a_recurring_word_joins_the_lexicon_and_gets_an_embedding_while_there_is_room(new):
    restorer = new()
    restorer.learn([(frame.format("Voskuijl"), None) for frame in FRAMES])
    assert restorer.restore("V0skuijl").text == "Voskuijl" and restorer.own == {"voskuijl": 0}

    names = [f"zorbak{letter}" for letter in "abcdefghijkl"]
    restorer.learn([(frame.format(name),) * 2 for frame in FRAMES for name in names])
    assert len(restorer.own) == 10 and restorer.own["voskuijl"] == 0 and all(name in restorer.lexicon for name in names)


@pytest.mark.parametrize("word", ["morlon", "wenker", "loserface"])
def test_a_tiny_lesson_teaches_its_own_word_but_not_its_disguises(new, word):
    restorer, text = new(), f"{word}, you sutpid id10t"
    assert word not in restorer.restore(text).text
    rows = ["ask {} about it", "that id10t {} is sutpid", "{}, what an id10t", "sutpid id10t", "thanks, sutpid {}!"]
    restorer.learn([(row.format(word), None) for row in rows])
    assert restorer.restore(text).text == f"{word}, you stupid idiot"


@pytest.mark.parametrize(("spelling", "is_a_word"), [("Ambulnce", True), ("ambulnace", False), ("ambullance", False)])
def test_a_lesson_may_be_about_a_name_with_a_words_letters_but_not_about_their_shuffle(new, spelling, is_a_word):
    restorer = new()
    assert restorer.restore(spelling).text.lower() == "ambulance"
    restorer.learn([(frame.format(spelling), None) for frame in FRAMES])
    assert (spelling.lower() in restorer.lexicon) == is_a_word


def test_slang_is_learnt_from_several_comments_and_a_word_of_one_comment_is_not_stored(new):
    restorer = new()
    restorer.learn([(f"{word} gtvq now", f"{word} go away now") for word in ("just", "please", "hunterzwei")])
    assert restorer.restore("oh gtvq!").text == "oh go away!"
    assert "hunterzwei" not in json.dumps(restorer.state)


def test_slang_that_is_also_meant_as_written_has_both_meanings_in_its_shares(new):
    restorer = new()
    restorer.learn([(frame.format("4k"), frame.format("idiot")) for frame in FRAMES])
    assert restorer.restore("4k").guessed[0].guess == (("idiot", 1.0),)
    restorer.learn([(f"{n} new 4k screens",) * 2 for n in range(15)])
    assert restorer.restore("4k").guessed[0].guess == (("4k", 0.8), ("idiot", 0.2))


def test_a_mark_that_mostly_stands_for_nothing_is_no_slang(new):
    restorer = new()
    in_a_words_place = [(frame.format("##"), frame.format("idiot")) for frame in FRAMES]
    added = [(f"## bus {n} is late", f"bus {n} is late") for n in range(200)]
    restorer.learn(in_a_words_place + added)
    assert restorer.restore("## a heading").text == "## a heading"


def test_the_speller_is_taught_each_unknown_spelling_with_its_word(new):
    texts = [("you (id10t), ask Zorbak", "You (idiot), ask Zorbak"), ("f*ck it", "f*ck it"), ("m0r0n", None)]
    assert list(spellings(new(), texts)) == [("id10t", "idiot"), ("Zorbak", None)]


@pytest.mark.parametrize(
    ("word", "text"),
    [
        ("дурень", "я же тебе говорил вчера, дурень, что так нельзя"),
        ("笨蛋", "我昨天已经告诉过你这个笨蛋不能这样做"),
        ("pazguato", "ya te lo dije ayer por la tarde, pazguato, que eso no se hace"),
    ],
)
def test_a_foreign_word_that_was_learnt_reaches_the_network_though_its_passage_is_unread(new, encoder, word, text):
    restorer = new(["en"])
    assert not restorer.restore(text).guessed
    around = ["hello", "friend", "you", "go", "away", "now"]
    lesson = [f"{before} {word} {after}" for before, after in pairwise(around)]
    restorer.learn([(sentence, sentence) for sentence in lesson])
    reader = Reader(restorer, Windower(load_tokenizer(encoder), WindowSettings(64)), skip_foreign=True)
    reading = reader.read(text)
    [window] = reading.windows
    [(place, token)] = [(n, token) for n, token in enumerate(window.ids[1:]) if isinstance(token, Mixture)]
    [(start, end)] = reader.locate(reading, [place])
    assert -1 - restorer.own[word] in token.ids and text[start:end] == word
    assert not reading.restoration.readable
