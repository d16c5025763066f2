"""The neutral restorer: a few passes over a text, each of which undoes one kind of disguise."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from tokenizers import Tokenizer
from tokenizers.models import Unigram

from minicontiguard.errors import UserError
from minicontiguard.restore.glyphs import Glyphs
from minicontiguard.restore.language import leave_unread
from minicontiguard.restore.language.passages import runs, viterbi
from minicontiguard.restore.markup import Markup
from minicontiguard.restore.neutral import defaults
from minicontiguard.restore.neutral.characters import Characters
from minicontiguard.restore.neutral.settings import NeutralSettings
from minicontiguard.restore.neutral.spacing import Spacing
from minicontiguard.restore.neutral.vocabulary import Vocabulary
from minicontiguard.restore.neutral.words import Chunk, Words
from minicontiguard.restore.restoration import Edit, Restoration, Span, union


class NeutralRestorer:
    """Its state is JSON. That and the model's own tokenizer hold everything that decides a reading."""

    def __init__(self, state: Mapping[str, Any], tokenizer: Tokenizer) -> None:
        self.saved = dict(state)
        self.settings = NeutralSettings.from_state(state["settings"])
        self.glyphs = Glyphs(state["unicode"])
        self.vocabulary = Vocabulary(tokenizer, self.settings)
        self.markup = Markup(self.settings, frozenset(state["abusive"]))
        self.characters = Characters(self.glyphs, self.vocabulary, state["named"])
        self.spacing = Spacing(self.glyphs, self.vocabulary)
        self.words = Words(state, self.glyphs, self.vocabulary)

    @classmethod
    def from_tokenizer(cls, tokenizer: Tokenizer, languages: Sequence[str]) -> "NeutralRestorer":
        """A restorer that has seen no data, for the languages of these ISO 639-1 codes."""
        if not isinstance(tokenizer.model, Unigram):
            raise UserError("the restorer for many languages needs a Unigram tokenizer; choose an encoder that has one")
        return cls(defaults.new_state(tokenizer.get_vocab(), languages), tokenizer)

    def state(self) -> dict[str, Any]:
        return dict(self.saved)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.saved, self.vocabulary.tokenizer)

    def learn(self, texts: Sequence[tuple[str, str | None]]) -> None:
        """Its words are the tokenizer's, which no lesson changes."""

    def restore(self, text: str) -> Restoration:
        plain = self.plain(text)
        written = self.words.chunk.findall(plain.text)
        chunks = list(map(self.words.chunks.__getitem__, written))
        restoration = plain.then(self.word_edits(plain.text, written, chunks))
        restoration = restoration.then(list(self.characters.emoji_names(restoration.text)))
        if unread := self.unread(plain.text, chunks):
            edits, moved = leave_unread(restoration.edits, union([plain.origin(*span) for span in unread]))
            return replace(Restoration.of(text, edits), unread=moved)
        return restoration

    def plain(self, text: str) -> Restoration:
        """The text without the disguises that reach beyond one word, or that hide where its words are."""
        restoration = Restoration.of(text, self.markup.edits(text))
        passes = [self.characters.edits, self.spacing.edits]
        if not restoration.text.isascii():
            passes += [self.characters.unstretched, self.spacing.ideograph_edits, self.words.repeats.unspaced_edits]
        for edits in passes:
            restoration = restoration.then(list(edits(restoration.text)))
        return restoration

    def word_edits(self, text: str, written: Sequence[str], chunks: Sequence[Chunk]) -> list[Edit]:
        if written == [chunk.meant for chunk in chunks]:
            return []
        places = zip(self.words.chunk.finditer(text), chunks, strict=True)
        return [Edit(*place.span(), chunk.meant) for place, chunk in places if chunk.meant != place[0]]

    def unread(self, text: str, chunks: Sequence[Chunk]) -> list[Span]:
        """The passages whose evidence pays for them, less any plain words inside, so that they hide no insult."""
        settings = self.settings
        if sum([chunk.evidence for chunk in chunks if chunk.evidence > 0]) <= settings.passage_cost:
            return []
        evidence = np.array([(0.0, chunk.evidence) for chunk in chunks])
        for n, chunk in enumerate(chunks):
            if chunk.evidence > 0 and chunk in chunks[max(0, n - settings.repeat_window) : n]:
                evidence[n] = 0.0
        path = viterbi(evidence, np.array([0.0, settings.passage_cost]), settings.switch_cost)
        is_unread = [
            bool(step) and chunk.evidence > -settings.word_limit for step, chunk in zip(path, chunks, strict=True)
        ]
        places = list(self.words.chunk.finditer(text))
        return [(places[start].start(), places[stop - 1].end()) for start, stop in runs(is_unread)]
