"""Random edits of a word's spelling. They teach the speller, and show the network what the speller makes of them."""

import random
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from string import ascii_lowercase, digits, punctuation

SPELLINGS = Path(__file__).parent / "corpus" / "edits-spellings.txt"
SYMBOLS = punctuation + digits + "×·"
MASKS = punctuation + "×·xx"
OPERATORS = ("+", "-", "=", "/", "^", "<", ">", "&", ".", "_", "(", "[", "++", "==", "+=", "->", "::")
WORD = re.compile(r"[A-Za-z]{3,}")
OPENING_CONSONANTS = re.compile("^[^aeiou][^aeiouy]*")
LETTERS_PER_EDIT = 3  # a word has at most one edit for so many letters, and one more


def misspelt(word: str, rng: random.Random) -> str:
    """One edit or more, mostly of one kind, as a person keeps to a trick."""
    spelling, [edit] = word, rng.choices(*zip(*EDITS.items(), strict=True))
    most = 1 + len(word) // LETTERS_PER_EDIT
    for _ in range(min(rng.randint(1, most), rng.randint(1, most))):
        spelling = edit(spelling, rng) or spelling
        if edit in OF_THE_WHOLE_WORD or rng.random() < 0.3:
            [edit] = rng.choices(*zip(*EDITS.items(), strict=True))
    return spelling


def with_misspellings(text: str, rng: random.Random) -> str:
    """The text with a random share of its English words misspelt."""
    share = rng.uniform(0.2, 0.9)
    return WORD.sub(lambda word: misspelt(word[0].lower(), rng) if rng.random() < share else word[0], text)


def code(rng: random.Random) -> str:
    """What has letters and yet is no word: a quantity, a model number, a hash or a formula."""
    number = str(int(10 ** rng.uniform(0, 4)))
    letters = "".join(rng.choices(ascii_lowercase, k=rng.randint(1, 2)))
    digest = "".join(rng.choices(digits + "abcdef", k=rng.randint(5, 16)))
    operator, operand = rng.choice(OPERATORS), rng.choice([rng.choice(ascii_lowercase), ""])
    formula = letters[0] + operator + operand
    arithmetic = rng.choice([operator, "*", "**"]).join(rng.sample([letters[0], number], 2))
    noise = "".join(rng.choices(ascii_lowercase + digits, k=rng.randint(6, 20)))
    quantity = number + rng.choice("skmhdx")
    return rng.choice([number + letters, quantity, letters + number, digest, formula, arithmetic, noise])


def insert_letters(word: str, rng: random.Random) -> str:
    at = rng.randint(0, len(word))
    return word[:at] + "".join(rng.choices(ascii_lowercase, k=rng.choice((1, 1, 2, 3)))) + word[at:]


def insert_symbols(word: str, rng: random.Random) -> str:
    at = rng.randint(0, len(word))
    return word[:at] + "".join(rng.choices(SYMBOLS, k=rng.choice((1, 1, 2, 3, 4)))) + word[at:]


def delete(word: str, rng: random.Random) -> str:
    at = rng.randrange(len(word))
    return word[:at] + word[at + 1 :] if len(word) > 2 else word


def replace(word: str, rng: random.Random) -> str:
    at = rng.randrange(len(word))
    return word[:at] + rng.choice(ascii_lowercase) + word[at + 1 :]


def mask(word: str, rng: random.Random) -> str:
    at, length = rng.randrange(len(word)), rng.choice((1, 1, 1, 2, 2, 3))
    hidden = word[at : at + min(length, len(word) - 1)]
    return word[:at] + rng.choice(("*", rng.choice(MASKS), rng.choice(MASKS))) * len(hidden) + word[at + len(hidden) :]


def swap(word: str, rng: random.Random) -> str:
    at = rng.randrange(max(1, len(word) - 1))
    return word[:at] + word[at : at + 2][::-1] + word[at + 2 :]


def respell(word: str, rng: random.Random) -> str:
    """With digits, with drawn letters, or by ear, in one place or in all."""
    places = [(at, size) for size in range(1, 5) for at in range(len(word) - size + 1)]
    known = [(at, size) for at, size in places if word[at : at + size] in spellings()]
    if not known:
        return word
    at, size = rng.choice(known)
    ways = spellings()[word[at : at + size]]
    [way] = rng.choices(ways, [1 / rank for rank in range(1, len(ways) + 1)])
    if rng.random() < 0.5:
        return word.replace(word[at : at + size], way)
    return word[:at] + way + word[at + size :]


def repeat(word: str, rng: random.Random) -> str:
    share = rng.random()
    return "".join(char * 2 if rng.random() < share else char for char in word)


def drop_vowels(word: str, _: random.Random) -> str:
    return word[0] + re.sub("[aeiou]", "", word[1:])


def reverse(word: str, _: random.Random) -> str:
    return word[::-1]


def pig_latin(word: str, _: random.Random) -> str:
    rest = OPENING_CONSONANTS.sub("", word)
    return rest + (word.removesuffix(rest) or "w") + "ay"


@cache
def spellings() -> dict[str, list[str]]:
    """The commonest way first."""
    found: dict[str, list[str]] = {}
    for line in SPELLINGS.read_text("utf-8").splitlines():
        if not line.startswith("#"):
            letters, *ways = line.split()
            found.setdefault(letters, []).extend(ways)
    return found


EDITS: dict[Callable[[str, random.Random], str], int] = {  # with their shares, in percent
    insert_letters: 14,
    insert_symbols: 8,
    delete: 10,
    replace: 8,
    mask: 14,
    swap: 10,
    respell: 19,
    repeat: 5,
    drop_vowels: 3,
    reverse: 5,
    pig_latin: 4,
}
OF_THE_WHOLE_WORD = (repeat, drop_vowels, reverse, pig_latin)  # which are not made twice
