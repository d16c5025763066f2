"""Keeping common disguises out of the lexicon: "fcuk" is frequent in real comments, and is still no word."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence, Set

from minicontiguard.restore.restorer import Restorer
from minicontiguard.restore.tricks import NONE

MOST_USES = 20  # of each word, that are looked at


def disguises(words: Set[str], comments: Sequence[str], judge: Restorer) -> set[str]:
    """Those of some new `words` that a restorer which lacks them reads as swear words in most of their comments."""
    waiting = {word for word in words if may_hide_a_swear_word(judge, word)}
    uses, revealed = Counter[str](), Counter[str]()
    for comment in dict.fromkeys(comments) if waiting else ():
        if present := waiting.intersection(judge.lexicon.word.findall(comment.lower())):
            uses.update(present)
            revealed.update(present.intersection(read_as_swear_words(judge, comment)))
            waiting -= {word for word in present if uses[word] == MOST_USES}
    return {word for word in revealed if revealed[word] > uses[word] / 2}


def may_hide_a_swear_word(judge: Restorer, word: str) -> bool:
    readings = judge.interpreter.interpretation(judge.parser.chunks[word], NONE, thorough=True).readings
    return any(has_swear_word(judge, reading.words) for reading in readings)


def read_as_swear_words(judge: Restorer, comment: str) -> Iterator[str]:
    find_words = judge.lexicon.word.findall
    for start, end, meant in judge.restore(comment).edits:
        if has_swear_word(judge, find_words(meant.lower())):
            yield from find_words(comment[start:end].lower())


def has_swear_word(judge: Restorer, words: Iterable[str]) -> bool:
    return not judge.interpreter.abuse.censored.isdisjoint(words)
