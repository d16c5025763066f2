"""What is undone without a guess, and so without the speller."""

import cProfile
import pstats
import random
import string

import pytest

from minicontiguard.restore import Restorer


def normalised(restorer, text):
    restoration, chunks = restorer.normalise(text)
    parts = ("".join(part.text for part in chunk.parts) for chunk in chunks)
    words = (meant or written for meant, written in zip(parts, restoration.text.split(), strict=True))
    return " ".join(" ".join(words).split())


@pytest.mark.parametrize(
    "written",
    [
        "you ѕtuрid сlоwn",
        "𝔂𝓸𝓾 ⓢⓣⓤⓟⓘⓓ ᴄʟᴏᴡɴ",
        "you 🇸🇹🇺🇵🇮🇩 🅲🅻🅾🆆🅽",
        "yöu stúpid clôwn",
        "you stu\u200bp\u00adid cl\u0336o\u0489wn",
        "you s t u p i d c l o w n",
        "you stu pid clo wn",
        "youstupidclown",
        "YouStupidClown",
        "you stuuuupid clooown",
        "you st&#117;p%69d cl<b></b>own",
        "you [i]stu[/i]pid <font color=#ff0000>cl</font>own",
        "you stupid §4c§al§bown",
        "you stupid \x0304cl\x03own",
        "you stupid " + " ".join(f":regional_indicator_{letter}:" for letter in "clown"),
        "uʍolɔ pᴉdnʇs noʎ",
        "ㄚㄖㄩ stupid 匚ㄥㄖ山几",
        "ɎØɄ stupid ₵ⱠØ₩₦",
        "ץ๏ย stupid ςɭ๏ฬภ",
        "ᎩᎧᏬ stupid ፈᏝᎧᏇᏁ",
    ],
)
def test_disguises_are_undone(shipped, written):
    assert normalised(shipped, written).lower() == "you stupid clown"


def test_any_character_may_stand_for_the_spaces(shipped):
    rng, words = random.Random(0), ["nobody", "wants", "your", "stupid", "opinion"]
    drawn = (chr(rng.randrange(0x80, limit)) for limit in (0x600, 0x3400, 0xD000, 0x1FB00) for _ in range(100))
    separators = [*string.printable, *"ー一丨оé🌸\u200b\u2800\u0301", *drawn]
    split = [normalised(shipped, separator.join(words)).lower().split() == words for separator in separators]
    assert all(split[:109]) and sum(split) >= 0.97 * len(split)


@pytest.mark.parametrize(
    "text",
    [
        "that pen is mine, as is the hole punch",
        "It took 45s, cost $5.99 and weighed 10kg on the 3rd at 10:30am.",
        "Ask Nishit, Fukuda or Dr Kuntz in Scunthorpe about the A55.",
        "well played 🇫🇷 🇧🇷🇵🇹",
        "it costs ₦500, or ₩9000",
        "rock&roll, and/or §4 of the well-known rules",
        "thanks @sanna_l and user42",
        "i am goign home",
        "I am a b, or 1 2 3",
        "Привет, друзья! 你好 नमस्ते",
    ],
)
def test_ordinary_text_is_left_alone(shipped, text):
    assert normalised(shipped, text) == text


@pytest.mark.parametrize(
    "text",
    [
        "<b you are a clown>",
        '<b class="silly clown">',
        '<font color="clown">hi</font>',
        "[color=clown]hi[/color]",
        "[quote=clown]hi[/quote]",
        "<!-- clown -->",
        "you :clown_face:",
        "www.youstupidclown.com",
        "https://example.org/go-away-you-clown",
    ],
)
def test_markup_and_links_cannot_hide_words(shipped, text):
    assert "clown" in shipped.restore(text).text


def test_emoji_are_named_once_and_without_skin_tone(shipped):
    assert shipped.restore("ok 👍🏽👍🏽👍").text == "ok thumbs up"
    assert shipped.restore("so 🩷").text == "so pink heart"  # which Python 3.11 does not know


def test_a_letter_that_is_newer_than_python_3_11_is_an_unknown_symbol(shipped):
    """Python 3.14 takes this one for a capital of the Garay script."""
    assert shipped.characters.plain("a\U00010d50") == "a\ufffd"


def work(restorer, text):
    """Python's calls and the characters that the speller is given, from empty caches."""
    fresh, characters = Restorer(restorer.state, restorer.speller, restorer.languages), []
    fresh.restore("st*pid youstupid")
    guess = fresh.guess
    fresh.guess = lambda words: characters.extend(map(len, words)) or guess(words)
    with cProfile.Profile() as profile:
        fresh.restore(text)
    return pstats.Stats(profile).total_calls + sum(characters)


@pytest.mark.parametrize(
    "alphabet",
    ["e", "a ", "ab", "*a", "i d ", "x.", "a\u0301\u200b", "aB", "ɐo ", "<b>&#", "卂乃ᗪαєя", string.printable[:94]],
)
def test_work_grows_in_step_with_the_text(new, alphabet):
    restorer, text = new(), "".join(random.Random(0).choices(alphabet, k=12_000))
    short, long = work(restorer, text[:1500]), work(restorer, text)
    assert long <= 10 * short and long <= 400 * len(text)
