"""What the default engine and early exits give up against float32 through all the layers, and how engines differ."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from minicontiguard import Detector
from minicontiguard.data.records import Example
from minicontiguard.measure.metrics import auc
from minicontiguard.network.engines import available
from tools.bench.setup import Row, Setup
from tools.bench.texts import DISGUISED, FORUM, GAME_CHAT

MEASURES = {GAME_CHAT: "AUC", FORUM: "AUC", DISGUISED: "accuracy"}


def points(detector: Detector, examples: Sequence[Example], measure: str) -> float:
    """Out of 100."""
    scores, labels = detector.score([e.text for e in examples]), [e.label for e in examples]
    if measure == "accuracy":
        return 100 * float(np.mean((np.array(scores) >= detector.threshold) == labels))
    area = auc(scores, labels)
    return np.nan if area is None else 100 * area


def rows(setup: Setup) -> Iterator[Row]:
    default = setup.detector()
    exact = replace(Detector.load(setup.model, engine="float32"), early_exit=None, reader=default.reader)
    for kind, measure in MEASURES.items():
        examples = setup.examples(kind)
        ours, theirs = (points(detector, examples, measure) for detector in (default, exact))
        subject = f"Given up against float32 with no early exit: {measure}, {kind} ({len(examples):,} texts)"
        yield Row(subject, f"{ours:.2f}", f"{theirs:.2f}", f"{theirs - ours:.2f} points", "0.2 at most")

    texts = [example.text for kind in MEASURES for example in setup.examples(kind)]
    scores = [Detector.load(setup.model, engine=engine).score(texts) for engine in available()]
    subject = f"The most that a score differs between the engines {', '.join(available())} ({len(texts):,} texts)"
    yield Row(subject, "", "", f"{np.ptp(scores, axis=0).max():.3f}", "0.05 at most")
