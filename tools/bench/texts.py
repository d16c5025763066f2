"""The kinds of text that the bench reads, all from validation splits."""

import random
from collections.abc import Callable
from functools import cache
from pathlib import Path

from minicontiguard.data import domains
from minicontiguard.data.open import read_sets
from minicontiguard.data.open.catalogue import SOURCES
from minicontiguard.data.records import Example

CHAT, FORUM, DISGUISED, GAME_CHAT = "chat", "forum comments", "DynEscape", "game chat"
TIMED = (CHAT, FORUM, DISGUISED)
OPEN_SETS = {CHAT: "chitchat", FORUM: "ruddit", GAME_CHAT: "conda"}


def validation_from(open_data: str, disguised_data: str) -> Callable[[str], list[Example]]:
    """A function from a kind of text to its examples in a fixed random order. It reads a set when first asked."""

    @cache
    def validation(kind: str) -> list[Example]:
        if kind == DISGUISED:
            examples = [example for domain in domains.load(disguised_data).domains for example in domain.valid]
        else:
            [source] = [source for source in SOURCES if source.name == OPEN_SETS[kind]]
            examples = read_sets([source], None if open_data == "open" else Path(open_data))[source.name].valid
        return random.Random(0).sample(examples, len(examples))

    return validation
