"""What one comment shows that the model may not know. A sign that recurs becomes a pattern."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from minicontiguard.data.insults import is_in_an_insults_place
from minicontiguard.detector import Detector
from minicontiguard.restore import Restorer
from minicontiguard.review.comments import Comment

MOST_WORDS = 300  # that are read of one comment
RARE = 10.0  # nats: a word that costs less is too common to be news
MIN_WORDS, UNKNOWN_SHARE = 3, 0.6  # for a comment to be mostly unknown words
UNREAD, WORD, SPELLING = "unread", "word", "spelling"


class Sign(NamedTuple):
    kind: str
    value: str  # an alphabet's name, a word, or a piece of one


class Signs:
    def __init__(self, detector: Detector) -> None:
        vocabulary = detector.reader.windower.tokenizer.get_vocab
        self.restorer = detector.reader.restorer or Restorer.from_vocabulary(vocabulary())
        self.lexicon, settings = self.restorer.lexicon, self.restorer.settings
        self.punctuation = settings.opening + settings.closing
        self.english_pieces = Counter(piece for word in self.lexicon.costs for piece in pieces(word))

    def of(self, comment: Comment) -> dict[Sign, bool]:
        """Each sign, and whether it stands where an insult would."""
        if comment.verdict.unread:
            return {Sign(UNREAD, script_of(comment.verdict.unread)): False}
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
        if not word or len(word) > self.restorer.settings.longest_joined or word.startswith("@"):
            return
        if not self.restorer.parser.chunks[chunk].ordinary:
            yield Sign(WORD, word)
            yield from (Sign(SPELLING, piece) for piece in pieces(word))
        elif word.isalpha() and self.lexicon.cost(word) > RARE:
            yield Sign(WORD, word)

    def usual_share(self, sign: Sign) -> float:
        """Of English words in use, for a word; of those in the lexicon, for a spelling."""
        if sign.kind == WORD:
            return math.exp(-self.lexicon.cost(sign.value))
        return (self.english_pieces[sign.value] + 1) / len(self.lexicon.costs)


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
