"""From plain text to windows of tokens that the encoder can take in at once, with nothing left out."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import accumulate, chain, islice, pairwise

from tokenizers import Encoding, Tokenizer
from tokenizers.pre_tokenizers import BertPreTokenizer

from minicontiguard.network.mixtures import Token
from minicontiguard.scripts import WITHIN_A_WORD

CACHED_WORDS = 1 << 16
ALPHANUMERIC_OR_MARK = re.compile(r"[a-z0-9]+|\S")  # as BERT splits ASCII
UNIGRAM_SPECIAL_TOKENS = frozenset({"<s>", "</s>", "<pad>", "<mask>", "<unk>"})

Given = Sequence[tuple[int, int, Token]]  # in order, the offsets of some words of a text, each with its one token


@dataclass(frozen=True, slots=True)
class Window:
    text: str  # this part of the text
    ids: tuple[Token, ...]  # its tokens, between [CLS] and [SEP]
    aux: tuple[int, ...] = ()  # the tokens of the whole text's auxiliary text, if it has any
    start: int = 0  # how many of the whole text's tokens come before it

    def __reduce__(self) -> tuple[object, ...]:
        """Workers send many, and a frozen dataclass's own way is several times as slow."""
        return Window, (self.text, self.ids, self.aux, self.start)


@dataclass(frozen=True)
class WindowSettings:
    size: int  # in tokens, counting [CLS] and [SEP]
    whole_text: bool = True  # otherwise only the last window is kept
    least_fill: float = 0.5  # a window starts with a sentence if that leaves it this full
    overlap: float = 0.25  # the share of a window that is read again in the next, if it cuts a sentence
    sentence_ends: str = ".!?"  # those beyond ASCII need no space after them
    longest_word: int = 100  # in characters; WordPiece would give up on a longer one, so it is cut into several
    curly_quotes: str = "‘’“”"  # phones curl quotation marks, which should not move a score
    straight_quotes: str = "''\"\""


class Windower:
    """Tokenizes word by word, because looking a word up is many times faster than the tokenizer is."""

    def __init__(self, tokenizer: Tokenizer, settings: WindowSettings) -> None:
        self.tokenizer, self.settings = tokenizer, settings
        tokenizer.encode_special_tokens = True  # "[SEP]" in a comment is just text; pickling forgets this
        self.cls, self.sep = tokenizer.encode("").ids
        self.straightened = str.maketrans(settings.curly_quotes, settings.straight_quotes)
        longest = settings.longest_word
        self.word = re.compile(rf"\S{{1,{longest}}}\s{{0,{longest}}}|\s{{1,{longest}}}")  # with its spaces
        self.unspaced_ends = frozenset(end for end in settings.sentence_ends if not end.isascii())
        self.ids_of = lru_cache(CACHED_WORDS)(self.word_ids)
        self.pieces_of = tokenizer.model.tokenize
        is_bert = isinstance(tokenizer.pre_tokenizer, BertPreTokenizer)
        self.is_uncased_bert = is_bert and self.encode("A").ids == self.encode("a").ids

    def __reduce__(self) -> tuple[object, ...]:
        return Windower, (self.tokenizer, self.settings)

    def __call__(self, text: str, given: Given = ()) -> list[Window]:
        """The windows of a text, last first. There are none if it has no tokens."""
        words, ids_by_word = self.tokenize(text, given)
        ids = tuple(chain.from_iterable(ids_by_word))
        if len(ids) <= self.settings.size - 2:
            return [Window("".join(words), (self.cls, *ids, self.sep))] if ids else []

        first_tokens = list(accumulate(map(len, ids_by_word), initial=0))
        windows = []
        for start, stop in self.cut(words, first_tokens):
            covered = words[bisect_right(first_tokens, start) - 1 : bisect_left(first_tokens, stop)]
            windows.append(Window("".join(covered), (self.cls, *ids[start:stop], self.sep), start=start))
            if not self.settings.whole_text:
                break
        return windows

    def tokenize(self, text: str, given: Given) -> tuple[list[str], list[Sequence[Token]]]:
        """The words of a text, and the tokens of each."""
        words: list[str] = []
        tokens: list[Sequence[Token]] = []
        done = 0
        for start, end, token in given:
            between = self.words(text[done:start])
            words += [*between, text[start:end]]
            tokens += [*map(self.ids_of, between), (token,)]
            done = end
        rest = self.words(text[done:])
        return words + rest, tokens + list(map(self.ids_of, rest))

    def word_ids(self, word: str) -> tuple[int, ...]:
        """Printable ASCII goes straight to WordPiece, in a fifth of the time that the whole tokenizer takes."""
        if self.is_uncased_bert and word.isascii() and word.isprintable():
            runs = ALPHANUMERIC_OR_MARK.findall(word.lower())
            return tuple([piece.id for run in runs for piece in self.pieces_of(run)])
        return tuple(self.encode(word).ids)

    def words(self, text: str) -> list[str]:
        """Together they are as long as the text."""
        return self.word.findall(text if text.isascii() else text.translate(self.straightened))

    def cut(self, words: Sequence[str], first_tokens: Sequence[int]) -> Iterator[tuple[int, int]]:
        """Ranges of tokens that cover the text, from its end backwards.

        A range starts with a sentence if it can. Otherwise it starts with a word, and the next range overlaps it, so
        that a phrase on the border is whole in one of the two.
        """
        room = self.settings.size - 2
        stop = first_tokens[-1]
        sentences = list(self.sentence_starts(words, first_tokens))
        while stop > room:
            earliest, latest = stop - room, stop - int(room * self.settings.least_fill)
            if sentence := first_between(sentences, earliest, latest):
                yield sentence, stop
                stop = sentence
            else:
                start = first_between(first_tokens, earliest, latest) or earliest
                yield start, stop
                stop = start + int(room * self.settings.overlap)
        yield 0, stop

    def sentence_starts(self, words: Sequence[str], first_tokens: Sequence[int]) -> Iterator[int]:
        """The tokens that follow a sentence's end, in order."""
        ends = tuple(self.settings.sentence_ends)
        for n, word in enumerate(words):
            if not word.isascii() and not self.unspaced_ends.isdisjoint(word):
                for token, (_, end) in enumerate(self.encode(word).offsets, first_tokens[n]):
                    if word[end - 1] in self.unspaced_ends:
                        yield token + 1
            if "\n" in word or word.rstrip().endswith(ends):
                yield first_tokens[n + 1]

    def blank(self) -> Window:
        return Window("", (self.cls, self.sep))

    def with_auxiliary(self, windows: Sequence[Window], auxiliary: str | None) -> list[Window]:
        """A text's windows, each with the beginning of its auxiliary text."""
        if not auxiliary:
            return list(windows)
        ids = chain.from_iterable(map(self.ids_of, self.words(auxiliary)))
        aux = (self.cls, *islice(ids, self.settings.size - 2), self.sep)
        return [replace(window, aux=aux) for window in windows]

    def locate(self, text: str, tokens: Iterable[int], given: Given = ()) -> Iterator[tuple[int, int]]:
        """For each of these tokens of the text, the offsets of the word or the punctuation mark that it is part of.

        Where a script has no spaces, a token is the nearest thing to a word.
        """
        words, ids_by_word = self.tokenize(text, given)
        first_tokens = list(accumulate(map(len, ids_by_word), initial=0))
        whole = {start for start, _, _ in given}
        first_characters = list(accumulate(map(len, words), initial=0))
        extents_of = lru_cache(1)(self.extents)
        for token in tokens:
            n = bisect_right(first_tokens, token) - 1
            extents = [(0, len(words[n]))] if first_characters[n] in whole else extents_of(words[n])
            start, end = extents[token - first_tokens[n]]
            yield first_characters[n] + start, first_characters[n] + end

    def extents(self, chunk: str) -> list[tuple[int, int]]:
        """For each token of some text without spaces, the offsets of its word."""
        encoding = self.encode(chunk)
        offsets, owners = encoding.offsets, encoding.word_ids

        def begins_a_word(token: int) -> bool:
            start, previous_end = offsets[token][0], offsets[token - 1][1]
            continues = start != previous_end or WITHIN_A_WORD.match(chunk, start)
            return owners[token] != owners[token - 1] or not continues

        extents = []
        for first, stop in pairwise([0, *filter(begins_a_word, range(1, len(offsets))), len(offsets)]):
            extents += [(offsets[first][0], offsets[stop - 1][1])] * (stop - first)
        return extents

    def encode(self, text: str) -> Encoding:
        """A Unigram vocabulary has "<s>" among its pieces, so a text that spells it is read with another bracket."""
        encoding = self.tokenizer.encode(encodable(text), add_special_tokens=False)
        if UNIGRAM_SPECIAL_TOKENS.isdisjoint(encoding.tokens):
            return encoding
        return self.tokenizer.encode(re.sub("[<＜﹤]", "(", encodable(text)), add_special_tokens=False)


def first_between(ascending: Sequence[int], low: int, high: int) -> int | None:
    n = bisect_left(ascending, low)
    return ascending[n] if n < len(ascending) and ascending[n] < high else None


def by_length(windows: Sequence[Window], budget: int) -> Iterator[list[int]]:
    """The windows' numbers, in batches of like length that have at most `budget` tokens, counting padding."""
    order = sorted(range(len(windows)), key=lambda n: -len(windows[n].ids))
    start = 0
    while start < len(order):
        longest = len(windows[order[start]].ids)
        stop = start + max(1, budget // longest)
        yield order[start:stop]
        start = stop


def encodable(text: str) -> str:
    """Lone surrogates, which the tokenizer refuses, become question marks. Every character keeps its place."""
    return text.encode(errors="replace").decode()
