"""Load a server with good, malformed and oversized requests at once, and check its answers and its memory.

Usage: python -m tools.soak [--model DIR] [--workers N]
It starts the server itself, on the loopback interface. Memory is read from /proc, so it needs Linux.
It fails on an unexpected status, a lost connection, a score that differs from `Detector.score`'s, or memory that is
still growing in the last third of the run.
"""

import argparse
import http.client
import json
import os
import random
import re
import socket
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from minicontiguard import Detector
from minicontiguard.data import starter
from minicontiguard.data.perturb import perturb
from minicontiguard.records import DOMAINS
from minicontiguard.serve.access import KEY_VARIABLE
from minicontiguard.serve.messages import MAX_BODY

ANALYZE, MODERATIONS = "/v1alpha1/comments:analyze", "/v1/moderations"
SCORE = re.compile(rb'(?:"summaryScore": \{"value"|"category_scores": \{"harassment"): ([-+.e\d]+)')
TOLERANCE = 1e-3  # the padding in a batch changes the rounding
MAX_GROWTH = 20  # MB, from the peak of the middle third of the run to that of the last
GUNICORN = ["gunicorn", "--preload", "--threads", "16", "--log-level", "error", "--no-control-socket"]


@dataclass(frozen=True)
class Case:
    kind: str
    path: str
    body: bytes
    status: int = 200
    texts: list[str] = field(default_factory=list)  # whose scores the reply must hold, in order


def comment(text: str) -> bytes:
    return json.dumps(
        {"comment": {"text": text}, "requestedAttributes": {"TOXICITY": {}}, "languages": ["en"]}
    ).encode()


def draw(pool: list[str], rng: random.Random) -> Case:
    text, some = rng.choice(pool), rng.sample(pool, rng.randint(1, 8))
    path = rng.choice([ANALYZE, MODERATIONS, "/batch"])
    parts = b"".join(b"--cut\n\nPOST %s HTTP/1.1\n\n%s\n" % (ANALYZE.encode(), comment(each)) for each in some)
    good = [
        Case("analyze", ANALYZE, comment(text), texts=[text]),
        Case("moderations", MODERATIONS, json.dumps({"input": some}).encode(), texts=some),
        Case("batch", "/batch", parts + b"--cut--", texts=some),
    ]
    if rng.random() < 0.75:
        return rng.choice(good)
    bad = [
        Case("cut short", path, comment(text)[: rng.randrange(30)], 400),
        Case("noise", path, rng.randbytes(500), 400),
        Case("deep nesting", path, b"[" * 100_000, 400),
        Case("wrong types", path, b'{"input": [1], "comment": {"text": 1}}', 400),
        Case("long comment", ANALYZE, comment("a" * 30_000), 400),
        Case("long list", MODERATIONS, json.dumps({"input": ["a"] * 1001}).encode(), 400),
        Case("large body", path, bytes(MAX_BODY + 1), 413),
        Case("unknown path", "/nowhere", comment(text), 404),
    ]
    return rng.choice(bad)


def fault(port: int, case: Case, expected: dict[str, float]) -> str | None:
    """What is wrong with the server's reply, if anything."""
    content_type = "multipart/mixed; boundary=cut" if case.path == "/batch" else "application/json"
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        try:
            connection.request("POST", case.path, case.body, {"Content-Type": content_type})
            reply = connection.getresponse()
            scores = [float(score) for score in SCORE.findall(reply.read())]
        except (OSError, http.client.HTTPException) as error:
            return type(error).__name__
    if reply.status != case.status:
        return f"status {reply.status}"
    if len(scores) != len(case.texts):
        return "wrong number of scores"
    right = all(abs(score - expected[text]) <= TOLERANCE for score, text in zip(scores, case.texts, strict=True))
    return None if right else "wrong score"


def client(port: int, expected: dict[str, float], seed: int, until: float) -> Counter[tuple[str, str | None]]:
    rng, pool = random.Random(seed), list(expected)
    outcomes: Counter[tuple[str, str | None]] = Counter()
    while time.monotonic() < until:
        case = draw(pool, rng)
        outcomes[case.kind, fault(port, case, expected)] += 1
    return outcomes


@contextmanager
def launched(model: str | None, workers: int, log: Path) -> Iterator[tuple[int, int]]:
    """The port and process id of `serve`, or of gunicorn if `workers` is not 0."""
    with socket.create_server(("127.0.0.1", 0)) as listener, log.open("w") as output:
        if workers:
            app = f"minicontiguard.serve:Application({model!r})"
            command = [*GUNICORN, "--workers", str(workers), "--bind", f"fd://{listener.fileno()}", app]
            ready, environment = "Serving model", os.environ | {"OMP_NUM_THREADS": "1"}
        else:
            command = ["minicontiguard", "serve", "--port", "0", *(["--model", model] if model else [])]
            ready, environment = r"Listening on http://127.0.0.1:(\d+)\n", dict(os.environ)
        command = [sys.executable, "-m", *command]
        with subprocess.Popen(command, stderr=output, env=environment, pass_fds=[listener.fileno()]) as server:
            try:
                while not (match := re.search(ready, log.read_text())):
                    if server.poll() is not None:
                        sys.exit(log.read_text())
                    time.sleep(0.05)
                yield listener.getsockname()[1] if workers else int(match[1]), server.pid
            finally:
                server.terminate()


def children_of(thread: Path) -> list[str]:
    try:
        return (thread / "children").read_text().split()
    except OSError:  # the thread has just ended
        return []


def megabytes(pid: int) -> float:
    """The resident memory of a process and its children. Pages that they share count for each."""
    pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    children = [child for thread in Path(f"/proc/{pid}/task").iterdir() for child in children_of(thread)]
    return pages * os.sysconf("SC_PAGE_SIZE") / 1e6 + sum(megabytes(int(child)) for child in children)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", metavar="DIR", help="default: the shipped detector")
    parser.add_argument(
        "--workers", type=int, default=0, help="run gunicorn with this many workers, in the place of `serve`"
    )
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--seconds", type=float, default=60)
    args = parser.parse_args()
    os.environ.pop(KEY_VARIABLE, None)
    rng = random.Random(0)
    pool = [perturb(each.text, rng.choice(DOMAINS), rng) for each in rng.sample(list(starter.comments()), 300)]
    assessments = zip(pool, Detector.load(args.model).assess(pool), strict=True)
    expected = {text: found.score for text, found in assessments if found.readable}  # the others get no score

    with (
        tempfile.TemporaryDirectory() as scratch,
        launched(args.model, args.workers, Path(scratch) / "log") as (port, pid),
        ThreadPoolExecutor(args.clients) as threads,
    ):
        until, memory = time.monotonic() + args.seconds, []
        clients = [threads.submit(client, port, expected, seed, until) for seed in range(args.clients)]
        for _ in range(60):
            time.sleep(args.seconds / 60)
            memory.append(megabytes(pid))
        outcomes = sum((each.result() for each in clients), Counter[tuple[str, str | None]]())

    for (kind, wrong), count in sorted(outcomes.items(), key=str):
        print(f"{count:6}  {kind}: {wrong or 'right'}")
    faults = sum(count for (_, wrong), count in outcomes.items() if wrong)
    first, middle, last = (max(memory[start : start + 20]) for start in (0, 20, 40))
    print(
        f"{outcomes.total()} requests, {faults} faults; peak memory by thirds {first:.0f}, {middle:.0f}, {last:.0f} MB"
    )
    if faults or last - middle > MAX_GROWTH:
        sys.exit(f"FAILED: there must be no fault, and no more than {MAX_GROWTH} MB of growth in the last third")


if __name__ == "__main__":
    main()
