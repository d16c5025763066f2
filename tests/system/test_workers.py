import math
import os
import pickle
from itertools import count, islice

import pytest

from minicontiguard import UserError
from minicontiguard.system import workers
from minicontiguard.system.workers import Worker, parallel_map


def test_results_keep_their_order_and_an_endless_stream_is_read_only_a_little_ahead():
    numbers = count()
    assert list(islice(parallel_map(math.factorial, numbers, 2), 30)) == [(n, math.factorial(n)) for n in range(30)]
    assert next(numbers) < 40


def test_by_default_only_a_long_job_leaves_this_process(monkeypatch):
    def processes():
        return {pid for _, pid in parallel_map(eval, ["__import__('os').getpid()"] * 8, None)}

    monkeypatch.setattr(workers, "cores", lambda: 2)
    assert processes() == {os.getpid()}
    monkeypatch.setattr(workers, "START_UP", 1e-9)
    assert {os.getpid()} < processes()


def test_a_workers_error_or_death_reaches_the_caller():
    with pytest.raises(ValueError, match="negative"):
        list(parallel_map(math.factorial, [1, -1], 2))
    with pytest.raises(UserError, match="died"):
        list(parallel_map(os._exit, [1], 2))
    with pytest.raises(UserError, match="workers"):
        list(parallel_map(abs, [1], 0))


def test_a_worker_whose_parent_dies_while_sending_ends_quietly(capfd):
    pickled = pickle.dumps(bytes(100_000))
    worker = Worker(pickled)
    worker.requests.write(pickled[:50_000])
    worker.requests.close()
    assert worker.process.wait() == 0
    worker.stop()
    assert capfd.readouterr().err == ""


@pytest.mark.skipif(os.name != "posix", reason="it needs process groups")
def test_the_terminals_ctrl_c_does_not_reach_a_worker():
    [(_, group)] = parallel_map(os.getpgid, [0], 2)
    assert group != os.getpgid(0)
