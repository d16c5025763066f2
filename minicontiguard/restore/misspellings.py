"""The words that one trick turns into some plain letters. Looking them up is many times quicker than a search."""

import re
from collections.abc import Iterator

from minicontiguard.restore.abuse import deletions
from minicontiguard.restore.channel import Channel
from minicontiguard.restore.lexicon import Lexicon
from minicontiguard.restore.tricks import DROP, REPEAT, RESPELL, SWAP, TYPO

DOUBLE = re.compile(r"(.)\1")

Candidate = tuple[str, float]  # a word, and the cost of its edits


class Speller:
    def __init__(self, lexicon: Lexicon, channel: Channel) -> None:
        self.lexicon, self.channel, self.settings = lexicon, channel, lexicon.settings
        self.padding = re.compile(self.settings.padding)
        self.lookups = {  # the likeliest tricks come first
            REPEAT: self.repeated,
            SWAP: self.swapped,
            DROP: self.shortened,
            RESPELL: self.respelt,
            TYPO: self.mistyped,
        }

    def repeated(self, letters: str) -> list[Candidate]:
        parts, beginnings = DOUBLE.split(letters), self.lexicon.beginnings
        words = parts[:1]
        for letter, rest in zip(parts[1::2], parts[2::2], strict=True):
            runs = (letter + rest, letter + letter + rest)
            words = [longer for word in words for run in runs if (longer := word + run) in beginnings]
        cost = self.settings.repeat_cost
        return [(word, cost * (len(letters) - len(word))) for word in words if word in self.lexicon.costs]

    def swapped(self, letters: str) -> list[Candidate]:
        words = [letters[:i] + letters[i + 1] + letters[i] + letters[i + 2 :] for i in range(len(letters) - 1)]
        return [(word, self.settings.swap_cost) for word in words if word in self.lexicon.costs]

    def shortened(self, letters: str) -> list[Candidate]:
        """People keep a word's first letter."""
        settings = self.settings
        return [
            (word, settings.vowel_drop_cost if word[place] in settings.vowels else settings.drop_cost)
            for place, word in self.lexicon.sets.but_for_a_letter(letters, replaced=0)
            if place > 0
        ]

    def mistyped(self, letters: str) -> list[Candidate]:
        settings = self.settings
        found = [(word, settings.typo_cost) for word in deletions(letters) if word in self.lexicon.costs]
        for place, word in self.lexicon.sets.but_for_a_letter(letters, replaced=1):
            keys = letters[place] + word[place]
            is_near = keys in settings.keyboard or keys[::-1] in settings.keyboard
            found.append((word, settings.near_typo_cost if is_near else settings.typo_cost))
        return found

    def respelt(self, letters: str) -> list[Candidate]:
        return list(self.respellings("", letters, 0.0))

    def respellings(self, start: str, rest: str, spent: float) -> Iterator[Candidate]:
        """The words that begin with `start` and go on as `rest` does, but for the channel's particular spellings."""
        beginnings, reach = self.lexicon.beginnings, self.settings.respelling_reach
        for i, char in enumerate(rest):
            if (word := start + rest[:i]) not in beginnings:
                return
            for written, (cost, taken, letters, _) in self.channel.respellings.get(char, ()):
                if rest.startswith(written, i) and word + letters in beginnings and spent + cost < reach:
                    yield from self.respellings(word + letters, rest[i + taken :], spent + cost)
        if start + rest in self.lexicon.costs:
            yield start + rest, spent

    def is_padding(self, letters: str) -> bool:
        """A syllable that begins some word is none: "judgmental" and "exmuslim" hide nothing."""
        if not self.padding.fullmatch(letters):
            return False
        is_syllable = any(vowel in letters for vowel in self.settings.vowels)
        return not (is_syllable and letters in self.lexicon.beginnings)

    def padded(self, letters: str) -> Iterator[tuple[str, str, str]]:
        """The ways to read letters as unpronounceable padding, a word, and more padding. One side may have none."""
        sizes = range(1, min(self.settings.longest_padding, len(letters) - self.settings.shortest_stem) + 1)
        heads = ["", *filter(self.is_padding, [letters[:size] for size in sizes])]
        tails = ["", *filter(self.is_padding, [letters[-size:] for size in sizes])]
        for head in heads:
            for tail in tails:
                word = letters[len(head) : len(letters) - len(tail)]
                if (head or tail) and len(word) >= self.settings.shortest_stem and word in self.lexicon.costs:
                    yield head, word, tail
