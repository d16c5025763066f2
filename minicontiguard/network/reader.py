"""From text to what the encoder sees: restored, tokenized and cut into windows, with nothing left out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from tokenizers import Encoding, Tokenizer

from minicontiguard.errors import UserError
from minicontiguard.restore import Restoration, Restorer

MAX_CHARACTERS = 5_000_000
SENTENCE_ENDS = frozenset(".!?")
STRAIGHT = str.maketrans("‘’“”", "''\"\"")  # phones curl quotation marks, which should not move a score


@dataclass(frozen=True, slots=True)
class Window:
    text: str  # this part of the restored text
    ids: tuple[int, ...]  # its tokens, between [CLS] and [SEP]
    aux: tuple[int, ...] = ()  # the tokens of the whole text's auxiliary text, if it has any
    start: int = 0  # how many of the whole text's tokens come before it
    plain: bool = False  # whether it is a whole text in which the restorer found no disguise


@dataclass(frozen=True)
class Reader:
    tokenizer: Tokenizer
    window: int  # tokens, counting [CLS] and [SEP]
    restorer: Restorer | None
    whole_text: bool = True  # otherwise the last window alone

    def read(self, text: str) -> list[Window]:
        return self.windows_of(self.restore(text))

    def restore(self, text: str) -> Restoration:
        if len(text) > MAX_CHARACTERS:
            raise UserError(f"a text has {len(text):,} characters; split it into parts of {MAX_CHARACTERS:,} or fewer")
        return self.restorer.restore(text) if self.restorer else Restoration(text, [])

    def windows_of(self, restoration: Restoration) -> list[Window]:
        """The distinct windows of a text, last first. Saying the same thing again adds no window."""
        text, plain = restoration.text, False
        if self.restorer:
            text, plain = text.translate(STRAIGHT), not restoration.edits
        wanted = islice(self.windows(text), None if self.whole_text else 1)
        windows = list({window.ids: window for window in wanted}.values())
        return [replace(windows[0], plain=True)] if plain and len(windows) == 1 else windows

    def enriched(self, windows: Sequence[Window], auxiliary: str | None) -> list[Window]:
        """A text's windows, each with the beginning of its auxiliary text."""
        if not auxiliary:
            return list(windows)
        *body, last = self.tokenizer.encode(encodable(auxiliary)).ids
        return [replace(window, aux=(*body[: self.window - 1], last)) for window in windows]

    def tokens(self, text: str) -> Encoding:
        return self.tokenizer.encode(encodable(text), add_special_tokens=False)

    def windows(self, text: str) -> Iterator[Window]:
        text = encodable(text)
        encoding = self.tokens(text)
        ids, offsets = encoding.ids, encoding.offsets
        first, last = self.tokenizer.encode("").ids  # [CLS] and [SEP]
        if not ids:
            yield Window("", (first, last))
        for start, stop in cut(text, offsets, self.window - 2):
            yield Window(text[offsets[start][0] : offsets[stop - 1][1]], (first, *ids[start:stop], last), start=start)


def encodable(text: str) -> str:
    """Lone surrogates, which the tokenizer refuses, become question marks. Every character keeps its place."""
    return text.encode(errors="replace").decode()


def cut(text: str, offsets: Sequence[tuple[int, int]], size: int) -> Iterator[tuple[int, int]]:
    """Spans of at most `size` tokens that cover the text, from its end backwards.

    A span begins with a sentence where that leaves it at least half full. Otherwise it begins with a word, and the
    next span overlaps it, so that a phrase on the border is whole in one of the two.
    """

    def starts_word(token: int) -> bool:
        return offsets[token][0] > offsets[token - 1][1]

    def starts_sentence(token: int) -> bool:
        before = text[offsets[token - 1][1] - 1 : offsets[token][0]]
        return starts_word(token) and (before[0] in SENTENCE_ENDS or "\n" in before)

    stop = len(offsets)
    while stop > size:
        choices = range(stop - size, stop - size // 2)
        sentence = next(filter(starts_sentence, choices), None)
        start = sentence or next(filter(starts_word, choices), choices[0])
        yield start, stop
        stop = sentence or start + size // 8
    if stop:
        yield 0, stop
