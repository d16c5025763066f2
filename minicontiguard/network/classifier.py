"""Other people's BERT classifiers, such as Detoxify's `unitary/toxic-bert`, run on our encoder."""

from collections.abc import Iterable
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor

from minicontiguard.errors import UserError
from minicontiguard.network.batches import Batch, infer
from minicontiguard.network.bert import load_bert, read_tensors
from minicontiguard.network.classifier_labels import Labels
from minicontiguard.network.tokenizer import load_tokenizer
from minicontiguard.network.windows import Window, encodable

HEAD = ("pooler.dense.weight", "pooler.dense.bias", "classifier.weight", "classifier.bias")


class BertClassifier:
    """Scores as its makers do: from [CLS] through the pooler, with the text cut at the encoder's limit."""

    def __init__(self, folder: Path) -> None:
        self.encoder, self.tokenizer = load_bert(folder), load_tokenizer(folder)
        self.tokenizer.enable_truncation(self.encoder.config.max_position_embeddings)
        tensors = read_tensors(folder / "model.safetensors")
        if missing := [name for name in HEAD if name not in tensors]:
            raise UserError(f"{folder} has no {missing[0]}; choose a checkpoint that was trained to classify")
        pooler_weight, pooler_bias, weight, bias = (tensors[name].clone() for name in HEAD)
        self.pooler, self.classifier = (pooler_weight, pooler_bias), (weight, bias)
        self.labels = Labels.read(folder / "config.json", outputs=len(bias))

    def score(self, texts: Iterable[str]) -> list[float]:
        windows = [Window(text, tuple(self.tokenizer.encode(text).ids)) for text in map(encodable, texts)]
        return infer(self.probabilities, windows, torch.device("cpu")).tolist() if windows else []

    def probabilities(self, batch: Batch) -> Tensor:
        first = batch.tokens.pad(self.encoder(batch.tokens))[:, 0]
        pooled = F.linear(first, *self.pooler).tanh()
        logits = F.linear(pooled, *self.classifier)
        by_label = logits.softmax(1) if self.labels.exclusive else logits.sigmoid()
        return by_label[:, self.labels.toxic].sum(1)
