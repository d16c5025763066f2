"""The words that a chunk spells if each symbol stands for one letter: "st*p*d", "a$$", "he11o".

That is most of what symbols are used for, and a few ANDs find it ten times sooner than the search does.
"""

from collections.abc import Iterator

from minicontiguard.restore.abuse import Abuse
from minicontiguard.restore.channel import Channel, Reading
from minicontiguard.restore.chunks import Chunk
from minicontiguard.restore.lexicon import Lexicon
from minicontiguard.restore.tricks import LOOKALIKE, MASK, Tricks, only
from minicontiguard.restore.wordsets import ALPHABET, WordSet

LOOKALIKES, MASKS, BOTH = only(LOOKALIKE), only(MASK), only(LOOKALIKE, MASK)


class Substitutions:
    def __init__(self, lexicon: Lexicon, channel: Channel, abuse: Abuse) -> None:
        self.lexicon, self.channel, self.abuse, self.settings = lexicon, channel, abuse, lexicon.settings
        self.letters = frozenset(ALPHABET) - {"'"}
        self.sure_letters = self.letters - {self.settings.mask_letter}
        self.meanings = {
            written: letters
            for written, ways in channel.spellings.items()
            if len(written) == 1 and written not in self.letters
            if (letters := {letter: cost for letter, cost in ways.items() if len(letter) == 1})
        }
        self.similar = {
            entry[0]: {entry[0]: 0.0} | dict.fromkeys(entry.partition(":")[2], self.settings.similar_letter_cost)
            for entry in self.settings.similar_letters.split()
        }
        self.meanings_among_others = {letter: {letter: 0.0} for letter in ALPHABET} | self.meanings | self.similar

    def readings(self, chunk: Chunk, prevalent: Tricks, limit: float) -> list[Reading]:
        """Those under `limit`. Any of the marks at the chunk's edges may be letters too."""
        written, found = chunk.written, []
        for start in reversed(range(len(chunk.opening) + 1)):
            for stop in range(len(written) - len(chunk.closing), len(written) + 1):
                opening, symbols, closing = written[:start], written[start:stop], written[stop:]
                edges = self.channel.edge_cost(opening, closing)
                if edges + self.settings.cheapest_word < limit and len(symbols) <= self.settings.longest_word:
                    for word, cost, tricks in self.words(symbols, prevalent, limit - edges):
                        found.append(Reading(opening + word + closing, (word,), edges + cost, tricks))
                        limit = min(limit, self.channel.price(found[-1], prevalent) + self.settings.margin)
        return found

    def words(self, symbols: str, prevalent: Tricks, limit: float) -> Iterator[tuple[str, float, Tricks]]:
        sets = self.lexicon.sets
        if LOOKALIKE in prevalent or not self.meanings.keys().isdisjoint(symbols):
            yield from self.by_likeness(symbols)
        unsure = [place for place, char in enumerate(symbols) if char not in self.sure_letters]
        fitting = sets.of_length[len(symbols)] if unsure else 0
        for char, having in zip(symbols, sets.having, strict=False):
            if not fitting:
                return
            if char in self.sure_letters:
                fitting &= having[char]
        yield from self.by_masks(symbols, unsure, fitting, prevalent, limit)

    def by_likeness(self, symbols: str) -> Iterator[tuple[str, float, Tricks]]:
        """The words in which every symbol looks like its letter."""
        beginnings, starts = self.lexicon.beginnings, [("", 0.0)]
        for char in symbols:
            meanings = self.meanings_among_others.get(char, {}).items()
            starts = [
                (word, spent + cost)
                for start, spent in starts
                for letter, cost in meanings
                if (word := start + letter) in beginnings
            ]
            if not starts:
                return
        for word, cost in starts:
            if word in self.lexicon.costs and word != symbols:
                yield word, cost + self.lexicon.costs[word], LOOKALIKES

    def by_masks(
        self, symbols: str, unsure: list[int], fitting: WordSet, prevalent: Tricks, limit: float
    ) -> Iterator[tuple[str, float, Tricks]]:
        """The words in which every symbol hides a letter, unless it is a letter or digit that looks like one."""
        settings, sets = self.settings, self.lexicon.sets
        edits, hidden, tricks = 0.0, 0, MASKS
        for place in unsure:
            char = symbols[place]
            if char.isalnum() and char in self.meanings and symbols.count(char) == 1 and MASK not in prevalent:
                fitting &= sum(sets.having[place][letter] for letter in self.meanings[char])
                edits, tricks = edits + settings.lookalike_cost, BOTH
            elif char == "'" and (with_apostrophe := fitting & sets.having[place][char]):
                fitting = with_apostrophe
            else:
                edits += self.channel.mask_cost(char, again=char in symbols[:place], first=hidden == 0)
                hidden += 1
        if hidden and fitting:
            room = limit - self.channel.surcharge(tricks, prevalent)
            is_sure = MASK in prevalent or len(symbols) - hidden > settings.min_known_share * len(symbols)
            for word, cost in self.abuse.likeliest(fitting, symbols, edits, room, is_sure):
                yield word, cost, tricks
