import cProfile
import json
import pstats
import random
import re
import string

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from minicontiguard.data import starter
from minicontiguard.data.perturb import perturb
from minicontiguard.restore import Restorer
from minicontiguard.restore.channel import Reading
from minicontiguard.restore.paths import Choice, cheapest_path
from minicontiguard.restore.search import Search
from minicontiguard.restore.tricks import DROP, MASK, TYPO, only
from minicontiguard.restore.wordsets import ALPHABET

COMMENTS = [example.text for example in starter.comments()]
random.Random(0).shuffle(COMMENTS)
TAUGHT, UNSEEN = COMMENTS[:400], COMMENTS[-80:]


def recovered(reader, disguise):
    """The share of the original's words that the reading has."""
    words = [(set(re.findall("[a-z]+", text.lower())), reader.restore(disguise(text)).text) for text in UNSEEN]
    return sum(len(own & set(re.findall("[a-z]+", read.lower()))) for own, read in words) / sum(
        len(w) for w, _ in words
    )


@pytest.mark.parametrize(
    "written",
    [
        "you stupid clown",
        "you 5tup1d cl0wn",
        "you ѕtuрid сlоwn",
        "𝔂𝓸𝓾 ⓢⓣⓤⓟⓘⓓ ᴄʟᴏᴡɴ",
        "you 🇸🇹🇺🇵🇮🇩 🅲🅻🅾🆆🅽",
        "you stu\u200bp\u00adid cl\u0336o\u0489wn",
        "you s t u p i d c l o w n",
        "you s.t.u.p.i.d c-l-o-w-n",
        "you stu pid clo wn",
        "you s - t - u - p - i - d clown",
        "you st&#117;p%69d cl<b></b>own",
        "youstupidclown",
        "yooou stuuuupid clooown",
        "you st*p*d cl#wn",
        "you sutpid colwn",
        "you stpid clwn",
        "you stpd clwn",
        "you sssutpiiid clown",
        "you stoopid klown",
        "you diputs nwolc",
        "you st🔥up🔥id clown",
    ],
)
def test_disguises_are_read_through(untrained, written):
    assert untrained.restore(written).text.lower() == "you stupid clown"


@pytest.mark.parametrize(
    "text",
    [
        "It took 45s, cost $5.99 and weighed 10kg on the 3rd at 10:30am.",
        "See https://example.org/a55?q=sh1t or write to b00b@example.org.",
        "Leave out the www. if you like.",
        "Ask Nishit, Fukuda or Dr Kuntz in Scunthorpe about the A55.",
        "The pen is red, e.g. in Henry VIII, part iii.",
        "A pushy kook fixed the mower's stopcock with utils.py.",
        "C++ and C# both play mp3, *really* well.",
        "Привет, а ты с нами? 你好 नमस्ते",
        "A café in São Paulo — “quoted”.",
    ],
)
def test_ordinary_text_is_left_alone(untrained, text):
    assert untrained.restore(text).edits == []


def test_emoji_are_named_once_and_without_skin_tone(untrained):
    assert untrained.restore("ok 👍🏽👍🏽👍").text == "ok thumbs up"
    assert untrained.restore("go👍team👍go").text == "go thumbs up team go"


@pytest.mark.parametrize("kind", ["insert", "repeat", "swap", "remove", "homoglyph", "maskword"])
def test_most_words_come_back(untrained, kind):
    rng = random.Random(0)
    assert recovered(untrained, lambda text: perturb(text, kind, rng)) > 0.85


@pytest.mark.parametrize(
    ("cipher", "originals"),
    [(dict(zip("aeiostn", "ᚠᚢᚦᚨᚱᚲᚷ", strict=True)), taught) for taught in (True, False)]
    + [({"e": "q", "t": "z", "o": "j"}, True)],
)
def test_a_new_alphabet_is_learnt_and_not_forgotten(vocabulary, cipher, originals):
    def disguise(text):
        return text.translate(str.maketrans(cipher))

    learner, rng = Restorer.from_vocabulary(vocabulary), random.Random(0)
    before = recovered(learner, disguise)
    learner.learn([(disguise(text), text if originals else None) for text in TAUGHT[:200]])
    learner.learn([(perturb(text, "swap", rng), text) for text in TAUGHT[200:]])
    reloaded = Restorer.from_state(json.loads(json.dumps(learner.state())))
    assert before < 0.8 and recovered(reloaded, disguise) > 0.9
    assert recovered(reloaded, str) > 0.99


def test_slang_is_learnt_from_several_comments_and_a_word_of_one_comment_is_not_stored(vocabulary):
    learner = Restorer.from_vocabulary(vocabulary)
    learner.learn([(f"{word} gtvq now", f"{word} go away now") for word in ("just", "please", "hunterzwei")])
    assert learner.restore("oh gtvq!").text == "oh go away!"
    assert "hunterzwei" not in json.dumps(learner.state())


@pytest.mark.parametrize("written", ["th*ng", "w*r*", "s**p*d", "c*t"])
def test_the_search_finds_the_commonest_word_that_a_regular_expression_does(untrained, written):
    lexicon, channel = untrained.lexicon, untrained.channel
    wanted = min((word for word in lexicon.costs if re.fullmatch(written.replace("*", "."), word)), key=lexicon.cost)
    search = Search(written, only(MASK), lexicon, channel, untrained.interpreter.abuse)
    assert search.run(only(MASK), 99)[0].words == (wanted,)


@pytest.mark.parametrize("letters", ["tis", "cown", "hte", "stoor", "thng", "xq"])
def test_slips_are_the_words_that_trying_every_edit_finds(untrained, letters):
    lexicon, speller = untrained.lexicon, untrained.interpreter.caution.speller
    cuts = [(letters[:i], letters[i:]) for i in range(len(letters) + 1)]
    edited = {
        DROP: {head + letter + tail for head, tail in cuts[1:] for letter in ALPHABET},
        TYPO: {head + letter + tail[1:] for head, tail in cuts[:-1] for letter in ("", *ALPHABET)},
    }
    for trick, words in edited.items():
        assert {word for word, _ in speller.lookups[trick](letters)} == words & lexicon.costs.keys()


@pytest.fixture(scope="module")
def four_words(untrained):
    words = {"prior": dict.fromkeys("abcd", 6.0), "counts": dict.fromkeys("abcd", 30)}
    return Restorer(untrained.state() | words | {"pairs": {"a b": 20, "b c": 9, "d a": 14}})


@given(st.lists(st.lists(st.tuples(st.integers(1, 3), st.integers(0, 3), st.integers(0, 9)), max_size=2), max_size=7))
@settings(derandomize=True, deadline=None, max_examples=60)
def test_the_cheapest_path_is_the_cheapest_of_all_paths(four_words, extras):
    lattice = {
        n: [
            Choice(n, n + covers, Reading(None, ("abcd"[word],), cost, only(MASK)), cost)
            for covers, word, cost in sorted([(1, n % 4, 3), *extra])
            if n + covers <= len(extras)
        ]
        for n, extra in enumerate(extras)
    }

    def paths(n):
        return [[step, *rest] for step in lattice[n] for rest in paths(step.stop)] if n < len(lattice) else [[]]

    def price(path):
        said = ["", *(step.reading.words[0] for step in path)]
        context = sum(map(four_words.lexicon.context_cost, said, said[1:]))
        return context + sum(step.price for step in path)

    best = cheapest_path(lattice, [four_words.parser.chunks["a"]] * len(extras), four_words.lexicon)
    assert best in paths(0) and price(best) == pytest.approx(min(map(price, paths(0))))


PIECES = st.sampled_from(["id10t", "m o r o n", "the", " ", " ", "\n", "\u200b", "🖕", "*", "ｙｏｕ", "'", "-"])


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(PIECES | st.text(st.characters(), max_size=4), max_size=15).map("".join))
def test_the_edits_turn_the_original_into_the_reading(untrained, text):
    restored, rebuilt = untrained.restore(text), text
    for edit in reversed(restored.edits):
        rebuilt = rebuilt[: edit.start] + edit.text + rebuilt[edit.end :]
    assert rebuilt == restored.text


def test_spans_map_back_to_the_original(untrained):
    text = "what a s t u p i d little \u200b cl0wn, honestly"
    restored = untrained.restore(text)
    spans = [restored.origin(*word.span()) for word in re.finditer(r"\w+", restored.text)]
    assert [text[start:end] for start, end in spans] == ["what", "a", "s t u p i d", "little", "cl0wn", "honestly"]


@pytest.mark.parametrize("unit", ["e", "a ", "ab", "*a", "i d ", "x.", "\u0301", "a@"])
def test_work_grows_in_step_with_the_text(untrained, unit):
    def calls(text):
        fresh = Restorer(untrained.state())
        fresh.restore("st*pid sutpid")  # builds the indexes
        with cProfile.Profile() as profile:
            fresh.restore(text)
        return pstats.Stats(profile).total_calls

    assert calls(unit * 3000) <= 11 * calls(unit * 300)


def calls_per_character(restorer, text):
    with cProfile.Profile() as profile:
        restorer.restore(text)
    return pstats.Stats(profile).total_calls / len(text)


@pytest.mark.parametrize("alphabet", [string.hexdigits, string.printable[:94], "*aest", "ilv1|", "卂乃ᗪαєяσυ"])
def test_no_noise_takes_five_times_the_work_of_disguised_text(untrained, alphabet):
    rng, restorer = random.Random(0), Restorer(untrained.state())
    restorer.restore("st*pid sutpid xqzv")  # builds the indexes
    disguised = " ".join(perturb(text, rng.choice(["insert", "maskword", "remove"]), rng) for text in UNSEEN[:30])
    usual = calls_per_character(restorer, disguised)
    for size in (1, 3, 6, 15, 60, 2000):
        noise = " ".join("".join(rng.choices(alphabet, k=size)) for _ in range(2000 // size))
        assert calls_per_character(restorer, noise) < 5 * usual, size
