"""One chunk of text, from white space to white space, taken at its face value."""

import math
import re
import unicodedata
from typing import NamedTuple

from minicontiguard.restore.channel import (
    CLOSING,
    FOREIGN,
    JUNK,
    LOOKALIKE,
    MASK,
    OPENING,
    REPEAT,
    SLANG,
    SPLIT,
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
UNMARKED = re.compile(r"[a-wyz]+")  # nothing in it could be a mask or a look-alike
PUNCTUATED = re.compile(r"\"?[a-wyz]+(?:'[a-z]+)?[.,?:;\")]*")  # only a habit of masking would make these marks masks
DOUBLE = re.compile(r"(.)\1")

COMMON = 7.5  # a word that costs less is taken at its face value, whatever the text around it is up to
NAME_DISCOUNT = 3.0  # an unknown word with a capital is most likely a name
ACRONYM_COST, SHORT_NAME_COST = 14.5, 17.0  # at most, however unlike English they are
RARE = 10.5  # nearly any two or three letters are some rare word, so being one proves nothing


class Bare(NamedTuple):
    """A chunk's letters without edges, junk and look-alikes, and the edits that leave them."""

    letters: str
    cost: float
    tricks: int


class Chunk(NamedTuple):
    written: str  # in lower case, with long runs of a letter cut to two; empty if there is nothing to restore
    literal: Reading
    ordinary: bool  # made of known words, numbers and usual punctuation: no evidence of disguise
    opening: str  # the punctuation at its edges
    closing: str
    bare: tuple[Bare, ...]
    suspect: int  # the tricks that it might hide: other habits have no bearing on it


def parse(folded: str, lexicon: Lexicon, channel: Channel) -> Chunk:
    """`folded` is a chunk as `glyphs.fold` leaves it."""
    lower = folded.lower()
    if len(lower) > 3 and (cost := lexicon.costs.get(lower, math.inf)) <= ACRONYM_COST and not LONG_RUN.search(lower):
        literal = Reading(None, (lower,), cost, 0)  # a known word and nothing else, as most chunks are
        return Chunk(lower, literal, True, "", "", (Bare(lower, 0.0, 0),), suspect(lower, literal))
    written = LONG_RUN.sub(r"\1\1", lower) if LONG_RUN.search(lower) else lower
    parts = PIECE.split(written)  # punctuation, piece, punctuation, ..., punctuation
    if len(parts) == 1 or (not lower.isalpha() and LINK.fullmatch(lower)):
        spacer = (Bare("", 0.0, JUNK),) if len(folded) == 1 else ()  # as in "i - d - i - o - t"
        return Chunk("", Reading(None, (), 0.0, 0), True, "", "", spacer, 0)
    opening, closing = parts[0], parts[-1]
    core = written[len(opening) : len(written) - len(closing)]
    cased = folded[len(opening) : len(folded) - len(closing)]

    if NUMBER.fullmatch(core) or CODE.fullmatch(cased):
        edges = punctuation_cost(opening, OPENING + "$£€#-+~") + punctuation_cost(closing, CLOSING + "%")
        literal, ordinary = Reading(None, (core,), edges + number_cost(core), 0), True
    elif is_foreign(core):
        literal, ordinary = Reading(None, (core,), edging(opening, closing)[0] + number_cost(core) + 1, FOREIGN), False
    else:
        pieces, between, stretched = parts[1::2], parts[2:-1:2], len(written) < len(folded)
        cost, known = spelling_cost(pieces, cased, lexicon)
        edges, plain_edges = edging(opening, closing)
        plain_joints = not between or (set(between) <= {"-", "/"} and min(map(len, pieces)) > 2)
        fragment = cost > RARE and len(core) in (2, 3) and cased.islower()
        ordinary = known and plain_edges and plain_joints and not stretched and not fragment
        cost += edges + sum(map(joint_cost, between))
        literal = Reading(written if stretched else None, tuple(pieces), cost, REPEAT if stretched else 0)
    bare = bare_letters(core, lexicon, channel)
    return Chunk(written, literal, ordinary, opening, closing, bare, suspect(written, literal))


def edging(opening: str, closing: str) -> tuple[float, bool]:
    """The cost of the punctuation at a word's edges, and whether it is ordinary."""
    if not opening and not closing:
        return 0.0, True
    emphasis = opening if opening == closing.rstrip(CLOSING)[::-1] else ""  # *so*, __so__, ==so==
    cost = punctuation_cost(opening, OPENING + emphasis) + punctuation_cost(closing, CLOSING + emphasis)
    return cost, bool(emphasis) or all(map(is_emoji, opening.lstrip(OPENING) + closing.rstrip(CLOSING)))


def suspect(written: str, literal: Reading) -> int:
    """Ruling tricks out spares most chunks a second reading, and lets texts with different habits share one."""
    if literal.cost <= COMMON:
        return SLANG
    ruled_out = SPLIT | (0 if DOUBLE.search(written) else REPEAT)
    if UNMARKED.fullmatch(written):
        ruled_out |= LOOKALIKE | MASK | JUNK | FOREIGN
    elif PUNCTUATED.fullmatch(written):
        ruled_out |= LOOKALIKE | JUNK | FOREIGN
    return ~ruled_out


def number_cost(number: str) -> float:
    return 7.0 + len(number)


def joint_cost(marks: str) -> float:
    """Of punctuation between two words of one chunk."""
    return 1.0 + punctuation_cost(marks, "-/_.,:")


def spelling_cost(pieces: list[str], cased: str, lexicon: Lexicon) -> tuple[float, bool]:
    """The cost of a chunk's words as they are spelt, and whether all of them are known."""
    cost, known = 0.0, True
    for piece in pieces:
        if own := number_cost(piece) if piece.isdigit() else lexicon.known_cost(piece):
            cost += own
        else:
            cost, known = cost + lexicon.unknown_cost(piece) - NAME_DISCOUNT * cased[:1].isupper(), False
    if cost > ACRONYM_COST and ACRONYM.fullmatch(cased):
        cost = ACRONYM_COST
    elif cost > SHORT_NAME_COST and len(cased) <= 7 and cased.isalpha() and cased.istitle():
        cost = SHORT_NAME_COST
    return cost, known


def bare_letters(core: str, lexicon: Lexicon, channel: Channel) -> tuple[Bare, ...]:
    """The letters of a chunk, taking its punctuation once for junk and once for look-alikes."""
    if core in lexicon.costs or (core.isascii() and core.isalpha()):
        return (Bare(core, 0.0, 0),)
    found = {}
    for symbols_are_junk in (True, False):
        letters, cost, tricks = [], 0.0, 0
        for char in STRAY_X.sub("*", core) if symbols_are_junk and "x" in core else core:
            if char in ALPHABET and char != "'":
                letters.append(char)
            elif char in channel.likeliest and (char.isalnum() or not symbols_are_junk):
                letters.append(channel.likeliest[char])
                cost, tricks = cost + USUAL_COST[LOOKALIKE] + char.isdigit(), tricks | LOOKALIKE
            else:
                cost, tricks = cost + USUAL_COST[JUNK] + 5 * char.isalnum(), tricks | JUNK
        if text := "".join(letters):
            found[text] = Bare(text, cost, tricks)
    return tuple(found.values())


def is_foreign(core: str) -> bool:
    """Whether a word is wholly in one script that is not Latin."""
    if core.isascii():
        return False
    scripts = {unicodedata.name(char, "?").split()[0] for char in core if char.isalpha()}
    return "LATIN" not in scripts and (len(scripts) == 1 or "CJK" in scripts or "HIRAGANA" in scripts)
