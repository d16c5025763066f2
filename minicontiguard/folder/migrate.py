"""Opening a model folder of format 1 or 2. The folder is left as it is. The model gets a new id, as its scores move.

All that it learnt is kept: the weights, the n-grams, the thresholds, a method's experts, and the restorer's words,
alphabets, look-alikes and slang. Its network goes on reading word pieces, now of the pretrained speller's best reading.
Format 1 kept its rules for close-ups, short texts and skipped windows in code, and they are gone.
"""

import hashlib
import json
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from minicontiguard.assessment import THRESHOLD
from minicontiguard.folder.manifest import (
    ID_LENGTH,
    LANGUAGES,
    NGRAMS,
    PREDICTOR,
    RESTORER,
    SPELLER,
    TOKENIZER,
    WEIGHTS,
    Manifest,
)
from minicontiguard.network.architecture import Architecture, BertConfig
from minicontiguard.network.calibration import PRIOR_PRECISION, Calibration
from minicontiguard.network.ngrams import NgramSettings
from minicontiguard.network.windows import WindowSettings
from minicontiguard.restore.counting import MIN_SUPPORT
from minicontiguard.restore.lexicon import STRETCHED
from minicontiguard.restore.state import new_state
from minicontiguard.system.files import weights_dir

NUMBER = re.compile(r"[\d-]+[kmbx]?")


def pretrained_files() -> dict[str, bytes]:
    """The speller and the identifier of languages that come with the package."""
    return {name: (weights_dir() / name).read_bytes() for name in (SPELLER, LANGUAGES)}


def from_format_2(entries: Mapping[str, Any], files: Mapping[str, bytes]) -> tuple[Manifest, dict[str, bytes]]:
    about = entries["about"] | {"migrated_from": entries["id"]}
    early_exit = {name: [bound] for name, bound in (entries["early_exit"] or {}).items()}  # it had one exit at most
    manifest = Manifest.parse({**entries, "about": about, "early_exit": early_exit})
    return manifest, with_new_restorer(files, manifest)


def file_names(entries: Mapping[str, Any]) -> list[str]:
    optional = {RESTORER: entries["restorer"], NGRAMS: entries["ngrams"], PREDICTOR: entries.get("predictor")}
    return [WEIGHTS, TOKENIZER, *(name for name, present in optional.items() if present)]


def id_of(entries: Mapping[str, Any], files: Mapping[str, bytes]) -> str:
    """As format 1 worked it out."""
    digest = hashlib.sha256(json.dumps({key: value for key, value in entries.items() if key != "id"}).encode())
    for name in sorted(files):
        digest.update(files[name])
    return digest.hexdigest()[:ID_LENGTH]


def from_format_1(entries: Mapping[str, Any], files: Mapping[str, bytes]) -> tuple[Manifest, dict[str, bytes]]:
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
    return manifest, with_new_restorer(files, manifest)


def with_new_restorer(files: Mapping[str, bytes], manifest: Manifest) -> dict[str, bytes]:
    if RESTORER not in files:
        return dict(files)
    old = json.loads(files[RESTORER])
    state = new_state(Tokenizer.from_buffer(files[TOKENIZER]), multilingual=manifest.languages != ["en"])
    state |= {name: old[name] for name in ("prior", "alphabets") if name in old}
    state["counts"] = {word: count for word, count in old.get("counts", {}).items() if not STRETCHED.search(word)}
    state["slang"] = {written: slang_uses(written, meant) for written, meant in old.get("slang", {}).items()}
    for written, letters in old.get("spellings", {}).items():
        if len(written) == 1 and written > "ÿ":
            state["characters"]["lookalikes"]["LATIN"].setdefault(written, min(letters, key=letters.get) or written)
    return {**files, **pretrained_files(), RESTORER: json.dumps(state).encode()}


def slang_uses(written: str, meant: str) -> dict[str, int]:
    """They were not counted, so it has the fewest that slang can have. "4k" is more often a number."""
    return {meant: MIN_SUPPORT} | ({written: 10 * MIN_SUPPORT} if NUMBER.fullmatch(written) else {})


def upgraded_calibration(old: Mapping[str, Any]) -> Calibration:
    """The length penalty was set by hand. It joins the fitted numbers, before the bias, and is loosely held."""
    place = len(old["weights"])
    precision = np.insert(np.insert(old["precision"], place, 0, axis=0), place, 0, axis=1)
    precision[place, place] = PRIOR_PRECISION
    return Calibration(old["weights"], old["length_penalty"], old["bias"], precision.tolist())
