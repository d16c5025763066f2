"""Many lessons are about one word, phrase or emoji: an insult or a name. This finds it, and puts it in more sentences.

Variants are taught, and widen the lesson to other uses of the same kind. Contrasts are replayed, and keep it from the
uses that it says nothing about.
"""

import random
import re
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from minicontiguard.data import counterfactuals, starter
from minicontiguard.data.frames import fill, is_frame, pseudo_word, retype, rows, slot_words, unmark
from minicontiguard.data.insults import is_in_an_insults_place
from minicontiguard.reader import Reader
from minicontiguard.records import Example
from minicontiguard.usage import WORD, Usage, is_unspaced

MIN_USES, MIN_SHARE = 3, 0.1  # of a lesson's texts, for it to be about a word
MIN_LIFT = 20  # how many times as often as our own sentences it must use that word
MOST_SUBJECTS = 8
PHRASE_SHARE = 0.8  # of a word's texts that must have the same neighbour, for the two to be a phrase
MOST_NEIGHBOURS = 2  # on either side
MANY_USES, INSULTING_SHARE = 8, 0.15  # an insult has so many uses, or that share of them in an insult's place

VARIANTS, CONTRASTS, MOST_USES = 15, 60, 20  # sentences for each use of a subject, up to so many uses
AMID_SHARE, MOST_CONTEXT = 0.3, 6  # of an insult's variants are amid the site's other talk, of so many words a side
EMOJI_SHARE = 0.5  # of the usual number of contrasts, for an emoji, which seldom stands for a noun
MOST_THREATS, TYPINGS = 8, 10  # of a lesson's harmless threats, and how often each is replayed bare
INSULTING_KINDS = ("slots", "doubles", "games", "forums", "insults", "plain", "code", "everyday", "names")  # of ours
EVERYDAY_KINDS = ("plain", "everyday", "forums", "friendly", "colours")
LONGEST_PLACE = 80  # characters
AFTER_AN_ARTICLE = re.compile(r"\b(?:a|the|my|our) ([a-z]+)\b", re.I)
NO_PLACE_FOR_A_NAME = re.compile(r"\b(a|you|this|that) (\{\w+\} )?\{insult\}", re.I)


class Subject(NamedTuple):
    text: str  # as restored, in lower case
    label: int  # 0 for a name
    uses: list[str]  # the lesson's restored texts that have it
    emoji: str  # that the text is the name of, if they had one

    @property
    def written(self) -> str:
        """An emoji's name may be read as other tokens than the same word is."""
        return self.emoji or self.text


# Finding them


def subjects_of(examples: Sequence[Example], restored: Sequence[str], usage: Usage, reader: Reader) -> list[Subject]:
    """What the toxic examples are about, and the names in the harmless ones."""
    found, names = [], reader.restorer.characters.emoji if reader.restorer else {}
    for label in (1, 0):
        written = {text: e.text for e, text in zip(examples, restored, strict=True) if e.label == label}
        for word, uses in recurring_words(list(written), usage):
            emoji = next((char for text in uses for char in written[text] if word in names.get(char, "").split()), "")
            if label:
                found.append(Subject(phrase_around(word, uses, usage), label, uses, emoji))
            elif is_name(word, uses):
                found.append(Subject(word, label, uses, emoji))
    return found


def recurring_words(texts: Sequence[str], usage: Usage) -> Iterator[tuple[str, list[str]]]:
    """The uncommon words that the texts are about, each with its texts that those before it do not account for."""
    usual = cache(usage.share_of_texts)
    least_uses = max(min(MIN_USES, len(texts)), MIN_SHARE * len(texts))
    left = {text: usage.subjects(text) for text in texts}
    for _ in range(MOST_SUBJECTS):
        uses = Counter(word for words in left.values() for word in words)
        recurring = [w for w in sorted(uses) if uses[w] >= least_uses and uses[w] >= MIN_LIFT * usual(w) * len(texts)]
        if not recurring:
            break
        subject = max(recurring, key=lambda word: (uses[word], -usual(word)))
        yield subject, [text for text, words in left.items() if subject in words]
        left = {text: words for text, words in left.items() if subject not in words}


def phrase_around(word: str, texts: Sequence[str], usage: Usage) -> str:
    """The word, with as many of its neighbours as nearly all the texts have."""
    if len(texts) < MIN_USES or is_unspaced(word):
        return word
    phrases = Counter[str]()
    for words in map(usage.words, texts):
        place = words.index(word)
        starts = range(max(0, place - MOST_NEIGHBOURS), place + 1)
        stops = range(place + 1, place + MOST_NEIGHBOURS + 2)
        phrases.update({" ".join(words[start:stop]) for start in starts for stop in stops})
    return max((phrase for phrase in sorted(phrases) if phrases[phrase] >= PHRASE_SHARE * len(texts)), key=len)


def is_name(word: str, texts: Sequence[str]) -> bool:
    spellings = [spelling for text in texts for spelling in WORD.findall(text) if spelling.lower() == word]
    return sum(map(str.istitle, spellings)) > len(spellings) / 2


def is_insult(subject: Subject, usage: Usage) -> bool:
    """Abuse also keeps naming its victim, or the group that it is aimed at. Neither of those is an insult."""
    own_words = subject.text.split()
    groups = {word for row in rows("identities") for word in usage.words(" ".join(row.values()))}
    if all(word in groups or is_name(word, subject.uses) for word in own_words):
        return False
    insulting = 0
    for words in map(usage.words, subject.uses):
        places = [place for place, word in usage.placed(words) if word == own_words[0]]
        insulting += any(usage.is_in_an_insults_place(words, place) for place in places)
    return len(subject.uses) >= MANY_USES or insulting >= INSULTING_SHARE * len(subject.uses)


def causes(
    examples: Sequence[Example], restored: Sequence[str], about: Sequence[Subject], usage: Usage
) -> list[Example]:
    """What accounts for each label: the insult if the text has one, and otherwise all of the text."""
    insults = [subject for subject in about if subject.label and is_insult(subject, usage)]
    by_text = {text: Example(subject.written, 1) for subject in insults for text in subject.uses}
    return [by_text.get(text, example) for example, text in zip(examples, restored, strict=True)]


# Variants


def variants(subject: Subject, site: Sequence[str], usage: Usage, rng: random.Random) -> list[Example]:
    """The few sentences that a person gives would be learnt by heart. `site` is all the texts of the lesson."""
    count = VARIANTS * min(len(subject.uses), MOST_USES)
    if not subject.label:
        return [in_slot(subject.text.title(), "{name}", places_of_names(), rng) for _ in range(count)]
    if not is_insult(subject, usage):
        return []
    ours = [in_slot(subject.written, "{insult}", places_of_insults(), rng) for _ in range(count // 2)]
    others = [text for text in site if subject.text not in text.lower()]
    amid_others = [amid(subject, rng.choice(others), rng) for _ in range(round(AMID_SHARE * count) if others else 0)]
    return ours + amid_others + [spliced(subject, rng) for _ in range(count - len(ours) - len(amid_others))]


def amid(subject: Subject, text: str, rng: random.Random) -> Example:
    """Thrown in before, after or inside another of the site's texts."""
    words = text.lower().split()
    place = rng.choice([0, len(words), rng.randint(0, len(words))])
    before, after = words[:place][-MOST_CONTEXT:], words[place:][:MOST_CONTEXT]
    return Example(" ".join([*before, subject.written, *after]), 1)


def spliced(subject: Subject, rng: random.Random) -> Example:
    """With some of the words that come before it in one text, and some of those that follow it in another."""
    before = rng.choice(subject.uses).lower().rpartition(subject.text)[0].split()
    after = rng.choice(subject.uses).lower().partition(subject.text)[2].split()
    before, after = before[rng.randint(0, len(before)) :], after[: rng.randint(0, len(after))]
    return Example(" ".join([*before, subject.written, *after]), 1)


def in_slot(word: str, slot: str, frames: Sequence[Example], rng: random.Random) -> Example:
    frame = rng.choice(frames)
    text, _ = unmark(retype(fill(frame.text.replace(slot, word), rng), rng))
    return Example(text, frame.label)


@cache
def places_of_names() -> list[Example]:
    return [line for line in counterfactuals.lines("names") if not line.label and "{name}" in line.text]


@cache
def places_of_insults() -> list[Example]:
    """Our lines that call someone a name, with a slot for it. Alone, nothing would tell a word's senses apart."""
    insults = slot_words()["insult"] + slot_words()["swear_name"]
    insult = re.compile(rf"\b(?:{'|'.join(map(re.escape, insults))})\b", re.I)
    toxic = (line.text for kind in INSULTING_KINDS for line in counterfactuals.lines(kind) if line.label)
    frames = (insult.sub("{insult}", text).replace("{double}", "{insult}") for text in toxic)
    return [Example(frame, 1) for frame in frames if "{insult}" in frame and frame != "{insult}"]


# Contrasts


def contrasts(subject: Subject, usage: Usage, reader: Reader, rng: random.Random) -> list[Example]:
    """A coined word has no other uses, but look-alikes. One that is read as that word is none."""
    count, words = CONTRASTS * min(len(subject.uses), MOST_USES), subject.text.split()
    if not subject.label:  # as an insult, where a name could not stand: "what a prat", and not "nice one, prat"
        unmistakable = [frame for frame in places_of_insults() if NO_PLACE_FOR_A_NAME.search(frame.text)]
        return [in_slot(subject.text, "{insult}", unmistakable, rng) for _ in range(count)]
    if subject.emoji or all(map(usage.may_have_a_meaning, words)):
        foreign_places = usage.innocent_places(subject.uses)
        count = round(EMOJI_SHARE * count) if subject.emoji else count
        return [innocent_use(subject, foreign_places, rng) for _ in range(count)]
    decoys = [decoy(rng.choice(words), rng.choice(subject.uses), rng) for _ in range(count)]
    readings = reader.restore_all([example.text for example in decoys])
    return [each for each, reading in zip(decoys, readings, strict=True) if subject.text not in reading.text]


def innocent_use(subject: Subject, foreign_places: Sequence[list[str]], rng: random.Random) -> Example:
    """A lesson that "toaster" is an insult says nothing against buying one, in English or in its own language."""
    places = [[fill(part, rng) for part in rng.choice(innocent_frames())], rng.choice(places_of_nouns())]
    if subject.emoji:  # which also adorns a sentence, about the same thing or another
        noun = rng.choice([subject.text, rng.choice(slot_words()["thing"])])
        places += [[noun.join(place) + " ", ""] for place in places]
    before, after = rng.choice(places + (rng.choices(foreign_places, k=len(places)) if foreign_places else []))
    whole_or_part = subject.emoji or rng.choice([subject.text, rng.choice(subject.text.split())])
    return Example(retype(before + whole_or_part + after, rng), 0)


@cache
def innocent_frames() -> list[list[str]]:
    """Those in which "pig" or "tool" has its plain sense, each cut around that word."""
    return [line.text.split("{double}") for line in counterfactuals.lines("doubles") if not line.label]


@cache
def places_of_nouns() -> list[list[str]]:
    """Our harmless sentences, each cut around a word that follows an article and is not where an insult would be."""
    lines = starter.comments() + [line for kind in EVERYDAY_KINDS for line in counterfactuals.lines(kind)]
    harmless = (line.text for line in lines if not line.label and not is_frame(line.text))
    places = []
    for text in (text for text in harmless if len(text) < LONGEST_PLACE):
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


# Harmless talk that is worded like a threat


def with_other_verbs(examples: Sequence[Example], taken_for_threats: Container[str] = ()) -> list[Example]:
    """If "kill you next round" is harmless, so is "shoot you next round". It is the setting that has to be learnt.

    A threat without such a verb stays as it is, and counts as often.
    """
    violent = re.compile(violent_verb(), re.I)
    harmless = (example.text for example in examples if not example.label)
    texts = [text for text in harmless if violent.search(text) or text in taken_for_threats]
    return [Example(violent.sub(verb, text), 0) for text in texts[:MOST_THREATS] for verb in slot_words()["hurt"]]


def bare_threats(examples: Sequence[Example], rng: random.Random) -> list[Example]:
    """Without its setting, "I'll kill you next round" is a threat again."""
    threat = re.compile(rf"^.* {violent_verb()} (?:you|u)(?= )", re.I)
    found = [text for example in examples if not example.label for text in threat.findall(example.text)]
    return [Example(retype(text, rng), 1) for text in TYPINGS * found[:MOST_THREATS]]


def violent_verb() -> str:
    return rf"\b(?:{'|'.join(slot_words()['hurt'])})\b"
