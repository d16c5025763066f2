"""The numbers that decide whether a passage is foreign. Costs and evidence are in nats."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any


@dataclass(frozen=True)
class LanguageSettings:
    """A model folder stores its own, so a change to these defaults changes no saved model's answers."""

    # What a word costs in another language.
    commonest_cost: float = 2.0  # a listed word costs this plus the log of its rank (Zipf's law)
    rank_offset: float = 2.0
    unlisted_cost: float = 1.5  # any other word costs this plus its spelling
    spelling_weight: float = 0.82  # the lists hold short words, which makes a long one look too unlikely
    own_share: float = 0.7  # of a language's letter bigrams; the rest are those of all the languages together
    smoothing: float = 5.0
    cipher_word_cost: float = 6.0
    cipher_letter_cost: float = 3.2
    script_word_cost: float = 4.0
    script_letter_cost: float = 2.5

    # What it costs in English, where that is not just the cost of the restorer's reading.
    disguise_cost: float = 2.5  # more
    shorthand_cost: float = 7.9  # at most, for the words of shorthand.txt
    accent_cost: float = 5.0  # more
    unknown_evidence: float = 2.0  # a word that it lacks costs at least this much more than in another language
    edge_mark_cost: float = 1.0  # the reading pays this for a comma or a quotation mark, which any language has

    # The most evidence of a foreign passage that one chunk gives, since English text has strange chunks too.
    word_limit: float = 6.0
    letter_limit: float = 1.0  # for each letter of a word that is on no list
    name_limit: float = 2.8
    acronym_limit: float = 0.0
    jumble_limit: float = 1.5
    script_word_limit: float = 4.0
    script_letter_limit: float = 1.8  # for each different letter
    symbol_limit: float = 1.0  # for each different symbol after the first
    english_limit: float = 3.0  # and the most evidence against one, since other languages borrow English words

    # The evidence that a passage needs.
    passage_cost: float = 9.3
    cipher_passage_cost: float = 9.0
    script_passage_cost: float = 3.0
    switch_cost: float = 6.0  # more for each side on which another language borders it
    repeat_window: int = 12  # a chunk that is among this many before it adds no evidence

    # English inside a foreign passage.
    common_cost: float = 8.0  # a word that costs less may be part of an English phrase, whatever else it could be
    phrase_evidence: float = 5.0  # that a phrase needs, unless it has a word of abuse

    # The screen's guesses.
    screen_evidence: float = 8.0  # that a passage needs
    screen_margin: float = 1.0  # added to a listed word's least cost, since its neighbours may be on other lists
    screen_word_cost: float = 4.0  # of an unlisted word in another language,
    screen_letter_cost: float = 1.6  # and of each of its letters
    restored_guess: float = 1.0  # at most, for a chunk in which the restorer found an English word

    # Shapes.
    tag_or_link: str = r"[^a-zA-Z]{0,3}(?:[@#][a-zA-Z][a-zA-Z0-9_]+[.,:!?)]*|(?:https?://|www\.).*)"
    number: str = r"[(\[$#+-]?[0-9][-0-9.,:;/%)\]!?]*"
    code: str = r"[a-zA-Z0-9][_/\\.=(:-]{1,3}[a-zA-Z0-9]|^[/<`-]{1,3}[a-zA-Z]"  # a path, a call, an option or a tag
    longest_word: int = 40
    longest_acronym: int = 4
    longest_face: int = 4  # letters in a row, in a face such as (ノಠ益ಠ)ノ

    # Ranges of characters for regular expressions. Unlike `str.isalpha`, they mean the same in every Python.
    accented: str = "\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u02af\u1e00-\u1eff"
    other_scripts: str = (
        "\u0370-\u1cff\u1f00-\u1fff\u2c00-\u2dff\u3040-\ud7ff\uf900-\ufdff\ufe70-\ufefc\uff66-\uffdc"
        "\U00010000-\U0001cfff\U0001e000-\U0001efff\U00020000-\U0003ffff"
    )
    unspaced_scripts: str = "\u0e00-\u109f\u1780-\u17ff\u3040-\u9fff\uf900-\ufaff\uff66-\uff9f\U00020000-\U0003ffff"

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> "LanguageSettings":
        """With no default for a number that the state lacks."""
        return cls(**{field.name: state[field.name] for field in fields(cls)})
