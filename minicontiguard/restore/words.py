"""Splitting what stands between two spaces into words. Of a few ways to split it, the likeliest is taken.

No spelling is corrected here. Whatever is no known word, and no row of them, is left for the speller.
"""

import math
import re
from collections import Counter
from collections.abc import Collection, Container, Iterable, Iterator, Sequence
from itertools import compress
from operator import attrgetter
from typing import NamedTuple

from minicontiguard.network.speller import LONGEST
from minicontiguard.restore.cache import Cache
from minicontiguard.restore.characters import DIGIT, LATIN, OTHER_LETTER, PICTURE, SYMBOL, Characters
from minicontiguard.restore.lexicon import STRETCHED, Lexicon, length_without_repeats
from minicontiguard.scripts import UNSPACED, UNSPACED_RUN

SHORT = 4  # letters: so few are not split, and may be a word by chance
SEPARATORS = 3  # of a chunk's commonest characters are tried as its spaces

UNSPACED_WORDS = re.compile(rf"([{UNSPACED}]{{2,}})")
NEVER = "(?!)"
HANDLE = re.compile(r"@\w{3,32}")
CAPITALISED = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")  # where a word begins in "WhatAClown"

# These are patterns of shapes, as `characters.py` has them.
ALPHANUMERIC = LATIN + OTHER_LETTER + DIGIT
ONE_WORD = re.compile(r"[a0]+(?:'[a0]+)?|x[x0]*")
FIRST_LETTER_TO_LAST = re.compile(r"[ax0](?:.*[ax0])?")
SIGNS_FOR_LETTERS = re.compile(r"a[0*!]+a|a\*\*")


class Part(NamedTuple):
    """The network gets a guess at a word that is unknown, is slang, or has an embedding of its own."""

    text: str
    is_guessed: bool = False


class Split(NamedTuple):
    cost: float
    parts: tuple[Part, ...]  # which, end to end, are the normalised text

    def plus(self, cost: float) -> "Split":
        return Split(self.cost + cost, self.parts)


NOTHING, SPACE = Split(0.0, ()), Split(0.0, (Part(" "),))


class Splitter:
    """Immutable, but for a bounded cache."""

    def __init__(self, characters: Characters, lexicon: Lexicon, slang: Container[str], own: Collection[str]) -> None:
        self.characters, self.lexicon, self.slang, self.own = characters, lexicon, slang, own
        self.settings = lexicon.settings
        self.signs = str.maketrans(*self.settings.signs)
        longest_first = sorted(filter(UNSPACED_RUN.match, own), key=len, reverse=True)
        self.own_unspaced = re.compile(f"({'|'.join(longest_first) or NEVER})")
        self.word = Cache(self.split_word).__getitem__

    def __call__(self, written: str) -> Split:
        """What does not show is left out, unless it stands for the spaces."""
        plain = self.characters.plain(written)
        ways = [self.in_any_script(plain)]
        if len(plain) < len(written):
            invisible = Counter(char for char in written if not self.characters.plain(char))
            for separator, _ in invisible.most_common(1):
                words = map(self.characters.plain, written.split(separator))
                ways.append(spaced(map(self.in_any_script, words)).plus(self.settings.separator_cost))
        return likeliest(ways)

    def in_any_script(self, text: str) -> Split:
        """Chinese, Thai and the like are left for the tokenizer to split, but for the words that were learnt."""
        if text.isascii():
            return self.with_punctuation(text)
        splits = []
        for n, run in enumerate(UNSPACED_WORDS.split(text)):
            is_unspaced = n % 2
            splits.append(self.unspaced(run) if is_unspaced else self.with_punctuation(run))
        return chained(splits)

    def unspaced(self, run: str) -> Split:
        pieces = filter(None, self.own_unspaced.split(STRETCHED.sub(r"\1", run)))
        return chained([self.known(piece) if piece in self.own else self.unknown(piece) for piece in pieces])

    def with_punctuation(self, text: str, is_separated: bool = False) -> Split:
        shape = self.characters.shape(text)
        start = len(shape) - len(shape.lstrip(self.settings.opening + PICTURE))
        end = len(shape.rstrip(self.settings.closing + PICTURE))
        if start >= end:
            return self.gap(text)
        if end - start > 2 and text.endswith(("'s", "'S"), start, end) and not self.is_known(text[start:end]):
            end -= 2
        core = likeliest(self.ways_to_split(text[start:end], is_separated))
        return Split(core.cost, self.gap(text[:start]).parts + core.parts + self.gap(text[end:]).parts)

    def ways_to_split(self, written: str, is_separated: bool) -> Iterator[Split]:
        core = self.unstretched(self.characters.bare(self.in_one_script(written)))
        if self.is_known(core):
            yield self.known(core)
            return
        shape = self.characters.shape(core)
        is_handle = HANDLE.fullmatch(core) and not self.is_known("a" + core[1:])
        if is_handle or (LATIN not in shape and OTHER_LETTER not in shape):
            yield self.gap(core, self.settings.symbol_cost)
            return
        if self.settings.multilingual and SIGNS_FOR_LETTERS.search(shape) and core.translate(self.signs).isalpha():
            yield self.word(core.translate(self.signs))
        if ONE_WORD.fullmatch(shape):
            yield self.word(core)
        else:
            letters = "".join(compress(core, map(ALPHANUMERIC.__contains__, shape)))
            yield from self.without_gaps(core, shape, letters)
            if len(letters) > SHORT and self.is_known(letters):
                return
            yield self.at_each_gap(core, shape)
        if not is_separated:
            yield from self.at_one_separator(written)

    # The ways

    def split_word(self, letters: str) -> Split:
        """Letters and digits alone. Among many languages, most words would pass for shorter ones run together."""
        if self.is_known(letters):
            return self.known(letters)
        return self.unknown(letters) if self.settings.multilingual else self.run_together(letters)

    def run_together(self, letters: str) -> Split:
        """An unknown spelling, or words without their spaces, as in "youidiot" and "WhatAClown"."""
        ways, settings = [self.unknown(letters)], self.settings
        if len(letters) > SHORT and letters.isascii() and not letters.isdigit():
            if len(words := CAPITALISED.split(letters)) > 1:
                ways.append(spaced(map(self.word, words)).plus(settings.word_cost * len(words)))
            cost, words = self.lexicon.split(letters, limit=ways[0].cost - settings.run_together_cost)
            if words:
                ways.append(Split(cost + settings.run_together_cost, spaced(map(self.known, words)).parts))
        return likeliest(ways)

    def without_gaps(self, core: str, shape: str, letters: str) -> Iterator[Split]:
        """Symbols may hide letters, as in "sh*t", or only stand between them, as in "s.h.i.t"."""
        gap_cost = self.settings.punctuation_cost
        if self.may_be_misspelt(core) and (inner := FIRST_LETTER_TO_LAST.search(shape)):
            as_known = self.lexicon.costs.get(letters.lower(), math.inf) + gap_cost
            as_unknown = self.lexicon.unknown_cost(core[inner.start() : inner.end()])
            yield Split(min(as_known, as_unknown), (Part(core, is_guessed=True),))
        joined = self.word(self.unstretched(letters))
        is_spelt_out = len(ONE_WORD.findall(shape)) == len(letters) > 2
        if len(joined.parts) > 1:
            yield joined.plus(gap_cost + self.settings.symbol_cost * (SYMBOL in shape))
        elif is_spelt_out or (len(letters) > SHORT and self.is_known(joined.parts[0].text)):
            yield joined.plus(gap_cost)

    def at_each_gap(self, core: str, shape: str) -> Split:
        """Words with punctuation or symbols between them: "and/or"."""
        splits, done = [], 0
        for word in ONE_WORD.finditer(shape):
            is_ordinary = not done or not shape[done : word.start()].strip(self.settings.punctuation + PICTURE)
            cost = self.settings.punctuation_cost if is_ordinary else self.settings.symbol_cost
            splits += [self.gap(core[done : word.start()], cost), self.word(core[word.start() : word.end()])]
            done = word.end()
        return chained([*splits, self.gap(core[done:], self.settings.punctuation_cost)])

    def at_one_separator(self, written: str) -> Iterator[Split]:
        """Three words or more, with one of the commonest characters for their spaces: "you_are_a", "youxarexa"."""
        if length_without_repeats(written) <= self.settings.usual_length:
            return
        for separator, count in Counter(written).most_common(SEPARATORS):
            if count < 2 or not self.may_separate(separator, written):
                continue
            is_letter = separator.isascii() and separator.isalpha()
            words = self.lexicon.split_at(separator, written) if is_letter else written.split(separator)
            words = list(filter(None, words))
            if len(words) > 2:
                split = spaced(self.with_punctuation(word, is_separated=True) for word in words)
                letters_cost = self.settings.letter_cost * (len(words) - 1) if is_letter else 0.0
                yield split.plus(self.settings.separator_cost + letters_cost)

    def may_separate(self, separator: str, written: str) -> bool:
        """A letter may only if that leaves a common word. For many languages, it must be of another script."""
        shape = self.characters.shape(separator)
        if shape not in (LATIN, OTHER_LETTER):
            return True
        is_mostly_ascii = 2 * len(written.encode("ascii", "ignore")) > len(written)
        if not is_mostly_ascii or (shape == LATIN and self.settings.multilingual):
            return False
        pieces = (piece.lower() for piece in written.split(separator) if len(piece) > 2)
        return any(self.lexicon.costs.get(piece, math.inf) < self.settings.common_cost for piece in pieces)

    # One word or gap

    def is_known(self, word: str) -> bool:
        lower = word.lower()
        return lower in self.lexicon.costs or lower in self.slang

    def known(self, word: str) -> Split:
        lower = word.lower()
        return Split(self.lexicon.cost(lower), (Part(self.quiet(word), lower in self.slang or lower in self.own),))

    def unknown(self, spelling: str) -> Split:
        return Split(self.lexicon.unknown_cost(spelling), (Part(self.quiet(spelling), self.may_be_misspelt(spelling)),))

    def gap(self, text: str, cost: float = 0.0) -> Split:
        return Split(cost, (Part(self.characters.named(text)),)) if text else NOTHING

    def may_be_misspelt(self, spelling: str) -> bool:
        """Among many languages most words are unknown, so there it takes a sign in the place of a letter."""
        shape = self.characters.shape(spelling)
        if self.settings.multilingual and not (spelling.isascii() and SIGNS_FOR_LETTERS.search(shape)):
            return False
        return LATIN in shape and OTHER_LETTER * 2 not in shape and len(spelling) <= LONGEST

    def quiet(self, word: str) -> str:
        """A multilingual tokenizer has capitals, and would spell a shout letter by letter."""
        return word.lower() if self.settings.multilingual and word.isupper() else word

    def unstretched(self, word: str) -> str:
        """Three of a letter or more become two, or one if only that makes a word."""
        if not STRETCHED.search(word) or self.is_known(word):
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
            is_known = self.characters.bare(meant).lower().strip(self.settings.punctuation) in self.lexicon
            is_mixed = script in scripts and (len(scripts) > 1 or script == "LATIN")
            if is_mixed or (is_known and (script in scripts or not self.settings.multilingual)):
                changes = sum(map(str.__ne__, word, meant))
                options.append((not is_known, strays, changes, script, meant))
        return min(options)[-1] if options else word


def likeliest(splits: Iterable[Split]) -> Split:
    return min(splits, key=attrgetter("cost"))


def chained(splits: Sequence[Split]) -> Split:
    return Split(sum([split.cost for split in splits]), tuple([part for split in splits for part in split.parts]))


def spaced(splits: Iterable[Split]) -> Split:
    return chained([each for split in splits for each in (SPACE, split)][1:])
