"""Messages that are dressed up as links: "www.nobodylikesyou.com". An ordinary link stays as it is."""

import math
import re

from minicontiguard.restore.abuse import Abuse
from minicontiguard.restore.lexicon import Lexicon

PIECE = re.compile(r"[a-z']+|\d+")


class Links:
    def __init__(self, lexicon: Lexicon, abuse: Abuse) -> None:
        self.lexicon, self.abuse, self.settings = lexicon, abuse, lexicon.settings
        self.link = re.compile(self.settings.link)
        self.syntax = re.compile(self.settings.link_syntax)
        self.separators = re.compile(self.settings.link_separators)
        self.second_person = frozenset(self.settings.second_person.split())

    def is_link(self, lower: str) -> bool:
        return ("." in lower or "://" in lower) and self.link.fullmatch(lower) is not None

    def message(self, link: str) -> str | None:
        """The words of a link in lower case, if its host or a step of its path says something."""
        segments = [PIECE.findall(segment) for segment in self.separators.split(self.syntax.sub(" ", link))]
        parted = [[word for piece in pieces for word in self.parted(piece)] for pieces in segments]
        for n, (pieces, words) in enumerate(zip(segments, parted, strict=True)):
            if self.is_message(pieces, words, is_host=n == 0):
                return " ".join(word for words in parted for word in words)
        return None

    def is_message(self, pieces: list[str], words: list[str], is_host: bool) -> bool:
        """One word in a path is a page's name, whatever it means: "/man/kill"."""
        if len(words) <= 1 and not is_host:
            return False
        if not self.abuse.words.isdisjoint(words) or not self.second_person.isdisjoint(words):
            return True
        missing_spaces = len(words) - len(pieces)
        return missing_spaces + 1 >= self.settings.link_sentence

    def parted(self, piece: str) -> list[str]:
        """Letters as the words that they run together, if those are likelier than one unknown word."""
        lexicon, settings = self.lexicon, self.settings
        if not settings.long_word <= len(piece) <= settings.longest_joined or piece in lexicon.costs or piece.isdigit():
            return [piece]
        words, cost = lexicon.word_break(piece, math.inf)
        is_likelier = cost + settings.novel_cost < lexicon.cost(piece)
        return list(words) if is_likelier and len(words) * settings.link_word_length <= len(piece) else [piece]
