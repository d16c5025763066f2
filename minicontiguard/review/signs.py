"""What one comment shows that the model may not know. A sign that recurs becomes a pattern."""

import math
import re
import unicodedata
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tokenizers.models import Unigram

from minicontiguard.data.insults import is_in_an_insults_place
from minicontiguard.detector import Detector
from minicontiguard.folder.saved import new_restorer
from minicontiguard.network.speller import LONGEST
from minicontiguard.restore import Restorer
from minicontiguard.restore.cache import Cache
from minicontiguard.review.comments import Comment
from minicontiguard.scripts import LETTER, MARKS
from minicontiguard.usage import MultilingualUsage

MOST_WORDS, MOST_CHARACTERS = 300, 3000  # that are read of one comment
RARE = 10.0  # nats: a word that costs less is too common to be news
MIN_WORDS, UNKNOWN_SHARE = 3, 0.6  # for a comment to be mostly unknown words
UNREAD, WORD, SPELLING = "unread", "word", "spelling"
PUNCTUATION = "\u200c'’\"“”().,:;!?/،，。-"  # that ordinary text has between letters
VERBATIM = re.compile(
    r"^\W{0,3}(?:@|/?[ur]/|www\.|\d+\w{0,2}\W*$)|://|\w@\w+\.\w|\w[(\[]"
)  # handles, numbers, links and code
INNER_SYMBOL = re.compile(rf"(?<={LETTER})(?<!\d)[^\w{MARKS}{PUNCTUATION}](?!\d)(?={LETTER})")


class Sign(NamedTuple):
    kind: str
    value: str  # an alphabet's name, a word, or a piece of one


class Signs(ABC):
    def of(self, comment: Comment) -> dict[Sign, bool]:
        """Each sign, and whether it stands where an insult would."""
        if comment.verdict.unread:
            return {Sign(UNREAD, script_of(comment.verdict.unread)): False}
        return self.of_readable(comment)

    @abstractmethod
    def of_readable(self, comment: Comment) -> dict[Sign, bool]: ...

    @abstractmethod
    def usual_share(self, sign: Sign) -> float:
        """Of the words in use, for a word; of the different words that are known, for a spelling."""


def signs_for(detector: Detector) -> Signs:
    restorer, tokenizer = detector.reader.restorer, detector.reader.windower.tokenizer
    if restorer.settings.multilingual if restorer else isinstance(tokenizer.model, Unigram):
        return MultilingualSigns(MultilingualUsage(tokenizer, detector.languages))
    return EnglishSigns(restorer or new_restorer(tokenizer))


class EnglishSigns(Signs):
    def __init__(self, restorer: Restorer) -> None:
        self.restorer, self.lexicon = restorer, restorer.lexicon
        self.punctuation = restorer.settings.punctuation
        self.english_pieces = Counter(piece for word in self.lexicon.costs for piece in pieces(word))

    def of_readable(self, comment: Comment) -> dict[Sign, bool]:
        chunks = comment.row.text.split(maxsplit=MOST_WORDS)[:MOST_WORDS]
        words = [chunk.lower().replace("’", "'").strip(self.punctuation) for chunk in chunks]
        found: dict[Sign, bool] = {}
        unknown = 0
        for place, (chunk, word) in enumerate(zip(chunks, words, strict=True)):
            signs = list(self.of_word(chunk, word))
            unknown += any(sign.kind == SPELLING for sign in signs)
            like_an_insult = is_in_an_insults_place(words, place)
            for sign in signs:
                found[sign] = found.get(sign, False) or like_an_insult
        if unknown >= max(MIN_WORDS, UNKNOWN_SHARE * len(words)):
            found[Sign(UNREAD, "")] = False
        return found

    def of_word(self, chunk: str, word: str) -> Iterator[Sign]:
        if not word or len(word) > LONGEST or VERBATIM.search(chunk):
            return
        if self.is_odd(chunk):
            yield Sign(WORD, word)
            yield from (Sign(SPELLING, piece) for piece in pieces(word))
        elif word.isalpha() and self.lexicon.cost(word) > RARE:
            yield Sign(WORD, word)

    def is_odd(self, chunk: str) -> bool:
        """Whether any word of it is unknown."""
        words = (part.text.lower() for part in self.restorer.chunker.cache[chunk].parts if part.is_guessed)
        return any(word not in self.lexicon and word not in self.restorer.slang for word in words)

    def usual_share(self, sign: Sign) -> float:
        if sign.kind == WORD:
            return math.exp(-self.lexicon.cost(sign.value))
        return (self.english_pieces[sign.value] + 1) / len(self.lexicon.costs)


class MultilingualSigns(Signs):
    """Most words of most languages are several of the tokenizer's pieces, so being unknown is no sign by itself."""

    def __init__(self, usage: MultilingualUsage) -> None:
        self.usage = usage
        self.is_rare = Cache[str, bool](lambda word: not self.usage.knows(word) or self.usage.cost(word) > RARE)

    def of_readable(self, comment: Comment) -> dict[Sign, bool]:
        chunks = comment.verdict.restored[:MOST_CHARACTERS].split()
        chunks = [chunk for chunk in chunks if not VERBATIM.search(chunk)]
        words = self.usage.words(" ".join(chunks))[:MOST_WORDS]
        found = dict.fromkeys(self.spellings(chunks), False)
        for place, word in self.usage.placed(words):
            if self.is_rare[word]:
                sign = Sign(WORD, word)
                found[sign] = found.get(sign, False) or self.usage.is_in_an_insults_place(words, place)
        return found

    def spellings(self, chunks: Sequence[str]) -> Iterator[Sign]:
        """The words that still have a symbol between their letters, and those symbols."""
        for chunk in chunks:
            if symbols := INNER_SYMBOL.findall(chunk):
                yield Sign(WORD, chunk.lower())
                yield from (Sign(SPELLING, symbol) for symbol in symbols)

    def usual_share(self, sign: Sign) -> float:
        return math.exp(-self.usage.cost(sign.value)) if sign.kind == WORD else 0.0


def pieces(word: str) -> list[str]:
    """Each run of three characters, with a space for either edge, and each character that English words lack."""
    spaced = f" {word} "
    runs = [spaced[start : start + 3] for start in range(len(word))]
    return list(dict.fromkeys(runs + re.findall(r"[^a-z'-]", word)))


def script_of(text: str) -> str:
    """The alphabet that most of a text is in, as Unicode's names have it: "Runic", "Latin"."""
    characters = [char for char in text[:MOST_WORDS] if char.isalpha() or not char.isascii()]
    names = Counter(unicodedata.name(char, "other").split()[0] if char.isalpha() else "other" for char in characters)
    return max(names, key=names.__getitem__, default="other").title()
