"""Jobs that wait for the model, and the order and batches in which they get it."""

import asyncio
import heapq
import itertools
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

from minicontiguard.serve.jobs import Job, as_refusal
from minicontiguard.serve.messages import Refusal, Reply

BATCH_BYTES = 4096  # of request bodies: enough for dozens of chat lines, and scored in hundredths of a second
YIELDING = 2e-4  # seconds for each byte of its body, for which a job lets shorter ones that come later go first

Outcome = Reply | Refusal


class Waiting(NamedTuple):
    due: float
    number: int  # breaks ties
    job: Job
    outcome: Future[Outcome] | asyncio.Future[Outcome]


class Backlog:
    """Nothing waits for a batch to fill: a batch is what arrived while the previous one was being scored."""

    def __init__(self, answer: Callable[[Sequence[Job]], list[Outcome]]) -> None:
        self._answer = answer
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
            heapq.heappush(self._heap, Waiting(due, next(self._numbers), job, outcome))

    def answer_next_batch(self) -> None:
        if batch := self._take_batch():
            outcomes = self._answer_or_isolate([waiting.job for waiting in batch])
            for waiting, outcome in zip(batch, outcomes, strict=True):
                waiting.outcome.set_result(outcome)

    def _take_batch(self) -> list[Waiting]:
        batch: list[Waiting] = []
        size = 0
        with self._lock:
            while self._heap:
                size += len(self._heap[0].job.body)
                if batch and size > BATCH_BYTES:
                    break
                batch.append(heapq.heappop(self._heap))
        return batch

    def _answer_or_isolate(self, jobs: Sequence[Job]) -> list[Outcome]:
        """If a batch fails, its jobs are tried one by one, so that one client's text cannot fail another's request."""
        try:
            return self._answer(jobs)
        except Exception as error:
            if len(jobs) == 1:
                return [as_refusal(error)]
        return [self._answer_or_isolate([job])[0] for job in jobs]
