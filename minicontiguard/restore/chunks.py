"""A text's chunks, which are what stands between its spaces, and the mending of those spaces."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, compress
from operator import add, attrgetter
from typing import NamedTuple

from minicontiguard.restore.cache import Cache
from minicontiguard.restore.characters import LATIN, OTHER_LETTER
from minicontiguard.restore.restoration import Edit, without_overlaps
from minicontiguard.restore.words import Part, Splitter

CHUNK = re.compile(r"(\S+)")


class Chunk(NamedTuple):
    parts: tuple[Part, ...]  # none if it stands as it is written
    cost: float
    letters: str  # and digits, as the lexicon would have them
    sample: str  # that its language is told by
    is_single: bool  # whether it is one character, punctuation aside
    parted: str = ""  # with a space between its scripts, if it has words of several


class Chunker:
    """Immutable, but for a bounded cache."""

    def __init__(self, splitter: Splitter) -> None:
        self.splitter, self.characters, self.lexicon = splitter, splitter.characters, splitter.lexicon
        self.settings = splitter.settings
        most = self.settings.longest_chunk
        self.overlong = re.compile(rf"(?=\S{{{most + 1}}})(?:\S{{{most // 2},{most}}}(?<![^\W_])|\S{{{most}}})")
        self.row_of_singles = re.compile(b"\1{3,%d}" % (most // 2))
        self.cache = Cache(self.chunk)

    def __call__(self, text: str) -> list[Chunk]:
        return list(map(self.cache.__getitem__, text.split()))

    def chunk(self, written: str) -> Chunk:
        """Most are a known word with its punctuation, and need no splitting."""
        word = written.rstrip(self.settings.closing)
        lower = word.lower()
        is_guessed = lower in self.splitter.slang or lower in self.splitter.own
        is_shouted = self.settings.multilingual and word.isupper()
        if word.isascii() and lower in self.lexicon.costs and not is_guessed and not is_shouted:
            return Chunk((), self.lexicon.costs[lower], lower.replace("'", ""), written, len(word) == 1)

        cost, parts = self.splitter(written)
        plain, texts = self.characters.plain(written), [part.text for part in parts]
        stands = "".join(texts) == written and not any(part.is_guessed for part in parts)
        return Chunk(
            parts=() if stands else parts,
            cost=cost,
            letters="".join(filter(str.isalnum, self.characters.bare(plain).lower())),
            sample=self.sample(plain, texts),
            is_single=len(plain.strip(self.settings.punctuation)) <= 1,
            parted="" if plain.isascii() else self.parted(texts),
        )

    def sample(self, plain: str, parts: Sequence[str]) -> str:
        """Its longest word, if it was respaced, without any stray letter of another script. Accents stay."""
        is_respaced = " " in parts or sum(map(len, parts)) < len(plain)
        sample = max(parts, key=len, default="") if is_respaced else self.splitter.in_one_script(plain)
        shape = self.characters.shape(sample)
        if OTHER_LETTER in shape and LATIN in shape and OTHER_LETTER * 2 not in shape:
            return "".join(compress(sample, map(OTHER_LETTER.__ne__, shape)))
        return sample

    def parted(self, parts: Sequence[str]) -> str:
        """Or else an English word would be unread together with the foreign one that it touches."""
        shapes = " ".join(map(self.characters.shape, parts))
        is_mixed = len(parts) > 1 and OTHER_LETTER * 2 in shapes and LATIN * 2 in shapes
        return " ".join(" ".join(parts).split()) if is_mixed and not self.settings.multilingual else ""

    # The spaces

    def cuts(self, text: str) -> list[Edit]:
        """Spaces for an endless chunk, after a separator if it has one. They keep every later step linear."""
        most = self.settings.longest_chunk
        if len(text) <= most or max(map(len, text.split()), default=0) <= most:
            return []
        return [Edit(piece.end(), piece.end(), " ") for piece in self.overlong.finditer(text)]

    def respacing(self, text: str, chunks: Sequence[Chunk]) -> list[Edit]:
        """Without the spaces inside a word, as in "i d i o t" and "stu pid", and with those between scripts."""
        written = text.split()
        joins = [*self.spaced_out(written, chunks), *self.broken(chunks)]
        changes = {run: self.joined(written[run.start : run.stop]) for run in sorted(joins, key=len, reverse=True)}
        if not text.isascii():
            changes |= {range(n, n + 1): chunk.parted for n, chunk in enumerate(chunks) if chunk.parted}
        if not changes:
            return []
        borders = borders_of(text)
        return without_overlaps([Edit(*span_of(run, borders), meant) for run, meant in changes.items()])

    def joined(self, written: Sequence[str]) -> str:
        """The splitter finds the words in it again. For many languages it would not look, so it is asked here."""
        joined = "".join(written)
        if self.settings.multilingual and joined.isalpha() and not self.splitter.is_known(joined):
            return "".join(part.text for part in self.splitter.run_together(joined).parts)
        return joined

    def spaced_out(self, written: Sequence[str], chunks: Sequence[Chunk]) -> Iterator[range]:
        """Three or more single characters in a row, most of them letters, that are likelier together."""
        for row in self.row_of_singles.finditer(bytes(map(attrgetter("is_single"), chunks))):
            start, stop = row.span()
            together = self.cache["".join(written[start:stop])]
            is_letters = sum(map(str.isalpha, together.letters)) >= max(3, len(together.letters) / 2)
            if is_letters and together.cost < sum(chunk.cost for chunk in chunks[start:stop]):
                yield range(start, stop)

    def broken(self, chunks: Sequence[Chunk]) -> Iterator[range]:
        """Two or three neighbours that together make a far likelier word. Among many languages, too many would."""
        if self.settings.multilingual:
            return
        costs = self.lexicon.costs
        together = letters = list(map(attrgetter("letters"), chunks))
        for size in (2, 3):
            together = list(map(add, together, letters[size - 1 :]))
            for start in compress(range(len(together)), map(costs.__contains__, together)):
                apart = chunks[start : start + size]
                gain = sum([chunk.cost for chunk in apart]) - costs[together[start]]
                if apart[0].letters and apart[-1].letters and gain > self.settings.join_cost * (size - 1):
                    yield range(start, start + size)


def borders_of(text: str) -> list[int]:
    """Where each of a text's chunks starts and ends, in turn."""
    return list(accumulate(map(len, CHUNK.split(text))))


def span_of(chunks: range, borders: Sequence[int]) -> tuple[int, int]:
    return borders[2 * chunks.start], borders[2 * chunks.stop - 1]
