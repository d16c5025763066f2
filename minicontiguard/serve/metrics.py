"""Counts of what the server has done, in Prometheus's text format. Nothing that a client wrote is in them."""

import os
import threading
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate

from minicontiguard.serve.backlog import CountedVerdict
from minicontiguard.serve.messages import Reply

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"
SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0)
SCORES = (0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)

Labels = tuple[object, ...]  # their values, in the order of a metric's `label_names`
Sample = tuple[str, dict[str, object], float]  # a suffix to the metric's name, the labels and the value


class Total:
    kind = "counter"

    def __init__(self, name: str, meaning: str, *label_names: str) -> None:
        self.name, self.meaning, self.label_names = name, meaning, label_names
        self.counts: Counter[Labels] = Counter()

    def samples(self) -> Iterator[Sample]:
        for labels, count in self.counts.items():
            yield "", dict(zip(self.label_names, labels, strict=True)), count


class Histogram:
    kind = "histogram"

    def __init__(self, name: str, meaning: str, bounds: Sequence[float], *label_names: str) -> None:
        self.name, self.meaning, self.bounds, self.label_names = name, meaning, bounds, label_names
        self.buckets: defaultdict[Labels, list[int]] = defaultdict(lambda: [0] * (len(bounds) + 1))
        self.sums: defaultdict[Labels, float] = defaultdict(float)

    def observe(self, labels: Labels, value: float) -> None:
        self.buckets[labels][bisect_left(self.bounds, value)] += 1
        self.sums[labels] += value

    def samples(self) -> Iterator[Sample]:
        for labels, counts in self.buckets.items():
            named = dict(zip(self.label_names, labels, strict=True))
            for bound, at_most in zip([*self.bounds, "+Inf"], accumulate(counts), strict=True):
                yield "_bucket", named | {"le": bound}, at_most
            yield "_sum", named, self.sums[labels]
            yield "_count", named, sum(counts)


class Metrics:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._requests = Total("requests_total", "Requests answered.", "model", "route", "status")
        self._durations = Histogram("request_duration_seconds", "Time to answer a request.", SECONDS, "model", "route")
        self._scores = Histogram("score", "Toxicity of the texts assessed.", SCORES, "model")
        self._texts = Total("texts_total", "Texts assessed.", "model")
        self._flagged = Total("flagged_texts_total", "Texts that reached the toxicity threshold.", "model")
        self._unreadable = Total("unreadable_texts_total", "Texts that the model could not read in full.", "model")

    def count_request(self, model: str, route: str, status: int, seconds: float) -> None:
        with self._lock:
            self._requests.counts[model, route, status] += 1
            self._durations.observe((model, route), seconds)

    def count_texts(self, model: str, verdicts: Sequence[CountedVerdict]) -> None:
        labels = (model,)
        with self._lock:
            self._texts.counts[labels] += len(verdicts)
            self._flagged.counts[labels] += sum(verdict.flagged for verdict in verdicts)
            self._unreadable.counts[labels] += sum(not verdict.readable for verdict in verdicts)
            for verdict in verdicts:
                self._scores.observe(labels, verdict.score)

    def reply(self) -> Reply:
        metrics = (self._requests, self._durations, self._scores, self._texts, self._flagged, self._unreadable)
        with self._lock:
            text = "".join(f"{line}\n" for metric in metrics for line in lines(metric))
        return Reply(200, text.encode(), CONTENT_TYPE)


def lines(metric: Total | Histogram) -> Iterator[str]:
    """Each sample names its process. Otherwise gunicorn's workers would pass for one counter that jumps about."""
    name = f"minicontiguard_{metric.name}"
    yield f"# HELP {name} {metric.meaning}"
    yield f"# TYPE {name} {metric.kind}"
    for suffix, labels, value in metric.samples():
        pairs = ",".join(f'{key}="{label}"' for key, label in {"pid": os.getpid(), **labels}.items())
        yield f"{name}{suffix}{{{pairs}}} {value}"
