"""Where the time of `Detector.score` goes."""

import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any
from unittest.mock import patch

from minicontiguard import Detector
from minicontiguard.reader import Reader
from tools.bench.setup import Row, Setup
from tools.bench.texts import TIMED
from tools.bench.timing import seconds


def seconds_by_stage(detector: Detector, texts: Sequence[str]) -> dict[str, float]:
    spent = dict.fromkeys(["restore", "cut", "network"], 0.0)

    def timed(stage: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any, **options: Any) -> Any:
            started = time.perf_counter()
            result = function(*arguments, **options)
            spent[stage] += time.perf_counter() - started
            return result

        return call

    with (
        patch.object(Reader, "restore_all", timed("restore", Reader.restore_all)),
        patch.object(Reader, "cut", timed("cut", Reader.cut)),
        patch.object(Detector, "encode", timed("network", Detector.encode)),
    ):
        total = seconds(detector.score, texts)
    return spent | {"the rest": total - sum(spent.values())}


def rows(setup: Setup) -> Iterator[Row]:
    for kind in TIMED:
        spent = seconds_by_stage(setup.detector(kind), setup.texts(kind))
        shares = [f"{stage} {taken / sum(spent.values()):.0%}" for stage, taken in spent.items()]
        yield Row(f"Shares of the time, {kind}", ", ".join(shares))
