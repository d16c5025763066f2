"""The `paper` preset's whole training step and its scoring, against transformers, on random weights and tokens."""

import random
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import cast

import numpy as np
import torch
import transformers
from tokenizers import BertWordPieceTokenizer

from minicontiguard.config import PRESETS, Config
from minicontiguard.data.records import Example
from minicontiguard.network.samples import Sample, shuffled_batches
from minicontiguard.network.windows import Window
from minicontiguard.runs.hardware import Hardware
from tools.bench.peers import tuned
from tools.bench.training import TransformersEncoder, fit, our_trainer, their_trainer

PAPER = Config(**{name: value for name, value in PRESETS["paper"].items() if hasattr(Config, name)})
BUDGETS = (2048, 8192, 32768)  # tokens in a batch of transformers'

Job = tuple[str, list[Callable[[], object]]]  # its name, then ours and theirs


def write_random_encoder(folder: Path, shape: transformers.BertConfig) -> None:
    transformers.BertModel(shape).save_pretrained(folder)
    vocabulary = {token: n for n, token in enumerate(["[PAD]", "[UNK]", "[CLS]", "[SEP]"])}
    BertWordPieceTokenizer(vocabulary).save(str(folder / "tokenizer.json"))


def random_samples(count: int, vocabulary: int, longest: int) -> list[Sample]:
    """Most are short and a few are long, as comments are: the median is 55 tokens."""
    rng = random.Random(0)
    lengths = [min(2 + round(rng.lognormvariate(4, 1)), longest) for _ in range(count)]
    windows = [Window("", tuple(rng.choices(range(vocabulary), k=length))) for length in lengths]
    return [Sample(Example("", n % 2), window) for n, window in enumerate(windows)]


@torch.inference_mode()
def last_states(peer: TransformersEncoder, hardware: Hardware, ids: np.ndarray, mask: np.ndarray) -> torch.Tensor:
    with hardware.autocast():
        states = peer.bert(*(torch.from_numpy(array).to(hardware.device) for array in (ids, mask))).last_hidden_state
    return states[:, 0].cpu()


def jobs(shape: transformers.BertConfig, precision: str, texts: int, steps: int) -> Iterator[Job]:
    """For ContiGuard's step, we have the Triton kernels and transformers has factorised torch."""
    samples = random_samples(texts, shape.vocab_size, PAPER.window)
    batches = shuffled_batches(samples, PAPER.batch_size, random.Random(0))
    batch = sorted(batches, key=lambda batch: sum(len(sample.window.ids) for sample in batch))[len(batches) // 2]
    with tempfile.TemporaryDirectory() as folder:
        write_random_encoder(Path(folder), shape)
        config = replace(
            PAPER, encoder=folder, hidden=shape.hidden_size, precision=precision, epochs=1, min_steps=steps
        )
        for method in ("stream", "contiguard"):
            ours = our_trainer(replace(config, kernels="triton"), method)
            theirs = their_trainer(replace(config, kernels="torch"), method)
            name = f"{steps} `{method}` steps on {len(batch)} texts"
            yield name, [partial(fit, ours, batch, graphable=True), partial(fit, theirs, batch)]

    windows = [sample.window for sample in samples]
    tokens = [window.ids for window in windows]
    score = tuned(
        partial(last_states, cast(TransformersEncoder, theirs.model.encoder), theirs.hardware), tokens, BUDGETS
    )
    yield f"scoring {texts:,} texts", [partial(ours.detector.engine, windows), partial(score, tokens)]
