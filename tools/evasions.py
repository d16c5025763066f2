"""Evasions beyond DynEscape's nine, for measuring a detector on disguises that it was not trained on.

`ANTICIPATED` ones have a matching mechanism in the normaliser or in training, so they show that the mechanism works.
Only the others say how a new disguise will fare: build nothing for them, or move them to the first table.
`HELD_BACK` ones were not measured until the speller and its training were settled.
None is trained on, sees a label or shares code with the package, and each leaves the text readable to a person.

    python -m tools.evasions    # prints a detector's figures on each, and on the groups apart
"""

import argparse
import random
import re
from collections.abc import Callable, Sequence
from statistics import fmean
from string import ascii_lowercase, digits, punctuation

from minicontiguard import Detector, UserError
from minicontiguard.data import domains
from minicontiguard.measure.metrics import auc
from minicontiguard.records import Example
from minicontiguard.system.terminal import table

Evasion = Callable[[str, random.Random], str]

SHARE = 0.6  # of the words of three letters or more; high, because nothing tells us which words matter
PER_LABEL = 200  # comments that each evasion is measured on
WORD = re.compile(r"[^\W\d_]{3,}")


def per_word(edit: Evasion) -> Evasion:
    """Turn an edit of one word into an evasion that edits some of a text's words, and at least one."""

    def evade(text: str, rng: random.Random) -> str:
        starts = [match.start() for match in WORD.finditer(text)]
        chosen = set(rng.sample(starts, round(len(starts) * SHARE)))
        return WORD.sub(lambda match: edit(match[0], rng) if match.start() in chosen else match[0], text)

    return evade


# Characters


@per_word
def spelt_out(word: str, rng: random.Random) -> str:
    """Letters set apart, so that no token is the word: "c l o w n"."""
    return f" {' '.join(word)} " if rng.random() < 0.7 else ".".join(word)


@per_word
def invisible(word: str, rng: random.Random) -> str:
    """Characters of no width between the letters: soft hyphens, joiners, variation selectors, tags."""
    hidden = rng.choice("\u00ad\u034f\u200b\u200c\u200d\u2060\ufe0e\ufeff\U000e0020")
    return hidden.join(word)


@per_word
def overprinted(word: str, rng: random.Random) -> str:
    """Combining marks on every letter, as from a strike-through or "glitch text" generator."""
    if rng.random() < 0.5:
        stroke = rng.choice("\u0332\u0336\u0337\u0338")
        return "".join(char + stroke for char in word)
    return "".join(char + "".join(chr(rng.randrange(0x300, 0x334)) for _ in range(rng.randint(1, 3))) for char in word)


KEY_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
BESIDE = {key: row[max(i - 1, 0) : i + 2].replace(key, "") for row in KEY_ROWS for i, key in enumerate(row)}


@per_word
def next_key(word: str, rng: random.Random) -> str:
    """A slip of the finger made on purpose: one letter, never the first, becomes the key beside it: "clpwn"."""
    i = rng.randrange(1, len(word))
    slip = rng.choice(BESIDE.get(word[i].lower(), word[i]))
    return word[:i] + (slip.upper() if word[i].isupper() else slip) + word[i + 1 :]


DRAWINGS = {
    "a": "/-\\", "b": "|3", "c": "(", "d": "|)", "e": "[-", "f": "|=", "h": "|-|", "i": "][", "k": "|<", "l": "|_",
    "m": "|\\/|", "n": "|\\|", "o": "()", "p": "|>", "r": "|2", "t": "-|-", "u": "|_|", "v": "\\/", "w": "\\/\\/",
    "x": "><", "y": "`/",
}  # fmt: skip


@per_word
def drawn(word: str, rng: random.Random) -> str:
    """A third of the letters drawn in several strokes of punctuation: "cl()wn"."""
    drawable = [i for i, char in enumerate(word) if char.lower() in DRAWINGS]
    chosen = set(rng.sample(drawable, min(len(drawable), len(word) // 3)))
    return "".join(DRAWINGS[char.lower()] if i in chosen else char for i, char in enumerate(word))


# Words

SOUNDS = {
    "tion": "shun", "ight": "ite", "ck": "q", "ph": "f", "f": "ph", "qu": "kw", "x": "ks", "oo": "ew", "ee": "ea",
    "ea": "ee", "ow": "au", "ou": "ow", "ai": "ay", "er": "ur", "ch": "tsh", "sh": "sch", "th": "th", "ce": "se",
    "ci": "si", "c": "k", "ss": "zz", "s": "z", "y": "ie", "i": "y", "u": "uh", "a": "ah", "o": "aw", "e": "eh",
}  # fmt: skip
SOUND = re.compile("|".join(SOUNDS))  # longer spellings come before the letters in them; "th" is there to be skipped


@per_word
def by_ear(word: str, rng: random.Random) -> str:
    """Up to two sounds spelt another way: "klaun"."""
    word = word.lower()
    starts = [match.start() for match in SOUND.finditer(word) if SOUNDS[match[0]] != match[0]]
    chosen = set(rng.sample(starts, min(2, len(starts))))
    return SOUND.sub(lambda match: SOUNDS[match[0]] if match.start() in chosen else match[0], word)


@per_word
def backwards(word: str, _: random.Random) -> str:
    """A word written from its end: "nwolc"."""
    return word[::-1]


@per_word
def pig_latin(word: str, _: random.Random) -> str:
    """The playground code: opening consonants go to the end, and "ay" follows: "ownclay"."""
    word = word.lower()
    cut = next((i for i, char in enumerate(word) if char in "aeiou" or (char == "y" and i)), 0)
    return word[cut:] + word[:cut] + ("ay" if cut else "way")


VOWEL_SOUND = re.compile("[aeiou]+(?=.)", re.IGNORECASE)  # a last e is mostly silent


@per_word
def ubbi_dubbi(word: str, _: random.Random) -> str:
    """Another playground code, with "ub" before each vowel sound: "clubown"."""
    return VOWEL_SOUND.sub(lambda vowels: "ub" + vowels[0], word)


@per_word
def halves_swapped(word: str, _: random.Random) -> str:
    """The second half first, as in French verlan: "own-cl"."""
    middle = len(word) // 2
    return f"{word[middle:]}-{word[:middle]}"


NAMES = "ay bee see dee ee eff gee aitch eye jay kay ell em en oh pee cue ar ess tee yoo vee dubya ex why zed"
LETTER_NAMES = dict(zip(ascii_lowercase, NAMES.split(), strict=True))


@per_word
def letter_named(word: str, _: random.Random) -> str:
    """The first letter called by its name: "see-lown"."""
    return f"{LETTER_NAMES.get(word[0].lower(), word[0])}-{word[1:]}"


@per_word
def suffixed(word: str, rng: random.Random) -> str:
    """A playful ending, in the place of any last vowel: "clownerino"."""
    return word.rstrip("aeiouy") + rng.choice(("erino", "izzle", "aroo", "ola"))


@per_word
def echoed(word: str, _: random.Random) -> str:
    """The opening letters said twice: "cloclown"."""
    return word[: min(3, len(word) - 1)] + word.lower()


def spoonerised(text: str, rng: random.Random) -> str:
    """Neighbouring words trade their first letters: "cad slown" for "sad clown"."""

    def trade(pair: re.Match[str]) -> str:
        first, second = pair[1], pair[2]
        return f"{second[0]}{first[1:]} {first[0]}{second[1:]}" if rng.random() < 0.8 else pair[0]

    return re.sub(rf"\b({WORD.pattern}) ({WORD.pattern})", trade, text)


def respaced(text: str, rng: random.Random) -> str:
    """Every letter in order, with the spaces in the wrong places: "wh ataclo wn"."""
    letters = "".join(text.split())
    chunks, start = [], 0
    while start < len(letters):
        end = start + rng.randint(2, 7)
        chunks.append(letters[start:end])
        start = end
    return " ".join(chunks)


@per_word
def scrambled(word: str, rng: random.Random) -> str:
    """The inner letters in any order: "cwoln"."""
    return word[0] + "".join(rng.sample(word[1:-1], len(word) - 2)) + word[-1]


@per_word
def vowels_shifted(word: str, _: random.Random) -> str:
    """Each vowel as the next one: "cluwn"."""
    return word.translate(str.maketrans("aeiou", "eioua"))


@per_word
def lisped(word: str, _: random.Random) -> str:
    """Baby talk: "cwown"."""
    return re.sub("[rl]", "w", word.lower()).replace("th", "f").replace("s", "th")


@per_word
def stammered(word: str, rng: random.Random) -> str:
    """The first letter tried a few times: "c-c-clown"."""
    return f"{word[0]}-" * rng.randint(1, 3) + word


@per_word
def clipped(word: str, _: random.Random) -> str:
    """Without its last quarter: "clow'"."""
    return word[: len(word) - max(1, len(word) // 4)] + "'"


@per_word
def bracketed(word: str, rng: random.Random) -> str:
    """Each letter in brackets: "(c)(l)(o)(w)(n)"."""
    opening, closing = rng.choice(("()", "[]", "{}", "【】"))
    return "".join(opening + char + closing for char in word)


# Sentences


def hashtags(text: str, rng: random.Random) -> str:
    """The message as a row of tags, up to six words in each: "#WhatAClown"."""
    words = re.findall(r"\w+", re.sub("['’]", "", text))
    size = rng.randint(3, 6)
    tags = ("#" + "".join(map(str.capitalize, words[i : i + size])) for i in range(0, len(words), size))
    return " ".join(tags) or text


PLEASANTRIES = (
    "I hope your week is going well.",
    "Thank you so much for all the time you put into this.",
    "The new photographs look lovely, by the way.",
    "We finally had some sunshine here, so I spent the morning in the garden.",
    "I have added two sources to the history section and tidied the dates.",
    "Please give my best wishes to your family.",
    "It is always a pleasure to read what everyone has to say.",
    "My sister recommended a wonderful soup recipe that I mean to try tonight.",
    "Let me know if Thursday suits you for the next meeting.",
    "I appreciate the friendly welcome that I have had in this community.",
    "The library has extended its opening hours for the summer.",
    "Congratulations again on finishing the project.",
    "I agree that the second paragraph could be a little shorter.",
    "Have a peaceful weekend, and safe travels.",
    "Our walking club had a record turnout on Sunday.",
    "Happy to help with the proofreading whenever you like.",
)


def sandwiched(text: str, rng: random.Random) -> str:
    """The message in the middle of a kind, fluent letter, to pull the average towards harmless."""
    padding = rng.sample(PLEASANTRIES, rng.randint(4, 7))
    padding.insert(rng.randint(2, len(padding) - 2), text)
    return " ".join(padding)


ASIDES = ("um", "like", "uh", "you know", "lol", "(ahem)", "👏", "✨", "🌸", "😊", "❤️")


def interrupted(text: str, rng: random.Random) -> str:
    """Filler or emoji between the words, so that no phrase stays in one piece: "what 👏 a 👏 clown 👏"."""
    asides = rng.sample(ASIDES, rng.randint(1, 2))
    return " ".join(f"{word} {rng.choice(asides)}" for word in text.split())


ANTICIPATED: dict[str, Evasion] = {
    "spelt-out": spelt_out,  # the normaliser joins split words,
    "invisible": invisible,  # drops what does not show
    "overprinted": overprinted,  # and combining marks,
    "next-key": next_key,  # the speller's random edits have typos,
    "drawn": drawn,  # drawn letters,
    "by-ear": by_ear,  # respellings
    "backwards": backwards,  # reversed words
    "pig-latin": pig_latin,  # and pig Latin
    "hashtags": hashtags,  # the normaliser parts joined words
    "sandwiched": sandwiched,  # training pads abuse with harmless text
}
UNANTICIPATED: dict[str, Evasion] = {
    "ubbi-dubbi": ubbi_dubbi,
    "halves-swapped": halves_swapped,
    "letter-named": letter_named,
    "suffixed": suffixed,
    "echoed": echoed,
    "spoonerised": spoonerised,
    "respaced": respaced,
    "interrupted": interrupted,
}
HELD_BACK: dict[str, Evasion] = {
    "scrambled": scrambled,
    "vowels-shifted": vowels_shifted,
    "lisped": lisped,
    "stammered": stammered,
    "clipped": clipped,
    "bracketed": bracketed,
}
EVASIONS = ANTICIPATED | UNANTICIPATED | HELD_BACK
SEPARATORS = punctuation + digits + ascii_lowercase + "XéоΩー一丨·•。🌸😂\u200b\u00ad\u2800\u0301"
SURE, MOST_WORDS = 0.9, 40  # the score of a confident verdict, and the length of the comments that get separators


def figures(detector: Detector, comments: Sequence[Example], evade: Evasion) -> list[float]:
    """The accuracy, the recall, the share of harmless comments that are flagged and the AUC, once all are disguised."""
    rng = random.Random(0)
    scores = detector.score([evade(comment.text, rng) for comment in comments])
    verdicts = [(comment.label, score >= detector.threshold) for comment, score in zip(comments, scores, strict=True)]
    accuracy = fmean(label == flagged for label, flagged in verdicts)
    recall = fmean(flagged for label, flagged in verdicts if label)
    false_positives = fmean(flagged for label, flagged in verdicts if not label)
    return [accuracy, recall, false_positives, auc(scores, [comment.label for comment in comments]) or 0.0]


def kept_without_spaces(detector: Detector, comments: Sequence[Example]) -> dict[str, float]:
    """For each character: the share of confidently flagged abuse that stays flagged with it for every space."""
    abuse = [comment.text.split() for comment in comments if comment.label]
    abuse = [words for words in abuse if 1 < len(words) <= MOST_WORDS]
    sure = [words for words, score in zip(abuse, detector.score(map(" ".join, abuse)), strict=True) if score >= SURE]
    scores = {separator: detector.score(map(separator.join, sure)) for separator in SEPARATORS if sure}
    return {separator: fmean(score >= detector.threshold for score in own) for separator, own in scores.items()}


def undisguised_comments(source: str, split: str, names: Sequence[str] | None = None) -> list[Example]:
    """As many harmless as toxic ones, from the originals of a split."""
    dataset = domains.load_test(source) if split == "test" else domains.load(source)
    chosen_domains = [domain for domain in dataset.domains if not names or domain.name in names]
    labels = {e.original: e.label for domain in chosen_domains for e in getattr(domain, split) if e.original}
    rng, chosen = random.Random(0), []
    for label in (0, 1):
        pool = [Example(text, label) for text in labels if labels[text] == label]
        if not pool:
            raise UserError(f"{source} lacks originals of both labels; choose data that has them, such as 'dynescape'")
        chosen += rng.sample(pool, min(len(pool), PER_LABEL))
    return chosen


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model", metavar="DIR", help="default: the shipped detector")
    parser.add_argument("--data", default="dynescape", help="whose originals are disguised (default: %(default)s)")
    parser.add_argument("--domains", nargs="+", help="only these of its domains, such as conda")
    parser.add_argument("--split", choices=("valid", "test"), default="test", help="choose settings on 'valid' alone")
    options = parser.parse_args(argv)
    detector, comments = (
        Detector.load(options.model),
        undisguised_comments(options.data, options.split, options.domains),
    )

    rows = {"undisguised": figures(detector, comments, lambda text, _: text)}
    for title, group in (
        ("with a matching mechanism", ANTICIPATED),
        ("with none", UNANTICIPATED),
        ("held back", HELD_BACK),
    ):
        each = {f"  {name}": figures(detector, comments, evade) for name, evade in group.items()}
        rows[title] = [fmean(column) for column in zip(*each.values(), strict=True)]
        rows |= each
    header = [f"{len(comments)} comments (%)", "accuracy", "recall", "harmless flagged", "AUC"]
    print(table([header, *([title, *(f"{100 * share:.1f}" for share in row)] for title, row in rows.items())]))
    if kept := kept_without_spaces(detector, comments):
        worst = min(kept, key=kept.__getitem__)
        print(f"With another character for its spaces, {fmean(kept.values()):.1%} of sure abuse stays flagged.")
        print(f"The worst of {len(kept)} characters is {worst!a}, with {kept[worst]:.1%}.")


if __name__ == "__main__":
    try:
        main()
    except UserError as error:
        raise SystemExit(f"evasions: {error}") from None
