"""A model folder, held in memory. Each file is read once and verified, so what is checked is what is used."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Tokenizer
from tokenizers.models import Unigram

from minicontiguard.errors import UserError
from minicontiguard.folder import migrate, tensors
from minicontiguard.folder.manifest import (
    FILES,
    FORMAT,
    LANGUAGES,
    MANIFEST,
    NGRAMS,
    RESTORER,
    SPELLER,
    TOKENIZER,
    WEIGHTS,
    Manifest,
    digest,
    id_of,
)
from minicontiguard.network.architecture import Engine
from minicontiguard.network.ngrams import NgramModel
from minicontiguard.network.windows import Windower
from minicontiguard.restore import Restorer
from minicontiguard.restore.restorer import Languages
from minicontiguard.restore.state import new_state
from minicontiguard.system.files import atomic, read_json, weights_dir


@dataclass(frozen=True)
class SavedModel:
    id: str
    manifest: Manifest
    files: Mapping[str, bytes]  # all but `detector.json`

    @classmethod
    def of(cls, manifest: Manifest, files: Mapping[str, bytes]) -> "SavedModel":
        return cls(manifest.entries(files)["id"], manifest, files)

    @classmethod
    def read(cls, folder: Path) -> "SavedModel":
        if not (folder / MANIFEST).is_file():
            raise UserError(f"{folder} has no {MANIFEST}; name the model folder that `train` wrote")
        entries = read_json(folder / MANIFEST)
        try:
            if entries["format"] == 1:
                return cls.read_format_1(folder, entries)
            if entries["format"] not in (2, FORMAT):
                raise UserError(f"{folder} has format {entries['format']}, not {FORMAT}; upgrade minicontiguard")
            if id_of(entries) != entries["id"]:
                raise damaged(folder, f"{MANIFEST} does not match its id")
            files = {name: read_file(folder, name) for name in FILES if name in entries["files"]}
            for name, content in files.items():
                if digest(content) != entries["files"][name]:
                    raise damaged(folder, f"{name} is not the file that this model was saved with")
            if entries["format"] == 2:
                return cls.of(*migrate.from_format_2(entries, files))
            return cls(entries["id"], Manifest.parse(entries), files)
        except (KeyError, TypeError) as error:
            raise damaged(folder, f"{MANIFEST} is incomplete ({error})") from None

    @classmethod
    def read_format_1(cls, folder: Path, entries: Mapping[str, Any]) -> "SavedModel":
        files = {name: read_file(folder, name) for name in migrate.file_names(entries)}
        if migrate.id_of(entries, files) != entries["id"]:
            raise damaged(folder, "its files do not match its id")
        return cls.of(*migrate.from_format_1(entries, files))

    def write(self, folder: Path) -> None:
        with atomic(folder) as scratch:
            scratch.mkdir()
            for name, content in self.files.items():
                (scratch / name).write_bytes(content)
            (scratch / MANIFEST).write_text(json.dumps(self.manifest.entries(self.files), indent=2), "utf-8")

    def weights(self) -> dict[str, np.ndarray]:
        return tensors.unpack_weights(self.files[WEIGHTS])

    def __reduce__(self) -> tuple[Any, ...]:
        return SavedModel, (self.id, self.manifest, self.files)

    @cached_property
    def tokenizer(self) -> Tokenizer:
        return Tokenizer.from_buffer(self.files[TOKENIZER])

    def windower(self) -> Windower:
        return Windower(self.tokenizer, self.manifest.windows)

    def restorer(self, engine: Engine | None = None, terms: Iterable[str] = ()) -> Restorer | None:
        """Its speller runs on the `engine`, and the `terms` join its lexicon."""
        if RESTORER not in self.files:
            return None
        state, speller = json.loads(self.files[RESTORER]), tensors.unpack_speller(self.files[SPELLER])
        restorer = Restorer(state, speller, Languages(self.manifest.languages, self.files[LANGUAGES]), terms)
        if engine:
            restorer.use(engine.own_speller(restorer.speller))
        return restorer

    def ngrams(self) -> NgramModel | None:
        return tensors.unpack_ngrams(self.files[NGRAMS], self.manifest.ngrams) if self.manifest.ngrams else None


def packed(
    weights: Mapping[str, np.ndarray],
    word_bits: int,
    windower: Windower,
    restorer: Restorer | None,
    ngrams: NgramModel | None,
) -> dict[str, bytes]:
    """The files that hold these parts of a detector."""
    files = {WEIGHTS: tensors.pack_weights(weights, word_bits), TOKENIZER: windower.tokenizer.to_str().encode()}
    if ngrams:
        files[NGRAMS] = tensors.pack_ngrams(ngrams)
    return files | restorer_files(restorer)


def restorer_files(restorer: Restorer | None) -> dict[str, bytes]:
    if not restorer:
        return {}
    state = json.dumps(restorer.state, separators=(",", ":")).encode()
    return {RESTORER: state, SPELLER: tensors.pack_speller(restorer.speller), LANGUAGES: restorer.languages.identifier}


def new_restorer(tokenizer: Tokenizer, languages: Sequence[str] = ("en",), own_words: int = 0) -> Restorer:
    """It knows the tokenizer's words, and its speller knows random edits."""
    multilingual = list(languages) != ["en"]
    if multilingual and not isinstance(tokenizer.model, Unigram):
        raise UserError("reading many languages needs a Unigram tokenizer; choose another encoder, or --no-restore")
    state, files = new_state(tokenizer, multilingual, own_words), migrate.pretrained_files()
    return Restorer(state, tensors.unpack_speller(files[SPELLER]), Languages(languages, files[LANGUAGES]))


def model_folder(path: str | os.PathLike[str] | None) -> Path:
    """The folder itself, the `model` folder of a run, or by default the shipped detector's."""
    if path is None:
        return weights_dir() / "detector"
    return Path(path) / "model" if (Path(path) / "model").is_dir() else Path(path)


def is_model(path: Path) -> bool:
    return (model_folder(path) / MANIFEST).is_file()


def read_file(folder: Path, name: str) -> bytes:
    try:
        return (folder / name).read_bytes()
    except OSError as error:
        raise damaged(folder, f"cannot read {name} ({error.strerror})") from None


def damaged(folder: Path, cause: str) -> UserError:
    return UserError(f"the model in {folder} is damaged: {cause}; copy the whole folder again")
