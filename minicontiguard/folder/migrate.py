"""Opening a model folder of format 1. The folder is left as it is. The model gets a new id, as its scores move.

Format 1 kept its rules for close-ups, short texts and skipped windows in code, and they are gone. All that it learnt
is kept: the weights, the n-grams, the restorer's words and alphabets, and a method's experts.
"""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from minicontiguard import restore
from minicontiguard.assessment import THRESHOLD
from minicontiguard.folder.manifest import ID_LENGTH, NGRAMS, PREDICTOR, RESTORER, TOKENIZER, WEIGHTS, Manifest
from minicontiguard.network.architecture import Architecture, BertConfig
from minicontiguard.network.calibration import PRIOR_PRECISION, Calibration
from minicontiguard.network.ngrams import NgramSettings
from minicontiguard.network.windows import WindowSettings


def file_names(entries: Mapping[str, Any]) -> list[str]:
    optional = {RESTORER: entries["restorer"], NGRAMS: entries["ngrams"], PREDICTOR: entries.get("predictor")}
    return [WEIGHTS, TOKENIZER, *(name for name, present in optional.items() if present)]


def id_of(entries: Mapping[str, Any], files: Mapping[str, bytes]) -> str:
    """As format 1 worked it out."""
    digest = hashlib.sha256(json.dumps({key: value for key, value in entries.items() if key != "id"}).encode())
    for name in sorted(files):
        digest.update(files[name])
    return digest.hexdigest()[:ID_LENGTH]


def upgraded(entries: Mapping[str, Any], files: Mapping[str, bytes]) -> tuple[Manifest, dict[str, bytes]]:
    network = entries["network"]
    manifest = Manifest(
        parent=entries["parent"],
        network=Architecture(BertConfig(**network["bert"]), network["pooling"], network["hidden"], exit_layer=0),
        predictor=entries.get("predictor"),
        skip_foreign=False,
        windows=WindowSettings(entries["window"], entries["whole_text"]),
        early_exit=None,
        ngrams=NgramSettings() if entries["ngrams"] else None,
        calibration=upgraded_calibration(entries["calibration"]),
        labels=entries["labels"],
        thresholds={"toxic": THRESHOLD},
        languages=["en"],
        gate_trained=entries["gate_trained"],
        about=entries["about"] | {"migrated_from": entries["id"]},
    )
    if RESTORER in files:
        state = restore.upgraded(json.loads(files[RESTORER]))
        return manifest, {**files, RESTORER: json.dumps(state).encode()}
    return manifest, dict(files)


def upgraded_calibration(old: Mapping[str, Any]) -> Calibration:
    """The length penalty was set by hand. It joins the fitted numbers, before the bias, and is loosely held."""
    place = len(old["weights"])
    precision = np.insert(np.insert(old["precision"], place, 0, axis=0), place, 0, axis=1)
    precision[place, place] = PRIOR_PRECISION
    return Calibration(old["weights"], old["length_penalty"], old["bias"], precision.tolist())
