"""Learning the channel's particular edits from words as written and as meant."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher

from minicontiguard.restore.channel import Spellings
from minicontiguard.restore.learning.pairs import Pair
from minicontiguard.restore.settings import Settings
from minicontiguard.restore.wordsets import ALPHABET

MIN_SHARE = 0.35  # to be learnt, an edit must explain this share of the times that its spelling appears,
ASCII_SMOOTHING, SMOOTHING = 3, 1  # counting this many more: a rare character is no accident
MIN_LONG_USES = 4  # of a spelling of several characters, which one slip of the alignment could make up


def with_new_spellings(spellings: Spellings, words: Iterable[Pair], settings: Settings) -> Spellings:
    """An edit costs less the more of its spelling's uses it explains, and keeps the lowest cost that it ever had.

    So a new alphabet is not drowned by the text that came before, and an old one is not forgotten.
    """
    edits, uses = Counter[Pair](), Counter[str]()
    sizes = range(1, settings.longest_spelling + 1)
    for written, word in words:
        edits.update(align(written, word, settings.longest_spelling))
        uses.update([written[i : i + size] for size in sizes for i in range(len(written) - size + 1)])

    extended = {written: dict(ways) for written, ways in spellings.items()}
    for (written, letters), count in sorted(edits.items()):
        share = count / (uses[written] + (ASCII_SMOOTHING if written.isascii() else SMOOTHING))
        is_edit = written != letters and (letters or written.isalpha())
        if is_edit and share >= MIN_SHARE and (len(written) == 1 or count >= MIN_LONG_USES):
            cost = (settings.lookalike_cost if letters else settings.junk_cost) - math.log(share)
            ways = extended.setdefault(written, {})
            ways[letters] = round(min(cost, ways.get(letters, cost)), 2)
    return extended


def align(written: str, word: str, longest: int) -> Iterator[Pair]:
    """Which letter of the word, if any, each piece of its disguise stands for."""
    if set(written) <= set(word):  # moved, repeated and dropped letters need no learning
        return
    blocks = [(written, word)]
    if len(written) != len(word):
        opcodes = SequenceMatcher(None, written, word, autojunk=False).get_opcodes()
        blocks = [(written[a:b], word[c:d]) for _, a, b, c, d in opcodes]
    for piece, letters in blocks:
        if len(piece) == len(letters):
            yield from (pair for pair in zip(piece, letters, strict=True) if pair[1] in ALPHABET)
        elif not letters:
            yield from ((char, "") for char in piece if char not in word)
        elif len(letters) == 1 and letters in ALPHABET and 0 < len(piece) <= longest:
            yield piece, letters
