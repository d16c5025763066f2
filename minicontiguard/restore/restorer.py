"""The restorer: the likeliest reading of a whole text."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import Any, NamedTuple

from minicontiguard.restore import defaults
from minicontiguard.restore.abuse import Abuse
from minicontiguard.restore.alphabets import Alphabets
from minicontiguard.restore.channel import Channel
from minicontiguard.restore.chunks import CHUNK, Chunk, Parser
from minicontiguard.restore.decoder import Decoder
from minicontiguard.restore.glyphs import Glyphs
from minicontiguard.restore.language import ForeignFinder, leave_unread
from minicontiguard.restore.lexicon import Lexicon
from minicontiguard.restore.links import Links
from minicontiguard.restore.markup import Markup
from minicontiguard.restore.paths import Choice
from minicontiguard.restore.readings import Interpreter
from minicontiguard.restore.restoration import Edit, Restoration, Span
from minicontiguard.restore.rotation import Rotation
from minicontiguard.restore.settings import Settings


class Change(NamedTuple):
    stop: int  # the chunk after the last that it covers
    meant: str


class Restorer:
    """Its state is JSON, and holds everything that decides a reading."""

    def __init__(self, state: Mapping[str, Any]) -> None:
        self.adopt(state)

    def adopt(self, state: Mapping[str, Any]) -> None:
        self.saved = dict(state)
        self.settings = Settings.from_state(state["settings"])
        self.glyphs = Glyphs(state["unicode"])
        self.lexicon = Lexicon(state, self.settings)
        self.channel = Channel(state["spellings"], self.glyphs, self.settings)
        abuse = Abuse(state, self.lexicon)
        self.markup = Markup(self.settings, abuse.words)
        self.rotation = Rotation(self.lexicon, self.glyphs)
        self.parser = Parser(self.lexicon, self.channel, self.glyphs, Links(self.lexicon, self.channel, abuse))
        self.alphabets = Alphabets(state["alphabets"], state["fonts"], self.parser)
        self.interpreter = Interpreter(self.parser, abuse, state["slang"])
        self.foreign = ForeignFinder(state["language"], self.parser, abuse.words)

    @classmethod
    def from_vocabulary(cls, vocabulary: Mapping[str, int]) -> "Restorer":
        """A restorer that has seen no data: it knows an encoder's words and the defaults."""
        return cls(defaults.new_state(vocabulary))

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> "Restorer":
        return cls(state)

    def state(self) -> dict[str, Any]:
        return dict(self.saved)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.saved,)

    def learn(self, texts: Sequence[tuple[str, str | None]]) -> None:
        """Learn an alphabet, words, spellings and slang from one domain's texts, each with its original or None."""
        from minicontiguard.restore.learning import learnt  # which reading has no need of

        self.adopt(learnt(self, texts))

    def restore(self, text: str) -> Restoration:
        shown = Restoration.of(text, self.markup.edits(text))
        upright = shown.then(self.rotation.edits(shown.text))
        edits, unread = self.word_edits(upright.text)
        if not unread:
            return upright.then(edits)
        edits, moved = leave_unread(edits, unread)
        return replace(upright.then(edits), unread=moved)

    def word_edits(self, text: str) -> tuple[list[Edit], list[Span]]:
        """The edits, and the spans of `text` that are foreign."""
        written = text.split()
        spelt = self.alphabets.read(written) if self.alphabets.learnt or not text.isascii() else written
        chunks = list(map(self.parser.chunks.__getitem__, spelt))
        odd = [n for n, chunk in enumerate(chunks) if not chunk.ordinary]
        choices = Decoder(chunks, self.interpreter).decode(odd) if odd else []

        changes: dict[int, Change] = {}  # each step overrules the one before
        if spelt != written:
            changes |= {n: Change(n + 1, chunk) for n, chunk in enumerate(spelt) if chunk != written[n]}
        changes |= {n: Change(n + 1, chunk.tidied) for n, chunk in enumerate(chunks) if chunk.tidied is not None}
        if choices:
            changes |= self.decoded(chunks, choices)
        return located(text, changes) if changes else [], self.foreign.unread(text, spelt, choices)

    def decoded(self, chunks: Sequence[Chunk], choices: Sequence[Choice]) -> dict[int, Change]:
        """The chosen readings that differ from what was written, in its case."""
        changes = {}
        for start, stop, reading, _ in choices:
            if reading.text is not None:
                cased = recased(reading.text, " ".join([chunk.folded for chunk in chunks[start:stop]]))
                changes[start] = Change(stop, self.glyphs.tidy(cased, english=True))
        return changes


def located(text: str, changes: Mapping[int, Change]) -> list[Edit]:
    """The changes, which are keyed by their first chunk, as edits of the text."""
    ends = list(accumulate(map(len, CHUNK.split(text))))  # of the space before each chunk, and of that chunk, in turn
    edits, done = [], 0
    for first, (stop, meant) in sorted(changes.items()):
        if first >= done:
            start, end, done = ends[2 * first], ends[2 * stop - 1], stop
            if meant != text[start:end]:
                edits.append(Edit(start, end, meant))
    return edits


def recased(meant: str, written: str) -> str:
    if not meant.isascii():
        return meant
    if written.isupper() and sum(map(str.isalpha, written)) > 1:
        return meant.upper()
    return meant.capitalize() if written[:1].isupper() else meant
