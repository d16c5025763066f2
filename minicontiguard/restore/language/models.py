"""Models of the words of other languages that use Latin letters, each made from a short list of its commonest."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from string import ascii_lowercase

import numpy as np

from minicontiguard.restore.language.settings import LanguageSettings

WordLists = Mapping[str, Sequence[str]]  # a language → its words, the commonest first

EDGE, OTHER_LETTER = 0, 27  # the codes that are not those of a to z
CODES = {letter: code for code, letter in enumerate(ascii_lowercase, 1)}


class LanguageModels:
    """A model for each list, and last a pooled one, which stands for the languages that have no list."""

    def __init__(self, lists: WordLists, settings: LanguageSettings) -> None:
        self.lists, self.settings = lists, settings
        self.listed: dict[str, dict[int, float]] = {}  # a word → a language's number → its cost there
        for language, words in enumerate(lists.values()):
            for rank, word in enumerate(words):
                cost = settings.commonest_cost + math.log(rank + settings.rank_offset)
                self.listed.setdefault(word, {})[language] = cost
        self.count = len(lists) + 1

    @cached_property
    def bigram_costs(self) -> np.ndarray:
        """-log P(letter | letter before), of shape [letter before, letter, model]."""
        lists, settings = self.lists, self.settings
        counts = np.zeros((OTHER_LETTER + 1, OTHER_LETTER + 1, len(lists) + 1))
        for language, words in enumerate(lists.values()):
            codes = [code for word in words for code in encoded(word)[:-1]] + [EDGE]
            np.add.at(counts[:, :, language], (codes[:-1], codes[1:]), 1)
        counts[:, :, -1] = counts.sum(axis=2) + settings.smoothing
        pooled = counts[:, :, -1:] / counts[:, :, -1:].sum(axis=1, keepdims=True)
        own = (counts + pooled) / (counts + pooled).sum(axis=1, keepdims=True)
        return -np.log(settings.own_share * own + (1 - settings.own_share) * pooled)

    def costs(self, word: str) -> np.ndarray:
        """What a lower-cased word costs in each model."""
        codes = encoded(word)
        spelling = self.bigram_costs[codes[:-1], codes[1:]].sum(axis=0)
        costs = self.settings.unlisted_cost + self.settings.spelling_weight * spelling
        for language, cost in self.listed.get(word, {}).items():
            costs[language] = min(costs[language], cost)
        return costs


def encoded(word: str) -> list[int]:
    return [EDGE, *(CODES.get(letter, OTHER_LETTER) for letter in word), EDGE]
