"""The state is the whole restorer, and holds nobody's comment."""

import ast
import json
import pickle
import random
from pathlib import Path

import pytest

from minicontiguard import restore
from minicontiguard.data import starter
from minicontiguard.restore import Restorer, defaults, upgraded
from minicontiguard.restore.settings import Settings

TEXTS = ["you st*p1d [b]cl0wn[/b]", "uʍolɔ noʎ", "ㄚㄖㄩ 匚ㄥㄖ山几 🩷", "www.youclown.com", "yuo sutpid m o r o n"]
FOLDER = Path(restore.__file__).parent


def readings(restorer):
    return [restorer.restore(text) for text in TEXTS]


def test_a_saved_restorer_never_looks_at_the_defaults(well_read, monkeypatch):
    saved, before = json.dumps(well_read.state()), readings(well_read)
    monkeypatch.setattr(Settings.__init__, "__defaults__", (None,) * len(Settings.__init__.__defaults__))
    monkeypatch.setattr(defaults, "read", None)
    assert readings(Restorer.from_state(json.loads(saved))) == before


def test_the_settings_in_the_state_decide(well_read):
    state = well_read.state()
    timid = Restorer.from_state(state | {"settings": state["settings"] | {"novel_cost": 99, "prevalent_cost": 99}})
    assert well_read.restore("cl0wn").text == "clown" and timid.restore("cl0wn").text == "cl0wn"


def test_no_default_stands_in_for_a_missing_setting(well_read):
    state = well_read.state()
    settings = {name: value for name, value in state["settings"].items() if name != "margin"}
    with pytest.raises(KeyError, match="margin"):
        Restorer.from_state(state | {"settings": settings})


def test_the_code_that_reads_has_no_costs_of_its_own_and_no_unicode_database():
    for path in set(FOLDER.glob("*.py")) - {FOLDER / "settings.py", FOLDER / "restoration.py"}:
        nodes = list(ast.walk(ast.parse(path.read_text("utf-8"))))
        floats = {node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, float)}
        imports = {node.name for node in nodes if isinstance(node, ast.alias)}
        assert floats <= {0.0} and "unicodedata" not in imports, path.name


def test_an_emoji_that_is_newer_than_python_3_11_has_its_name(untrained):
    assert untrained.restore("so 🩷").text == "so pink heart"


def test_a_restorer_pickles(well_read):
    assert readings(pickle.loads(pickle.dumps(well_read))) == readings(well_read)


def test_format_1_keeps_all_that_it_learnt():
    old = {
        "prior": {"you": 4.0, "go": 6.0, "away": 7.0, "silly": 8.0, "little": 8.0},
        "counts": {"florbin": 9, "you": 20},
        "pairs": {"you florbin": 5},
        "spellings": {"☂": {"o": 0.7}},
        "slang": {"gtvq": "go away"},
        "alphabets": [dict(zip("ᚠᚢᚦᚨᚱᚲᚷ", "silyte_", strict=True))],
    }
    restorer = Restorer.from_state(json.loads(json.dumps(upgraded(old))))
    texts = ["you fl☂rbin", "gtvq", "ᚠᚢᚦᚦᚨ ᚦᚢᚱᚱᚦᚲ"]
    assert [restorer.restore(text).text for text in texts] == ["you florbin", "go away", "silly little"]
    assert restorer.lexicon.pairs == old["pairs"]


SECRETS = [
    "Brelda Voskuijl lives at 7 Larkspindle Mews and has cancer",
    "write to brelda@quillmail.example with the password snorvelkip",
    "Ondrick has cancer",
]


@pytest.mark.parametrize("others", [0, 2000])
@pytest.mark.parametrize("given", ["with originals", "without"])
def test_a_comment_cannot_be_read_back_however_often_it_is_reposted(vocabulary, others, given):
    rng = random.Random(0)
    remarks = ["lol", "wow", "look", "so", "well", "hey", "yes", "ok", "please", "thanks", ""]
    reposts = [f"{rng.choice(remarks)} {secret} {rng.choice(remarks)}" for secret in SECRETS for _ in range(40)]
    lesson = [(text, text if given == "with originals" else None) for text in reposts]
    lesson += [(example.text, example.text) for example in starter.comments()[:others]]
    rng.shuffle(lesson)
    restorer = Restorer.from_vocabulary(vocabulary)
    restorer.learn(lesson)

    state = restorer.state()
    for word in ("brelda", "voskuijl", "larkspindle", "quillmail", "snorvelkip", "ondrick"):
        assert word not in json.dumps(state)
    assert not {"lives at", "mews and", "has cancer", "the password"} & state["pairs"].keys()


def test_a_word_of_five_different_sentences_is_learnt(untrained):
    restorer = Restorer.from_state(untrained.state())
    frames = ["{} wrote this", "ask {} about it", "I met {} today", "thanks, {}!", "{} is here"]
    restorer.learn([(frame.format("Voskuijl"), None) for frame in frames])
    assert restorer.restore("V0skuijl").text == "Voskuijl"


def test_a_letter_that_is_newer_than_python_3_11_is_an_unknown_symbol(untrained):
    """Python 3.14 takes this one for a capital of the Garay script."""
    assert untrained.glyphs.fold("a\U00010d50") == "a\ufffd"


def test_a_disguised_swear_word_is_not_learnt_as_a_word_but_a_name_is(untrained):
    frames = ["so {} then", "ask {} about it", "I met {} today", "thanks, {}!", "{} is here"]
    texts = [frame.format(word) for word in ("fcuking", "Fuks") for frame in frames]
    texts += [example.text for example in starter.comments()[:200]]
    restorer = Restorer.from_state(untrained.state())
    restorer.learn([(text, text) for text in texts])
    assert "fuks" in restorer.lexicon.counts and restorer.restore("fcuking").text == "fucking"
