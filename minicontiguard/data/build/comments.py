"""Stage 1 (1): the comments that a benchmark is made from, without private details, repeats, nonsense or copies.

No word is ever replaced by another. DynEscape's spell-checker made "ashore" of an insult and left the label toxic.
"""

import ipaddress
import re
import string
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from minicontiguard.data.examples import labelled_rows
from minicontiguard.data.perturb import WORD
from minicontiguard.data.tables import DEFAULTS, TableOptions

LONGEST_REPEAT = 12  # words; the paper stops at 4, which misses most pasted sentences
MOST_UNKNOWN = 1 / 3  # of a comment's words
CHARACTERS_PER_WORD = 20  # one endless word makes a comment too long as well

# Every repetition is bounded or ends the match, so the time is linear in the text.
PRIVATE = re.compile(
    r"""
      (?:https?://|\bwww\.)\S+                               # a link, which may name anyone
    | (?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63})+  # an e-mail address
    | (?<![\w@])@\w{2,}                                      # @name
    | (?<![\w/])/?u/[\w-]{3,}                                # Reddit's u/name
    | \b(?:user(?:[ _]talk)?:|special:contributions/)\w[\w.:-]*  # Wikipedia's User:Name
    | (?<!\d)(?:\d{1,3}\.){3}\d{1,3}(?!\d)                   # IPv4
    | (?<![\w:])(?P<ipv6>[\da-f]{1,4}(?::[\da-f]{0,4}){2,7})(?!\w)
    """,
    re.IGNORECASE | re.VERBOSE,
)


@dataclass(frozen=True, slots=True)
class Comment:
    id: str
    text: str
    label: int  # 1 is toxic
    fine: tuple[int | None, ...]  # as in `Example`

    @property
    def words(self) -> list[str]:
        """In lower case, and split as the perturbations split them."""
        return [word.lower() for word in WORD.findall(self.text)]


def read_comments(path: Path, options: TableOptions = DEFAULTS) -> list[Comment]:
    """A row without an id gets its number. A row that is disguised already gives its original."""
    return [
        Comment(row.get("id") or str(number), example.original or example.text, example.label, example.fine)
        for number, (row, example) in enumerate(labelled_rows(path, options), 1)
    ]


class Pair(NamedTuple):
    harmless: Comment
    toxic: Comment


Slot = list[Pair]  # the candidates for one toxic and one harmless row, all of about one length


# Cleaning


def clean(
    comments: Iterable[Comment], in_dictionary: Callable[[str], bool], insults: Collection[str], longest: int
) -> tuple[list[Comment], dict[str, int]]:
    """The comments that are fit for use, tidied, and how many were changed or left out for each reason."""
    tally = Counter[str]()
    copies = defaultdict(list)
    for comment in comments:
        public = without_private(comment.text, insults)
        tidy = replace(comment, text=without_repeats(public))
        tally["had private details removed"] += public != comment.text
        tally["had repeats cut"] += len(tidy.text.split()) < len(public.split())
        words = tidy.words
        if not any(map(str.isalpha, tidy.text)):
            tally["left out for having no words"] += 1
        elif len(words) > longest or len(tidy.text) > longest * CHARACTERS_PER_WORD:
            tally["left out as too long"] += 1
        else:
            copies[" ".join(words).casefold()].append(tidy)

    agreeing = [same for same in copies.values() if len({comment.label for comment in same}) == 1]
    unique = [same[0] for same in agreeing]
    tally["left out as duplicates"] = sum(map(len, copies.values())) - len(unique)
    kept = _intelligible(unique, lambda word: word in insults or in_dictionary(word))
    tally["left out for unknown words"] = len(unique) - len(kept)
    return kept, {reason: count for reason, count in tally.items() if count}


def without_private(text: str, insults: Collection[str]) -> str:
    def blank(match: re.Match[str]) -> str:
        if match["ipv6"] and not _is_ipv6(match[0]):  # a time of day
            return match[0]
        head = match[0].lower().partition(".")[0]  # as in "@sshole", "@idiot" and "b@stard.go away"
        readings = (head.replace("@", "a"), head.removeprefix("@")) if "@" in head else ()
        return match[0] if any(word in insults for word in readings) else " "

    return PRIVATE.sub(blank, text)


def _is_ipv6(text: str) -> bool:
    try:
        ipaddress.IPv6Address(text)
    except ValueError:
        return False
    return any(map(str.isdigit, text))  # "bad::face" is a valid address


def without_repeats(text: str) -> str:
    """Keep one copy of a phrase that comes three or more times in a row. White space becomes single spaces."""
    tokens = text.split()
    keys = [token.casefold().strip(string.punctuation) for token in tokens]
    kept, start = [], 0
    while start < len(tokens):
        length, end = _run(keys, start)
        kept += tokens[start : start + length]
        start = end
    return " ".join(kept)


def _run(keys: list[str], start: int) -> tuple[int, int]:
    """The length of the phrase that repeats from `start`, and where its copies end. Else one word, and its end."""
    for length in range(1, min(LONGEST_REPEAT, (len(keys) - start) // 3) + 1):
        end = start + length
        while end < len(keys) and keys[end] == keys[end - length]:
            end += 1
        if (copies := (end - start) // length) >= 3:
            return length, start + copies * length
    return 1, start + 1


def _intelligible(comments: list[Comment], in_dictionary: Callable[[str], bool]) -> list[Comment]:
    """A word that two comments use is known too: that is how a site's own names and slang get in."""
    uses = Counter(word for comment in comments for word in set(comment.words))
    unknown = {word for word, n in uses.items() if n == 1 and not word.isdigit() and not in_dictionary(word)}
    return [
        comment
        for comment in comments
        if sum(word in unknown for word in comment.words) <= MOST_UNKNOWN * len(comment.words)
    ]
