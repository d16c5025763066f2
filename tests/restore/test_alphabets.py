import pickle
import random
import re
from string import ascii_lowercase as LETTERS

import pytest

from minicontiguard.data import starter
from minicontiguard.data.perturb import perturb
from minicontiguard.restore.alphabets import Alphabets

COMMENTS = [example.text for example in starter.comments()]
random.Random(0).shuffle(COMMENTS)
TAUGHT, UNSEEN = COMMENTS[:160], COMMENTS[-40:]


def cipher(glyphs, letters=LETTERS, share=1.0, capitals=True):
    table, rng = dict(zip(letters, glyphs, strict=False)), random.Random(0)
    table = str.maketrans(table | {a.upper(): b.upper() for a, b in table.items() if capitals})
    return lambda text: re.sub(r"\S+", lambda word: word[0].translate(table) if rng.random() < share else word[0], text)


def shuffled(glyphs):
    return random.Random(1).sample(list(glyphs), len(glyphs))


def block(first):
    return shuffled([chr(ord(first) + n) for n in range(26)])


CIPHERS = {
    "cyrillic": cipher(block("а")),
    "runes in some words": cipher(block("ᚠ"), share=0.4),
    "emoji": cipher([emoji + "\ufe0f" for emoji in block("🍅")]),
    "accents": cipher(shuffled("àáâãäåçèéêëìíîïñòóôõöùúûüý")),
    "combining accents": cipher([letter + "\u0301" for letter in shuffled(LETTERS)]),
    "digits": cipher("0123456789", "hasinodetr"),
    "punctuation": cipher("?#(;=", "aeiou"),
    "rot13": cipher(LETTERS[13:] + LETTERS[:13]),
    "small letters": cipher(shuffled(LETTERS), capitals=False),
    "two swaps": cipher("eato", "aeot"),
}


def recovered(reader, disguise):
    """The share of the original's words that the reading has."""
    pairs = [(text, reader.restore(disguise(text)).text) for text in UNSEEN]
    words = [[set(re.findall("[a-z]+", text.lower())) for text in pair] for pair in pairs]
    return sum(len(own & read) for own, read in words) / sum(len(own) for own, _ in words)


@pytest.fixture(scope="module", params=["with originals", "without"])
def polyglot(new, request):
    learner = new()
    for disguise in CIPHERS.values():
        learner.learn([(disguise(text), None if request.param == "without" else text) for text in TAUGHT])
    return pickle.loads(pickle.dumps(learner))


@pytest.mark.parametrize("name", CIPHERS)
def test_ten_alphabets_learnt_in_a_row_are_all_read(polyglot, name):
    assert recovered(polyglot, CIPHERS[name]) > 0.96


def test_no_table_touches_ordinary_text(polyglot):
    others = ["Привет, а ты с нами? Я не знаю, что это", "Call 555 0134 on 18 May (or 19?)", "ça va très bien 🍅🍆"]
    for text in COMMENTS[-300:] + others:
        assert polyglot.alphabets.edits(text) == []


def test_spans_map_back_through_a_table(polyglot):
    words = [CIPHERS["emoji"](word) for word in ("you", "are", "such", "a", "stupid", "clown")]
    text = " \n ".join(words)
    restored = polyglot.restore(text)
    assert restored.text.split() == ["you", "are", "such", "a", "stupid", "clown"]
    assert [text[slice(*restored.origin(*word.span()))] for word in re.finditer(r"\w+", restored.text)] == words


def test_an_alphabet_is_stored_once(new):
    learner = new()
    for comments in (TAUGHT, COMMENTS[200:360]):
        learner.learn([(CIPHERS["rot13"](text), None) for text in comments])
    assert len(learner.state["alphabets"]) == 1


@pytest.mark.parametrize("kind", ["insert", "repeat", "swap", "remove", "homoglyph", "maskword"])
def test_other_disguises_teach_no_table(new, kind):
    learner, rng = new(), random.Random(0)
    learner.learn([(perturb(text, kind, rng), text if n % 2 else None) for n, text in enumerate(COMMENTS[:240])])
    assert learner.state["alphabets"] == []


@pytest.mark.parametrize("unit", ["?", "? ", "lbh "])
def test_work_grows_in_step_with_the_text(polyglot, monkeypatch, unit):
    costed = []
    monkeypatch.setattr(Alphabets, "cost", lambda _, chunk: costed.append(len(chunk)) or 0.0)
    Alphabets(polyglot.alphabets.learnt, [], polyglot.characters, polyglot.lexicon).edits(unit * 3000 + " " + unit * 30)
    assert 0 < sum(costed) < 3000
