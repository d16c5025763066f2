"""What every part of the check is given."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import torch
import transformers

from minicontiguard.folder.saved import model_folder
from minicontiguard.network.tokenizer import load_tokenizer

TINY_WIDTH, TINY_LAYERS = 32, 2  # of the encoder in the parts that time nothing


class Sizes(NamedTuple):
    batches: tuple[int, ...]  # of the kernels' features
    width: int  # of the kernels' features and head, and of the BERT that is timed
    layers: int  # of that BERT
    path_steps: int
    rounds: int  # of each timing
    calls: int  # of a kernel in a round
    compiler: str
    training_batches: int  # different ones
    fraction: float  # of the starter data, for each method to learn
    texts: int  # to score


FULL = Sizes(
    batches=(32, 4096),
    width=768,
    layers=12,
    path_steps=16,
    rounds=5,
    calls=20,
    compiler="inductor",
    training_batches=8,
    fraction=0.1,
    texts=120_000,
)
SMOKE = Sizes(
    batches=(3,),
    width=16,
    layers=1,
    path_steps=2,
    rounds=1,
    calls=1,
    compiler="eager",
    training_batches=1,
    fraction=0.01,
    texts=12,
)


@dataclass(frozen=True)
class Setup:
    sizes: Sizes
    device: torch.device
    scratch: Path
    model: str | None = None
    input: str | None = None

    @property
    def on_gpu(self) -> bool:
        return self.device.type == "cuda"

    def clock(self) -> float:
        """The time once the device has caught up."""
        torch.get_device_module(self.device).synchronize()
        return time.perf_counter()

    def random_encoder(self, width: int = TINY_WIDTH, layers: int = TINY_LAYERS) -> str:
        """A folder that holds a BERT with random weights and the model's tokenizer."""
        folder, tokenizer = self.scratch / "encoder", load_tokenizer(model_folder(self.model))
        torch.manual_seed(0)
        transformers.BertModel(bert_shape(tokenizer.get_vocab_size(), width, layers)).save_pretrained(folder)
        tokenizer.save(str(folder / "tokenizer.json"))
        return str(folder)


def bert_shape(vocabulary: int, width: int, layers: int) -> transformers.BertConfig:
    """In the proportions of BERT-base."""
    return transformers.BertConfig(
        vocab_size=vocabulary,
        hidden_size=width,
        num_hidden_layers=layers,
        num_attention_heads=max(1, width // 64),
        intermediate_size=4 * width,
    )


def fail_if_any(failures: Sequence[str], complaint: str) -> None:
    if failures:
        raise SystemExit(f"{complaint}: {', '.join(failures)}")
