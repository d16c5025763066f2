"""Other people's BERT classifiers, such as Detoxify's `unitary/toxic-bert`, run on our encoder."""

from collections.abc import Iterable
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor

from minicontiguard.errors import UserError
from minicontiguard.network.batches import Batch, infer
from minicontiguard.network.bert import load_bert, read_tensors
from minicontiguard.network.reader import Window, encodable
from minicontiguard.network.tokenizer import load_tokenizer
from minicontiguard.system.files import read_json

HEAD = ("pooler.dense.weight", "pooler.dense.bias", "classifier.weight", "classifier.bias")


class BertClassifier:
    """Scores as its makers do: from [CLS] through the pooler, with the text cut at the encoder's limit."""

    def __init__(self, folder: Path) -> None:
        self.encoder, self.tokenizer = load_bert(folder), load_tokenizer(folder)
        self.tokenizer.enable_truncation(self.encoder.config.max_position_embeddings)
        tensors = read_tensors(folder / "model.safetensors")
        if missing := [name for name in HEAD if name not in tensors]:
            raise UserError(f"{folder} has no {missing[0]}; choose a checkpoint that was trained to classify")
        self.head = [tensors[name].clone() for name in HEAD]
        config = read_json(folder / "config.json")
        names = {name.lower(): int(n) for n, name in config.get("id2label", {}).items()}
        self.exclusive = len(self.head[3]) == 2 and config.get("problem_type") != "multi_label_classification"
        self.toxic = names.get("toxic", int(self.exclusive))

    def score(self, texts: Iterable[str]) -> list[float]:
        windows = [Window(text, tuple(self.tokenizer.encode(text).ids)) for text in map(encodable, texts)]
        return infer(self.probabilities, windows, torch.device("cpu")).tolist() if windows else []

    def probabilities(self, batch: Batch) -> Tensor:
        first = self.encoder(batch.ids, batch.mask)[:, 0]
        logits = F.linear(F.linear(first, *self.head[:2]).tanh(), *self.head[2:])
        return (logits.softmax(1) if self.exclusive else logits.sigmoid())[:, self.toxic]
