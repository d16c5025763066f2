"""The rows under review: what the detector made of each, and which of them are copies, ciphers or foreign."""

import math
import random
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from minicontiguard.data.tables import Row
from minicontiguard.detector import Detector
from minicontiguard.network.languages import Identifier
from minicontiguard.reader import batched
from minicontiguard.restore import Restorer
from minicontiguard.restore.ciphers import CipherFinder
from minicontiguard.scripts import spaced_out
from minicontiguard.system.terminal import Progress
from minicontiguard.system.workers import parallel_map

LIKENESS = 0.7  # the share of their words that two near-copies have in common (Jaccard's index)
COMPARED = 20  # the latest groups that have a given word. This keeps the time linear
VARYING = re.compile(r"@\w+|\S+://\S+|\d+")  # handles, links and numbers
PUNCTUATION = ".,!?;:\"'()[]*~"

MOST_WORDS, MOST_CHARACTERS = 300, 3000  # that are read of one comment
ANY_LANGUAGE = ["mul"]  # ISO 639's code for many. An identifier that is given a code that it lacks finds only ciphers


class Verdict(NamedTuple):
    score: float
    flagged: bool
    restored: str
    unread: str  # the passages that the restorer could not read, as they were written


@dataclass(slots=True, eq=False)
class ScoredComment:
    row: Row
    verdict: Verdict
    copies: int = 1  # the rows that it stands for, itself among them
    cipher: str = ""  # the script of its unread passages, if they are in no language


def sampled(rows: Iterable[Row], most: int, rng: random.Random) -> tuple[list[Row], int]:
    """At most that many rows with a text, each as likely as any other (reservoir sampling), and their total."""
    kept: list[Row] = []
    total = 0
    with_text = (row for row in rows if row.text.strip())
    for total, row in enumerate(with_text, 1):
        if len(kept) < most:
            kept.append(row)
        elif (place := rng.randrange(total)) < most:
            kept[place] = row
    return sorted(kept, key=lambda row: row.number), total


def assessed(rows: Sequence[Row], detector: Detector, workers: int | None, scored: bool) -> list[ScoredComment]:
    """Rows that are not `scored` are only restored, and so reach neither the network nor an LLM."""
    texts = list(dict.fromkeys(row.text for row in rows))
    verdicts: dict[str, Verdict] = {}
    workers = 1 if detector.enricher else workers  # which stays in this process
    progress = Progress(len(texts))
    for some, found in parallel_map(partial(verdicts_on, detector, scored), batched(texts), workers):
        verdicts.update(zip(some, found, strict=True))
        progress.update(len(verdicts), "scoring" if scored else "reading")
    return [ScoredComment(row, verdicts[row.text]) for row in rows]


def verdicts_on(detector: Detector, scored: bool, texts: Sequence[str]) -> list[Verdict]:
    readings = detector.reader.read_all(texts)
    scores = [0.0] * len(texts)
    if scored:
        scores = [assessment.score for assessment in detector.assess_readings(texts, readings, finer=False)]
    verdicts = []
    for text, (restoration, *_), score in zip(texts, readings, scores, strict=True):
        unread = " ".join(text[slice(*restoration.origin(start, end))] for start, end in restoration.unread)
        verdicts.append(Verdict(score, score >= detector.threshold, restoration.text, unread))
    return verdicts


# Near-copies. A flood of one message takes one place in the queue, and makes no pattern


def without_copies(comments: Sequence[ScoredComment]) -> list[ScoredComment]:
    """The first of each group, with the group's size as its `copies`. Texts with different verdicts stay apart."""
    word_sets = [words_of(f"{comment.verdict.restored} {comment.verdict.unread}") for comment in comments]
    uses = Counter(word for words in word_sets for word in words)
    firsts = []
    groups_with: dict[str, list[tuple[ScoredComment, frozenset[str]]]] = defaultdict(list)
    for comment, words in zip(comments, word_sets, strict=True):
        # Two sets that are alike enough must share one of their rarest few words (Chaudhuri et al.'s prefix filter).
        spare = len(words) - math.ceil(LIKENESS * len(words))
        rarest = sorted(words, key=lambda word: (uses[word], word))[: spare + 1]
        candidates = (group for word in rarest for group in groups_with[word][-COMPARED:])
        for first, its_words in candidates:
            if first.verdict.flagged == comment.verdict.flagged and are_alike(words, its_words):
                first.copies += 1
                break
        else:
            firsts.append(comment)
            for word in rarest:
                groups_with[word].append((comment, words))
    return firsts


def words_of(text: str) -> frozenset[str]:
    chunks = VARYING.sub("0", spaced_out(text.lower())).split()
    return frozenset(chunk.strip(PUNCTUATION) or chunk[0] for chunk in chunks or " ")


def are_alike(first: frozenset[str], second: frozenset[str]) -> bool:
    shared = len(first & second)
    return shared >= LIKENESS * (len(first) + len(second) - shared)


# Telling a cipher, which a lesson can teach, from another language, which it cannot


def without_other_languages(
    comments: Sequence[ScoredComment], restorer: Restorer | None
) -> tuple[list[ScoredComment], list[ScoredComment]]:
    """The comments that are not mostly in another language, with their `cipher` set, and those that are."""
    unread = [comment for comment in comments if comment.verdict.unread]
    if restorer and unread:
        for comment in in_cipher(unread, restorer):
            comment.cipher = script_of(comment)
    foreign = list(filter(is_foreign, unread))
    return [comment for comment in comments if not is_foreign(comment)], foreign


def is_foreign(comment: ScoredComment) -> bool:
    return not comment.cipher and 2 * len(comment.verdict.unread) > len(comment.row.text)


def in_cipher(comments: Sequence[ScoredComment], restorer: Restorer) -> list[ScoredComment]:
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


def script_of(comment: ScoredComment) -> str:
    """The alphabet that most of what is unread is in, as Unicode's names have it: "Runic", "Latin"."""
    characters = [char for char in comment.verdict.unread[:MOST_CHARACTERS] if char.isalpha() or not char.isascii()]
    names = Counter(unicodedata.name(char, "other").split()[0] if char.isalpha() else "other" for char in characters)
    return max(names, key=names.__getitem__, default="other").title()
