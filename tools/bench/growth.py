"""What ten times the input costs `predict`: in rows, and in the length of one text. Each is run once."""

import sys
from collections.abc import Iterator
from functools import partial

from tools.bench.process import predict
from tools.bench.setup import Row, Setup, take
from tools.bench.timing import figure


def rows(setup: Setup) -> Iterator[Row]:
    count, length = setup.sizes.rows, setup.sizes.characters
    texts = take(setup.texts, 10 * count)
    long = "".join(take("\n".join(setup.texts), 10 * length))  # of different comments: a repeat is not scored again
    run = partial(predict, [sys.executable], setup.model)
    start_up = min(run(["hello"]).seconds for _ in range(2))
    for subject, larger, smaller in [
        (f"`predict` on {10 * count:,} rows against {count:,}", texts, texts[:count]),
        (f"`predict` on one text of {10 * length:,} characters against {length:,}", [long], [long[:length]]),
    ]:
        large, small = run(larger), run(smaller)
        for measure, unit, more, less in [
            (f"time after {start_up:.1f} s of start-up", "s", large.seconds - start_up, small.seconds - start_up),
            ("peak memory", "MB", large.megabytes, small.megabytes),
        ]:
            cells = f"{figure(more)} {unit}", f"{figure(less)} {unit}", f"{figure(more / less)}×"
            yield Row(f"{subject}: {measure}", *cells)
