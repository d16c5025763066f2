"""What one comment shows that the model may not know. A sign that recurs becomes a pattern."""

import math
import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from tokenizers.models import Unigram

from minicontiguard.data.insults import is_in_an_insults_place
from minicontiguard.detector import Detector
from minicontiguard.folder.saved import new_restorer
from minicontiguard.network.speller import LONGEST
from minicontiguard.restore.lexicon import Lexicon
from minicontiguard.review.comments import MOST_CHARACTERS, MOST_WORDS, ScoredComment
from minicontiguard.scripts import LETTER, MARKS, UNSPACED_RUN
from minicontiguard.usage import MultilingualUsage

WORD, EMOJI, PHRASE, SPELLING, UNREAD = "word", "emoji", "phrase", "spelling", "unread"
MIN_WORDS, UNKNOWN_SHARE = 3, 0.6  # for a comment to be mostly unknown words
LONGEST_SPELLING = 3  # characters
BETWEEN_WORDS = re.compile(r"[\s\u200c\ud800-\udfff\"“”()\[\].,:;!?/_…–—،，。！？-]+")
AROUND_WORDS = "'‘*<>~`#&=+|^\\"  # quotation marks and markup
VERBATIM = re.compile(
    r"^\W{0,3}(?:@|/?[ur]/|www\.|\d+\w{0,2}\W*$)|://|\w@\w+\.\w|\w[(\[]"
)  # handles, numbers, links and code
PICTOGRAPH = re.compile("[\U0001f1e6-\U0001f1ff]{2}|[\u2190-\u2bff\U0001f000-\U0001faff]")  # a flag is two characters
EMOJI_STYLE = re.compile("[\u200d\ufe0e\ufe0f\U0001f3fb-\U0001f3ff]")  # joiners, selectors and skin tones
INNER_SYMBOL = re.compile(rf"(?<={LETTER})(?<!\d)[^\w{MARKS}'](?!\d)(?={LETTER})")


class Sign(NamedTuple):
    kind: str
    value: str  # as it was written, in lower case; for what is unread, its alphabet's name


def sign_of(word: str) -> Sign:
    return Sign(EMOJI if PICTOGRAPH.match(word) else WORD, word)


class Signs(ABC):
    def of(self, comment: ScoredComment, words: Sequence[str]) -> dict[Sign, bool]:
        """Each sign among the comment's `words`, and whether it stands where an insult would."""
        found: dict[Sign, bool] = {}
        for place, sign in self.placed(words):
            found[sign] = found.get(sign, False) or self.is_in_an_insults_place(words, place)
        if comment.cipher:
            found[Sign(UNREAD, comment.cipher)] = False
        elif sum(map(self.is_unknown, words)) >= max(MIN_WORDS, UNKNOWN_SHARE * len(words)):
            found[Sign(UNREAD, "")] = False
        return found

    def words(self, text: str) -> list[str]:
        """Each emoji is one, even if it touches a word."""
        chunks = text[:MOST_CHARACTERS].lower().replace("’", "'").split()
        prose = " ".join(chunk for chunk in chunks if not VERBATIM.search(chunk))
        spaced = PICTOGRAPH.sub(r" \g<0> ", EMOJI_STYLE.sub("", prose))
        words = (word.strip(AROUND_WORDS) for word in BETWEEN_WORDS.split(spaced))
        return [word for word in words if word and not word.isdigit()][:MOST_WORDS]

    def placed(self, words: Sequence[str]) -> Iterator[tuple[int, Sign]]:
        """A longer phrase shows in its pairs of words."""
        for place, word in enumerate(words):
            if len(word) <= LONGEST:
                yield place, sign_of(word)
                yield from ((place, Sign(SPELLING, spelling)) for spelling in self.spellings(word))
        for place, (first, second) in enumerate(pairwise(words)):
            if first != second:
                yield place, Sign(PHRASE, f"{first} {second}")

    def usual_share(self, sign: Sign) -> float:
        """In the language at large: of the words in use, or for a spelling, of the different words that are known."""
        if sign.kind == SPELLING:
            return self.spelling_share(sign.value)
        return math.exp(-self.cost(sign.value)) if sign.kind == WORD else 0.0

    @abstractmethod
    def cost(self, word: str) -> float:
        """Its negative log-probability."""

    @abstractmethod
    def is_unknown(self, word: str) -> bool: ...

    @abstractmethod
    def spellings(self, word: str) -> Sequence[str]:
        """The parts of a word that may be a trick's mark."""

    @abstractmethod
    def spelling_share(self, spelling: str) -> float: ...

    @abstractmethod
    def is_in_an_insults_place(self, words: Sequence[str], place: int) -> bool: ...


def signs_for(detector: Detector) -> Signs:
    restorer, tokenizer = detector.reader.restorer, detector.reader.windower.tokenizer
    if restorer.settings.multilingual if restorer else isinstance(tokenizer.model, Unigram):
        return MultilingualSigns(MultilingualUsage(tokenizer, detector.languages))
    return EnglishSigns((restorer or new_restorer(tokenizer)).lexicon)


class EnglishSigns(Signs):
    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon = lexicon
        self.known_ngrams = Counter(ngram for word in lexicon.costs for ngram in character_ngrams(word))

    def cost(self, word: str) -> float:
        return self.lexicon.cost(word)

    def is_unknown(self, word: str) -> bool:
        return word not in self.lexicon and not PICTOGRAPH.match(word)

    def spellings(self, word: str) -> Sequence[str]:
        return character_ngrams(word) if self.is_unknown(word) else ()

    def spelling_share(self, spelling: str) -> float:
        return (self.known_ngrams[spelling] + 1) / len(self.lexicon.costs)

    def is_in_an_insults_place(self, words: Sequence[str], place: int) -> bool:
        return is_in_an_insults_place(words, place)


class MultilingualSigns(Signs):
    """Most words of most languages are several of the tokenizer's pieces, so only a symbol makes one unknown."""

    def __init__(self, usage: MultilingualUsage) -> None:
        self.usage = usage

    def words(self, text: str) -> list[str]:
        """Where there are no spaces, they are the tokenizer's pieces."""
        words: list[str] = []
        for chunk in super().words(text):
            words += self.usage.words(chunk) if UNSPACED_RUN.search(chunk) else [chunk]
        return words[:MOST_WORDS]

    def cost(self, word: str) -> float:
        return self.usage.cost(word)

    def is_unknown(self, word: str) -> bool:
        return bool(self.spellings(word))

    def spellings(self, word: str) -> Sequence[str]:
        return INNER_SYMBOL.findall(word)

    def spelling_share(self, spelling: str) -> float:
        return 0.0

    def is_in_an_insults_place(self, words: Sequence[str], place: int) -> bool:
        return self.usage.is_in_an_insults_place(words, place)


def character_ngrams(word: str) -> list[str]:
    """With a space for either edge of the word."""
    spaced = f" {word} "
    sizes = range(2, LONGEST_SPELLING + 1)
    ngrams = [spaced[start : start + size] for size in sizes for start in range(len(spaced) - size + 1)]
    return list(dict.fromkeys([*word, *ngrams]))
