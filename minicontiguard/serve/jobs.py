"""Answering several requests with one call of the detector."""

import logging
import traceback
from collections.abc import Callable, Sequence
from typing import NamedTuple

from minicontiguard.detector import Assessment, Detector
from minicontiguard.serve.messages import Question, Refusal, Reply

log = logging.getLogger(__package__)


class Job(NamedTuple):
    """A request that needs the model. It is parsed where it is scored, since parsing a long one takes time too."""

    parse: Callable[[bytes, Detector], Question]
    body: bytes


class Verdict(NamedTuple):
    """What the metrics keep of an assessment."""

    score: float
    flagged: bool
    readable: bool


class Answers(NamedTuple):
    outcomes: list[Reply | Refusal]  # one for each job
    verdicts: list[Verdict]  # one for each text


def answer_together(jobs: Sequence[Job], detector: Detector) -> Answers:
    parsed = [parse(job, detector) for job in jobs]
    texts = [text for each in parsed if not isinstance(each, Refusal) for text in each.texts]
    distinct = list(dict.fromkeys(texts))
    found = dict(zip(distinct, detector.assess(distinct), strict=True))
    outcomes = [each if isinstance(each, Refusal) else each.answer(found, detector) for each in parsed]
    return Answers(outcomes, [verdict(found[text], detector.threshold) for text in texts])


def parse(job: Job, detector: Detector) -> Question | Refusal:
    try:
        return job.parse(job.body, detector)
    except Refusal as refusal:
        return refusal


def verdict(found: Assessment, threshold: float) -> Verdict:
    return Verdict(found.score, found.score >= threshold, found.readable)


def as_refusal(error: Exception) -> Refusal:
    """An error that nobody expected is logged, without its message, which may quote the text."""
    if isinstance(error, Refusal):
        return error
    log.error("%s at\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
    return Refusal("the server failed, and nothing was assessed; see its log", 500, "INTERNAL")
