"""One chunk of text, from white space to white space, taken at its face value."""

import re
from typing import NamedTuple

from minicontiguard.restore.cache import Cache
from minicontiguard.restore.channel import Channel, Reading
from minicontiguard.restore.glyphs import Glyphs
from minicontiguard.restore.lexicon import Lexicon
from minicontiguard.restore.links import Links
from minicontiguard.restore.settings import Settings
from minicontiguard.restore.tricks import FOREIGN, JUNK, LOOKALIKE, NONE, REPEAT, Tricks, only
from minicontiguard.restore.wordsets import ALPHABET

CHUNK = re.compile(r"(\S+)")
PIECE = re.compile(r"([^\W_]+(?:'[^\W_]+)?)")
NOTHING = Reading(None, (), 0.0, NONE)


class Skeleton(NamedTuple):
    """A chunk's letters without edges, junk and look-alikes, and the edits that leave them."""

    letters: str
    cost: float = 0.0
    tricks: Tricks = NONE


SPACER = Skeleton("", 0.0, only(JUNK))  # as in "i - d - i - o - t"


class Piece(NamedTuple):
    """A run of letters and digits, as the lexicon sees it."""

    cost: float
    is_known: bool
    is_real: bool  # a number, or a word that is no mere fragment


class Chunk(NamedTuple):
    folded: str
    written: str  # in lower case, with long runs of a letter cut to two; empty if there is nothing to decode
    literal: Reading
    ordinary: bool  # made of known words, numbers and usual punctuation: no evidence of disguise
    opening: str = ""  # the punctuation at its edges
    closing: str = ""
    skeletons: tuple[Skeleton, ...] = ()
    tidied: str | None = None  # what to show for it as it stands, if that is not how it was written
    is_styled: bool = False  # whether it had letters such as 𝕒 or ⓐ

    @property
    def core(self) -> str:
        return self.written[len(self.opening) : len(self.written) - len(self.closing)]

    def is_spelt_plainly(self, settings: Settings) -> bool:
        """Whether it has nothing but letters and the usual punctuation."""
        return not self.written.rstrip(settings.closing).lstrip(settings.opening).strip(ALPHABET)


class Parser:
    def __init__(self, lexicon: Lexicon, channel: Channel, glyphs: Glyphs, links: Links) -> None:
        self.lexicon, self.channel, self.glyphs, self.links = lexicon, channel, glyphs, links
        self.settings = settings = lexicon.settings
        self.number, self.code = re.compile(settings.number), re.compile(settings.code)
        self.technical, self.identifier = re.compile(settings.technical), re.compile(settings.identifier)
        self.acronym, self.short_name = re.compile(settings.acronym), re.compile(settings.short_name)
        self.stretched, self.stray_mask = re.compile(settings.stretched), re.compile(settings.stray_mask)
        self.doubtful_markup = re.compile(settings.doubtful_markup, re.ASCII | re.IGNORECASE)
        self.numbered = re.compile(settings.numbered)
        self.chunks, self.pieces = Cache(self.parse), Cache(self.look_up)
        self.joint_costs = Cache(channel.joint_cost)

    def parse(self, raw: str) -> Chunk:
        if raw.isascii() and raw.isprintable():
            return self.plain_word(raw) or self.parse_folded(raw)
        folded = self.glyphs.fold(raw)
        chunk = self.parse_folded(raw) if folded == raw else self.chunks[folded]
        english = not self.lexicon.costs.keys().isdisjoint(chunk.literal.words)
        tidied = chunk.tidied or self.glyphs.tidy(raw, english)
        return chunk if tidied == raw else chunk._replace(tidied=tidied, is_styled=self.glyphs.is_styled(raw))

    def plain_word(self, text: str) -> Chunk | None:
        """The quick way for what most chunks are: one word, perhaps with the usual punctuation."""
        settings, lower = self.settings, text.lower()
        head = lower.rstrip(settings.closing)
        word = head.lstrip(settings.opening)
        cost = self.lexicon.costs.get(word)
        opening, closing = head[: -len(word)], lower[len(head) :]
        if cost is not None and cost <= settings.rare_cost and len(word) >= settings.short_word:
            is_ordinary = True
        elif (cost is None and not word.isalpha()) or self.stretched.search(word):
            return None
        else:
            cost, is_ordinary = self.spelling_cost([word], text[len(opening) : len(head)])
        if opening or closing:
            cost += self.channel.edge_cost(opening, closing)
        literal = Reading(None, (word,), cost, NONE)
        return Chunk(text, lower, literal, is_ordinary, opening, closing, (Skeleton(word),))

    def is_real_word(self, piece: str) -> bool:
        return self.pieces[piece].is_real

    def without_colours(self, folded: str) -> str | None:
        """Colour codes such as "&c" and "^1" are also ordinary text, so they go only where that leaves a word."""
        if not self.doubtful_markup.search(folded):
            return None
        shown = self.doubtful_markup.sub("", folded)
        chunk, pieces = self.plain_word(shown), PIECE.findall(folded.lower())
        if chunk is None or not shown.isascii() or not chunk.ordinary or self.technical.fullmatch(folded.lower()):
            return None
        is_coloured_whole = self.doubtful_markup.match(folded) is not None
        is_two_words = len(pieces) > 1 and all(self.lexicon.cost(piece) <= self.settings.rare_cost for piece in pieces)
        is_long = len(chunk.literal.words[0]) >= self.settings.short_word
        return shown if is_coloured_whole or (is_long and not is_two_words) else None

    def parse_folded(self, folded: str) -> Chunk:
        lower = folded.lower()
        if not lower.isalpha():
            if self.links.is_link(lower):
                return Chunk(folded, "", NOTHING, True, tidied=self.links.message(lower))
            if self.technical.fullmatch(lower):
                return Chunk(folded, "", NOTHING, True)
            if shown := self.without_colours(folded):
                return self.chunks[shown]._replace(tidied=shown)
        written = self.stretched.sub(lambda run: run[0][:2], lower)
        parts = PIECE.split(written)  # punctuation, piece, punctuation, ..., punctuation
        if len(parts) == 1:
            return Chunk(folded, "", NOTHING, True, skeletons=(SPACER,) if len(folded) == 1 else ())

        settings, channel, opening, closing = self.settings, self.channel, parts[0], parts[-1]
        core = written[len(opening) : len(written) - len(closing)]
        cased = folded[len(opening) : len(folded) - len(closing)]
        skeletons = self.skeletons(core)
        if self.number.fullmatch(core) or self.code.fullmatch(cased):
            edges = channel.edge_cost(opening, closing, settings.number_opening + settings.number_closing)
            literal, ordinary = Reading(None, (core,), edges + settings.number_cost + len(core), NONE), True
        elif self.glyphs.is_foreign(core):
            cost = channel.edge_cost(opening, closing) + settings.foreign_cost + len(core)
            literal, ordinary = Reading(None, (core,), cost, only(FOREIGN)), False
        else:
            literal, ordinary = self.as_words(parts, cased, skeletons)
            if len(written) < len(lower):
                literal, ordinary = literal._replace(text=written, tricks=only(REPEAT)), False
        return Chunk(folded, written, literal, ordinary, opening, closing, skeletons)

    def as_words(self, parts: list[str], cased: str, skeletons: tuple[Skeleton, ...]) -> tuple[Reading, bool]:
        """A chunk's pieces as they are spelt, and whether that is ordinary."""
        settings, opening, closing = self.settings, parts[0], parts[-1]
        pieces, joints = parts[1::2], parts[2:-1:2]
        spelling, known = self.spelling_cost(pieces, cased)
        emphasis = opening if opening == closing.rstrip(settings.closing)[::-1] else ""  # *so*, __so__, ==so==
        edges = self.channel.edge_cost(opening, closing, emphasis)
        between = sum(map(self.joint_costs.__getitem__, joints))
        literal = Reading(None, tuple(pieces), spelling + edges + between, NONE)

        is_disguised_word = any(each.tricks and each.letters in self.lexicon.costs for each in skeletons)
        if is_disguised_word or not known:
            return literal, not is_disguised_word and self.numbered.fullmatch(cased) is not None
        odd_edges = opening.lstrip(settings.opening) + closing.rstrip(settings.closing)
        if not joints and (emphasis or all(mark in self.glyphs.emoji for mark in odd_edges)):
            return literal, True
        inner = "".join(parts).lstrip(settings.opening).rstrip(settings.closing)
        return literal, min(map(len, pieces)) >= settings.short_word and self.identifier.fullmatch(inner) is not None

    def spelling_cost(self, pieces: list[str], cased: str) -> tuple[float, bool]:
        """The cost of a chunk's words as they are spelt, and whether all of them are real words or numbers."""
        settings, total, known = self.settings, 0.0, True
        for piece in pieces:
            cost, is_known, is_real = self.pieces[piece]
            is_initialism = is_known and len(piece) > 1 and not cased.islower()
            total += cost - (settings.name_discount if not is_known and cased[:1].isupper() else 0)
            known = known and (is_real or is_initialism)
        if total > settings.acronym_cost and self.acronym.fullmatch(cased):
            return settings.acronym_cost, known
        if total > settings.short_name_cost and self.short_name.fullmatch(cased):
            return settings.short_name_cost, known
        return total, known

    def look_up(self, piece: str) -> Piece:
        if piece.isdigit():
            return Piece(self.settings.number_cost + len(piece), is_known=True, is_real=True)
        if (cost := self.lexicon.known_cost(piece)) is None:
            return Piece(self.lexicon.unknown_cost(piece), is_known=False, is_real=False)
        limits = self.settings.fragment_costs  # nearly any two or three letters are some rare word
        return Piece(cost, is_known=True, is_real=len(piece) > len(limits) or cost <= limits[len(piece) - 1])

    def skeletons(self, core: str) -> tuple[Skeleton, ...]:
        """The letters of a chunk, taking its punctuation once for junk and once for look-alikes."""
        if core in self.lexicon.costs or (core.isascii() and core.isalpha()):
            return (Skeleton(core),)
        if len(core) > self.settings.longest_joined:
            return ()
        if core.isalnum():
            return self.skeleton(core, symbols_are_junk=False)
        without_symbols = self.skeleton(self.stray_mask.sub(self.settings.star, core), symbols_are_junk=True)
        with_symbols = self.skeleton(core, symbols_are_junk=False)
        return tuple({each.letters: each for each in without_symbols + with_symbols}.values())

    def skeleton(self, core: str, symbols_are_junk: bool) -> tuple[Skeleton, ...]:
        """One, or none if no letter is left."""
        settings, likeliest = self.settings, self.channel.likeliest
        letters, cost, tricks = "", 0.0, set()
        for char in core:
            if char in ALPHABET and char != "'":
                letters += char
            elif char in likeliest and (char.isalnum() or not symbols_are_junk):
                letters += likeliest[char]
                cost += settings.lookalike_cost + (settings.digit_cost if char.isdigit() else 0)
                tricks.add(LOOKALIKE)
            else:
                cost += settings.junk_cost + (settings.junk_letter_cost if char.isalnum() else 0)
                tricks.add(JUNK)
        if "'" in core:
            letters = self.lexicon.contractions.get(letters, letters)
        return (Skeleton(letters, cost, frozenset(tricks)),) if letters else ()
