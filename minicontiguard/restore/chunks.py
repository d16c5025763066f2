"""One chunk of text, from white space to white space, taken at its face value."""

import re
import unicodedata
from typing import NamedTuple

from minicontiguard.restore.channel import (
    CLOSING,
    FOREIGN,
    JUNK,
    LOOKALIKE,
    OPENING,
    REPEAT,
    USUAL_COST,
    Channel,
    Reading,
    punctuation_cost,
)
from minicontiguard.restore.glyphs import is_emoji
from minicontiguard.restore.lexicon import ALPHABET, Lexicon

LINK = re.compile(r"\W{0,3}(?:(?:https?://|www\.)\S*|[\w.+-]{1,64}@[\w-]{1,63}(?:\.[a-z]{2,24}){1,3}\W{0,3})")
UNIT = r"'?s|st|nd|rd|th|[ap]m|[kmgt]?(?:b|g|m|l|w|hz)|[ckfhdpvxy]|[mnp]s|[cm]m|min|hrs?|ft|in|oz|lbs?|px|[mk]ph|fps"
NUMBER = re.compile(rf"\d+(?:[.,:/x-]\d+)*(?:{UNIT})?")
CODE = re.compile(
    r"[A-Z]{1,3}-?\d+|[MCDLXV]*III|[xv]*iii|([A-Z])\1\1|[A-Za-z]\.[A-Za-z]|[A-Z]{1,2}&[A-Z]"
)  # A55, VIII, e.g
ACRONYM = re.compile(r"[A-Z]{2,4}|[a-z]{1,3}\d+")
PIECE = re.compile(r"([^\W_]+(?:'[^\W_]+)?)")
LONG_RUN = re.compile(r"([^\W_x\d])\1{2,}")
STRAY_X = re.compile(r"(?<=[^\w'/-])x|x(?=[^\w'/-])")  # among symbols, x is one of them

NAME_DISCOUNT = 3.0  # an unknown word with a capital is most likely a name
ACRONYM_COST, SHORT_NAME_COST = 14.5, 17.0  # at most, however unlike English they are
RARE = 10.5  # nearly any two or three letters are some rare word, so being one proves nothing


class Chunk(NamedTuple):
    written: str  # in lower case, with long runs of a letter cut to two; empty if there is nothing to restore
    literal: Reading
    ordinary: bool  # made of known words, numbers and usual punctuation: no evidence of disguise
    opening: str  # the punctuation at its edges
    closing: str
    bare: tuple[Reading, ...]  # its letters without edges, junk and look-alikes; the costs are of the edits alone


def parse(folded: str, lexicon: Lexicon, channel: Channel) -> Chunk:
    """`folded` is a chunk as `glyphs.fold` leaves it."""
    written = LONG_RUN.sub(r"\1\1", folded.lower())
    parts = PIECE.split(written)  # punctuation, piece, punctuation, ..., punctuation
    if len(parts) == 1 or LINK.fullmatch(folded.lower()):
        spacer = (Reading("", (), 0.0, JUNK),) if len(folded) == 1 else ()  # as in "i - d - i - o - t"
        return Chunk("", Reading(None, (), 0.0, 0), True, "", "", spacer)
    opening, pieces, between, closing = parts[0], parts[1::2], parts[2:-1:2], parts[-1]
    core = written[len(opening) : len(written) - len(closing)]
    cased = folded[len(opening) : len(folded) - len(closing)]

    emphasis = opening if opening == closing.rstrip(CLOSING)[::-1] else ""  # *so*, __so__, ==so==
    edges = punctuation_cost(opening, OPENING + emphasis) + punctuation_cost(closing, CLOSING + emphasis)
    if NUMBER.fullmatch(core) or CODE.fullmatch(cased):
        edges = punctuation_cost(opening, OPENING + "$£€#-+~") + punctuation_cost(closing, CLOSING + "%")
        literal, ordinary = Reading(None, (core,), edges + number_cost(core), 0), True
    elif is_foreign(core):
        literal, ordinary = Reading(None, (core,), edges + number_cost(core) + 1, FOREIGN), False
    else:
        cost, known = spelling_cost(pieces, cased, lexicon)
        stretched = len(written) < len(folded)
        plain_edges = bool(emphasis) or all(map(is_emoji, opening.lstrip(OPENING) + closing.rstrip(CLOSING)))
        plain_joints = all(marks in ("-", "/") for marks in between) and (not between or min(map(len, pieces)) > 2)
        fragment = len(core) in (2, 3) and cased.islower() and cost > RARE
        ordinary = known and plain_edges and plain_joints and not stretched and not fragment
        cost += edges + sum(map(joint_cost, between))
        literal = Reading(written if stretched else None, tuple(pieces), cost, REPEAT if stretched else 0)
    return Chunk(written, literal, ordinary, opening, closing, bare_letters(core, lexicon, channel))


def number_cost(number: str) -> float:
    return 7.0 + len(number)


def joint_cost(marks: str) -> float:
    """Of punctuation between two words of one chunk."""
    return 1.0 + punctuation_cost(marks, "-/_.,:")


def spelling_cost(pieces: list[str], cased: str, lexicon: Lexicon) -> tuple[float, bool]:
    """The cost of a chunk's words as they are spelt, and whether all of them are known."""
    known = [number_cost(piece) if piece.isdigit() else lexicon.known_cost(piece) for piece in pieces]
    discount = NAME_DISCOUNT if cased[:1].isupper() else 0.0
    cost = sum(cost or lexicon.cost(piece) - discount for piece, cost in zip(pieces, known, strict=True))
    if ACRONYM.fullmatch(cased):
        cost = min(cost, ACRONYM_COST)
    elif len(cased) <= 7 and cased.isalpha() and cased.istitle():
        cost = min(cost, SHORT_NAME_COST)
    return cost, all(known)


def bare_letters(core: str, lexicon: Lexicon, channel: Channel) -> tuple[Reading, ...]:
    """The letters of a chunk, taking its punctuation once for junk and once for look-alikes."""
    if core in lexicon.costs:
        return (Reading(core, (), 0.0, 0),)
    found = {}
    for symbols_are_junk in (True, False):
        letters, cost, tricks = [], 0.0, 0
        for char in STRAY_X.sub("*", core) if symbols_are_junk else core:
            if char in ALPHABET and char != "'":
                letters.append(char)
            elif char in channel.likeliest and (char.isalnum() or not symbols_are_junk):
                letters.append(channel.likeliest[char])
                cost, tricks = cost + USUAL_COST[LOOKALIKE] + char.isdigit(), tricks | LOOKALIKE
            else:
                cost, tricks = cost + USUAL_COST[JUNK] + 5 * char.isalnum(), tricks | JUNK
        if text := "".join(letters):
            found[text] = Reading(text, (), cost, tricks)
    return tuple(found.values())


def is_foreign(core: str) -> bool:
    """Whether a word is wholly in one script that is not Latin."""
    if core.isascii():
        return False
    scripts = {unicodedata.name(char, "?").split()[0] for char in core if char.isalpha()}
    return "LATIN" not in scripts and (len(scripts) == 1 or "CJK" in scripts or "HIRAGANA" in scripts)
