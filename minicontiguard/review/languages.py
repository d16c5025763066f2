"""Telling a cipher, which a lesson can teach, from another language, which it cannot."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence

from minicontiguard.network.languages import Identifier
from minicontiguard.restore import Restorer
from minicontiguard.restore.ciphers import CipherFinder
from minicontiguard.review.comments import Comment
from minicontiguard.review.signs import MOST_CHARACTERS

ANY_LANGUAGE = ["mul"]  # ISO 639's code for many. An identifier that is given a code that it lacks finds only ciphers


def without_other_languages(
    comments: Sequence[Comment], restorer: Restorer | None
) -> tuple[list[Comment], list[Comment]]:
    """The comments that are not mostly in another language, with their `cipher` set, and those that are."""
    unread = [comment for comment in comments if comment.verdict.unread]
    if restorer and unread:
        for comment in in_cipher(unread, restorer):
            comment.cipher = script_of(comment)
    foreign = list(filter(is_foreign, unread))
    return [comment for comment in comments if not is_foreign(comment)], foreign


def is_foreign(comment: Comment) -> bool:
    return not comment.cipher and 2 * len(comment.verdict.unread) > len(comment.row.text)


def in_cipher(comments: Sequence[Comment], restorer: Restorer) -> list[Comment]:
    """The identifier takes English in Georgian letters for Georgian, so each script is also tried as a cipher."""
    identifier = Identifier(restorer.languages.identifier, ANY_LANGUAGE, known=())
    passages = identifier.unread([comment.verdict.unread.split() for comment in comments])
    found, by_script = [], defaultdict(list)
    for comment, in_no_language in zip(comments, passages, strict=True):
        if in_no_language:
            found.append(comment)
        else:
            by_script[script_of(comment)].append(comment)

    finder = CipherFinder(restorer)
    for own in by_script.values():
        tables = finder.with_new_tables([(comment.verdict.unread, None) for comment in own])
        if len(tables) > len(restorer.alphabets.learnt):
            found += own
    return found


def script_of(comment: Comment) -> str:
    """The alphabet that most of what is unread is in, as Unicode's names have it: "Runic", "Latin"."""
    characters = [char for char in comment.verdict.unread[:MOST_CHARACTERS] if char.isalpha() or not char.isascii()]
    names = Counter(unicodedata.name(char, "other").split()[0] if char.isalpha() else "other" for char in characters)
    return max(names, key=names.__getitem__, default="other").title()
