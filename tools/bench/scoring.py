"""Text in, score out: many texts at once, and one short comment."""

from collections.abc import Iterator, Sequence

import numpy as np

from minicontiguard.network.encoders import encoder_folder
from minicontiguard.network.tokenizer import load_tokenizer
from tools.bench.onnx_peer import OnnxEncoder
from tools.bench.peers import BUDGETS, Detoxify, Tokens, run, tuned
from tools.bench.setup import Row, Setup, take
from tools.bench.timing import figure, race, spread

SHORT = 120  # characters, at most


def throughput(setup: Setup) -> Iterator[Row]:
    """We restore each text and read all of it. The peers read the raw text, as far as their positions reach."""
    bert, tokenizer = setup.network().encoder, load_tokenizer(setup.model)
    tokenizer.enable_truncation(bert.config.max_position_embeddings)

    def tokens(texts: Sequence[str]) -> Tokens:
        return [encoding.ids for encoding in tokenizer.encode_batch_fast(texts)]

    sample, *rounds = setup.rounds()
    detoxify = Detoxify(encoder_folder(setup.detoxify))
    warm_up = sample[: len(sample) // 3]  # Detoxify goes through it four times
    run_detoxify = tuned(detoxify, detoxify.tokens(warm_up))
    run_onnx = tuned(OnnxEncoder(bert), tokens(sample))
    rivals = [setup.detector().score, lambda t: run_detoxify(detoxify.tokens(t)), lambda t: run_onnx(tokens(t))]
    ours, *peers = setup.sizes.texts / race(rivals, [warm_up, *rounds])
    for name, theirs in zip(("Detoxify", "ONNX Runtime int8 with our encoder"), peers, strict=True):
        measure = f"`Detector.score` against {name}"
        yield Row(measure, spread(ours, " texts/s"), spread(theirs, " texts/s"), spread(ours / theirs, "×"))


def latency(setup: Setup) -> Iterator[Row]:
    comments = take([[text] for text in setup.texts if len(text) <= SHORT], 1 + setup.sizes.comments)
    detoxify = Detoxify(encoder_folder(setup.detoxify))
    times = race([setup.detector().score, lambda texts: run(detoxify, BUDGETS[0], detoxify.tokens(texts))], comments)
    for name, percentile in {"median": 50, "95th percentile": 95}.items():
        ours, theirs = 1e3 * np.percentile(times, percentile, axis=1)
        measure = f"One comment of up to {SHORT} characters against Detoxify, {name} of {setup.sizes.comments}"
        yield Row(measure, f"{figure(ours)} ms", f"{figure(theirs)} ms", f"{figure(theirs / ours)}×")
