"""Where an insult stands in a sentence. A word can be seen to stand there before anyone knows what it means."""

from collections.abc import Sequence
from functools import cache

from minicontiguard.data.frames import OFFENDING_SLOTS, SLOT, rows


def is_in_an_insults_place(words: Sequence[str], place: int) -> bool:
    """The words are in lower case, and without the punctuation at their edges."""
    return tuple(words[max(0, place - 2) : place]) in before_insults()


@cache
def before_insults() -> set[tuple[str, ...]]:
    """The two words that come before an insult in our own frames, such as "such a", or the one that begins a text."""
    found = set()
    for row in rows("counterfactual-slots"):
        for slot in SLOT.finditer(row["text"]):
            before = row["text"][: slot.start(2) - 1].lower().split()[-2:]
            if slot[2] in OFFENDING_SLOTS and before:
                found.add(tuple(before))
                found.add(tuple("an" if word == "a" else word for word in before))
    return found
