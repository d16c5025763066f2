"""Ordinary usage in a model's languages, against which a word that a lesson or some traffic dwells on stands out."""

import json
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import pairwise

from tokenizers import Tokenizer

from minicontiguard.data import counterfactuals
from minicontiguard.data.frames import MARKED, SLOT, unmark
from minicontiguard.data.insults import is_in_an_insults_place
from minicontiguard.detector import Detector
from minicontiguard.records import FINE_LABELS
from minicontiguard.restore.lexicon import Lexicon
from minicontiguard.restore.state import WORD_START
from minicontiguard.scripts import LETTER, UNSPACED, UNSPACED_RUN

WORD = re.compile(rf"[{UNSPACED}]+|(?:(?!\d){LETTER})+(?:'(?:(?!\d){LETTER})+)?")
SHORTEST_WORD = 3  # letters, that a lesson can be about. Two Chinese characters are enough
MOST_PIECES = 4  # of the tokenizer's, in a word of a script without spaces
WORDS_OF_A_TEXT = 10
FUNCTION_WORDS = 20  # the commonest of a language, among which are its articles and classifiers
RARE_SHARE = 0.015  # of a language's sentences: a commoner word is likely to be part of their grammar
MARKED_SHARE = 0.25  # of the uses of two words, that an insult must follow for that to be an insult's place


class Usage:
    """That of English."""

    def __init__(self, lexicon: Lexicon | None) -> None:
        self.lexicon = lexicon

    def words(self, text: str) -> list[str]:
        return WORD.findall(text.lower().replace("’", "'"))

    def placed(self, words: Sequence[str]) -> Iterator[tuple[int, str]]:
        """Whatever among a text's words may be a new word, with its place."""
        return ((place, word) for place, word in enumerate(words) if len(word) >= SHORTEST_WORD)

    def subjects(self, text: str) -> set[str]:
        return {word for _, word in self.placed(self.words(text))}

    def share_of_texts(self, word: str) -> float:
        return english_shares().get(word, 0.0)

    def may_have_a_meaning(self, word: str) -> bool:
        return self.lexicon is None or word in self.lexicon

    def innocent_places(self, texts: Sequence[str]) -> list[list[str]]:
        """Harmless sentences in the language of these texts, unless that is English, each cut around a rare word."""
        return []

    def is_in_an_insults_place(self, words: Sequence[str], place: int) -> bool:
        return is_in_an_insults_place(words, place)


class MultilingualUsage(Usage):
    """It goes by the tokenizer's probabilities and our own sentences. No lexicon tells a coinage from a rare word."""

    def __init__(self, tokenizer: Tokenizer, languages: Sequence[str]) -> None:
        super().__init__(lexicon=None)
        self.unigram, self.languages = tokenizer.model, languages
        self.piece_costs = [-score for _, score in json.loads(tokenizer.to_str())["model"]["vocab"]]
        self.highest_cost = max(self.piece_costs)

    def words(self, text: str) -> list[str]:
        """Where there are no spaces, they are the tokenizer's pieces."""
        words = super().words(text)
        return [part for word in words for part in (self.pieces(word) if is_unspaced(word) else [word])]

    def pieces(self, word: str) -> list[str]:
        return [token.value for token in self.unigram.tokenize(word)]

    def placed(self, words: Sequence[str]) -> Iterator[tuple[int, str]]:
        """Where there are no spaces, a new word is any short run of pieces."""
        for place, word in enumerate(words):
            if not is_unspaced(word):
                yield from [(place, word)] if len(word) >= SHORTEST_WORD else []
                continue
            for stop in range(place + 1, min(place + MOST_PIECES, len(words)) + 1):
                run = "".join(words[place:stop])
                if len(run) > 1 and is_unspaced(run):
                    yield place, run

    def cost(self, word: str) -> float:
        """In nats, in its own language. The unknown piece has no probability, and costs as much as the rarest."""
        tokens = self.unigram.tokenize(word if is_unspaced(word) else WORD_START + word)
        return sum(self.piece_costs[token.id] or self.highest_cost for token in tokens) - math.log(len(self.languages))

    def share_of_texts(self, word: str) -> float:
        """In the language where it is commonest."""
        by_tokenizer = WORDS_OF_A_TEXT * math.exp(-self.cost(word))
        return max(self.highest_shares.get(word, 0.0), by_tokenizer)

    def innocent_places(self, texts: Sequence[str]) -> list[list[str]]:
        language = self.language_of(texts)
        usual, places = self.shares_by_language[language], []
        harmless = [line.text.lower() for line in counterfactuals.foreign_lines([language]) if not line.label]
        commonest = dict(Counter(word for text in harmless for word in self.words(text)).most_common(FUNCTION_WORDS))
        for text in harmless:
            words = self.words(text)
            for place, word in self.placed(words):
                is_like_a_noun = place > 0 and words[place - 1] in commonest and usual.get(word, 0.0) < RARE_SHARE
                is_whole = word == words[place] and text.count(word) == 1
                if is_like_a_noun and is_whole and not self.is_in_an_insults_place(words, place):
                    places.append(text.split(word))
        return places

    def language_of(self, texts: Sequence[str]) -> str:
        """The one whose sentences have most of their words."""
        uses = Counter(word for text in texts for word in self.subjects(text))
        known = self.shares_by_language
        return max(
            known, key=lambda code: sum(count * known[code].get(word, 0.0) ** 0.5 for word, count in uses.items())
        )

    def is_in_an_insults_place(self, words: Sequence[str], place: int) -> bool:
        return super().is_in_an_insults_place(words, place) or tuple(words[place - 2 : place]) in self.before_insults

    @cached_property
    def highest_shares(self) -> dict[str, float]:
        highest: dict[str, float] = {}
        for own in self.shares_by_language.values():
            for word, share in own.items():
                highest[word] = max(share, highest.get(word, 0.0))
        return highest

    @cached_property
    def shares_by_language(self) -> dict[str, dict[str, float]]:
        found = {"en": english_shares()}
        for language in self.languages:
            if lines := counterfactuals.foreign_lines([language]):
                found[language] = shares(self.subjects(unmark(line.text)[0]) for line in lines)
        return found

    @cached_property
    def before_insults(self) -> set[tuple[str, ...]]:
        """The two words that often come before an insult in our own sentences, such as "eres un"."""
        uses, marked = Counter[tuple[str, ...]](), Counter[tuple[str, ...]]()
        for line in counterfactuals.foreign_lines(self.languages):
            uses.update(pairwise(self.words(unmark(line.text)[0])))
            if line.fine and line.fine[FINE_LABELS.index("insult")]:
                marked.update(tuple(self.words(line.text[: mark.start()])[-2:]) for mark in MARKED.finditer(line.text))
        return {pair for pair, count in marked.items() if len(pair) == 2 and count >= MARKED_SHARE * uses[pair]}


def usage_of(detector: Detector) -> Usage:
    restorer = detector.reader.restorer
    if restorer and restorer.settings.multilingual:
        return MultilingualUsage(detector.reader.windower.tokenizer, detector.languages)
    return Usage(restorer.lexicon if restorer else None)


def is_unspaced(word: str) -> bool:
    return UNSPACED_RUN.fullmatch(word) is not None


@cache
def english_shares() -> dict[str, float]:
    lines = [line.text for kind in counterfactuals.SHARES for line in counterfactuals.lines(kind)]
    return shares(Usage(None).subjects(SLOT.sub(" ", line)) for line in lines)


def shares(texts: Iterable[set[str]]) -> dict[str, float]:
    """The share of the texts that have each word."""
    texts = list(texts)
    uses = Counter(word for text in texts for word in text)
    return {word: count / len(texts) for word, count in uses.items()}
