"""What one chunk of text says about the language of its passage."""

import re
from collections.abc import Set
from typing import NamedTuple

import numpy as np

from minicontiguard.restore.language.models import LanguageModels, WordLists
from minicontiguard.restore.language.settings import LanguageSettings
from minicontiguard.restore.lexicon import Lexicon

# The hypotheses about a passage. There is one for each of the language models too.
ENGLISH, CIPHER, OTHER_SCRIPT = 0, 1, 2
LATIN_LANGUAGES = slice(3, None)


class Stretch(NamedTuple):
    """A chunk, or the few that hold one word, and what the restorer made of it."""

    written: str  # once any learnt alphabet is undone
    folded: str  # the same without styles and accents
    words: tuple[str, ...]  # of the restorer's reading
    cost: float  # of that reading: its words and its edits
    disguised: bool  # whether that reading is other than what was written


class Evidence(NamedTuple):
    """For each hypothesis, the log of how much likelier it makes a chunk than English does."""

    full: np.ndarray
    limited: np.ndarray  # allowing that a passage in any language may have a stray chunk of another


class EvidenceModel:
    """Weighs a chunk as English against the same chunk under each other hypothesis."""

    def __init__(
        self, lists: WordLists, settings: LanguageSettings, lexicon: Lexicon, abuse: Set[str], shorthand: Set[str]
    ) -> None:
        self.settings, self.lexicon = settings, lexicon
        self.abuse, self.shorthand = abuse, shorthand
        self.models = LanguageModels(lists, settings)
        self.hypotheses = LATIN_LANGUAGES.start + self.models.count

        letter = f"[a-zA-Z{settings.accented}]"
        mark = f"[^a-zA-Z0-9{settings.accented}{settings.other_scripts}]"
        self.latin_letter = re.compile(letter)
        self.latin_chunk = re.compile(f"{mark}{{0,2}}({letter}+(?:[' -]{letter}+){{0,2}}){mark}*")
        self.neutral = re.compile(f"{settings.tag_or_link}|{settings.number}")  # the same in any language
        self.code = re.compile(settings.code)
        self.accent = re.compile(f"[{settings.accented}]")
        self.other_word = re.compile(f"[{settings.other_scripts}]+")
        self.unspaced_letter = re.compile(f"[{settings.unspaced_scripts}]")

    def is_known(self, stretch: Stretch) -> bool:
        """Whether the restorer's reading is made of English words."""
        words = stretch.words
        return bool(words) and all(word in self.shorthand or self.lexicon.known_cost(word) for word in words)

    def english_cost(self, stretch: Stretch) -> float:
        if stretch.disguised:
            return stretch.cost + self.settings.disguise_cost
        if len(stretch.words) == 1 and stretch.words[0] in self.shorthand:
            return min(stretch.cost, self.settings.shorthand_cost)
        return stretch.cost

    def weigh(self, stretch: Stretch) -> Evidence:
        settings, folded, known = self.settings, stretch.folded, self.is_known(stretch)
        english = self.english_cost(stretch)
        against_cipher = english - self.cipher_cost(folded) if known else 0.0

        if self.neutral.fullmatch(folded):
            return Evidence(self.for_all(against_cipher), self.for_all(0.0))
        if word := self.latin_chunk.fullmatch(folded):
            english += settings.accent_cost * bool(self.accent.search(stretch.written))
            marked_edges = (word.start(1) > 0) + (word.end(1) < len(folded))
            english -= settings.edge_mark_cost * marked_edges
            return self.of_latin_word(word[1], english, known)
        if self.is_other_script(folded):
            return self.of_other_script(folded, english if known and stretch.disguised else np.inf)
        if known:
            return self.limited(self.for_all(against_cipher), 0.0, [])
        return self.limited(self.for_all(np.inf), self.jumble_limit(folded), [CIPHER])

    def of_latin_word(self, word: str, english: float, known: bool) -> Evidence:
        settings = self.settings
        evidence = self.for_all(english - self.cipher_cost(word))
        if len(word) <= settings.longest_word:
            parts = word.lower().replace("-", " ").split()
            evidence[LATIN_LANGUAGES] = english - sum(map(self.models.costs, parts))
        if not known:  # a word that English lacks says little against any other language, however it is spelt
            evidence[LATIN_LANGUAGES] = np.maximum(evidence[LATIN_LANGUAGES], settings.unknown_evidence)
        if word.lower() in self.abuse:  # or it would draw its passage to a language in which it is harmless
            evidence[LATIN_LANGUAGES] = evidence[LATIN_LANGUAGES].max()
        return self.limited(evidence, self.word_limit(word), [CIPHER, LATIN_LANGUAGES])

    def word_limit(self, word: str) -> float:
        """English is full of names, acronyms and short forms that no lexicon has."""
        settings, lower = self.settings, word.lower()
        if len(word) > 1 and lower in self.models.listed:
            return settings.word_limit
        if word == lower:
            return min(settings.word_limit, settings.letter_limit * len(word))
        if word == word.upper() and len(word) <= settings.longest_acronym:
            return settings.acronym_limit
        return min(settings.name_limit, settings.letter_limit * len(word))

    def is_other_script(self, folded: str) -> bool:
        """Whether a chunk is writing in another script, and neither a face nor a Latin word with look-alikes."""
        lengths = [len(word) for word in self.other_word.findall(folded)]
        return 2 * sum(lengths) > len(folded) or max(lengths, default=0) > self.settings.longest_face

    def of_other_script(self, folded: str, english: float) -> Evidence:
        """`english` is what the chunk costs as a word in look-alike letters."""
        settings = self.settings
        words = self.other_word.findall(folded)
        letters = "".join(words)
        limit = settings.script_letter_limit * len(set(letters))
        if not self.unspaced_letter.search(letters):
            limit = min(limit, settings.script_word_limit * len(words))
        own_cost = settings.script_word_cost + settings.script_letter_cost * len(folded)
        return self.limited(self.for_all(english - own_cost), limit, [CIPHER, OTHER_SCRIPT])

    def jumble_limit(self, folded: str) -> float:
        """For a chunk of symbols, or of letters mixed with them, in which the restorer found no word."""
        settings = self.settings
        if not self.latin_letter.search(folded):
            return min(settings.symbol_limit * len(set(folded[1:]) - set(folded[:1])), settings.word_limit)
        return 0.0 if self.code.search(folded) else settings.jumble_limit

    def cipher_cost(self, word: str) -> float:
        return self.settings.cipher_word_cost + self.settings.cipher_letter_cost * len(word)

    def for_all(self, evidence: float) -> np.ndarray:
        """The same evidence for each hypothesis but English, whose own is always zero."""
        spread = np.full(self.hypotheses, evidence)
        spread[ENGLISH] = 0.0
        return spread

    def limited(self, full: np.ndarray, limit: float, supported: list[int | slice]) -> Evidence:
        """The chunk may speak for the `supported` hypotheses, up to `limit`, and only against the others."""
        limits = np.zeros(self.hypotheses)
        for hypothesis in supported:
            limits[hypothesis] = limit
        return Evidence(full, np.minimum(np.maximum(full, -self.settings.english_limit), limits))
