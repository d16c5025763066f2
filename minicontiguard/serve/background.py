"""Keeping long work out of the way of short requests.

Long requests get a process of their own. A thread would not do: the tokenizer holds the interpreter's lock for as long
as a megabyte takes, and a short request has to win that lock back after each of the network's operations.
"""

import os
import pickle
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from minicontiguard.detector import Detector
from minicontiguard.errors import UserError
from minicontiguard.serve.jobs import Answers, Job, answer_together, as_refusal
from minicontiguard.system.workers import Worker

NICENESS = 10  # above the server's own
SWITCH_INTERVAL = 1e-4  # seconds


class BackgroundProcess:
    """For one thread to use. It starts with the first long request, and again for a new model or if it has died."""

    def __init__(self) -> None:
        self.busy = False
        self._worker: Worker | None = None
        self._detector: Detector | None = None  # the one that the worker holds

    def answer(self, jobs: Sequence[Job], detector: Detector) -> Answers:
        self.busy = True
        try:
            return self._worker_with(detector).call(jobs)
        except UserError:  # it died
            self.close()
            raise
        finally:
            self.busy = False

    def _worker_with(self, detector: Detector) -> Worker:
        if self._worker is None or self._worker.process.poll() is not None or detector is not self._detector:
            self.close()
            self._worker = Worker(pickle.dumps(partial(answer_in_worker, detector)))
            self._detector = detector
            lower_priority(self._worker.process.pid)
        return self._worker

    def close(self) -> None:
        if self._worker:
            self._worker.stop()
        self._worker = self._detector = None


def answer_in_worker(detector: Detector, jobs: Sequence[Job]) -> Answers:
    for stop in (signal.SIGINT, signal.SIGTERM):  # these reach us too, while the server finishes the requests in hand
        signal.signal(stop, signal.SIG_IGN)
    try:
        return answer_together(jobs, detector)
    except Exception as error:  # logged here, where its traceback is
        raise as_refusal(error) from None


def lower_priority(pid: int) -> None:
    if hasattr(os, "setpriority"):
        os.setpriority(os.PRIO_PROCESS, pid, os.getpriority(os.PRIO_PROCESS, 0) + NICENESS)


@contextmanager
def half_the_threads() -> Iterator[None]:
    """Torch's threads wait for each other at every operation, so one that has to share its core stalls them all."""
    torch = sys.modules.get("torch")
    if torch is None:
        yield
        return
    usual = torch.get_num_threads()
    torch.set_num_threads(max(1, usual // 2))
    try:
        yield
    finally:
        torch.set_num_threads(usual)


@contextmanager
def frequent_thread_switches() -> Iterator[None]:
    """Scoring gives up the interpreter's lock at every tensor operation. By default, each would then wait 5 ms."""
    usual = sys.getswitchinterval()
    sys.setswitchinterval(SWITCH_INTERVAL)
    try:
        yield
    finally:
        sys.setswitchinterval(usual)
