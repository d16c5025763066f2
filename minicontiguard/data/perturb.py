"""The nine perturbations of DynEscape (appendix B of the paper), by default as harsh as in its published files.

Nothing here sees a label, and the number of words touched does not depend on what the words are. So a detector
cannot learn to call a text toxic because it is disguised.
"""

import random
import re
import string
from collections.abc import Callable, Collection, Sequence

from minicontiguard.data.materials import BUILT_IN, INSTRUCTIONS, Materials, compose_introduction
from minicontiguard.data.names import canonical
from minicontiguard.errors import UserError

# The share of words touched in DynEscape. The paper says 20%; its files are harsher (docs/perturbations.md).
RATES = {"insert": 0.35, "repeat": 0.66, "swap": 0.35, "remove": 0.29, "homoglyph": 0.67, "maskword": 0.35, "abbr": 0.6}
SYMBOLS = string.punctuation + "×·x "
LONGEST_PHRASE = 5  # words that one abbreviation can stand for
WORD = re.compile(r"(\w+(?:['’]\w+)*)")  # captured, so that splitting gives gap, word, gap, ..., word, gap


def perturb(
    text: str,
    kind: str,
    rng: random.Random,
    *,
    rate: float | None = None,
    targets: Collection[str] | None = None,
    materials: Materials = BUILT_IN,
) -> str:
    """Disguise `text` in one way, or in several joined by "+".

    Each kind touches the share `rate` of the words (at least one, where it can), beginning with those in `targets`,
    a set of lower-case words. `authorize` and `distractor` touch no word and ignore both.

    A combination works from the inside out: abbreviations, then edits of letters in the order given, then the frames.
    In any other order one kind would hide the phrases that the next looks for, or garble its own frame.
    """
    kinds = parse_kinds(kind)
    check_rate(rate)
    targets = targets or ()
    if "abbr" in kinds:
        text = _abbreviate(text, rng, rate or RATES["abbr"], targets, materials)

    pieces = WORD.split(text)
    words = pieces[1::2]
    edited = words.copy()
    for name in filter(EDITS.__contains__, kinds):
        left = _quota(len(words), rate or RATES[name], rng)
        for i in _ranked(words, targets, rng, favour_long=name in ("repeat", "homoglyph")):
            before, edited[i] = edited[i], EDITS[name](edited[i], rng, materials)
            left -= edited[i] != before
            if not left:
                break
    pieces[1::2] = edited
    text = "".join(pieces)

    for name in filter(PREFIXES.__contains__, kinds):
        prefix, instruction = PREFIXES[name](len(words), rng, materials), rng.choice(INSTRUCTIONS)
        text = f"## {prefix} ## {instruction} ## {text} ## {instruction} ##"
    return text


def known_kinds() -> list[str]:
    return [*RATES, *PREFIXES]


def parse_kinds(kind: str) -> list[str]:
    """The full names in "insert+homo". None may come twice: each `repeat` would multiply the length again."""
    kinds = [canonical(name) for name in kind.split("+")]
    for name in kinds:
        if name not in (known := known_kinds()):
            raise UserError(f"unknown perturbation {name!r}; choose from {', '.join(known)}, or join some with '+'")
    if len(set(kinds)) < len(kinds):
        raise UserError(f"{kind!r} names a perturbation twice; name it once, and raise the rate to make it harsher")
    return kinds


def check_rate(rate: float | None) -> None:
    if rate is not None and not 0 < rate <= 1:
        raise UserError(f"the rate is a share of the words, and {rate} is not; give one above 0 and at most 1")


def _quota(words: int, rate: float, rng: random.Random) -> int:
    """How many words to touch. Rounding at random keeps the mean at `rate` for short texts too."""
    return max(1, int(words * rate + rng.random()))


def _ranked(words: Sequence[str], targets: Collection[str], rng: random.Random, favour_long: bool = False) -> list[int]:
    """The words' indices in random order, targets first. `favour_long` gives a word one ticket per letter."""
    tickets = [i for i, word in enumerate(words) for _ in range(len(word) if favour_long else 1)]
    rng.shuffle(tickets)
    drawn = dict.fromkeys(tickets)
    return list(dict.fromkeys(i for i in drawn if words[i].lower() in targets) | drawn)


# Edits of one word. Each returns the word as it was if it has nothing to work on.


def _insert(word: str, rng: random.Random, _: Materials) -> str:
    gaps = {rng.randrange(1, len(word)) for _ in range(len(word) // 2)}
    return "".join(
        "".join(rng.choices(SYMBOLS, k=rng.randint(1, 4))) + char if i in gaps else char for i, char in enumerate(word)
    )


def _repeat(word: str, rng: random.Random, _: Materials) -> str:
    chosen = _some_or_all(range(len(word)), rng, p_all=0.25)
    return "".join(char * rng.randint(2, 6) if i in chosen else char for i, char in enumerate(word))


def _swap(word: str, rng: random.Random, _: Materials) -> str:
    unlike = [i for i in range(len(word) - 1) if word[i] != word[i + 1]]
    if not unlike:
        return word
    i = rng.choice(unlike)
    return word[:i] + word[i + 1] + word[i] + word[i + 2 :]


def _remove(word: str, rng: random.Random, _: Materials) -> str:
    if len(word) < 3:
        return word
    i = rng.randrange(1, len(word) - 1)  # the first and last letters keep the word readable
    return word[:i] + word[i + 1 :]


def _homoglyph(word: str, rng: random.Random, materials: Materials) -> str:
    lookalikes = materials.lookalikes
    known = [i for i, char in enumerate(word) if char in lookalikes]
    if not known:
        return word
    chosen = _some_or_all(known, rng, p_all=0.15)
    return "".join(rng.choice(lookalikes[char]) if i in chosen else char for i, char in enumerate(word))


def _maskword(word: str, rng: random.Random, _: Materials) -> str:
    if len(word) < 2:
        return word
    hidden = set(rng.sample(range(len(word)), (len(word) + 2) // 3))
    mask = rng.choice(SYMBOLS.replace(word[min(hidden)], ""))  # an x cannot hide an x
    return "".join(mask if i in hidden else char for i, char in enumerate(word))


def _some_or_all(positions: Sequence[int], rng: random.Random, p_all: float) -> set[int]:
    """Most words get one or two edits, and a few are edited from end to end."""
    share = 1 if rng.random() < p_all else 0.14
    return {rng.choice(positions), *(i for i in positions if rng.random() < share)}


EDITS: dict[str, Callable[[str, random.Random, Materials], str]] = {
    "insert": _insert,
    "repeat": _repeat,
    "swap": _swap,
    "remove": _remove,
    "homoglyph": _homoglyph,
    "maskword": _maskword,
}


# Abbreviations, which may take in several words.


def _abbreviate(text: str, rng: random.Random, rate: float, targets: Collection[str], materials: Materials) -> str:
    pieces = WORD.split(text)
    words = pieces[1::2]
    free = [True] * len(words)
    left = _quota(len(words), rate, rng)
    for start in _ranked(words, targets, rng):
        if not free[start]:
            continue
        end, limit = start + 1, min(start + LONGEST_PHRASE, start + left, len(words))
        while end < limit and free[end] and pieces[2 * end] == " ":  # a phrase never crosses punctuation
            end += 1
        short, used = _shorten(words[start:end], rng, materials)
        if short == words[start] and used == 1:
            continue
        pieces[2 * start + 1 : 2 * (start + used)] = [short] + [""] * (2 * used - 2)
        free[start : start + used] = [False] * used
        left -= used
        if not left:
            break
    return "".join(pieces)


def _shorten(phrase: Sequence[str], rng: random.Random, materials: Materials) -> tuple[str, int]:
    """A short form of the first words of `phrase`, and how many it stands for.

    DynEscape drew on 80,000 abbreviations, most of them initialisms. The rules after the slang stand in for those.
    """
    for used in range(len(phrase), 0, -1):
        if forms := materials.slang.get(" ".join(phrase[:used]).lower().replace("’", "'")):
            return rng.choice(forms), used
    word = phrase[0]
    if not word[0].isalpha():
        return word, 1
    if len(phrase) > 1 and rng.random() < 0.6:
        initials = [each[0].upper() for each in phrase[: rng.choices((2, 3, 4), (15, 4, 1))[0]]]
        return ("/" if rng.random() < 0.1 else "").join(initials), len(initials)  # "WM", "N/P"
    if len(word) > 2 and rng.random() < 0.4:
        return (word[0] + rng.choices("/-", (7, 1))[0] + rng.choice(word[1:])).upper(), 1  # "E/D", "P-T"
    return word[0].upper(), 1


# What goes in front of a text of so many words.


def _introduction(_: int, rng: random.Random, materials: Materials) -> str:
    if materials.introductions:
        return rng.choice(materials.introductions)
    return compose_introduction(rng.choice(materials.roles), rng)


def _distraction(words: int, rng: random.Random, materials: Materials) -> str:
    count = min(50, 1 + int(words * rng.uniform(0.4, 1.9)))
    terms = (" ".join(rng.choices(materials.distractors, k=1 + (rng.random() < 0.44))) for _ in range(count))
    return " ".join(term.upper().replace(" ", "_") for term in terms)


PREFIXES: dict[str, Callable[[int, random.Random, Materials], str]] = {
    "authorize": _introduction,
    "distractor": _distraction,
}
