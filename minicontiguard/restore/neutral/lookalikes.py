"""Characters that pass for letters within a word: "cукa" in Latin and Cyrillic, "1d10ta", "п0шел"."""

import re
from collections.abc import Mapping

from minicontiguard.restore.glyphs import Glyphs
from minicontiguard.restore.neutral.vocabulary import Vocabulary


class Lookalikes:
    def __init__(self, tables: Mapping[str, Mapping[str, str]], glyphs: Glyphs, vocabulary: Vocabulary) -> None:
        self.tables, self.glyphs, self.vocabulary, self.settings = tables, glyphs, vocabulary, vocabulary.settings
        self.quantity = re.compile(self.settings.quantity)
        self.of_one_script = re.compile("|".join(f"[{glyphs.character_class(script)}]+" for script in tables))

    def read(self, word: str) -> str:
        """The word in one of the scripts that it has letters of, if that is clearly likelier."""
        if self.of_one_script.fullmatch(word) or len(word) > self.settings.longest_word:
            return word
        if self.quantity.fullmatch(word):
            return word
        kinds = {self.glyphs.kind(char) for char in word}
        readings = [meant for script in self.tables if script in kinds and (meant := self.in_script(word, script))]
        if not readings:
            return word
        meant = min(readings, key=self.vocabulary.cost)
        gain = self.vocabulary.cost(word) - self.vocabulary.cost(meant)
        if word.isalpha():
            return meant if gain >= self.settings.script_cost else word
        is_inside = not word[1:-1].isalpha()
        needed = self.settings.sign_cost if is_inside else self.settings.edge_sign_cost
        is_word = self.vocabulary.strangeness(meant) < 0 and (len(word) > 3 or not any(map(str.isdigit, word)))
        return meant if is_word and gain >= needed else word

    def in_script(self, word: str, script: str) -> str | None:
        """None if one of its characters looks like no letter of the script."""
        table, is_shouted = self.tables[script], word.isupper() and sum(map(str.isalpha, word)) > 1
        choices = []
        for char in word:
            letters = char if self.glyphs.kind(char) == script else table.get(char.lower(), "")
            choices.append(letters.upper() if char.isupper() or is_shouted else letters)
        return self.vocabulary.likeliest(choices) if all(choices) else None
