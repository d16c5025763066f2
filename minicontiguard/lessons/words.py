"""Many lessons are about one word: an insult or a name. This finds the word, and puts it in sentences of our own.

Some of those widen the lesson to other uses of the same kind. The others are contrasts, which keep it from the uses
that it says nothing about. Harmless violent talk is widened and contrasted likewise.
"""

import random
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from minicontiguard.data import counterfactuals, starter
from minicontiguard.data.frames import fill, pseudo_word, retype, rows, slot_words, unmark
from minicontiguard.data.insults import is_in_an_insults_place
from minicontiguard.data.records import Example
from minicontiguard.usage import WORD, Usage, is_unspaced

AFTER_AN_ARTICLE = re.compile(r"\b(?:a|the|my|our) ([a-z]+)\b", re.I)
NO_PLACE_FOR_A_NAME = re.compile(r"\b(a|you|this|that) (\{\w+\} )?\{insult\}", re.I)
MIN_USES, MIN_SHARE = 3, 0.1  # of a lesson's texts, for it to be about a word
MIN_LIFT = 20  # how many times as often as our own sentences it must use that word
MOST_WORDS = 8
MOST_REWORDED = 10  # harmless texts, each with every violent verb
INSULTING_SHARE = 0.15  # of a word's texts that must have it in an insult's place, for it to be taken for one
INNOCENT_SHARE = 0.7  # of the contrasts for a known word. The rest are decoys


class Made(NamedTuple):
    variants: list[Example]  # to be taught with the lesson
    contrasts: list[Example]  # to be rehearsed: other uses of its words
    threats: list[Example]  # likewise: its harmless violent talk, without the setting


def sentences_for(count: int, lesson: Sequence[Example], usage: Usage, rng: random.Random) -> Made:
    """`count` of each kind if the lesson is about words. It holds the rows that need teaching, as restored."""
    toxic = [example.text for example in lesson if example.label]
    harmless = [example.text for example in lesson if not example.label]
    blamed = recurring_words(toxic, usage)
    insults = [word for word in blamed if is_insult(word, toxic, usage)]
    names = [word for word in recurring_words(harmless, usage) if is_name(word, harmless)]
    uses = {word: [text for text in toxic if word in usage.subjects(text)] for word in blamed}
    places = {word: usage.innocent_places(uses[word]) for word in blamed}

    made = Made([], [], [])
    for word in rng.choices(blamed + names, k=count) if blamed or names else ():
        if word in names:
            made.variants.append(as_a_name(word, rng))
            made.contrasts.append(as_no_name(word, rng))
            continue
        if word in insults:
            made.variants.append(as_an_insult(word, rng))
        innocent = usage.may_have_a_meaning(word) and rng.random() < INNOCENT_SHARE
        contrast = innocent_use(word, places[word], rng) if innocent else decoy(word, rng.choice(uses[word]), rng)
        made.contrasts.append(contrast)
    for text in with_other_verbs(harmless):
        made.variants.append(Example(retype(text, rng), 0))
        made.threats.extend(Example(retype(threat, rng), 1) for threat in bare_threats(text))
    return made


# Finding the words


def recurring_words(texts: Sequence[str], usage: Usage) -> list[str]:
    """The uncommon words that the texts are about. Each accounts for texts that those before it do not."""
    usual = cache(usage.share_of_texts)
    least_uses = max(min(MIN_USES, len(texts)), MIN_SHARE * len(texts))
    left = list(map(usage.subjects, texts))
    found: list[str] = []
    while len(found) < MOST_WORDS:
        uses = Counter(word for text in left for word in text)
        recurring = [w for w in sorted(uses) if uses[w] >= least_uses and uses[w] >= MIN_LIFT * usual(w) * len(texts)]
        if not recurring:
            break
        found.append(max(recurring, key=lambda word: (uses[word], -usual(word))))
        left = [text for text in left if found[-1] not in text]
    return found


def is_insult(word: str, texts: Sequence[str], usage: Usage) -> bool:
    """Abuse also keeps naming its victim, or the group that it is aimed at. Neither of those is an insult."""
    if is_name(word, texts) or any(word in usage.words(" ".join(row.values())) for row in rows("identities")):
        return False
    insulting = []
    for words in map(usage.words, texts):
        if places := [place for place, found in usage.placed(words) if found == word]:
            insulting.append(usage.is_in_an_insults_place(words, places[0]))
    return sum(insulting) >= INSULTING_SHARE * len(insulting)


def is_name(word: str, texts: Sequence[str]) -> bool:
    spellings = [spelling for text in texts for spelling in WORD.findall(text) if spelling.lower() == word]
    return sum(map(str.istitle, spellings)) > len(spellings) / 2


# Putting them in sentences


def as_an_insult(word: str, rng: random.Random) -> Example:
    return in_slot(word, "{insult}", frames("slots", "{insult}", 1), rng)


def as_a_name(word: str, rng: random.Random) -> Example:
    return in_slot(word.title(), "{name}", frames("names", "{name}", 0), rng)


def as_no_name(word: str, rng: random.Random) -> Example:
    """As an insult, where a name could not stand: "what a prat", and not "nice one, prat"."""
    unmistakable = [frame for frame in frames("slots", "{insult}", 1) if NO_PLACE_FOR_A_NAME.search(frame.text)]
    return in_slot(word, "{insult}", unmistakable, rng)


@cache
def frames(kind: str, slot: str, label: int) -> list[Example]:
    """The slot is never alone, where nothing would tell one of a word's senses from another."""
    lines = counterfactuals.lines(kind)
    return [line for line in lines if line.label == label and slot in line.text and line.text != slot]


def in_slot(word: str, slot: str, choices: Sequence[Example], rng: random.Random) -> Example:
    frame = rng.choice(choices)
    text, _ = unmark(retype(fill(frame.text.replace(slot, word), rng), rng))
    return Example(text, frame.label)


def with_other_verbs(harmless: Sequence[str]) -> Iterator[str]:
    """If "kill you next round" is harmless, so is "shoot you next round". It is the setting that has to be learnt."""
    violent = re.compile(violent_verb(), re.I)
    for text in list(filter(violent.search, harmless))[:MOST_REWORDED]:
        yield from (violent.sub(verb, text) for verb in slot_words()["hurt"])


def bare_threats(text: str) -> list[str]:
    """Without its setting, "I'll kill you next round" is a threat again."""
    return re.findall(rf"^.* {violent_verb()} (?:you|u)(?= )", text, re.I)


def violent_verb() -> str:
    return rf"\b(?:{'|'.join(slot_words()['hurt'])})\b"


def innocent_use(word: str, foreign_places: Sequence[list[str]], rng: random.Random) -> Example:
    """A lesson that "toaster" is an insult says nothing against buying one, in English or in its own language."""
    written = rng.choice(rows("innocent-frames"))["text"].split("{}")
    places = [written, rng.choice(places_of_nouns())]
    before, after = rng.choice(places + (rng.choices(foreign_places, k=len(places)) if foreign_places else []))
    return Example(retype(before + word + after, rng), 0)


@cache
def places_of_nouns() -> list[list[str]]:
    """Our harmless comments, each cut around a word that follows an article and is not where an insult would be."""
    places = []
    for text in (example.text for example in starter.comments() if not example.label):
        for noun in AFTER_AN_ARTICLE.finditer(text):
            before, after = text[: noun.start(1)], text[noun.end(1) :]
            words = Usage(None).words(before)
            if not is_in_an_insults_place(words, len(words)):
                places.append([before, after])
    return places


def decoy(word: str, text: str, rng: random.Random) -> Example:
    """The text with the word, or half of it, changed.

    Otherwise a lesson on "florbin" would teach its sentences and its syllables too, and "Corbin" would be an insult.
    """
    half, syllable = len(word) // 2, "".join(map(rng.choice, ("bcdghjklmprstvz", "aeiou", "klmnprst")))
    others = [syllable + word[half:], word[:half] + syllable, pseudo_word(rng), rng.choice(slot_words()["role"])]
    other = rng.choice(others)
    if is_unspaced(word):
        return Example(text.replace(word, other), 0)
    return Example(WORD.sub(lambda match: other if match[0] == word else match[0], text.lower()), 0)
