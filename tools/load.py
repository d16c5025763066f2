"""Time `serve` under many clients, and its short requests beside long ones.

Usage: python -m tools.load [--model DIR] [--workers N] [--input FILE]
It starts the server itself, on the loopback interface. It compares 32 clients that send one line a request with
`Detector.score` on the same lines in one batch. It then times one client's short requests, alone and beside two
clients that send very long texts.
"""

import argparse
import json
import os
import random
import re
import selectors
import socket
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

from minicontiguard import Detector
from minicontiguard.data import starter
from minicontiguard.serve.access import KEY_VARIABLE
from tools.soak import MODERATIONS, launched

CONTENT_LENGTH = re.compile(rb"\r\nContent-Length: (\d+)")
LONG_SIZES = (20_000, 1_000_000)  # characters: Perspective's longest comment, and nearly the largest body


class Timing(NamedTuple):
    seconds: float
    latencies: list[float]  # in seconds, one for each request

    @property
    def rate(self) -> float:
        return len(self.latencies) / self.seconds

    def milliseconds(self, percentile: float) -> float:
        return 1000 * float(np.percentile(self.latencies, percentile))


def send_each(port: int, texts: Sequence[str], clients: int = 32) -> Timing:
    """Moderate each text in a request of its own. A client sends its next request when its last is answered.

    The clients share the server's cores, so they are one thread, with kept connections and requests made beforehand.
    """
    requests = iter([moderation_request(text) for text in texts])
    sent_at: dict[socket.socket, float] = {}
    latencies = []

    def send_next(client: socket.socket) -> None:
        if request := next(requests, None):
            sent_at[client] = time.perf_counter()
            client.sendall(request)

    with ExitStack() as stack, selectors.DefaultSelector() as selector:
        started = time.perf_counter()
        for _ in range(clients):
            client = stack.enter_context(socket.create_connection(("127.0.0.1", port)))
            selector.register(client, selectors.EVENT_READ, client)
            send_next(client)
        while sent_at:
            for key, _ in selector.select():
                if key.data not in sent_at:  # it has finished, and the server has closed it
                    selector.unregister(key.data)
                    continue
                read_reply(key.data)
                latencies.append(time.perf_counter() - sent_at.pop(key.data))
                send_next(key.data)
        return Timing(time.perf_counter() - started, latencies)


def moderation_request(text: str) -> bytes:
    body = json.dumps({"input": text})
    return f"POST {MODERATIONS} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()


def read_reply(client: socket.socket) -> None:
    """Read one whole reply, which must be a success: a refusal is quick, and would flatter the timing."""
    received = b""
    while more := client.recv(1 << 16):
        received += more
        head, blank_line, body = received.partition(b"\r\n\r\n")
        length = CONTENT_LENGTH.search(head)
        if blank_line and length and len(body) >= int(length[1]):
            if not head.startswith(b"HTTP/1.1 200"):
                raise ConnectionError(f"the server answered {body!r}")
            return
    raise ConnectionError("the server closed the connection")


@contextmanager
def long_requests(port: int, size: int) -> Iterator[None]:
    """Keep two clients sending texts of `size` hex digits, which are slow to restore, while the block runs."""
    done = threading.Event()

    def keep_sending(rng: random.Random) -> None:
        while not done.is_set():
            send_each(port, [rng.randbytes(size // 2).hex(" ", 16)[:size]], clients=1)

    with ThreadPoolExecutor(2) as threads:
        senders = [threads.submit(keep_sending, random.Random(seed)) for seed in range(2)]
        try:
            yield
        finally:
            done.set()
        for sender in senders:
            sender.result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", metavar="DIR", help="default: the shipped detector")
    parser.add_argument(
        "--workers", type=int, default=0, help="run gunicorn with this many workers, in the place of `serve`"
    )
    parser.add_argument("--input", type=Path, metavar="FILE", help="a text on each line (default: the starter corpus)")
    args = parser.parse_args()
    os.environ.pop(KEY_VARIABLE, None)
    lines = args.input.read_text("utf-8").splitlines() if args.input else [each.text for each in starter.comments()]
    warm_up, texts = lines[:200], lines[200:]

    detector = Detector.load(args.model)
    detector.score(warm_up)
    started = time.perf_counter()
    detector.score(texts)
    batch_rate = len(texts) / (time.perf_counter() - started)
    print(f"Detector.score, one batch: {batch_rate:,.0f} texts a second")

    with (
        tempfile.TemporaryDirectory() as scratch,
        launched(args.model, args.workers, Path(scratch, "log")) as (port, _),
    ):
        send_each(port, warm_up)
        crowd = send_each(port, texts)
        print(f"32 clients: {crowd.rate:,.0f} texts a second, {crowd.rate / batch_rate:.2f} of that")
        print(f"One client: 95% within {send_each(port, warm_up, clients=1).milliseconds(95):.1f} ms")
        for size in LONG_SIZES:
            with long_requests(port, size):
                beside = send_each(port, texts[:1000], clients=1)
            print(f"One client, beside two with {size:,} characters: 95% within {beside.milliseconds(95):.1f} ms")


if __name__ == "__main__":
    main()
