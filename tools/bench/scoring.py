"""`Detector.score`: many texts at once, the first after loading, one short text, one long one, and each stage."""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any
from unittest.mock import patch

import numpy as np

from minicontiguard import Detector
from minicontiguard.network.bert import load_bert
from minicontiguard.network.encoders import encoder_folder
from minicontiguard.network.tokenizer import load_tokenizer
from minicontiguard.reader import Reader
from tools.bench.onnx_peer import OnnxEncoder
from tools.bench.peers import Peer, Tokens
from tools.bench.setup import CHAT, DISGUISED, FORUM, TIMED, Row, Setup, has_vnni, take
from tools.bench.timing import figure, in_turns, rates, scoring_seconds, seconds

ONNX_LAYERS = 4
FIRST_LINES = 800
SHORT = 120  # characters, at most
TURN = 20  # short texts. A rival that ran in between each two would empty the processor's caches for every one


def onnx_minilm(setup: Setup) -> Peer:
    """The same peer whatever our model is."""
    folder = encoder_folder(setup.onnx_encoder)
    bert, tokenizer = load_bert(folder, layers=ONNX_LAYERS), load_tokenizer(folder)
    tokenizer.enable_truncation(bert.config.max_position_embeddings)

    def tokens(texts: Sequence[str]) -> Tokens:
        return [encoding.ids for encoding in tokenizer.encode_batch_fast(texts)]

    return Peer(OnnxEncoder(bert), tokens, setup.sizes.onnx_tokens)


def our_seconds(setup: Setup, kind: str, texts: Sequence[str]) -> float:
    return seconds(setup.detector(kind).score, texts)


def throughput(setup: Setup) -> Iterator[Row]:
    """We restore each text and read all of it. The peers read the raw text, as far as their positions reach."""
    peers = [
        ("Detoxify", setup.detoxify, "70×" if has_vnni() else "45×"),
        ("ONNX Runtime int8 with four MiniLM layers", onnx_minilm(setup), "2×"),
    ]
    for kind in TIMED:
        texts = setup.texts(kind)
        timings = [partial(our_seconds, setup, kind, texts), *(partial(peer.seconds, texts) for _, peer, _ in peers)]
        ours, *others = in_turns(timings, setup.sizes.rounds)
        for (name, _, bar), theirs in zip(peers, others, strict=True):
            measure = f"`Detector.score` against {name}, {kind} ({len(texts):,} texts)"
            yield Row(measure, *rates(len(texts), ours, theirs), bar)


def first_lines(setup: Setup) -> Iterator[Row]:
    """Each in a new process. For the steady pace, it has scored other chat and all the forum comments first."""
    texts = setup.texts(CHAT)[:FIRST_LINES]
    warm_ups: list[list[str]] = [[], [*setup.distinct(FORUM), *setup.warm_up(CHAT)]]
    timings = [partial(scoring_seconds, [sys.executable], setup.model, "auto", each, texts) for each in warm_ups]
    measure = f"The first {len(texts)} chat lines after loading, against the steady pace"
    yield Row(measure, *rates(len(texts), *in_turns(timings, setup.sizes.rounds)), "0.7×")


def latency(setup: Setup) -> Iterator[Row]:
    """The three kinds of text come in turn."""
    by_kind = [[text for text in setup.texts(kind) if len(text) <= SHORT] for kind in TIMED]
    texts = take([text for trio in zip(*by_kind, strict=False) for text in trio], setup.sizes.short_texts)
    rivals = [setup.detector(*TIMED).score, setup.detoxify.one_by_one]
    times: list[list[float]] = [[] for _ in rivals]
    for start in range(0, len(texts), TURN):
        for rival, own in zip(rivals, times, strict=True):
            rival(["This text warms the caches."])
            own += [seconds(rival, [text]) for text in texts[start : start + TURN]]
    for name, percentile, bar in [("median", 50, "30×"), ("95th percentile", 95, "25×")]:
        ours, theirs = 1e3 * np.percentile(times, percentile, axis=1)
        measure = f"One text of up to {SHORT} characters against Detoxify, {name} of {len(texts)}"
        yield Row(measure, f"{figure(ours)} ms", f"{figure(theirs)} ms", f"{figure(theirs / ours)}×", bar)


def long_text(setup: Setup) -> Iterator[Row]:
    """No peer reads a long text, so it is held against its own comments, each as a text."""
    length = setup.sizes.characters
    comments = [*setup.texts(FORUM), *setup.texts(DISGUISED)]
    long = "".join(take("\n".join(comments), length))
    timings = [partial(our_seconds, setup, FORUM, texts) for texts in ([long], long.split("\n"))]
    measure = f"One text of {length:,} characters against its lines as separate texts"
    whole, apart = in_turns(timings, setup.sizes.rounds)
    yield Row(measure, *rates(length, whole, apart, unit="characters"))


# Where the time goes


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


def stage_rows(setup: Setup) -> Iterator[Row]:
    for kind in TIMED:
        spent = seconds_by_stage(setup.detector(kind), setup.texts(kind))
        shares = [f"{stage} {taken / sum(spent.values()):.0%}" for stage, taken in spent.items()]
        yield Row(f"Shares of the time, {kind}", ", ".join(shares))
