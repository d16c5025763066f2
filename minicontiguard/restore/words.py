"""Splitting text into words. A chunk, which is what stands between two spaces, is read in the cheapest of a few ways.

No spelling is corrected here. Whatever is no known word, and no row of them, is left for the speller.
"""

import math
import re
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from itertools import accumulate
from operator import add, attrgetter
from typing import NamedTuple

from minicontiguard.network.speller import LONGEST
from minicontiguard.restore.cache import Cache
from minicontiguard.restore.characters import DIGIT, LATIN, OTHER_LETTER, PICTURE, SYMBOL, Characters
from minicontiguard.restore.lexicon import Lexicon, squeezed
from minicontiguard.restore.restoration import Edit, without_overlaps
from minicontiguard.scripts import UNSPACED

CHUNK = re.compile(r"(\S+)")
UNSPACED_WORDS = re.compile(rf"([{UNSPACED}]{{2,}})")
STRETCHED = re.compile(r"([^\W\d_])\1{2,}", re.IGNORECASE)

SHORT = 4  # letters. No more than these are ever words run together, and more are seldom a word by chance
HANDLE = re.compile(r"@\w{3,32}")  # a name, unless the @ is an a
SEPARATORS = 3  # characters of a chunk, that are tried as its spaces
CAPITALISED = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")  # where a word begins in "WhatAClown"

# These are patterns of shapes.
LETTERS = re.compile(r"[ax0](?:.*[ax0])?")  # from the first letter or digit to the last
WORD = re.compile(r"[a0]+(?:'[a0]+)?|x[x0]*")
ALPHANUMERIC = LATIN + OTHER_LETTER + DIGIT
INNER_SIGN = re.compile(r"a[0*!]+a|a\*\*")


class Part(NamedTuple):
    text: str
    is_guessed: bool = (
        False  # whether the network gets a guess at it: it is unknown, is slang, or has its own embedding
    )


class Split(NamedTuple):
    cost: float
    parts: tuple[Part, ...]  # which, end to end, are the normalised text


class Chunk(NamedTuple):
    parts: tuple[Part, ...]  # none if it stands as it is written
    cost: float
    letters: str  # and digits, as the lexicon would have them
    sample: str  # that its language is told by
    is_single: bool  # whether it is one character, punctuation aside
    parted: str = ""  # with a space between its scripts, if it has words of several


NOTHING, SPACE = Split(0.0, ()), Split(0.0, (Part(" "),))


class Splitter:
    def __init__(self, characters: Characters, lexicon: Lexicon, slang: Container[str], own: Container[str]) -> None:
        self.characters, self.lexicon, self.slang, self.own = characters, lexicon, slang, own
        self.settings = lexicon.settings
        longest = self.settings.longest_chunk
        self.cut = re.compile(rf"(?=\S{{{longest + 1}}})(?:\S{{{longest // 2},{longest}}}(?<![^\W_])|\S{{{longest}}})")
        self.chunks = Cache(self.chunk)

    # Across chunks

    def cuts(self, text: str) -> list[Edit]:
        """Spaces for an endless chunk, after a separator if it has one. They keep every later step linear."""
        longest = self.settings.longest_chunk
        if len(text) <= longest or max(map(len, text.split()), default=0) <= longest:
            return []
        return [Edit(piece.end(), piece.end(), " ") for piece in self.cut.finditer(text)]

    def respacing(self, text: str) -> list[Edit]:
        """Without the spaces inside a word, as in "i d i o t" and "stu pid", and with those between scripts."""
        written = text.split()
        chunks = list(map(self.chunks.__getitem__, written))
        joins = [*self.spaced_out(written, chunks), *self.broken(chunks)]
        changes = {run: "".join(written[run.start : run.stop]) for run in joins}
        if not text.isascii():
            changes |= {range(n, n + 1): chunk.parted for n, chunk in enumerate(chunks) if chunk.parted}
        if not changes:
            return []
        borders, longest_first = borders_of(text), sorted(changes, key=len, reverse=True)
        return without_overlaps(
            [Edit(borders[2 * run.start], borders[2 * run.stop - 1], changes[run]) for run in longest_first]
        )

    def spaced_out(self, written: Sequence[str], chunks: Sequence[Chunk]) -> Iterator[range]:
        """Three or more single characters in a row, most of them letters, that are likelier together."""
        singles = bytes(map(attrgetter("is_single"), chunks))
        for row in re.finditer(b"\1{3,%d}" % (self.settings.longest_chunk // 2), singles):
            apart = chunks[row.start() : row.end()]
            together = self.chunks["".join(written[row.start() : row.end()])]
            is_letters = sum(map(str.isalpha, together.letters)) >= max(3, len(together.letters) / 2)
            if is_letters and together.cost < sum(chunk.cost for chunk in apart):
                yield range(*row.span())

    def broken(self, chunks: Sequence[Chunk]) -> Iterator[range]:
        """Two or three neighbours that together make a far likelier word."""
        costs = {} if self.settings.multilingual else self.lexicon.costs
        together = letters = list(map(attrgetter("letters"), chunks))
        for size in (2, 3):
            together = list(map(add, together, letters[size - 1 :]))
            for start in [n for n, word in enumerate(together) if word in costs]:
                apart = chunks[start : start + size]
                gain = sum(chunk.cost for chunk in apart) - costs[together[start]]
                if apart[0].letters and apart[-1].letters and gain > self.settings.join_cost * (size - 1):
                    yield range(start, start + size)

    # Within one

    def chunk(self, written: str) -> Chunk:
        if written.isalpha() and written.isascii() and self.is_ordinary(lower := written.lower()):
            return Chunk((), self.lexicon.costs[lower], lower, written, len(written) == 1)  # as most are

        plain = self.characters.plain(written)
        cost, parts = min(self.ways_to_see(written, plain), key=attrgetter("cost"))
        normal = "".join([part.text for part in parts])
        letters = "".join(filter(str.isalnum, self.characters.bare(plain).lower()))
        is_single = len(plain.strip(self.settings.punctuation)) <= 1
        stands = normal == written and not any(part.is_guessed for part in parts)
        sample, parted = self.sample(plain, parts), "" if plain.isascii() else self.parted(parts)
        return Chunk(() if stands else parts, cost, letters, sample, is_single, parted)

    def ways_to_see(self, written: str, plain: str) -> Iterator[Split]:
        """What does not show is left out, unless it stands for the spaces."""
        yield self.in_any_script(plain)
        if len(plain) < len(written):
            invisible = Counter(char for char in written if not self.characters.plain(char))
            for separator, _ in invisible.most_common(1):
                cost, parts = spaced(
                    [self.in_any_script(self.characters.plain(word)) for word in written.split(separator)]
                )
                yield Split(cost + self.settings.separator_cost, parts)

    def in_any_script(self, text: str) -> Split:
        if text.isascii():
            return self.split(text)
        return chained(
            [self.unspaced(run) if n % 2 else self.split(run) for n, run in enumerate(UNSPACED_WORDS.split(text))]
        )

    def is_ordinary(self, word: str) -> bool:
        return word in self.lexicon.costs and not (word in self.slang or word in self.own or self.settings.multilingual)

    def sample(self, plain: str, parts: Sequence[Part]) -> str:
        """Its longest word, if it was respaced, without any stray letter of another script. Accents stay."""
        texts = [part.text for part in parts]
        is_respaced = " " in texts or sum(map(len, texts)) < len(plain)
        sample = max(texts, key=len, default="") if is_respaced else self.in_one_script(plain)
        shape = self.characters.shape(sample)
        if OTHER_LETTER in shape and LATIN in shape and OTHER_LETTER * 2 not in shape:
            return "".join([char for char, kind in zip(sample, shape, strict=True) if kind != OTHER_LETTER])
        return sample

    def parted(self, parts: Sequence[Part]) -> str:
        """Or else an English word would be unread together with the foreign one that it touches."""
        shapes = [self.characters.shape(part.text) for part in parts]
        is_mixed = any(OTHER_LETTER * 2 in shape for shape in shapes) and any(LATIN * 2 in shape for shape in shapes)
        is_needed = is_mixed and len(parts) > 1 and not self.settings.multilingual
        return " ".join(part.text for part in parts if part.text != " ") if is_needed else ""

    def split(self, text: str, nested: bool = False) -> Split:
        """The likeliest words of some text, with the punctuation around them."""
        shape = self.characters.shape(text)
        start = len(shape) - len(shape.lstrip(self.settings.opening + PICTURE))
        end = len(shape.rstrip(self.settings.closing + PICTURE))
        if start >= end:
            return self.gap(text)
        if end - start > 2 and text.endswith(("'s", "'S"), start, end) and text[start:end].lower() not in self.lexicon:
            end -= 2
        core = min(self.ways_to_split(text[start:end], nested), key=attrgetter("cost"))
        return chained([self.gap(text[:start]), core, self.gap(text[end:])]) if end - start < len(text) else core

    def ways_to_split(self, written: str, nested: bool) -> Iterator[Split]:
        core = self.unstretched(self.characters.bare(self.in_one_script(written)))
        shape = self.characters.shape(core)
        if self.is_known(core):
            yield self.word(core)
            return
        is_handle = HANDLE.fullmatch(core) and not self.is_known("a" + core[1:])
        if is_handle or (LATIN not in shape and OTHER_LETTER not in shape):
            yield self.gap(core, self.settings.symbol_cost)
            return
        if WORD.fullmatch(shape):
            yield self.word(core)
        else:
            letters = "".join([char for char, kind in zip(core, shape, strict=True) if kind in ALPHANUMERIC])
            yield from self.as_one_word(core, shape, letters)
            if len(letters) > SHORT and self.is_known(letters):
                return
            yield self.at_each_gap(core, shape)
        if not nested:
            yield from self.at_one_separator(written)

    def is_known(self, word: str) -> bool:
        lower = word.lower()
        return lower in self.lexicon.costs or lower in self.slang

    def word(self, word: str) -> Split:
        """Letters and digits alone."""
        lower = word.lower()
        if self.settings.multilingual and word.isupper():  # its tokenizer would spell a shout letter by letter
            word = lower
        if lower in self.lexicon.costs or lower in self.slang:
            return Split(self.lexicon.cost(lower), (Part(word, lower in self.slang or lower in self.own),))
        whole = Split(self.lexicon.unknown_cost(lower), (Part(word, self.may_be_misspelt(word)),))
        if len(word) <= SHORT or self.settings.multilingual:
            return whole
        return min([whole, *self.at_capitals(word), *self.run_together(word)], key=attrgetter("cost"))

    def may_be_misspelt(self, spelling: str) -> bool:
        shape = self.characters.shape(spelling)
        if self.settings.multilingual and not (INNER_SIGN.search(shape) and spelling.isascii()):
            return False
        return LATIN in shape and OTHER_LETTER * 2 not in shape and len(spelling) <= LONGEST

    def as_one_word(self, core: str, shape: str, letters: str) -> Iterator[Split]:
        """Symbols may hide letters, as in "sh*t", or only stand between them, as in "s.h.i.t"."""
        settings = self.settings
        if self.may_be_misspelt(core) and (inner := LETTERS.search(shape)):
            as_known = self.lexicon.costs.get(letters.lower(), math.inf) + settings.punctuation_cost
            yield Split(
                min(as_known, self.lexicon.unknown_cost(core[inner.start() : inner.end()])), (Part(core, True),)
            )
        cost, parts = self.word(self.unstretched(letters))
        if len(parts) > 1:
            yield Split(cost + settings.punctuation_cost + settings.symbol_cost * (SYMBOL in shape), parts)
        elif (len(letters) > SHORT and self.is_known(parts[0].text)) or len(WORD.findall(shape)) == len(letters) > 2:
            yield Split(cost + settings.punctuation_cost, parts)

    def at_each_gap(self, core: str, shape: str) -> Split:
        """Words with punctuation or symbols between them: "and/or"."""
        splits, done = [], 0
        for word in WORD.finditer(shape):
            is_ordinary = not done or not shape[done : word.start()].strip(self.settings.punctuation)
            cost = self.settings.punctuation_cost if is_ordinary else self.settings.symbol_cost
            splits += [self.gap(core[done : word.start()], cost), self.word(core[word.start() : word.end()])]
            done = word.end()
        return chained([*splits, self.gap(core[done:], self.settings.punctuation_cost)])

    def at_one_separator(self, written: str) -> Iterator[Split]:
        """Three words or more, with one of the commonest characters for their spaces: "you_are_a", "youxarexa"."""
        if len(squeezed(written)) <= self.settings.usual_length:
            return
        for separator, count in Counter(written).most_common(SEPARATORS):
            if count > 1 and self.may_separate(separator, written):
                words = self.lexicon.split_at(separator, written)
                if len(words) > 2:
                    cost, parts = spaced([self.split(word, nested=True) for word in words])
                    each = self.settings.letter_cost * (separator.isascii() and separator.isalpha())
                    yield Split(cost + self.settings.separator_cost + each * (len(words) - 1), parts)

    def may_separate(self, separator: str, written: str) -> bool:
        """A letter may only among English ones, and for many languages only if it is of another script."""
        shape = self.characters.shape(separator)
        if shape not in (LATIN, OTHER_LETTER):
            return True
        is_mostly_ascii = 2 * len(written.encode("ascii", "ignore")) > len(written)
        return is_mostly_ascii and (shape == OTHER_LETTER or not self.settings.multilingual)

    def at_capitals(self, letters: str) -> Iterator[Split]:
        words = CAPITALISED.split(letters)
        if len(words) > 1:
            cost, parts = spaced([self.word(word) for word in words])
            yield Split(cost + self.settings.word_cost * len(words), parts)

    def run_together(self, letters: str) -> Iterator[Split]:
        """Words without their spaces: "youidiot"."""
        words = self.lexicon.split(letters) if letters.isascii() and not letters.isdigit() else []
        if len(words) > 1:
            cost = sum([self.lexicon.cost(word.lower()) + self.settings.word_cost for word in words])
            parts = [part for word in words for part in (Part(" "), Part(word, word.lower() in self.own))]
            yield Split(cost + self.settings.run_together_cost, tuple(parts[1:]))

    def unspaced(self, run: str) -> Split:
        """Chinese, Thai and the like, which the tokenizer splits."""
        return Split(self.lexicon.unknown_cost(run), (Part(STRETCHED.sub(r"\1\1", run)),))

    def gap(self, text: str, cost: float = 0.0) -> Split:
        return Split(cost, (Part(self.characters.named(text)),)) if text else NOTHING

    def unstretched(self, word: str) -> str:
        """Three of a letter or more become two, or one if only that makes a word."""
        if not STRETCHED.search(word) or word.lower() in self.lexicon.costs:
            return word
        doubled, single = STRETCHED.sub(r"\1\1", word), STRETCHED.sub(r"\1", word)
        return single if len(single) > 1 and self.is_known(single) and not self.is_known(doubled) else doubled

    def in_one_script(self, word: str) -> str:
        """With look-alikes put into the script of the rest: "idiоt" has a Cyrillic о.

        A word that is wholly in a script which the model lacks changes only if that makes it a known word.
        """
        if word.isascii():
            return word
        scripts, options = self.characters.scripts_of(word), []
        for script, meant, strays in self.characters.in_each_script(word):
            key = self.characters.bare(meant).lower().strip(self.settings.punctuation)
            is_mixed = script in scripts and (len(scripts) > 1 or script == "LATIN")
            if is_mixed or (key in self.lexicon.costs and (script in scripts or not self.settings.multilingual)):
                options.append(
                    (key not in self.lexicon.costs, strays, sum(map(str.__ne__, word, meant)), script, meant)
                )
        return min(options)[-1] if options else word


def chained(splits: Sequence[Split]) -> Split:
    return Split(sum([split.cost for split in splits]), tuple([part for split in splits for part in split.parts]))


def spaced(splits: Sequence[Split]) -> Split:
    return chained([each for split in splits for each in (SPACE, split)][1:])


def borders_of(text: str) -> list[int]:
    """Chunk n of a text is from the border 2n to the border 2n + 1."""
    return list(accumulate(map(len, CHUNK.split(text))))
