"""The rows under review, each with what the detector made of it."""

import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from minicontiguard.data.tables import Row
from minicontiguard.detector import Detector
from minicontiguard.reader import batched
from minicontiguard.system.terminal import Progress
from minicontiguard.system.workers import parallel_map


class Verdict(NamedTuple):
    score: float
    flagged: bool
    restored: str
    unread: str  # the passages that the restorer could not read, as they were written


@dataclass(slots=True, eq=False)
class Comment:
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


def assessed(rows: Sequence[Row], detector: Detector, workers: int | None, scored: bool) -> list[Comment]:
    """Rows that are not `scored` are only restored, and so reach neither the network nor an LLM."""
    texts = list(dict.fromkeys(row.text for row in rows))
    verdicts: dict[str, Verdict] = {}
    workers = 1 if detector.enricher else workers  # which stays in this process
    progress = Progress(len(texts))
    for some, found in parallel_map(partial(verdicts_on, detector, scored), batched(texts), workers):
        verdicts.update(zip(some, found, strict=True))
        progress.update(len(verdicts), "scoring" if scored else "reading")
    return [Comment(row, verdicts[row.text]) for row in rows]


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
