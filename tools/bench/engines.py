"""The engines against each other, in speed and in their answers."""

import json
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from minicontiguard import Detector
from minicontiguard.measure.metrics import auc
from minicontiguard.network.engines import available
from minicontiguard.network.windows import Window, Windower
from minicontiguard.records import Example
from tools.bench.setup import DISGUISED, FORUM, GAME_CHAT, Row, Setup
from tools.bench.timing import figure, launch, race

LEAST_RATIO = 0.95  # two timings of one engine differ by about this much
FEWEST_CALLS, MOST_CALLS = 5, 60  # a small call is repeated more often
TOKENS_TIMED = 8192
# oneDNN reads its limit once, so that takes another process.
IN_CHILD = """
import json, sys
from tools.bench.engines import speed_ups
print(json.dumps(speed_ups(sys.argv[1], int(sys.argv[2]))))
"""

MEASURES = {GAME_CHAT: "AUC", FORUM: "AUC", DISGUISED: "accuracy"}


# The default engine must be slower than float32 at no size, also on a processor with only AVX2


def windows_of(tokens: int, windower: Windower) -> list[Window]:
    """As few windows as hold that many tokens of text."""
    room = windower.settings.size - 2
    lengths = [min(room, tokens - start) for start in range(0, tokens, room)]
    return [Window("", (windower.cls, *range(5, 5 + length), windower.sep)) for length in lengths]


def speed_ups(model: str, most_tokens: int) -> list[tuple[int, float]]:
    """For 1, 2, 4 and so on tokens, the median ratio of float32's time to the default engine's."""
    default, exact = Detector.load(model), Detector.load(model, engine="float32")
    found = []
    for tokens in (2**power for power in range(most_tokens.bit_length())):
        calls = int(np.clip(TOKENS_TIMED // tokens, FEWEST_CALLS, MOST_CALLS))
        windows = windows_of(tokens, default.reader.windower)
        ours, theirs = race([default.engine, exact.engine], [windows] * (1 + calls))
        found.append((tokens, float(np.median(theirs / ours))))
    return found


def row(condition: str, found: list[tuple[int, float]]) -> Row:
    each = ", ".join(f"{tokens:,}: {figure(ratio)}×" for tokens, ratio in found)
    least = min(ratio for _, ratio in found)
    measure = f"The default engine's speed against float32's, by tokens in a call{condition}"
    return Row(measure, each, "", f"{figure(least)}× at least", "1×", fails=least < LEAST_RATIO)


def speed_rows(setup: Setup) -> Iterator[Row]:
    model, most_tokens = str(setup.model), setup.sizes.most_tokens
    yield row("", speed_ups(model, most_tokens))
    child = launch("env", "ONEDNN_MAX_CPU_ISA=AVX2", sys.executable, "-c", IN_CHILD, model, str(most_tokens))
    yield row(", with `ONEDNN_MAX_CPU_ISA=AVX2`", json.loads(child.lines[-1]))


# What it and the early exits give up against float32 through all the layers


def points(detector: Detector, examples: Sequence[Example], measure: str) -> float:
    """Out of 100."""
    scores, labels = detector.score([e.text for e in examples]), [e.label for e in examples]
    if measure == "accuracy":
        return 100 * float(np.mean((np.array(scores) >= detector.threshold) == labels))
    area = auc(scores, labels)
    return np.nan if area is None else 100 * area


def quality_rows(setup: Setup) -> Iterator[Row]:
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
