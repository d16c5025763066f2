"""From an encoder's name to a folder that holds it: a local one, or a hub repository pinned to one commit."""

import json
import re
from pathlib import Path
from typing import TypedDict

from minicontiguard.errors import UserError
from minicontiguard.network.tokenizer import load_tokenizer
from minicontiguard.system import hub
from minicontiguard.system.files import cache_dir, matches, read_json, weights_dir, write_atomic

ALIASES = {"bert-base-uncased": "google-bert/bert-base-uncased"}
HUB_NAME = re.compile(r"(\w[\w.-]{0,95}/)?\w[\w.-]{0,95}", re.ASCII)
CONFIG, WEIGHTS = "config.json", "model.safetensors"


class Pin(TypedDict):
    """One commit of a hub repository, with the checksum of each file that we need from it."""

    commit: str
    files: dict[str, str]


def encoder_folder(name_or_dir: str) -> Path:
    """A folder holding a BERT checkpoint: the one named, or the cached copy of a hub repository."""
    local = Path(name_or_dir).expanduser()
    if name_or_dir and local.is_dir():
        return local
    name = ALIASES.get(name_or_dir, name_or_dir)
    if not HUB_NAME.fullmatch(name) or local.exists():
        raise UserError(
            f"the encoder '{name}' is neither a folder nor a hub name such as {ALIASES['bert-base-uncased']}"
        )
    home = cache_dir() / "encoders" / name.replace("/", "@")
    pin = known_encoders().get(name) or _pin_main(name, home / "main.json")
    folder = home / pin["commit"]

    def fetch(file: str) -> None:
        if not matches(folder / file, pin["files"][file]):
            hub.download(name, pin["commit"], folder / file, pin["files"][file])

    # The small files come first, so that a checkpoint which we cannot use costs no weights.
    fetch(CONFIG)
    _require_bert(name, folder / CONFIG)
    for file in sorted(pin["files"].keys() - {CONFIG, WEIGHTS}):
        fetch(file)
    if not (folder / WEIGHTS).exists():
        load_tokenizer(folder)
    fetch(WEIGHTS)
    return folder


def known_encoders() -> dict[str, Pin]:
    return read_json(weights_dir() / "encoders.json")


def _pin_main(name: str, saved: Path) -> Pin:
    """Pin the repository's main branch on first use, so that later runs get the same files without asking."""
    if saved.exists():
        return json.loads(saved.read_bytes())
    config = hub.describe(name, "main", CONFIG)
    if config is None:
        raise UserError(
            f"found no folder and no hub model called '{name}'; check the name, or if it is private, {hub.LOG_IN}"
        )
    pin = Pin(commit=config.commit, files={CONFIG: config.digest})

    def add(file: str) -> bool:
        """Pin the file, if the repository has it."""
        if found := hub.describe(name, config.commit, file):
            pin["files"][file] = found.digest
        return found is not None

    if not add(WEIGHTS):
        raise UserError(f"{name} has no {WEIGHTS}; choose a BERT checkpoint that has")
    if not (add("tokenizer.json") or add("vocab.txt")):
        raise UserError(f"{name} has no tokenizer.json or vocab.txt; choose a BERT checkpoint that has")
    add("tokenizer_config.json")
    write_atomic(saved, json.dumps(pin, indent=2))
    return pin


def _require_bert(name: str, config: Path) -> None:
    kind = read_json(config).get("model_type")
    if kind != "bert":
        raise UserError(f"{name} is not a BERT (its model_type is {kind}); choose one of {', '.join(known_encoders())}")
