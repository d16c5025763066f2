import math
import os
from itertools import count, islice

import pytest

from minicontiguard import UserError
from minicontiguard.system import workers
from minicontiguard.system.workers import parallel_map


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
