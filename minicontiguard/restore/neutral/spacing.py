"""Words whose letters are set apart: "i d i o t a", "с.у.к.а", "傻 逼"."""

import re
from collections.abc import Iterator
from itertools import pairwise

from minicontiguard.restore.glyphs import Glyphs
from minicontiguard.restore.neutral.vocabulary import Vocabulary
from minicontiguard.restore.restoration import Edit


class Spacing:
    def __init__(self, glyphs: Glyphs, vocabulary: Vocabulary) -> None:
        self.vocabulary, self.settings = vocabulary, vocabulary.settings
        marks, ideograph = glyphs.character_class("mark"), f"[{glyphs.character_class('CJK')}]"
        in_a_word = rf"[^\W_]|[{marks}]"
        letter = rf"(?!{ideograph})[^\W_][{marks}]{{0,3}}"
        self.spaced = re.compile(
            rf"(?<![^\W_])(?<![{marks}])(?<!\w['’]){letter}(?![{marks}])(?P<gap>{self.settings.gap}){letter}"
            rf"(?:(?P=gap){letter})+(?!{in_a_word}|['’]\w)"
        )
        self.letter = re.compile(letter)
        self.initials = re.compile(self.settings.initials)
        self.ideograph = re.compile(ideograph)
        self.ideograph_gap = re.compile(f"(?<={ideograph})(?:{self.settings.unspaced_gap})(?={ideograph})")

    def edits(self, text: str) -> Iterator[Edit]:
        """For alphabets, in which three letters or more must have the same gap between them."""
        for run in self.spaced.finditer(text):
            letters = self.letter.findall(run[0])
            if self.is_literal(run[0], letters):
                continue
            words = self.vocabulary.word_break("".join(letters))
            gain = sum(map(self.vocabulary.cost, letters)) - sum(map(self.vocabulary.cost, words))
            if len(letters) >= self.settings.sure_letters or gain >= self.settings.gap_cost * (len(letters) - 1):
                has_digits = any(map(str.isdigit, letters))  # which are no part of a word until they are read
                yield Edit(*run.span(), ("" if has_digits else " ").join(words))

    def is_literal(self, written: str, letters: list[str]) -> bool:
        """Initials, numbers, a list in the order of the alphabet, or one letter again and again."""
        is_initials = written.isupper() and self.initials.fullmatch(written) is not None
        is_numbers = sum(map(str.isalpha, written)) < max(self.settings.least_letters, len(letters) / 2)
        steps = {ord(second[0]) - ord(first[0]) for first, second in pairwise(letters)}
        return is_initials or is_numbers or steps in ({0}, {1})

    def ideograph_edits(self, text: str) -> Iterator[Edit]:
        context = self.settings.context
        for gap in self.ideograph_gap.finditer(text):
            start, end = gap.span()
            before, after = text[max(0, start - context) : start], text[end : end + context]
            if self.is_within_a_word(before, after):
                yield Edit(start, end, "")

    def is_within_a_word(self, before: str, after: str) -> bool:
        """Whether a gap leaves a character alone, parts a known word, or lies between two that are no word alone."""
        if not self.ideograph.match(before[-2:-1]) or not self.ideograph.match(after[1:2]):
            return True
        cost, settings = self.vocabulary.run_cost, self.settings
        up_to_it, from_it = cost(before), cost(after)
        if up_to_it + from_it - cost(before + after) >= settings.gap_cost:
            return True
        return min(up_to_it - cost(before[:-1]), from_it - cost(after[1:])) >= settings.stranded_cost
