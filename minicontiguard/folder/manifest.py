"""`detector.json`: every setting that decides a score, and the digest of every other file."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from minicontiguard.network.architecture import Architecture, BertConfig
from minicontiguard.network.calibration import Calibration
from minicontiguard.network.early_exit import EarlyExit
from minicontiguard.network.ngrams import NgramSettings
from minicontiguard.network.windows import WindowSettings

FORMAT = 3
MANIFEST = "detector.json"
WEIGHTS, TOKENIZER = "model.safetensors", "tokenizer.json"
RESTORER, NGRAMS, PREDICTOR = "restorer.json", "ngrams.safetensors", "predictor.safetensors"  # where a model has them
SPELLER, LANGUAGES = "speller.safetensors", "languages.safetensors"  # with a restorer
FILES = (WEIGHTS, NGRAMS, PREDICTOR, RESTORER, SPELLER, LANGUAGES, TOKENIZER)
ID_LENGTH = 12


@dataclass(frozen=True)
class Manifest:
    parent: str | None  # the id of the model that `learn` made this one from
    network: Architecture
    predictor: dict[str, Any] | None  # the method that scores in the place of the network's head, and its options
    skip_foreign: bool
    windows: WindowSettings
    early_exit: EarlyExit | None
    ngrams: NgramSettings | None
    calibration: Calibration
    labels: list[str]  # the finer labels that it has learnt
    thresholds: dict[str, float]  # for "toxic", and for each finer label that does not go by that one
    languages: list[str]  # the ISO 639 codes of those that it reads
    gate_trained: bool
    about: dict[str, Any]  # how it was trained

    @classmethod
    def parse(cls, entries: Mapping[str, Any]) -> "Manifest":
        network, early_exit, ngrams = entries["network"], entries["early_exit"], entries["ngrams"]
        return cls(
            parent=entries["parent"],
            network=Architecture(**network | {"bert": BertConfig(**network["bert"])}),
            predictor=entries["predictor"],
            skip_foreign=entries["skip_foreign"],
            windows=WindowSettings(**entries["windows"]),
            early_exit=EarlyExit(**early_exit) if early_exit else None,
            ngrams=NgramSettings(**ngrams) if ngrams else None,
            calibration=Calibration(**entries["calibration"]),
            labels=entries["labels"],
            thresholds=entries["thresholds"],
            languages=entries["languages"],
            gate_trained=entries["gate_trained"],
            about=entries["about"],
        )

    def entries(self, files: Mapping[str, bytes]) -> dict[str, Any]:
        """What `detector.json` holds beside these files."""
        entries = {"format": FORMAT, **asdict(self), "files": {name: digest(files[name]) for name in sorted(files)}}
        return {"id": id_of(entries), **entries}


def id_of(entries: Mapping[str, Any]) -> str:
    """A digest of the entries, and so, through theirs, of every file."""
    content = {key: value for key, value in entries.items() if key != "id"}
    return digest(json.dumps(content, sort_keys=True).encode())[:ID_LENGTH]


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
