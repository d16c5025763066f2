"""What a chunk's skeleton may be: a word as it stands, stretched, reordered or padded, or several words."""

import re
from collections.abc import Iterator

from minicontiguard.restore.abuse import undoubled
from minicontiguard.restore.caution import Caution
from minicontiguard.restore.channel import Reading
from minicontiguard.restore.chunks import Chunk, Skeleton
from minicontiguard.restore.lexicon import scrambled
from minicontiguard.restore.tricks import JOIN, JUNK, MASK, PAD, REPEAT, RESPELL, REVERSE, SCRAMBLE, Trick, Tricks, only
from minicontiguard.restore.wordsets import ALPHABET


class SkeletonReader:
    def __init__(self, caution: Caution) -> None:
        self.caution, self.abuse, self.speller = caution, caution.abuse, caution.speller
        self.lexicon, self.channel, self.settings = caution.lexicon, caution.channel, caution.settings
        self.camel_case = re.compile(self.settings.camel_case)

    def as_spelt(self, chunk: Chunk, prevalent: Tricks) -> Iterator[Reading]:
        """The skeleton as it stands, or without its repeats."""
        lexicon, settings = self.lexicon, self.settings
        for skeleton in chunk.skeletons:
            letters = skeleton.letters
            cleared = letters.replace(settings.mask_letter, "") if JUNK in prevalent else letters
            if skeleton.tricks and letters in lexicon.costs:
                yield self.reading(chunk, skeleton, letters, 0.0)
            elif cleared != letters and cleared in lexicon.costs:
                yield self.reading(chunk, skeleton, cleared, settings.junk_cost * (len(letters) - len(cleared)), JUNK)
            elif skeleton.tricks and skeleton.tricks <= prevalent and self.caution.may_be_one_word(chunk):
                yield self.reading(chunk, skeleton, letters, settings.unknown_word_cost)
            if REPEAT in chunk.literal.tricks:
                words = [word for word, _ in self.speller.repeated(letters)] or [undoubled(letters)]
                for word in words:
                    yield self.reading(chunk, skeleton, word, settings.repeat_cost * (len(letters) - len(word)), REPEAT)

    def is_conclusive(self, chunk: Chunk, prevalent: Tricks) -> bool:
        """Whether a skeleton is a word so plainly that a search would find nothing better."""
        settings = self.settings
        for letters, _, tricks in chunk.skeletons:
            if tricks and (cost := self.lexicon.costs.get(letters)):
                marks = set(chunk.written).difference(ALPHABET)
                if JUNK in tricks and any(map(str.isalpha, marks)):
                    return False  # they may be words of another script
                if len(marks) >= settings.many_marks and letters == chunk.skeletons[0].letters:
                    return True
                if MASK in prevalent or chunk.opening.strip(settings.opening) or chunk.closing.strip(settings.closing):
                    return False
                if JUNK in tricks:
                    is_telling = cost < settings.common_cost or len(marks) > 1
                    return is_telling and len(letters) >= settings.short_word and settings.star not in marks
                return marks.isdisjoint(self.channel.ambiguous)
        return False

    def reorderings(self, chunk: Chunk) -> Iterator[Reading]:
        """The skeleton backwards, or shuffled."""
        lexicon, cost = self.lexicon, self.settings.reorder_cost
        for skeleton in chunk.skeletons:
            letters, backwards = skeleton.letters, skeleton.letters[::-1]
            if backwards in lexicon.costs and backwards != letters:
                yield self.reading(chunk, skeleton, backwards, cost, REVERSE)
            if letters not in lexicon.costs and (ordered := lexicon.by_letters.get(scrambled(letters))):
                yield self.reading(chunk, skeleton, ordered, cost, SCRAMBLE)

    def sound_alikes(self, chunk: Chunk) -> Iterator[Reading]:
        """The swear words that sound like the skeleton."""
        for skeleton in chunk.skeletons:
            if not skeleton.tricks and not chunk.ordinary:
                for word in self.abuse.sound_alikes(skeleton.letters):
                    yield self.reading(chunk, skeleton, word, self.settings.sound_cost, RESPELL)

    def unpadded(self, chunk: Chunk) -> Iterator[Reading]:
        """The word inside a chunk. Padding on one side alone is as likely a name's, unless it is abusive."""
        found = list(self.speller.padded(chunk.core))
        longest = max((len(word) for _, word, _ in found), default=0)
        for head, word, tail in found:
            is_plainly_abuse = word in self.abuse.words and len(word) == longest >= self.settings.long_word
            if (head and tail) or is_plainly_abuse:
                yield self.reading(chunk, Skeleton(word), word, self.settings.padding_cost * len(head + tail), PAD)

    def by_capitals(self, chunk: Chunk) -> Iterator[Reading]:
        """A hashtag as the words that its capitals mark."""
        if chunk.opening.endswith("#") and chunk.core.isalnum() and chunk.core.isascii():
            words = tuple(word.lower() for word in self.camel_case.findall(chunk.folded))
            if len(words) > 1 and not chunk.folded.isupper():
                cost = sum(min(self.lexicon.cost(word), self.settings.short_name_cost) for word in words)
                cost += self.channel.edge_cost(chunk.opening, chunk.closing)
                yield Reading(chunk.opening + " ".join(words) + chunk.closing, words, cost, only(JOIN))

    def partings(self, chunk: Chunk, prevalent: Tricks, limit: float) -> Iterator[Reading]:
        """The skeleton as several words."""
        edges = self.channel.edge_cost(chunk.opening, chunk.closing)
        for letters, edits, tricks in chunk.skeletons:
            room = limit - edits - self.channel.surcharge(tricks | chunk.literal.tricks | {JOIN}, prevalent)
            is_parted_already = JUNK in tricks and JUNK not in prevalent
            if room > 2 * self.settings.cheapest_word and not is_parted_already and letters not in self.lexicon.costs:
                words, cost = self.lexicon.word_break(letters, room)
                text = chunk.opening + " ".join(words) + chunk.closing
                yield Reading(text, words, cost + edits + edges, tricks | {JOIN})

    def reading(self, chunk: Chunk, skeleton: Skeleton, word: str, edits: float, *tricks: Trick) -> Reading:
        """A word made from a chunk's skeleton by further `edits`, with the chunk's edges put back."""
        cost = self.lexicon.cost(word) + skeleton.cost + edits + self.channel.edge_cost(chunk.opening, chunk.closing)
        return Reading(chunk.opening + word + chunk.closing, (word,), cost, skeleton.tricks.union(tricks))
