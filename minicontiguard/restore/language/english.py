"""Finding the English inside a foreign passage, so that foreign words around an insult do not hide it."""

import math
import re
from collections.abc import Iterator, Sequence

from minicontiguard.restore.language.evidence import ENGLISH, LATIN_LANGUAGES, Evidence, EvidenceModel, Stretch
from minicontiguard.restore.language.passages import runs
from minicontiguard.restore.restoration import Span

NAME = re.compile(r"[^a-zA-Z]{0,3}[A-Z][a-z]")  # which is the same in any language


class EnglishFinder:
    """It errs towards English: a foreign word that the network reads costs less than an insult that it does not."""

    def __init__(self, model: EvidenceModel) -> None:
        self.model, self.settings, self.abuse = model, model.settings, model.abuse
        letters, unspaced = f"a-zA-Z{self.settings.accented}", self.settings.unspaced_scripts
        self.latin_word = re.compile(f"[{letters}0-9*$]+(?:'[{letters}]+)?")
        self.beside_unspaced = re.compile(f"[{unspaced}].*[a-zA-Z]|[a-zA-Z].*[{unspaced}]")

    def phrases(
        self, stretches: Sequence[Stretch], evidence: Sequence[Evidence], hypotheses: Sequence[int]
    ) -> Iterator[Span]:
        """The runs of stretches that are English beyond doubt, or that hold abuse in English."""
        weights = list(map(self.weight, stretches, evidence, hypotheses))
        for n, stretch in enumerate(stretches):
            if weights[n] is None and self.is_abusive(stretch) and not stretch.disguised:
                neighbours = [m for m in (n - 1, n + 1) if 0 <= m < len(stretches)]
                if any(self.is_common(stretches[m]) and weights[m] for m in neighbours):  # "go die" amid German
                    weights[n] = self.settings.phrase_evidence
        for start, end in runs([weight is not None for weight in weights]):
            if math.fsum(weight or 0.0 for weight in weights[start:end]) >= self.settings.phrase_evidence:
                yield start, end

    def weight(self, stretch: Stretch, evidence: Evidence, hypothesis: int) -> float | None:
        """What a stretch adds to the evidence for an English phrase, or None if it cannot be part of one."""
        enough = self.settings.phrase_evidence
        if hypothesis == ENGLISH:
            return enough
        for_english = -evidence.full[hypothesis]
        if stretch.disguised:
            return self.weight_if_disguised(stretch, for_english)
        is_native = self.is_native(stretch.words, hypothesis)
        if self.is_abusive(stretch):
            return None if is_native else enough
        if not self.model.is_known(stretch):
            return None
        if self.is_common(stretch):
            return 0.0 if is_native else max(for_english, 0.0)
        if for_english < 0 or is_native:
            return None
        return 0.0 if NAME.match(stretch.folded) else for_english

    def weight_if_disguised(self, stretch: Stretch, for_english: float) -> float | None:
        """A foreign word is often one slip from an English one, so a reading of plain letters proves little."""
        if for_english <= 0 or not self.model.is_known(stretch):
            return None
        enough = self.settings.phrase_evidence
        if not self.model.latin_chunk.fullmatch(stretch.folded):
            return enough if self.is_abusive(stretch) else for_english
        if self.model.accent.search(stretch.written):
            return None
        return enough if self.is_abusive(stretch) else 0.0

    def is_abusive(self, stretch: Stretch) -> bool:
        return not self.abuse.isdisjoint(stretch.words)

    def is_common(self, stretch: Stretch) -> bool:
        is_cheap = self.model.english_cost(stretch) < self.settings.common_cost
        return is_cheap and bool(stretch.words) and stretch.written.isascii()

    def is_native(self, words: Sequence[str], hypothesis: int) -> bool:
        """Whether the words are on the list of the passage's language, as "die" is in German and "slut" in Swedish."""
        language = hypothesis - LATIN_LANGUAGES.start
        return all(language in self.model.models.listed.get(word, ()) for word in words)

    def around_embedded(self, text: str, start: int, end: int) -> Iterator[Span]:
        """A foreign span without the English that no space sets apart from it: `hola,idiot,amigo` or `你是idiot吗`."""
        for word in self.latin_word.finditer(text, start, end):
            with_neighbours = text[max(word.start() - 1, 0) : word.end() + 1]
            if self.is_embedded_english(word[0].lower(), with_neighbours):
                yield from trimmed(text, start, word.start())
                start = word.end()
        yield from trimmed(text, start, end)

    def is_embedded_english(self, word: str, with_neighbours: str) -> bool:
        if len(word) > self.settings.longest_word or with_neighbours.strip().lower() == word:
            return False  # no word, or a whole chunk, which `phrases` has weighed
        if self.beside_unspaced.search(with_neighbours):
            return True
        models, cost = self.model.models, self.model.lexicon.costs.get(word)
        if word in models.listed:
            return False
        if word in self.abuse:
            return True
        return cost is not None and models.costs(word).min() - cost >= self.settings.phrase_evidence


def trimmed(text: str, start: int, end: int) -> Iterator[Span]:
    """The span without the white space at its ends, unless that is all that it has."""
    part = text[start:end]
    if stripped := part.strip():
        first = start + part.index(stripped[0])
        yield first, first + len(stripped)
