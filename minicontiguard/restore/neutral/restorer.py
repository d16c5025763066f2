"""The neutral restorer: a few passes over a text, each of which undoes one kind of disguise."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from tokenizers import Tokenizer
from tokenizers.models import Unigram

from minicontiguard.errors import UserError
from minicontiguard.restore.glyphs import Glyphs
from minicontiguard.restore.language import leave_unread
from minicontiguard.restore.markup import Markup
from minicontiguard.restore.neutral import defaults
from minicontiguard.restore.neutral.alphabets import Alphabets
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
        self.alphabets = Alphabets(state["alphabets"], self.words)

    @classmethod
    def from_tokenizer(cls, tokenizer: Tokenizer, languages: Sequence[str]) -> "NeutralRestorer":
        """A restorer that has seen no data, for the languages of these ISO 639-1 codes."""
        if not isinstance(tokenizer.model, Unigram):
            raise UserError(
                "the restorer for many languages needs a Unigram tokenizer; choose another encoder, or --no-restore"
            )
        return cls(defaults.new_state(tokenizer.get_vocab(), languages), tokenizer)

    def state(self) -> dict[str, Any]:
        return dict(self.saved)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.saved, self.vocabulary.tokenizer)

    def learn(self, texts: Sequence[tuple[str, str | None]]) -> None:
        """Learn an alphabet from one domain's texts, each with its original or None. The words stay the tokenizer's."""
        from minicontiguard.restore.neutral.learning import CipherFinder  # which reading has no need of

        self.saved["alphabets"] = [*self.alphabets.tables, *CipherFinder(self).new_tables(texts)]
        self.alphabets = Alphabets(self.saved["alphabets"], self.words)

    def restore(self, text: str) -> Restoration:
        plain = self.plain(text)
        written = self.words.chunk.findall(plain.text)
        chunks = list(map(self.words.chunks.__getitem__, written))
        worded = plain.then(self.word_edits(plain.text, written, chunks))
        restoration = worded.then(list(self.characters.emoji_names(worded.text)))
        if sum([chunk.doubt for chunk in chunks]) <= self.settings.passage_cost:
            return restoration  # as nearly all texts do
        unread = union([worded.origin(*span) for span in self.unread(worded.text)])
        edits, moved = leave_unread(restoration.edits, unread)
        return replace(Restoration.of(text, edits), unread=moved)

    def plain(self, text: str) -> Restoration:
        """The text without the disguises that reach beyond one word, or that hide where its words are."""
        restoration = Restoration.of(text, self.markup.edits(text))
        passes = [self.alphabets.edits, self.characters.edits, self.spacing.edits]
        if self.alphabets.tables or not restoration.text.isascii():
            passes += [self.characters.unstretched, self.spacing.ideograph_edits, self.words.repeats.unspaced_edits]
        for edits in passes:
            restoration = restoration.then(list(edits(restoration.text)))
        return restoration

    def word_edits(self, text: str, written: Sequence[str], chunks: Sequence[Chunk]) -> list[Edit]:
        if written == [chunk.meant for chunk in chunks]:
            return []
        places = zip(self.words.chunk.finditer(text), chunks, strict=True)
        return [Edit(*place.span(), chunk.meant) for place, chunk in places if chunk.meant != place[0]]

    def unread(self, text: str) -> Iterator[Span]:
        places = list(self.words.chunk.finditer(text))
        yield from self.words.unread.passages(places, [self.words.chunks[place[0]].evidence for place in places])
        yield from self.words.telltales.spans(places)
