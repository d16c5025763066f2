"""A quick and rough test of whether a text deserves a close look. Nearly all English stops here."""

import math
from collections.abc import Iterable, Sequence

from minicontiguard.restore.cache import Cache
from minicontiguard.restore.glyphs import Glyphs
from minicontiguard.restore.language.evidence import EvidenceModel
from minicontiguard.restore.paths import Choice


class Screen:
    """It keeps one number for each chunk: a generous guess at its evidence for any foreign hypothesis."""

    def __init__(self, model: EvidenceModel, glyphs: Glyphs) -> None:
        self.model, self.settings, self.glyphs = model, model.settings, glyphs
        self.guesses = Cache[str, float](self.guess)

    def may_be_foreign(self, chunks: Sequence[str], restored: Iterable[Choice] = ()) -> bool:
        """Whether some run of chunks would pay for a passage. `restored` are the readings that found English words."""
        guesses = list(map(self.guesses.__getitem__, chunks))
        for start, stop, reading, _ in restored:
            for n in range(start, stop):
                guesses[n] = min(guesses[n], self.guess_for_restored(chunks[n], reading.cost))

        at_the_end, switch_cost = self.settings.screen_evidence, self.settings.switch_cost
        before_the_end, after_a_switch = at_the_end + switch_cost, -switch_cost
        evidence = 0.0
        for guess in guesses:
            evidence += guess
            if evidence < after_a_switch:
                evidence = after_a_switch
            elif evidence > before_the_end:
                return True
        return evidence > at_the_end

    def guess(self, chunk: str) -> float:
        model, folded = self.model, self.glyphs.fold(chunk)
        if word := model.latin_chunk.fullmatch(folded):
            is_accented = not chunk.isascii() and model.accent.search(chunk) is not None
            return self.guess_for_word(word[1], is_accented)
        if model.neutral.fullmatch(folded):
            return 0.0
        if not folded.isascii() and model.is_other_script(folded):
            return math.inf
        if folded.isascii() and model.latin_letter.match(folded) and model.code.search(folded):
            return -self.settings.english_limit
        return model.jumble_limit(folded)

    def guess_for_word(self, word: str, is_accented: bool) -> float:
        model, settings, lower = self.model, self.settings, word.lower()
        english = model.lexicon.costs.get(lower, math.inf) + settings.accent_cost * is_accented
        evidence = english - self.foreign_cost(lower)
        return -settings.english_limit if evidence <= -settings.english_limit else min(evidence, model.word_limit(word))

    def guess_for_restored(self, chunk: str, cost: float) -> float:
        settings = self.settings
        evidence = cost + settings.disguise_cost - self.foreign_cost(chunk)
        return min(max(evidence, -settings.english_limit), settings.restored_guess)

    def foreign_cost(self, word: str) -> float:
        if listed := self.model.models.listed.get(word):
            return min(listed.values()) + self.settings.screen_margin
        return self.settings.screen_word_cost + self.settings.screen_letter_cost * len(word)
