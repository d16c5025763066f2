"""Words that no source has: casual spellings, disguised English, ciphers and symbols."""

import random
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from string import ascii_lowercase, digits, punctuation

from tools.languages.sources import MOST_WORDS, Words, counted, mixed, script_of, word_of

GENERATED = 200_000  # words of each generated class
PLAIN_LETTERS = str.maketrans(
    {"þ": "th", "ß": "ss", "æ": "ae"} | dict(zip("ıłøđðəħɓɗƙʻ‘", "iloddehbdk''", strict=True))
)
VOWELS, CONSONANTS = "aeiou", "bcdfghjklmnprstvwyz"
SYLLABLES = ["v", "cv", "cv", "vc", "cvc", "vcv", "vccv", "cvcv"]
INITIALS = "tttaaiiooswwbbcmmffhhdpnllggyyrekuj"
LOOK_ALIKES = {"a": "4@аαäá", "b": "8ь", "c": "(сç", "e": "3еëé€", "g": "96", "h": "#һ", "i": "1!іïí|", "k": "κк"}
LOOK_ALIKES |= {"l": "1|", "n": "ñп", "o": "0оοöó", "p": "рρ", "s": "5$ѕš", "t": "7+т", "u": "vüúυ", "y": "уý"}
EYES, MOUTHS, ARMS = (
    "^ಠಥ•°◕≧≦╥¬ʘ´`・･⊙◉ᵔ＾눈•̀ᗒ◔><T;-",
    "_ω▽‿益ツДд□ᴥ∀ʖロ︿ヮ◡ε.﹏ー꒳ᆺ",
    "ノヽ╯づっ٩۶งᕕᕗ┻━┬─︵彡ლ凸ゞシ¯\\/☆♡",
)
EMOJI = [chr(code) for code in [*range(0x1F300, 0x1FB00), *range(0x2600, 0x27C0), *range(0x1F1E6, 0x1F200)]]
GLYPH_BLOCKS = [(0x370, 0x530), (0x700, 0x900), (0x1380, 0x1D00), (0x1680, 0x1700), (0x2190, 0x25E0), (0x2500, 0x25E0)]
GLYPH_BLOCKS += [(0x2800, 0x2E00), (0xA000, 0xA700), (0xE000, 0xF900), (0x10000, 0x12400)]


def casual(words: Words, rng: random.Random) -> Words:
    """Adds the words without their accents, and some with a stretched last letter."""
    result = defaultdict(float, words)
    for word, weight in words.items():
        if not word.isascii() and script_of(word[0]) == "LATIN":
            plain = unicodedata.normalize("NFD", word.translate(PLAIN_LETTERS)).encode("ascii", "ignore").decode()
            result[plain or word] += 0.5 * weight
        if rng.random() < 0.05:
            result[word + word[-1] * rng.randint(1, 4)] += 0.2 * weight
    return result


def rare_words(words: Words, script: str, rng: random.Random) -> Words:
    """Random words in a script with too many letters for the sources to show them all, and words cut to initials."""
    letters = [chr(code) for code in range(0x3040, 0xD7A4) if script_of(chr(code)) == script]
    drawn = ["".join(rng.choices(letters, k=rng.randint(2, 4))) for _ in range(MOST_WORDS)]
    initials = ["".join(unicodedata.normalize("NFD", letter)[0] for letter in word) for word in words]
    return mixed([(0.7, counted(drawn)), (0.3, counted(initials))])


def with_typos(word: str, rng: random.Random) -> str:
    for _ in range(rng.choice([1, 1, 1, 2, 2, 3]) if len(word) > 4 else 1):
        at, letter = rng.randrange(len(word)), rng.choice(ascii_lowercase)
        head, here, tail = word[:at], word[at], word[at + 1 :]
        edits = [
            head + tail,
            head + tail,
            head + tail[:1] + here + tail[1:],
            head + tail[:1] + here + tail[1:],
            head + here * rng.randint(2, 4) + tail,
            head + letter + tail,
            head + letter + here + tail,
            head + (rng.choice(VOWELS) if here in VOWELS else letter) + tail,
            word[0] + "".join(rng.sample(word[1:-1], len(word[1:-1]))) + word[1:][-1:],
            word[0] + re.sub("[aeiou]", "", word[1:]),
        ]
        word = rng.choice(edits) or word
    return word


def with_symbols(word: str, rng: random.Random) -> str:
    letters, symbol, kind = list(word), rng.choice(punctuation + digits + "***×·"), rng.randrange(4)
    for at in rng.sample(range(len(word)), rng.randint(1, (len(word) + 1) // 2)):
        look_alike = rng.choice(LOOK_ALIKES.get(word[at], word[at]))
        letters[at] = [symbol, word[at] + rng.choice([symbol, rng.choice(punctuation)]), look_alike, look_alike][kind]
    return "".join(letters)


def with_syllables(word: str, rng: random.Random) -> str:
    syllable = "".join(rng.choice(VOWELS if kind == "v" else CONSONANTS) for kind in rng.choice(SYLLABLES))
    at = rng.randrange(len(word))
    return rng.choice([word + syllable, word + syllable, syllable + word, word[:at] + syllable + word[at:]])


def abbreviated(word: str, rng: random.Random) -> str:
    initials = "".join(rng.choices(INITIALS, k=rng.randint(2, 4)))
    return rng.choice([initials, word[: rng.randint(3, 5)], word[0] + re.sub("[aeiou]", "", word[1:])])


def symbols(word: str, rng: random.Random) -> str:
    """Something of no language: a mention, a link, a number, emoji, a face, or a lone letter or sign."""
    eye, mouth, arm = rng.choice(EYES), rng.choice(MOUTHS), rng.choice(ARMS)
    face = rng.choice(["", arm]) + rng.choice(["(", "(", "ʕ", ""]) + eye + mouth + eye + rng.choice([")", ""]) + arm
    choices = [
        rng.choice("@@#") + word + rng.choice(["", str(rng.randrange(100))]),
        rng.choice(["https://", "http://www.", "www.", "/", "r/"]) + word + rng.choice([".com", ".org/", "/"]) + word,
        rng.choice(["", "", "$", "+", "€", "£"]) + str(rng.randrange(10 ** rng.randint(1, 6))) + rng.choice("  %k.:"),
        "".join(rng.choices(EMOJI, k=rng.randint(1, 4))) + rng.choice(["", "\ufe0f"]),
        rng.choice(EMOJI) * rng.randint(1, 6),
        rng.choice([face, face[:-1], eye + mouth + eye, f"¯\\_({mouth})_/¯", "".join(rng.choices(ARMS, k=3))]),
        rng.choice([eye + "\u0361", "\u0361" + eye + ")" + arm, "\u035c" + mouth, "(" + mouth + ")", "┻━┻"]),
        rng.choice([eye, mouth, arm, chr(rng.randrange(0x3B1, 0x3CA)), rng.choice("аеосрухі")]),
        rng.choice([rng.choice(punctuation), chr(rng.randrange(0x2010, 0x2600))]) * rng.randint(1, 5),
    ]
    return unicodedata.normalize("NFKC", rng.choice(choices)).replace(" ", "")


def enciphered(word: str, glyphs: Sequence[str], rng: random.Random) -> str:
    letters = list(dict.fromkeys(word))[: len(glyphs)]
    return word.translate(dict(zip(map(ord, letters), rng.sample(glyphs, len(letters)), strict=True)))


def in_letters(word: str, rng: random.Random) -> str:
    if rng.random() < 0.7:
        return enciphered(word, ascii_lowercase, rng)
    shift = rng.choice([13, rng.randrange(1, 26)])
    return word.translate(str.maketrans(ascii_lowercase, ascii_lowercase[shift:] + ascii_lowercase[:shift]))


def in_glyphs(word: str, rng: random.Random) -> str:
    first = rng.randrange(*rng.choice(GLYPH_BLOCKS))
    return enciphered(word, [chr(first + n) for n in range(len(ascii_lowercase))], rng)


def in_marks(word: str, rng: random.Random) -> str:
    return enciphered(word, punctuation, rng)


def generated(change: Callable[[str, random.Random], str], words: Words, rng: random.Random) -> Words:
    drawn = rng.choices(list(words), list(words.values()), k=GENERATED)
    return Counter(word_of(change(word, rng) or word) for word in drawn)
