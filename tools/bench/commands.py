"""The other ways in, `predict` on a file and `serve`, against `Detector.score` on the same texts."""

import os
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from minicontiguard.serve.access import KEY_VARIABLE
from tools.bench.process import predict
from tools.bench.scoring import our_seconds
from tools.bench.setup import Row, Setup
from tools.bench.texts import CHAT, GAME_CHAT, TIMED
from tools.bench.timing import figure, in_turns, rates, seconds
from tools.load import send_each
from tools.soak import launched

CLIENTS = 32


def predict_rows(setup: Setup) -> Iterator[Row]:
    """Each runs once. `predict` also finds the spans and the finer labels, and starts workers if the job is long."""
    texts = [text for kind in (*TIMED, GAME_CHAT) for text in setup.texts(kind)]
    one, whole = (predict([sys.executable], setup.model, some) for some in (texts[:1], texts))
    ours, theirs = len(texts) / whole.seconds, len(texts) / seconds(setup.detector().score, texts)
    measure = f"`predict` on a file of {len(texts):,} texts of all kinds, start-up included, against `Detector.score`"
    yield Row(measure, f"{figure(ours)} texts/s", f"{figure(theirs)} texts/s", f"{figure(ours / theirs)}×")
    memories = f"{whole.megabytes:.0f} MB", f"{one.megabytes:.0f} MB", f"{figure(whole.megabytes / one.megabytes)}×"
    yield Row("`predict`: the peak memory of its largest process, on that file against one text", *memories)


def serving_seconds(setup: Setup) -> float:
    """A new server each time, as it would remember the texts' words."""
    os.environ.pop(KEY_VARIABLE, None)
    with tempfile.TemporaryDirectory() as scratch, launched(str(setup.model), 0, Path(scratch, "log")) as (port, _):
        send_each(port, setup.warm_up(CHAT), CLIENTS)
        return send_each(port, setup.texts(CHAT), CLIENTS).seconds


def serve_rows(setup: Setup) -> Iterator[Row]:
    texts = setup.texts(CHAT)
    times = in_turns([partial(serving_seconds, setup), partial(our_seconds, setup, CHAT, texts)], setup.sizes.rounds)
    measure = f"`serve` with {CLIENTS} clients that send a chat line each, against `Detector.score` on all at once"
    yield Row(measure, *rates(len(texts), *times), "0.5×")
