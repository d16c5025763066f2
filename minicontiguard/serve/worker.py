"""A second process, of low priority, for long requests.

A thread would not do. The tokenizer holds the interpreter's lock for as long as a megabyte takes, and a short request
has to win that lock back after each of the network's operations.
"""

import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import IO

from minicontiguard.detector import Detector
from minicontiguard.serve.jobs import Answers, Job, answer_together, as_refusal
from minicontiguard.serve.messages import Refusal

NICENESS = 10
# Not `multiprocessing`: a fork is unsafe among threads, and a spawn would run the host program's main module again.
COMMAND = [sys.executable, "-P", "-c", f"from {__name__} import main; main()"]


class Worker:
    """For one thread to use. The process starts with the first long request, and again if it has died."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._detector: Detector | None = None  # the one that the process holds

    def answer(self, jobs: Sequence[Job], detector: Detector) -> Answers:
        if self._process is None or self._process.poll() is not None:
            self.close()
            environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
            self._process = subprocess.Popen(COMMAND, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment)
        assert self._process.stdin and self._process.stdout
        try:
            send((jobs, None if detector is self._detector else detector), self._process.stdin)
            answers = pickle.load(self._process.stdout)
        except Exception:
            self.close()
            raise
        self._detector = detector
        if isinstance(answers, Refusal):
            raise answers
        return answers

    def close(self) -> None:
        if self._process:
            with suppress(BrokenPipeError), self._process:  # leaving the block closes the pipes, and waits
                self._process.kill()
        self._process = self._detector = None


def send(message: object, pipe: IO[bytes]) -> None:
    pickle.dump(message, pipe)
    pipe.flush()


def main() -> None:
    """Answer jobs until the server closes the pipe."""
    for stop in (signal.SIGINT, signal.SIGTERM):  # these reach us too, while the server finishes the requests in hand
        signal.signal(stop, signal.SIG_IGN)
    if hasattr(os, "nice"):
        os.nice(NICENESS)
    to_server = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # so that nothing a library prints lands among the answers

    with suppress(EOFError, BrokenPipeError):
        while True:
            jobs, new_detector = pickle.load(sys.stdin.buffer)
            if new_detector:
                detector = new_detector
            try:
                answers: Answers | Refusal = answer_together(jobs, detector)
            except Exception as error:
                answers = as_refusal(error)
            send(answers, to_server)
