"""Other people's BERT classifiers, such as Detoxify's `unitary/toxic-bert`, run on our encoder."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor

from minicontiguard.errors import UserError
from minicontiguard.network.batches import Batch, infer
from minicontiguard.network.bert import load_bert, read_tensors
from minicontiguard.network.tokenizer import load_tokenizer
from minicontiguard.network.windows import Window, encodable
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


# Which outputs of someone else's classifier mean "toxic", going by its `config.json`.
#
# A wrong guess would turn every score upside down in silence, so labels that leave a doubt are refused.

# These match a whole name, in lower case and without separators: "Hate_Speech" is "hatespeech".
TOXIC_WORDS = (
    r"(?:severe(?:ly)?|very)?toxic(?:ity)?|(?:identity|implicit|explicit)?hate(?:ful|speech)?|offensive(?:language)?"
    r"|abus(?:e|ive)|harmful|harassment|(?:cyber)?bullying|insult|threat|obscene|profan(?:e|ity)|racis[mt]|sexis[mt]"
)
TOXIC = re.compile(TOXIC_WORDS)
HARMLESS = re.compile(rf"(?:no|non|not)(?:{TOXIC_WORDS})|normal|neutral|neither|none|harmless|safe|clean|benign|ok")
OVERALL = ("toxic", "toxicity")


@dataclass(frozen=True)
class Labels:
    exclusive: bool  # the outputs share one softmax; otherwise each has its own sigmoid
    toxic: list[int]  # the outputs whose probabilities add up to that of "toxic"

    @classmethod
    def read(cls, path: Path, outputs: int) -> "Labels":
        """As in transformers, outputs are exclusive unless there is only one or the config says multi-label."""
        config = read_json(path)
        problem = config.get("problem_type")
        if problem == "regression":
            raise UserError(f"{path} describes a regression, which gives no probability; choose a classifier")
        default_names = {str(n): f"LABEL_{n}" for n in range(outputs)}
        id2label = config.get("id2label") or default_names
        if not isinstance(id2label, dict) or id2label.keys() != default_names.keys():
            raise UserError(f"id2label in {path} does not name the model's {outputs} outputs; mend it")
        names = [str(id2label[number]) for number in default_names]
        exclusive = outputs > 1 and problem != "multi_label_classification"

        folded = [re.sub(r"[\W_]", "", name).lower() for name in names]
        toxic = _toxic_classes(folded) if exclusive else _toxic_label(folded)
        if not toxic:
            raise UserError(
                f"cannot tell which of {', '.join(names)} in {path} means toxic; "
                "name it 'toxic' under id2label in a copy of that folder, or choose another classifier"
            )
        return cls(exclusive, toxic)


def _toxic_classes(names: list[str]) -> list[int]:
    """Of exclusive classes, all those that are a kind of abuse, such as "hate" and "offensive" beside "normal"."""
    if names == ["label0", "label1"]:  # unnamed, so the convention holds that 1 is the class to detect
        return [1]
    toxic = [n for n, name in enumerate(names) if TOXIC.fullmatch(name)]
    harmless = [n for n, name in enumerate(names) if HARMLESS.fullmatch(name)]
    if len(toxic) == len(names):
        return []
    all_known = len(toxic) + len(harmless) == len(names)
    if all_known or len(names) == 2 or any(name in OVERALL for name in names):
        return toxic
    return []


def _toxic_label(names: list[str]) -> list[int]:
    """Of independent labels, the one for toxicity as a whole, or the only one."""
    if len(names) == 1 and (names == ["label0"] or TOXIC.fullmatch(names[0])):
        return [0]
    return [n for n, name in enumerate(names) if name in OVERALL][:1]
