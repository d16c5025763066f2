"""What keeps the restorer from doing harm: a typo, a name or an identifier is no disguise, and is left as it is."""

import math
import re
from collections.abc import Mapping, Sequence
from itertools import pairwise

from minicontiguard.restore.abuse import Abuse
from minicontiguard.restore.cache import Cache
from minicontiguard.restore.channel import Reading
from minicontiguard.restore.chunks import Chunk, Parser
from minicontiguard.restore.misspellings import Speller
from minicontiguard.restore.tricks import (
    ACCIDENTAL,
    DROP,
    FOREIGN,
    JOIN,
    JUNK,
    MASK,
    NONE,
    PAD,
    RESPELL,
    REVERSE,
    SLANG,
    SPLIT,
    TYPO,
    Tricks,
    only,
)
from minicontiguard.restore.wordsets import ALPHABET

FAR_FETCHED = only(RESPELL, DROP, TYPO, JOIN, REVERSE)  # these lead from many an innocent word to a rude one


class Caution:
    def __init__(self, parser: Parser, abuse: Abuse, speller: Speller, slang: Mapping[str, str]) -> None:
        self.parser, self.abuse, self.speller, self.slang = parser, abuse, speller, slang
        self.lexicon, self.channel, self.settings = parser.lexicon, parser.channel, parser.settings
        self.operators, self.operand = self.settings.operators.split(), re.compile(self.settings.operand)
        self.suspects = Cache(self.is_suspect)

    def worth_reading(self, chunks: Sequence[Chunk], odd: Sequence[int]) -> list[int]:
        """The `odd` chunks, but for those whose symbols belong to a formula or to emphasis."""
        emphasis = self.ends_of_emphasis(chunks, odd)
        return [n for n in odd if n not in emphasis and not self.is_operand(chunks, n)]

    def ends_of_emphasis(self, chunks: Sequence[Chunk], odd: Sequence[int]) -> set[int]:
        """The first and last words of each phrase between stars: "*hit and run*" has no swear word."""
        star, ends = self.settings.star, set[int]()
        starred = [n for n in odd if star in chunks[n].written and self.is_familiar(chunks[n].core)]
        for first, last in pairwise(starred):
            if star in chunks[first].opening and star in chunks[last].closing:
                ends |= {first, last}
        return ends

    def is_operand(self, chunks: Sequence[Chunk], n: int) -> bool:
        """Whether a chunk is a piece of a formula. A lone letter may still be a piece of a word."""
        if not self.operand.fullmatch(chunks[n].folded) or len(chunks[n].folded) == 1:
            return False
        return any(chunk.folded in self.operators for chunk in chunks[max(0, n - 1) : n + 2])

    def is_suspect(self, folded: str) -> bool:
        """Whether a chunk might be a disguise even in a passage that has no other."""
        chunk, settings = self.parser.chunks[folded], self.settings
        if chunk.ordinary:
            return False
        if not chunk.is_spelt_plainly(settings) or chunk.literal.tricks:
            return True
        letters = chunk.core
        if len(letters) < settings.short_word:
            return False
        may_be_joined = len(letters) >= settings.long_compound and folded[1:].islower()
        return may_be_joined or letters in self.slang or self.abuse.resembles(letters) or self.is_padded(letters)

    def looks_abusive(self, chunk: Chunk) -> bool:
        """A quick test, for choosing what to read where there is too much."""
        symbols = chunk.written.rstrip(self.settings.closing)
        letters = sum(map(ALPHABET.__contains__, symbols))
        if letters == len(symbols):
            return letters > self.settings.short_word and self.abuse.resembles(symbols)
        return letters >= self.settings.min_known_share * len(symbols) and self.abuse.fits(symbols)

    def is_padded(self, letters: str) -> bool:
        has_padding = self.speller.is_padding(letters[: self.settings.shortest_padding])
        return has_padding and any(self.speller.padded(letters))

    def is_evident(self, chunk: Chunk, reading: Reading, prevalent: Tricks) -> bool:
        """Whether a reading undoes a disguise, and does not merely correct or expand what somebody meant to write."""
        if reading.tricks <= prevalent:
            return True
        novel = reading.tricks - prevalent - chunk.literal.tricks
        if not novel or PAD in novel:
            return True
        if MASK in novel and chunk.closing.startswith("()"):  # a call, and no word that lacks its end
            return False
        if SLANG in novel:
            return chunk.core not in self.lexicon.costs and not self.is_two_words(chunk)
        if JOIN in novel:
            return chunk.opening.endswith("#") or self.is_sentence(chunk, reading.words)
        is_disguised_anyway = novel != reading.tricks
        if is_disguised_anyway or self.reveals_abuse(chunk, reading):
            return True
        if not novel.isdisjoint(ACCIDENTAL) or not self.lexicon.costs.keys() >= set(reading.words):
            return False
        if not chunk.core.isascii():
            return True
        is_marked_inside = bool(chunk.core.strip(ALPHABET))
        return is_marked_inside and len(reading.words[0]) >= self.settings.short_word and not self.is_two_words(chunk)

    def is_evident_merger(self, chunks: int, reading: Reading, prevalent: Tricks) -> bool:
        """Two chunks may well be two words, unless they make an abusive one."""
        (word,), has_junk = reading.words, JUNK in reading.tricks
        if SPLIT in prevalent or JUNK in prevalent:
            return True
        if chunks >= self.settings.joined_words:
            return not has_junk or self.is_telling_word(word)
        return not has_junk and word in self.abuse.words and len(word) > self.settings.short_word

    def is_telling_merger(self, reading: Reading) -> bool:
        (word,) = reading.words
        return self.is_telling_word(word) if JUNK in reading.tricks else self.is_familiar(word)

    def is_telling(self, chunk: Chunk, reading: Reading) -> bool:
        """Whether a reading is evidence of its tricks, as those of compounds, initialisms and code are not."""
        if JOIN in reading.tricks:
            return self.is_evident(chunk, reading, NONE)
        if TYPO in reading.tricks or RESPELL in reading.tricks:
            return len(chunk.core) > self.settings.short_word
        if JUNK in reading.tricks:
            return self.is_telling_word(reading.words[0]) and not self.is_two_words(chunk)
        return True

    def may_be_one_word(self, chunk: Chunk) -> bool:
        """Whether its pieces might be one word that the lexicon lacks, and are not several that it has."""
        pieces = chunk.literal.words
        has_word = any(len(piece) >= self.settings.long_word and self.parser.is_real_word(piece) for piece in pieces)
        is_too_long = len(chunk.core) > self.settings.longest_searched
        return not (has_word or is_too_long or FOREIGN in chunk.literal.tricks)

    def reveals_abuse(self, chunk: Chunk, reading: Reading) -> bool:
        return any(word in self.abuse.words and word not in chunk.literal.words for word in reading.words)

    def is_sentence(self, chunk: Chunk, words: tuple[str, ...]) -> bool:
        """As opposed to a compound or an identifier."""
        is_abuse = not self.abuse.censored.isdisjoint(words) or self.abuse.words.issuperset(words)
        if is_abuse or not self.parser.links.second_person.isdisjoint(words):
            return True
        if len(words) < self.settings.joined_words:
            return False
        common = [word for word in words if len(word) > 1 and self.lexicon.cost(word) < self.settings.common_cost]
        if not self.abuse.words.isdisjoint(words):
            return bool(common)
        return len(common) > 1 and chunk.folded[1:].islower()  # one comes by chance: "individual is tic"

    def is_familiar(self, word: str) -> bool:
        return word in self.abuse.words or self.lexicon.costs.get(word, math.inf) <= self.settings.familiar_cost

    def is_telling_word(self, word: str) -> bool:
        """Whether a word is unlikely to be left by chance when the symbols of some code are dropped."""
        return len(word) >= self.settings.short_word and self.is_familiar(word)

    def is_two_words(self, chunk: Chunk) -> bool:
        pieces = chunk.literal.words
        return len(pieces) > 1 and all(map(self.parser.is_real_word, pieces))

    def doubted(self, chunk: Chunk, reading: Reading, prevalent: Tricks) -> Reading:
        """A short word, and above all a name, is one slip from some rude word by chance. So its neighbours decide."""
        novel = reading.tricks - prevalent
        if (len(novel) <= 1 and FAR_FETCHED.isdisjoint(novel)) or not self.reveals_abuse(chunk, reading):
            return reading
        context_needed = self.context_needed(chunk, reading, novel)
        if not context_needed:
            return reading
        least = chunk.literal.cost + context_needed - self.channel.surcharge(reading.tricks, prevalent)
        return reading._replace(cost=max(reading.cost, least))

    def context_needed(self, chunk: Chunk, reading: Reading, novel: Tricks) -> float:
        """How strongly the neighbours must suggest a rude reading."""
        settings, size = self.settings, len(chunk.core)
        is_short = size < settings.long_word
        is_name = chunk.core.isalpha() and chunk.folded.istitle() and len(reading.words) < settings.joined_words
        if is_name and (RESPELL not in novel or size <= settings.long_word):
            return settings.name_context
        is_initialism = RESPELL not in novel and chunk.core.isalpha()
        if size <= settings.short_word and (is_initialism or chunk.closing in settings.address_marks):
            return settings.name_context
        if is_short and TYPO in novel:
            return settings.name_context
        if sum(map(len, reading.words)) < settings.long_word and not FAR_FETCHED.isdisjoint(novel):
            return settings.short_word_context
        return 0.0
