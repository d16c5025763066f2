"""Messages that are disguised as links: "www.nobodylikesyou.com". An ordinary link stays as it is."""

import re
from string import digits

from minicontiguard.restore.abuse import Abuse
from minicontiguard.restore.cache import Cache
from minicontiguard.restore.channel import Channel
from minicontiguard.restore.lexicon import Lexicon

PIECE = re.compile(r"[a-z']+|\d+")


class Links:
    def __init__(self, lexicon: Lexicon, channel: Channel, abuse: Abuse) -> None:
        self.lexicon, self.abuse, self.settings = lexicon, abuse, lexicon.settings
        self.link = re.compile(self.settings.link)
        self.syntax = re.compile(self.settings.link_syntax)
        self.separators = re.compile(self.settings.link_separators)
        self.second_person = frozenset(self.settings.second_person.split())
        self.token = re.compile(self.settings.link_token)
        self.digits = {ord(char): letters for char, letters in channel.likeliest.items() if char in digits}
        self.parted = Cache(self.part)

    def is_link(self, lower: str) -> bool:
        return ("." in lower or "://" in lower) and self.link.fullmatch(lower) is not None

    def message(self, link: str) -> str | None:
        """The words of a link in lower case, if its host or a step of its path says something."""
        host, *steps = self.separators.split(self.syntax.sub(" ", link))
        messages = [
            self.host_message(host) or self.host_message(self.without_digits(host)),
            *map(self.path_message, steps),
        ]
        if not any(messages):
            return None
        parts = [message or segment for message, segment in zip(messages, [host, *steps], strict=True)]
        return " ".join(" ".join(parts).split())

    def without_digits(self, host: str) -> str:
        """A short name with digits, such as "b00b", is too likely to be rude by chance."""
        return host.translate(self.digits) if len(host.strip()) > self.settings.long_word else host

    def host_message(self, host: str) -> str | None:
        words = self.words(host)
        is_sentence = len(words) - len(PIECE.findall(host)) + 1 >= self.settings.link_sentence
        is_personal = not self.abuse.words.isdisjoint(words) or not self.second_person.isdisjoint(words)
        return " ".join(words) if is_sentence or is_personal else None

    def path_message(self, step: str) -> str | None:
        """A rude word that is alone, or among rare ones, is part of a page's name: "/man/kill", "/Moby_Dick"."""
        words = [] if self.token.search(step) else self.words(step)
        usual = [
            word for word in words if word in self.abuse.words or self.lexicon.cost(word) <= self.settings.rare_cost
        ]
        is_personal = not self.abuse.words.isdisjoint(usual) or not self.second_person.isdisjoint(usual)
        return " ".join(words) if is_personal and len(usual) > 1 else None

    def words(self, segment: str) -> list[str]:
        pieces = PIECE.findall(segment) if len(segment) <= self.settings.longest_joined else []
        return [word for piece in pieces for word in self.parted[piece]]

    def part(self, piece: str) -> list[str]:
        """Letters as the words that they run together, if those are likelier than one unknown word."""
        lexicon, settings = self.lexicon, self.settings
        if len(piece) < settings.long_word or piece in lexicon.costs or piece.isdigit():
            return [piece]
        words, cost = lexicon.word_break(piece, limit := lexicon.cost(piece) - settings.novel_cost)
        is_likelier = cost < limit
        return list(words) if is_likelier and len(words) * settings.link_word_length <= len(piece) else [piece]
