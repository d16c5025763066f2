"""Counting words in such a way that nobody's comment can be read from the counts.

A passage counts once, however often it is reposted or quoted. What is left is kept only if it has *support*: several
different words before it, and several after. A name in one address, or a phrase of one story, has the same neighbours
every time, while a word of the language has many.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import count

import numpy as np

from minicontiguard.restore.characters import Characters
from minicontiguard.restore.lexicon import WORD
from minicontiguard.scripts import UNSPACED

PASSAGE = 6  # so many words in a row, seen before, are a copy
MIN_SUPPORT = 3
LARGE_LESSON = 3000  # comments. Each tenfold beyond it asks for one more neighbour on either side
LONGEST_WORD = 20

SHORT_RUN = rf"[{UNSPACED}]{{2,8}}(?![{UNSPACED}])"  # in a script without spaces, it passes for a word
WHOLE_WORD = re.compile(rf"(?<![^\W_]|\*)(?:{WORD.pattern}|{SHORT_RUN})(?![^\W_]|\*)")  # no piece of "id10t" or "f*ck"
ADDRESS = re.compile(r"(?<!\S)(?:\S{0,80}?(?:://|www\.|@\w)|/?u/)\S*")  # links, e-mail addresses and handles
EDGE = 0  # the number that stands between comments
HASH_FACTOR = np.uint64(0x9E3779B97F4A7C15)


def counted(comments: Sequence[str], characters: Characters) -> Counter[str]:
    """How many of the comments use each word that is safe to store."""
    names, words = numbered(comments, characters)
    comment = np.cumsum(words == EDGE)
    # Each edge is a neighbour of its own, so that "Thanks, Ann" and "Bye, Ann" support the name.
    neighbours = np.where(words == EDGE, len(names) + comment, words)
    least = MIN_SUPPORT + max(0, round(math.log10(max(1, comment[-1]) / LARGE_LESSON)))

    at = np.flatnonzero((words != EDGE) & ~is_copied(words))
    found, uses = supported(words[at], neighbours[at - 1], neighbours[at + 1], comment[at], least)
    return Counter(
        {names[word]: int(n) for word, n in zip(found, uses, strict=True) if len(names[word]) <= LONGEST_WORD}
    )


def numbered(comments: Sequence[str], characters: Characters) -> tuple[list[str], np.ndarray]:
    """The words, and all distinct comments in a row as indexes into them, with an `EDGE` around each."""
    distinct: dict[str, None] = {}
    for comment in dict.fromkeys(comments):
        lower = comment.lower() if comment.isascii() else " ".join(map(characters.folded, comment.split()))
        if "/" in lower or "@" in lower or "www." in lower:
            lower = ADDRESS.sub("", lower)
        distinct[" ".join(WHOLE_WORD.findall(lower))] = None

    numbers: dict[str, int] = defaultdict(count().__next__)  # the first, which is the edge's, goes to ""
    everything = (numbers[word] for comment in ("", *distinct) for word in (*comment.split(), ""))
    words = np.fromiter(everything, np.int64)
    return list(numbers), words


def is_copied(words: np.ndarray) -> np.ndarray:
    """For each word, whether it is part of a passage that came earlier."""
    copied, size = np.zeros(len(words), bool), len(words) - PASSAGE + 1
    if size <= 0:
        return copied
    hashes, repeated = np.zeros(size, np.uint64), np.ones(size, bool)
    for offset in range(PASSAGE):
        hashes = hashes * HASH_FACTOR + words[offset : offset + size].astype(np.uint64)
        repeated &= words[offset : offset + size] != EDGE
    repeated[np.unique(hashes, return_index=True)[1]] = False
    for offset in range(PASSAGE):
        copied[offset : offset + size] |= repeated
    return copied


def supported(
    keys: np.ndarray, before: np.ndarray, after: np.ndarray, comment: np.ndarray, least: int
) -> tuple[np.ndarray, np.ndarray]:
    """The keys with `least` different neighbours on each side in as many comments, and how many comments have each."""
    distinct, index = np.unique(keys, return_inverse=True)

    def different(values: np.ndarray) -> np.ndarray:
        span = values.max(initial=0) + 1
        ordered = np.sort(index * span + values)
        return np.bincount(ordered[np.diff(ordered, prepend=-1) > 0] // span, minlength=len(distinct))

    uses = different(comment)
    kept = (uses >= least) & (different(before) >= least) & (different(after) >= least)
    return distinct[kept], uses[kept]
