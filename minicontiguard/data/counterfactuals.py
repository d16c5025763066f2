"""Training text of our own that parts toxicity from what merely tends to come with it.

In scraped comments a mention of identity, a violent verb, "you are a" and a rude-looking name are all signs of abuse,
and a detector learns them as such. Here each appears on both sides, so it stops being evidence.

Each kind of text has a file, corpus/counterfactual-KIND.tsv, with the columns `label`, `tags` and `text`. The tags are
the letters of a toxic line's finer labels (`starter.TAGS`), "-" for none or "?" for unknown. A text may have slots.
Each language other than English has one such file, corpus/languages/CODE.tsv, with the offending words marked.
"""

import random
import re
import zlib
from collections import Counter
from collections.abc import Collection, Container, Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property

from minicontiguard.data import starter
from minicontiguard.data.frames import (
    fill,
    is_frame,
    retype,
    rows,
    slot_words,
    unmark,
    without_marks,
    written_languages,
)
from minicontiguard.data.open.words import PERHAPS_RUDE, VIOLENT, words
from minicontiguard.data.perturb import RATES, perturb
from minicontiguard.records import Dataset, Example

Pool = tuple[str, int]  # a kind and a label
Pools = dict[Pool, list[Example]]

SHARES = {  # of the draws, for each label that a kind has
    "identity": 32,
    "threats": 14,
    "foreign-words": 10,
    "swearing": 9,  # all of it toxic: the tags say whether it attacks someone
    "negation": 9,
    "reports": 8,
    "sexual": 8,
    "games": 7,
    "forums": 6,
    "plain": 6,
    "codes": 6,
    "homonyms": 6,
    "doubles": 7,  # such as "pig" and "tool", which offend only when said of a person. A lesson's word may join them
    "slots": 5,  # the word in the slot alone decides the label, so its place is the offending span
    "insults": 5,
    "code": 4,
    "knowledge": 4,  # history, law and nature, which are full of violence
    "phonetic": 4,
    "self-harm": 4,
    "colours": 4,
    "everyday": 3,
    "friendly": 2,
    "self-deprecation": 2,
    "names": 1,
}
FOREIGN = "foreign"
FOREIGN_SHARE = 190  # for a model that reads other languages
UNREAD_SHARE = 6  # for an English one, of harmless lines alone: the words that it can make out in them are no insults
MARKED_KINDS = ("slots", "doubles", "foreign-words", FOREIGN)  # whose marks enclose all that offends
FRAME_WEIGHT = 3  # against 1 for a fixed sentence, since a frame reads differently each time
DISGUISED_SHARE, PADDED_SHARE = 0.12, 0.05
MOST_PADDING, LONGEST_HOST = 40, 12  # words
HELD_OUT_EVERY, HARD_CASES = 25, 4000  # one line in so many is not trained on, and so many are drawn from those
LONE_WORD_USES = 5  # harmless texts that must have a word, for it to be harmless by itself
SWEARING = re.compile(r"\b(\w*(fuck|shit|damn)\w*|(bad)?ass|arse|bitch\w*|crap\w*|bastards?|piss\w*|bollocks)\b", re.I)


def lines(kind: str) -> list[Example]:
    """The sentences and unfilled frames of one kind."""
    return labelled_lines(f"counterfactual-{kind}")


def foreign_lines(languages: Collection[str]) -> list[Example]:
    """Our sentences in any of these languages but English, still with their marks."""
    return [line for code in written_languages() if code in languages for line in labelled_lines(f"languages/{code}")]


@cache
def labelled_lines(file: str) -> list[Example]:
    examples = []
    for row in rows(file):
        fine = tuple(None if row["tags"] == "?" else int(tag in row["tags"]) for tag in starter.TAGS)
        examples.append(Example(row["text"], int(row["label"]), fine=fine))
    return examples


@cache
def innocent_words() -> set[str]:
    """Those of the harmless homonyms. Many are too rare to be counted, and unknown, "stopcock" is two words."""
    harmless = (line.text for line in lines("homonyms") if not line.label and not is_frame(line.text))
    return {word for text in harmless for word in words(text) if word.isascii() and word.isalpha()}


class Counterfactuals:
    def __init__(self, dataset: Dataset, languages: Collection[str] = ()) -> None:
        """Any line that the data set itself holds is left out, so that its test comments are not trained on."""
        held = {e.original or e.text for d in dataset.domains for split in (d.train, d.valid, d.test) for e in split}
        kinds, self.shares = {kind: lines(kind) for kind in SHARES}, dict(SHARES)
        if foreign := foreign_lines(languages):
            kinds[FOREIGN], self.shares[FOREIGN] = foreign, FOREIGN_SHARE
        else:
            unread = [line for line in foreign_lines(written_languages()) if not line.label]
            kinds[FOREIGN], self.shares[FOREIGN] = unread, UNREAD_SHARE
        # The starter corpus calls friendly swearing harmless, which most sites do not.
        kinds["plain"] = kinds["plain"] + [e for e in starter.comments() if e.label or not SWEARING.search(e.text)]

        self.pools: Pools = {}
        self.held_out_pools: Pools = {}
        for kind, own in kinds.items():
            for line in own:
                if without_marks(line.text) not in held:
                    is_held_out = zlib.crc32(line.text.encode()) % HELD_OUT_EVERY == 0
                    pools = self.held_out_pools if is_held_out else self.pools
                    pools.setdefault((kind, line.label), []).append(line)

    @cached_property
    def plain(self) -> list[Example]:
        """The English lines that have no slots."""
        english = (line for (kind, _), pool in self.pools.items() if kind != FOREIGN for line in pool)
        return [line for line in english if not is_frame(line.text)]

    def draw(self, count: int, met: Sequence[str], rng: random.Random) -> list[Example]:
        """`count` examples, half of them toxic. Some are disguised in those of the nine ways that were `met`."""
        return self.drawn_from(self.pools, count, met, rng)

    def held_out(self, met: Sequence[str], rng: random.Random) -> list[Example]:
        """Hard cases for validation, from lines that `draw` never gives."""
        return self.drawn_from(self.held_out_pools, HARD_CASES, met, rng)

    def drawn_from(self, pools: Pools, count: int, met: Sequence[str], rng: random.Random) -> list[Example]:
        disguises = [way for way in met if way in RATES]
        examples = []
        for (kind, label), size in sizes(count, {key: self.shares[key[0]] for key in pools}).items():
            for line in deal(pools[kind, label], size, rng):
                text, spans = unmark(retype(fill(line.text, rng), rng))
                if disguises and rng.random() < DISGUISED_SHARE:
                    examples.append(replace(line, text=perturb(text, rng.choice(disguises), rng), original=text))
                elif rng.random() < PADDED_SHARE:
                    examples.append(replace(line, text=self.padded(text, rng)))
                else:
                    examples.append(replace(line, text=text, spans=spans if kind in MARKED_KINDS and label else None))
        rng.shuffle(examples)
        return examples

    def padded(self, text: str, rng: random.Random) -> str:
        """The text amid harmless lines, words, numbers or emoji: many different ones, or one over and over."""
        friendly, technical = (self.harmless_lines(kind, rng) for kind in ("friendly", "code"))
        numbers = [str(rng.randrange(10 ** rng.randint(1, 5))) for _ in range(MOST_PADDING)]
        lovely, emoji = slot_words()["lovely"], slot_words()["kind_emoji"]
        choices = rng.choice([friendly, friendly, technical, numbers, lovely, emoji])
        choices = rng.choice([choices, [rng.choice(choices)]])
        parts, room = [], rng.randint(1, MOST_PADDING)
        while room > 0:
            parts.append(rng.choice(choices))
            room -= len(parts[-1].split())
        parts.insert(rng.choice([0, len(parts), rng.randint(0, len(parts))]), text)
        return without_marks(" ".join(parts))

    def harmless_lines(self, kind: str, rng: random.Random) -> list[str]:
        return [fill(line.text, rng) for line in rng.choices(self.pools[kind, 0], k=MOST_PADDING)]


def sizes(count: int, shares: Mapping[Pool, int]) -> dict[Pool, int]:
    """Each pool's part of `count`. Rounding the running total makes the parts add up, and each label's too."""
    total = sum(shares.values())
    parts, share_so_far = {}, 0
    for pool, share in sorted(shares.items(), key=lambda item: item[0][1]):
        start = count * share_so_far // total
        share_so_far += share
        parts[pool] = count * share_so_far // total - start
    return parts


def deal(pool: Sequence[Example], count: int, rng: random.Random) -> list[Example]:
    """Lines as from a shuffled deck, so that all are seen before the deck is dealt again."""
    deck = [line for line in pool for _ in range(FRAME_WEIGHT if is_frame(line.text) else 1)]
    whole_decks, rest = divmod(count, len(deck))
    return deck * whole_decks + rng.sample(deck, rest)


def lone_words(examples: Sequence[Example], count: int, rng: random.Random) -> list[Example]:
    """Ordinary words by themselves, as harmless texts. The more toxic texts have a word, the likelier it is drawn.

    A network blames a word for its company. DynEscape's spelling checker made "luck" of many a swear word.
    """
    harmless, toxic = Counter[str](), Counter[str]()
    for example in examples if count else ():
        if example.label or example.is_harmless:
            (toxic if example.label else harmless).update(set(words(example.original or example.text)))
    common = sorted(word for word, uses in harmless.items() if uses >= LONE_WORD_USES and word.isalpha())
    ordinary = [word for word in common if not (PERHAPS_RUDE.has(word) or VIOLENT.has(word))]
    suspicions = [(1 + toxic[word]) / harmless[word] ** 0.5 for word in ordinary]
    drawn = rng.choices(ordinary, suspicions, k=count) if ordinary else []
    return [Example(retype(word, rng), 0) for word in drawn]


def innocent_doubles(examples: Sequence[Example], slang: Container[str], rng: random.Random) -> list[Example]:
    """Harmless texts, each given an ordinary word that is also slang for abuse, as "4k" and "pens" are.

    In the data such a word is mostly a disguise, and in use it is not. So it gets a harmless text for each toxic one.
    """
    as_written, disguises = Counter[str](), {0: Counter[str](), 1: Counter[str]()}
    for example in examples:
        meant = set(words(example.original or example.text))
        disguises[example.label].update(set(words(example.text)) - meant)
        as_written.update(meant if example.is_harmless else ())
    suspects = sorted((disguises[1] - disguises[0]).elements())
    doubles = [word for word in suspects if word in slang and as_written[word] >= LONE_WORD_USES]
    hosts = [example.original or example.text for example in examples if example.is_harmless]
    return [Example(with_word(rng.choice(hosts), word, rng), 0) for word in doubles if not PERHAPS_RUDE.has(word)]


def with_word(text: str, word: str, rng: random.Random) -> str:
    """The beginning of the text, with this word in the place of one of its own."""
    said = text.split()[:LONGEST_HOST] or [word]
    said[rng.randrange(len(said))] = word
    return " ".join(said)
