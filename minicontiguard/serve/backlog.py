"""Requests that wait for the model: the order, the batches and the threads in which they get it."""

import asyncio
import heapq
import itertools
import logging
import math
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, InvalidStateError, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from minicontiguard.detector import Assessment, Detector
from minicontiguard.network.architecture import Answer, Engine
from minicontiguard.network.early_exit import EarlyExit
from minicontiguard.network.windows import Window
from minicontiguard.serve.messages import ParsedRequest, Rejection, Reply

log = logging.getLogger(__package__)

BATCH_BYTES = 4096  # of request bodies: enough for dozens of chat lines, and scored in hundredths of a second
YIELDING = 2e-4  # seconds for each byte of its body, for which a job lets shorter ones that come later go first


class Job(NamedTuple):
    """A request that needs the model. It is parsed where it is scored, since parsing a long one takes time too."""

    parse: Callable[[bytes, Detector], ParsedRequest]
    body: bytes


class CountedVerdict(NamedTuple):
    """What the metrics keep of an assessment."""

    score: float
    flagged: bool
    readable: bool


class Answers(NamedTuple):
    outcomes: list[Reply | Rejection]  # one for each job
    verdicts: list[CountedVerdict]  # one for each text


def answer_together(jobs: Sequence[Job], detector: Detector) -> Answers:
    parsed = [parse(job, detector) for job in jobs]
    texts = [text for each in parsed if not isinstance(each, Rejection) for text in each.texts]
    distinct = list(dict.fromkeys(texts))
    found = dict(zip(distinct, detector.assess(distinct), strict=True))
    outcomes = [each if isinstance(each, Rejection) else each.answer(found, detector) for each in parsed]
    return Answers(outcomes, [verdict(found[text], detector.threshold) for text in texts])


def parse(job: Job, detector: Detector) -> ParsedRequest | Rejection:
    try:
        return job.parse(job.body, detector)
    except Rejection as rejection:
        return rejection


def verdict(found: Assessment, threshold: float) -> CountedVerdict:
    return CountedVerdict(found.score, found.score >= threshold, found.readable)


def as_rejection(error: Exception) -> Rejection:
    """An error that nobody expected is logged, without its message, which may quote the text."""
    if isinstance(error, Rejection):
        return error
    log.error("%s at\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
    return Rejection("the server failed, and nothing was assessed; see its log", 500, "INTERNAL")


Outcome = Reply | Rejection
Answerer = Callable[[Sequence[Job], Callable[[], bool]], list[Outcome]]  # it can ask whether all have been abandoned


class Waiting(NamedTuple):
    due: float
    number: int  # breaks ties
    job: Job
    outcome: Future[Outcome] | asyncio.Future[Outcome]


class Backlog:
    """Nothing waits for a batch to fill: a batch is what arrived while the previous one was being scored.

    To abandon a job, cancel its outcome.
    """

    def __init__(self, answer: Answerer, most_jobs: float = math.inf, most_bytes: float = math.inf) -> None:
        self.busy = False
        self._answer, self._most_jobs, self._most_bytes = answer, most_jobs, most_bytes
        self._heap: list[Waiting] = []
        self._numbers = itertools.count()
        self._lock = threading.Lock()
        self._thread = ThreadPoolExecutor(1)  # it starts with the first `submit`, and so after gunicorn has forked

    def __len__(self) -> int:
        return len(self._heap)

    def submit(self, job: Job) -> Future[Outcome]:
        """Have the backlog's own thread answer a job."""
        outcome: Future[Outcome] = Future()
        self.add(job, outcome)
        self._thread.submit(self.answer_next_batch)
        return outcome

    def add(self, job: Job, outcome: Future[Outcome] | asyncio.Future[Outcome]) -> None:
        """Queue a job, for a caller that will call `answer_next_batch` itself."""
        due = time.monotonic() + YIELDING * len(job.body)
        with self._lock:
            self._drop_abandoned()
            size = len(job.body) + sum(len(waiting.job.body) for waiting in self._heap)
            if len(self._heap) >= self._most_jobs or size > self._most_bytes:
                raise Rejection(
                    "too many long requests are waiting, and nothing was assessed; try again", 503, "UNAVAILABLE"
                )
            heapq.heappush(self._heap, Waiting(due, next(self._numbers), job, outcome))

    def answer_next_batch(self) -> None:
        if not (batch := self._take_batch()):
            return
        self.busy = True
        outcomes = self._answer_or_isolate(batch)
        self.busy = False
        for waiting, outcome in zip(batch, outcomes, strict=True):
            with suppress(InvalidStateError, asyncio.InvalidStateError):  # it was abandoned in the meantime
                waiting.outcome.set_result(outcome)

    def _drop_abandoned(self) -> None:
        self._heap = [waiting for waiting in self._heap if not waiting.outcome.cancelled()]
        heapq.heapify(self._heap)

    def _take_batch(self) -> list[Waiting]:
        batch: list[Waiting] = []
        size = 0
        with self._lock:
            self._drop_abandoned()
            while self._heap:
                size += len(self._heap[0].job.body)
                if batch and size > BATCH_BYTES:
                    break
                batch.append(heapq.heappop(self._heap))
        return batch

    def _answer_or_isolate(self, batch: Sequence[Waiting]) -> list[Outcome]:
        """If a batch fails, its jobs are tried one by one, so that one client's text cannot fail another's request."""

        def is_abandoned() -> bool:
            return all(waiting.outcome.cancelled() for waiting in batch)

        try:
            return self._answer([waiting.job for waiting in batch], is_abandoned)
        except Exception as error:
            if len(batch) == 1:
                return [as_rejection(error)]
        return [self._answer_or_isolate([waiting])[0] for waiting in batch]


# Long requests are scored in threads of their own, with the same model. This keeps them out of the short ones' way

SWITCH_INTERVAL = 1e-4  # seconds


class Cores:
    """Make it once the model is loaded, and so torch too if it is used."""

    def __init__(self) -> None:
        # Scoring gives up the interpreter's lock at every tensor operation. By default, each would then wait 5 ms.
        sys.setswitchinterval(SWITCH_INTERVAL)
        self._torch = sys.modules.get("torch")
        self._count = self._torch.get_num_threads() if self._torch else 1

    def use(self, shared: bool) -> None:
        """Take all or half for this thread. Torch's threads wait for each other, so one on a busy core stalls them."""
        wanted = max(1, self._count // 2) if shared else self._count
        if self._torch and self._torch.get_num_threads() != wanted:
            self._torch.set_num_threads(wanted)


@dataclass(frozen=True)
class Interruptible(Engine):
    """An engine that gives up once nobody waits for its answer."""

    engine: Engine
    is_abandoned: Callable[[], bool]

    def answers(self, windows: Sequence[Window], early_exit: EarlyExit | None) -> Iterator[Answer]:
        for answer in self.engine.answers(windows, early_exit):
            if self.is_abandoned():
                raise Rejection("the client has hung up")
            yield answer
