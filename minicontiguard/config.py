"""Every setting of a run, and the presets. The flags of `train` derive from these fields."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, TypeVar

from minicontiguard.errors import UserError


def setting(default: Any, help: str, low: float = 0, high: float = math.inf, choices: tuple[Any, ...] = ()) -> Any:
    return field(default=default, metadata={"help": help, "low": low, "high": high, "choices": choices})


@dataclass(frozen=True)
class Settings:
    """A group of `setting` fields that checks itself when it is made."""

    def __post_init__(self) -> None:
        for spec in fields(self):
            value, rule = getattr(self, spec.name), spec.metadata
            if rule["choices"] and value not in rule["choices"]:
                raise UserError(f"{spec.name} is {value!r}; choose from {', '.join(map(str, rule['choices']))}")
            if isinstance(value, int | float) and not (rule["low"] <= value <= rule["high"] and math.isfinite(value)):
                limit = f"from {rule['low']} to {rule['high']}" if rule["high"] < math.inf else f"{rule['low']} or more"
                raise UserError(f"{spec.name} is {value}; it must be {limit}")


Kind = TypeVar("Kind", bound=Settings)


def settings_from(kind: type[Kind], values: Mapping[str, Any]) -> Kind:
    """The defaults, overridden by those of the `values` that `kind` has fields for."""
    return kind(**{spec.name: values[spec.name] for spec in fields(kind) if spec.name in values})


@dataclass(frozen=True)
class Config(Settings):
    """The defaults are the `mini` preset."""

    # The detector
    encoder: str = setting("sentence-transformers/all-MiniLM-L6-v2", "a BERT checkpoint: hub name or folder")
    layers: int = setting(4, "keep only the encoder's first layers; 0 keeps all")
    heads: int = setting(0, "keep only this many attention heads of each layer; 0 keeps all")
    feed_forward: int = setting(0, "keep only this many units of each feed-forward block; 0 keeps all")
    vocabulary: int = setting(0, "keep only this many of a Unigram tokenizer's commonest pieces; 0 keeps all")
    word_bits: int = setting(8, "store each number of the word embeddings in this many bits", choices=(8, 4))
    round_layers: bool = setting(False, "round the trained layers as the int8 engine does, so that the engines agree")
    languages: str = setting("en", "the languages that the encoder reads, as ISO 639-1 codes such as en,de")
    pooling: str = setting(
        "evidence", "how the tokens' states become the features f", choices=("evidence", "mean+max", "cls")
    )
    hidden: int = setting(256, "width of the head's first layer", 1)
    window: int = setting(96, "how many tokens the network reads at once", 8)
    whole_text: bool = setting(True, "score every window of a long text, and not only the last")
    restore: bool = setting(True, "read through disguises with the normaliser and the speller")
    own_words: int = setting(
        8192, "how many recurring words may get an embedding of their own; 0 reads the best reading as word pieces"
    )
    skip_foreign: bool = setting(False, "hide unreadable passages from the network, which would misjudge them")
    ngrams: bool = setting(True, "also score each text with a character n-gram model")
    calibrate: bool = setting(True, "calibrate the scores on each domain's validation split")
    toxic_share: float = setting(0.0, "calibrate for this share of toxic texts; 0 takes the validation's", high=0.99)
    exit_layer: int = setting(0, "let clear cases leave the encoder after this layer or a later one; 0 lets none")
    exit_misses: float = setting(
        0.01, "share of the flagged validation windows that each early exit may call harmless", high=0.5
    )
    exit_false_alarms: float = setting(
        0.0005, "share of the unflagged validation windows that each early exit may call toxic", high=0.5
    )

    # What it learns from, besides each domain's disguised text
    originals: bool = setting(True, "use the training split's unperturbed originals, where the data has them")
    rehearse_originals: bool = setting(
        False, "train the network on the originals too, both as they are and with random edits"
    )
    counterfactuals: float = setting(0.5, "how many of our built-in sentences to add for each training example")
    misspelt: float = setting(0.2, "share of the undisguised training examples to give random edits", high=1)
    padding: float = setting(0.3, "share of the batches whose texts share windows, and so pad each other", high=1)
    per_label: int = setting(0, "learn from at most this many examples of each label in each domain; 0 uses all")

    # How it learns
    seed: int = setting(0, "seed of every random choice", high=2**32 - 1)
    epochs: int = setting(1, "the most passes over each domain", 1)
    min_steps: int = setting(40, "allow a small domain more passes, until it has had this many steps")
    ngram_passes: int = setting(
        1, "passes of the n-gram model; later passes cover only the examples that it still gets wrong"
    )
    speller_steps: int = setting(200, "the most steps of the speller at each moment", 1)
    patience: int = setting(2, "stop after this many passes without a lower validation loss", 1)
    batch_size: int = setting(32, "how many new examples each step takes", 1)
    learning_rate: float = setting(2e-4, "AdamW's peak rate for the encoder", high=1)
    head_learning_rate: float = setting(1e-3, "AdamW's peak rate for the gate and the heads", high=1)
    dropout: float = setting(0.0, "dropout in the encoder", high=0.9)
    frozen_layers: int = setting(1, "do not train this many of the encoder's first layers")
    tune_embeddings: bool = setting(False, "train the word embeddings too")
    aux_dropout: float = setting(
        0.3, "share of the LLM's answers to withhold in training, so that the model also works without them", high=1
    )
    eval_sample: int = setting(200, "how many test texts of each domain to score between moments", 2)

    # Where it runs
    device: str = setting("auto", "where to train", choices=("auto", "cpu", "cuda"))
    precision: str = setting(
        "auto", "auto is bfloat16 where the hardware has it", choices=("auto", "float32", "bfloat16")
    )
    kernels: str = setting("auto", "auto is Triton on a GPU", choices=("auto", "triton", "torch"))

    def __post_init__(self) -> None:
        super().__post_init__()
        if not re.fullmatch("[a-z]{2}(,[a-z]{2})*", self.languages):
            raise UserError(
                f"languages is {self.languages!r}; give two-letter codes with commas between, such as en,de"
            )

    @property
    def language_codes(self) -> list[str]:
        return sorted(set(self.languages.split(",")))

    @property
    def is_multilingual(self) -> bool:
        return self.language_codes != ["en"]


# Those that the makers of the multilingual MiniLM list.
FIFTY_LANGUAGES = (
    "ar,bg,ca,cs,da,de,el,en,es,et,fa,fi,fr,gl,gu,he,hi,hr,hu,hy,id,it,ja,ka,ko,"
    "ku,lt,lv,mk,mn,mr,ms,my,nb,nl,pl,pt,ro,ru,sk,sl,sq,sr,sv,th,tr,uk,ur,vi,zh"
)


RAW_TEXT: dict[str, Any] = {  # the paper's setting: disguised text alone, cut to one window, and the head's own scores
    "pooling": "mean+max",
    "padding": 0.0,
    "restore": False,
    "misspelt": 0.0,
    "ngrams": False,
    "originals": False,
    "counterfactuals": 0.0,
    "whole_text": False,
    "calibrate": False,
}

# Departures from the defaults. A name that is not in Config is for the methods that have such a setting.
PRESETS: dict[str, dict[str, Any]] = {
    "mini": {},
    "shipped": {
        "heads": 6,
        "feed_forward": 512,
        "round_layers": True,
        "window": 64,
        "hidden": 128,
        "skip_foreign": True,
        "ngrams": False,
        "toxic_share": 0.42,
        "exit_layer": 1,
        "exit_misses": 0.004,
        "exit_false_alarms": 0.001,
        "rehearse_originals": True,
        "counterfactuals": 0.4,
        "padding": 0.65,
        "epochs": 3,
        "speller_steps": 1500,
        "dropout": 0.1,
        "batch_size": 128,
        "frozen_layers": 0,
        "tune_embeddings": True,
    },
    "multilingual": {
        "encoder": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        "languages": FIFTY_LANGUAGES,
        "vocabulary": 210_000,
        "word_bits": 4,
        "layers": 8,
        "hidden": 128,
        "skip_foreign": True,
        "ngrams": False,
        "exit_layer": 4,
        "per_label": 2000,
        "misspelt": 0.0,
        "padding": 0.05,
        "epochs": 2,
        "learning_rate": 1.2e-4,
        "frozen_layers": 3,
    },
    "plain": {**RAW_TEXT, "window": 128, "frozen_layers": 0, "replay": 8},
    "paper": {
        **RAW_TEXT,
        "encoder": "google-bert/bert-base-uncased",
        "layers": 0,
        "pooling": "cls",
        "hidden": 768,
        "window": 360,
        "epochs": 10,
        "batch_size": 16,
        "learning_rate": 2e-5,
        "head_learning_rate": 2e-5,
        "dropout": 0.1,
        "tune_embeddings": True,
        "frozen_layers": 0,
        "memory": 5,
        "uptake": 1.0,
    },
}
