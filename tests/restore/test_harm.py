"""The restorer sees through more than spelling, and invents nothing."""

import pytest


@pytest.mark.parametrize(
    "text",
    [
        "that pen is mine, as is the hole punch",
        "y = 3**n + k**2 - x*y, if a==e",
        "area = a*s*s + f*k",
        "call f(x) with items[0], then run ./build.sh --force",
        "commit 95c9e4ba17 fixes 2.14.1-0beta3",
        "Ask Phat, Dikshit or Bich about it",
        "We met Fuk in Essex",
        "a bichon and a cockapoo",
        "well played 🇫🇷 🇧🇷🇵🇹",
        "it costs ₦500, or ₩9000",
        "rock&roll, R&D and §4 of the rules",
        "call too() and then dam()",
        "it broke in 5.3.x, after v1.0",
        "set t = 0 and copy it to /var/www",
        "*hit and run* is a film",
        "a judgy, exfascist and judgmental aunt",
        'he said [so."](https://www.example.org/a)',
        "an individualistic style",
        "k1l: try again",
        "i am goign home",
        "lf2m, need dps",
        "thanks user42, see getElementById",
        "https://example.org/wiki/Dick_Turpin and https://example.org/man/kill.2.html",
        "www.example.org/how-to-restore-your-files",
    ],
)
def test_harmless_text_is_not_edited(well_read, text):
    assert well_read.restore(text).edits == []


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("you [i]cl[/i]own", "you clown"),
        ('you <font color="red">cl</font>own', "you clown"),
        ("you §4c§al§bown", "you clown"),
        ("you cl&eown", "you clown"),
        ("you ^3cl^5own", "you clown"),
        ("you \x0304cl\x03own", "you clown"),
        ("you cl**ow**n", "you clown"),
        ("you%20%63lown", "you clown"),
        ("you :clown_face:", "you clown face"),
        ("you " + " ".join(f":regional_indicator_{letter}:" for letter in "clown"), "you clown"),
        ("you 🇨🇱🇴🇼🇳", "you clown"),
        ("uʍolɔ pᴉdnʇs noʎ", "you stupid clown"),
        ("ㄚㄖㄩ 匚ㄥㄖ山几", "you clown"),
        ("ɎØɄ ₵ⱠØ₩₦", "you clown"),
        ("ץ๏ย ςɭ๏ฬภ", "you clown"),
        ("ᎩᎧᏬ ፈᏝᎧᏇᏁ", "you clown"),
        ("you ⲥlⲟwn", "you clown"),
        ("you vzclownqk", "you clown"),
        ("you 77moron99", "you moron"),
        ("you bastord", "you bastard"),
        ("f#@k you", "fuck you"),
        ("www.youstupidclown.com", "you stupid clown"),
        ("https://example.org/go-away-you-clown", "example go away you clown"),
        ("你是id10t吗", "你是idiot吗"),
    ],
)
def test_disguises_are_read_through(well_read, written, meant):
    assert well_read.restore(written).text.lower() == meant


@pytest.mark.parametrize("text", ["<b you are a clown>", "[color=you clown]hi[/color]", "[quote=clown]hi[/quote]"])
def test_markup_cannot_hide_words(well_read, text):
    assert "clown" in well_read.restore(text).text


def test_among_masked_words_a_mask_is_not_taken_for_a_bleep(well_read):
    assert well_read.restore("t##t").text == "twat"
    assert well_read.restore("t##t was a g##d qu#st#on, th#nks").text == "that was a good question, thanks"


def test_gibberish_cannot_use_up_the_work_that_an_insult_needs(well_read):
    gibberish = " ".join(f"q{n % 7}*{chr(97 + n % 26)}#z{chr(97 + n // 26)}~v" for n in range(400))
    assert well_read.restore(f"{gibberish} you m*r*n").text.endswith("you moron")
