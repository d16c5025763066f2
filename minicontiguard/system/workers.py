"""Sharing a stream of work among processes, in order and with level memory.

The processes are fresh interpreters that talk through pipes. multiprocessing would either fork a process that has
threads, or import the caller's script again.
"""

import os
import pickle
import queue
import subprocess
import sys
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from itertools import chain
from typing import IO, Any, TypeVar, cast

from minicontiguard.errors import UserError

START_UP = 2.0  # seconds: about what it costs to start workers, so a shorter job is not worth it
MOST_BY_DEFAULT = 16
MOST = 256
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "TOKENIZERS_PARALLELISM": "false"}
COMMAND = "from minicontiguard.system.workers import serve; serve()"

Item = TypeVar("Item")
Result = TypeVar("Result")


def parallel_map(
    function: Callable[[Item], Result], items: Iterable[Item], workers: int | None
) -> Iterator[tuple[Item, Result]]:
    """Each item with its result. With None for `workers`, a job that turns out long goes on in one for each core."""
    if workers is not None and not 1 <= workers <= MOST:
        raise UserError(f"the number of workers is {workers}; choose from 1 to {MOST}")
    count = workers or min(cores(), MOST_BY_DEFAULT)
    patience = float("inf") if count == 1 else 0.0 if workers else START_UP
    items, spent = iter(items), 0.0
    for item in items:
        if spent >= patience:
            yield from in_workers(function, chain([item], items), count)
            return
        started = time.monotonic()
        result = function(item)
        spent += time.monotonic() - started
        yield item, result


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_workers(function: Callable[[Item], Result], items: Iterable[Item], count: int) -> Iterator[tuple[Item, Result]]:
    idle: queue.SimpleQueue[Worker] = queue.SimpleQueue()
    pending: deque[tuple[Item, Future[Result]]] = deque()

    def run(item: Item) -> Result:
        worker = idle.get()
        try:
            return cast(Result, worker.call(item))
        finally:
            idle.put(worker)

    with ThreadPoolExecutor(count) as threads, ExitStack() as stack:
        pickled = pickle.dumps(function)
        for _ in range(count):
            idle.put(worker := Worker(pickled))
            stack.callback(worker.stop)
        for item in items:
            pending.append((item, threads.submit(run, item)))
            if len(pending) > 2 * count:
                done, future = pending.popleft()
                yield done, future.result()
        for done, future in pending:
            yield done, future.result()


class Worker:
    def __init__(self, pickled_function: bytes) -> None:
        environment = os.environ | ONE_THREAD | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", COMMAND],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=environment,
            start_new_session=True,  # keeps Ctrl-C away, at which one that is starting prints a traceback
        )
        self.requests, self.replies = cast(IO[bytes], self.process.stdin), cast(IO[bytes], self.process.stdout)
        self.unsent = pickled_function  # it goes with the first item, so that all workers start up at once

    def call(self, item: object) -> Any:
        try:
            self.requests.write(self.unsent + pickle.dumps(item))
            self.requests.flush()
            self.unsent = b""
            result = pickle.load(self.replies)
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            raise UserError("a worker process died, perhaps for lack of memory; use fewer workers") from None
        if isinstance(result, Exception):
            raise result
        return result

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()
        with suppress(OSError):
            self.requests.close()
        self.replies.close()


def serve() -> None:
    """A worker's life: read a function, then answer each item until the pipe closes, even within a pickle."""
    requests, replies = sys.stdin.buffer, sys.stdout.buffer
    sys.stdout = sys.stderr
    with suppress(EOFError, pickle.UnpicklingError, BrokenPipeError, KeyboardInterrupt):
        function = pickle.load(requests)
        while True:
            item = pickle.load(requests)
            try:
                result = function(item)
            except Exception as error:  # the caller raises it
                result = error
            pickle.dump(result, replies)
            replies.flush()
