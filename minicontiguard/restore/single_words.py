"""The single words that a chunk may hide, found by the cheapest means that will do: look-ups first, a search last."""

import re

from minicontiguard.restore.caution import Caution
from minicontiguard.restore.channel import Reading
from minicontiguard.restore.chunks import Chunk
from minicontiguard.restore.search import Search
from minicontiguard.restore.substitutions import Substitutions
from minicontiguard.restore.tricks import (
    ALL,
    DROP,
    FOREIGN,
    LOOKALIKE,
    MASK,
    MISSPELLINGS,
    REPEAT,
    SWAP,
    TYPO,
    Tricks,
    only,
)
from minicontiguard.restore.wordsets import ALPHABET


class WordFinder:
    def __init__(self, caution: Caution) -> None:
        self.caution, self.abuse, self.speller = caution, caution.abuse, caution.speller
        self.lexicon, self.channel, self.settings = caution.lexicon, caution.channel, caution.settings
        self.substitutions = Substitutions(self.lexicon, self.channel, self.abuse)
        self.unmarked, self.punctuated = re.compile(self.settings.unmarked), re.compile(self.settings.punctuated)
        self.vowelless = re.compile(self.settings.vowelless)

    def words(self, chunk: Chunk, search: Search, limit: float, is_explained: bool) -> list[Reading]:
        """A chunk that its skeleton, its symbols or the prevalent tricks explain is not also misspelt in a new way."""
        written, prevalent = chunk.written, search.prevalent
        if len(written) > self.settings.longest_searched or self.is_compound(chunk):
            return []
        without_symbols = self.unmarked if MASK in prevalent else self.punctuated
        if not without_symbols.fullmatch(written):
            found = self.with_symbols(chunk, search, limit, is_explained)
        elif LOOKALIKE in prevalent:
            found = self.misspellings(chunk, search, prevalent, limit)
            found += self.substitutions.readings(chunk, prevalent, limit)
        else:
            found = self.misspellings(chunk, search, prevalent, limit) if prevalent else []
        is_one_word = len(chunk.literal.words) == 1 and len(written) <= self.settings.longest_word
        if found or is_explained or chunk.ordinary or not is_one_word or not chunk.core.isascii():
            return found
        return self.newly_misspelt(chunk, search, limit)

    def is_compound(self, chunk: Chunk) -> bool:
        pieces, settings = chunk.literal.words, self.settings
        if len(pieces) == 1:
            return False
        shortest = min(map(len, pieces))
        if shortest >= settings.short_word and len(chunk.written) > settings.long_compound:
            return True
        return shortest > settings.short_word and all(piece in self.lexicon.costs for piece in pieces)

    def with_symbols(self, chunk: Chunk, search: Search, limit: float, is_explained: bool) -> list[Reading]:
        """Symbols mostly stand for a letter each, or are all junk. Only a mixture or a drawing needs a search."""
        prevalent, found = search.prevalent, []
        if len(chunk.opening + chunk.closing) <= self.settings.longest_edges:
            search.work += self.settings.lookup_work * (len(chunk.opening) + 1) * (len(chunk.closing) + 1)
            found = self.substitutions.readings(chunk, prevalent, limit)
        if FOREIGN in chunk.literal.tricks:
            return [reading for reading in found if MASK not in reading.tricks]
        is_drawn = self.channel.drawn.search(chunk.written) is not None
        is_mixture = not (found or is_explained or chunk.ordinary) and self.caution.may_be_one_word(chunk)
        if is_drawn or (is_mixture and (prevalent or not chunk.core.isalnum())):
            found += search.run(ALL - (MISSPELLINGS - prevalent), limit)
        return self.channel.likeliest_first(found, prevalent)

    def newly_misspelt(self, chunk: Chunk, search: Search, limit: float) -> list[Reading]:
        """The words behind a chunk of letters and digits, by a trick that is not prevalent or by two at once."""
        letters, prevalent = chunk.core, search.prevalent
        if letters.strip(ALPHABET):
            is_long = len(letters) > self.settings.short_word
            may_be_abuse = is_long and any(self.abuse.resembles(skeleton.letters) for skeleton in chunk.skeletons)
            return search.run(ALL - {TYPO}, limit) if may_be_abuse else []

        may_be_name = chunk.folded.istitle()
        allowed = ALL - {TYPO} if may_be_name else ALL  # any name is one typo from some word
        found = self.misspellings(chunk, search, allowed - prevalent, limit)
        if self.vowelless.fullmatch(letters):
            return found + search.run(only(DROP), limit)
        if found or (may_be_name and REPEAT not in chunk.literal.tricks):
            return found
        if DROP in prevalent:
            return search.run(prevalent & {DROP, SWAP, REPEAT}, limit)
        return search.run(only(SWAP, REPEAT), limit) if prevalent & {SWAP, REPEAT} else []

    def misspellings(self, chunk: Chunk, search: Search, allowed: Tricks, limit: float) -> list[Reading]:
        """What the search would find with one `allowed` trick, for a chunk that is only letters between its edges."""
        (letters,), settings, prevalent = chunk.literal.words, self.settings, search.prevalent
        edges, found = self.channel.edge_cost(chunk.opening, chunk.closing), []
        for trick, look_up in self.speller.lookups.items():
            if trick not in allowed:
                continue
            search.work += settings.lookup_work
            is_prevalent = trick in prevalent
            surcharge = settings.prevalent_cost if is_prevalent else settings.novel_cost
            room = min(limit, edges + settings.reach) - surcharge
            shortest = settings.short_word if trick in (DROP, TYPO) and not is_prevalent else 1
            for word, cost in look_up(letters):
                cost += edges + self.lexicon.costs[word]
                is_no_accident = is_prevalent or trick == SWAP or len(word) > settings.long_word
                if is_no_accident and word in self.abuse.censored:
                    cost -= settings.censored_bonus
                if cost <= room and word != letters and len(word) >= shortest:
                    found.append(Reading(chunk.opening + word + chunk.closing, (word,), cost, only(trick)))
            if found and len(letters) >= settings.long_word and not is_prevalent:
                break  # a long word is seldom one slip from two others
        return self.channel.likeliest_first(found, prevalent)
