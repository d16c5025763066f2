"""The best reading, which the normaliser and the speller make together."""

import json
import pickle
import random
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from minicontiguard.data import starter
from minicontiguard.data.perturb import perturb
from minicontiguard.restore import Restorer, state
from minicontiguard.restore.settings import RestorerSettings

UNSEEN = random.Random(0).sample([example.text for example in starter.comments()], 80)
TEXTS = ["you st*p1d [b]cl0wn[/b]", "uʍolɔ noʎ", "ㄚㄖㄩ 匚ㄥㄖ山几 🩷", "www.youclown.com", "yuo sutpid m o r o n"]


@pytest.mark.parametrize(
    "written",
    [
        "you 5tup1d cl0wn",
        "you s.t.u.p.i.d c-l-o-w-n",
        "you s - t - u - p - i - d clown",
        "you st*p*d cl#wn",
        "you sutpid colwn",
        "you stpid clwn",
        "you stpd clwn",
        "you sssutpiiid clown",
        "you stupyd klown",
        "you diputs nwolc",
        "you st🔥up🔥id clown",
        "you stupid vzclownqk",
        "you stupid cl**ow**n",
    ],
)
def test_disguises_are_read_through(shipped, written):
    assert shipped.restore(written).text.lower() == "you stupid clown"


@pytest.mark.parametrize(
    "text",
    [
        "It took 45s, cost $5.99 and weighed 10kg on the 3rd at 10:30am.",
        "Ask Nishit, Fukuda or Dr Kuntz in Scunthorpe.",
        "A pushy kook fixed the mower's stopcock.",
        "y = k**2 + 3*n",
        "commit 95c9e4ba17, thanks @sanna_l",
        "a bichon and a cockapoo",
    ],
)
def test_names_numbers_and_rare_words_stay(shipped, text):
    assert shipped.restore(text).edits == []


@pytest.mark.parametrize("kind", ["insert", "repeat", "swap", "remove", "homoglyph", "maskword"])
def test_most_words_come_back(new, kind):
    """Only the context can settle a heavy mask, so there it is enough that the network is offered the word."""
    rng, found = random.Random(0), []
    for original, reading in zip(UNSEEN, new().restore_all([perturb(text, kind, rng) for text in UNSEEN]), strict=True):
        offered = [word for guessed in reading.guessed for word, _ in guessed.guess] if kind == "maskword" else []
        read = re.findall("[a-z]+", " ".join([reading.text, *offered]).lower())
        found += [word in read for word in set(re.findall("[a-z]+", original.lower()))]
    assert sum(found) > 0.85 * len(found)


PIECES = st.sampled_from(
    ["id10t", "m o r o n", "the", " ", " ", "\n", "\u200b", "🖕", "*", "ｙｏｕ", "'", "-", "씨발", "<b>"]
)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(PIECES | st.text(st.characters(), max_size=4), max_size=15).map("".join))
def test_the_edits_make_the_reading_and_each_guess_is_at_its_word(shipped, text):
    restored, rebuilt = shipped.restore(text), text
    for edit in reversed(restored.edits):
        rebuilt = rebuilt[: edit.start] + edit.text + rebuilt[edit.end :]
    assert rebuilt == restored.text
    for start, end, _, [(best, _), *_] in restored.guessed:
        assert restored.text[start:end].casefold() == best.casefold()
    assert all(restored.text[start:end] == restored.text[start:end].strip() != "" for start, end in restored.unread)


def test_spans_map_back_to_the_original(shipped):
    text = "what a s t u p i d little \u200b cl0wn, honestly"
    restored = shipped.restore(text)
    spans = [restored.origin(*word.span()) for word in re.finditer(r"\w+", restored.text)]
    assert [text[start:end] for start, end in spans] == ["what", "a", "s t u p i d", "little", "cl0wn", "honestly"]


@pytest.mark.parametrize(
    ("text", "unread"),
    [
        ("hi 씨발", ["씨발"]),
        ("你真的是一个id10t你知道吗", ["你真的是一个", "你知道吗"]),
        ("das habe ich dir doch gesagt, you id10t", ["das habe ich dir doch gesagt,"]),
        ("youーareーanーid10t", []),
    ],
)
def test_a_foreign_passage_is_unread_and_hides_no_english(shipped, text, unread):
    restored = shipped.restore(text)
    assert [restored.text[start:end] for start, end in restored.unread] == unread
    assert ("idiot" in restored.text) == ("id10t" in text)


def test_the_speller_is_asked_once_for_a_batch_and_never_twice_for_a_spelling(new, monkeypatch):
    restorer, asked = new(), []
    guesses = restorer.speller.guesses
    monkeypatch.setattr(restorer.speller, "guesses", lambda spellings: asked.append(spellings) or guesses(spellings))
    restorer.restore_all(["you id10t", "ID10T, you cl0wn", "thanks"])
    restorer.restore_all(["cl0wn!", "m0r0n"])
    assert asked == [["cl0wn", "id10t"], ["m0r0n"]]


def test_a_saved_restorer_never_looks_at_the_defaults(new, monkeypatch):
    restorer = new()
    saved, defaults = json.dumps(restorer.state), RestorerSettings.__init__.__defaults__
    monkeypatch.setattr(RestorerSettings.__init__, "__defaults__", (None,) * len(defaults))
    monkeypatch.setattr(state, "TABLES", None)
    loaded = Restorer(json.loads(saved), restorer.speller, restorer.languages)
    assert (
        loaded.restore_all(TEXTS)
        == restorer.restore_all(TEXTS)
        == pickle.loads(pickle.dumps(restorer)).restore_all(TEXTS)
    )
