"""A run's folder: whose it is, its latest checkpoint and its results."""

import hashlib
import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from minicontiguard.config import Config, Settings
from minicontiguard.data.records import Dataset
from minicontiguard.detector import Enriches
from minicontiguard.errors import UserError
from minicontiguard.system.files import atomic, read_json, write_atomic
from minicontiguard.system.locks import exclusive

IMPLIED = {"attribution": "gradients", "cooperate": True}  # what a run.json means if it lacks these settings


@dataclass(frozen=True)
class Plan:
    """All that decides a run's result."""

    dataset: Dataset
    method: str
    config: Config
    options: Settings  # the method's
    enricher: Enriches | None = None

    def identity(self) -> dict[str, Any]:
        """Two commands with the same identity are the same run. The data counts by its content, not its path."""
        digest = hashlib.sha256()
        for domain in self.dataset.domains:
            for split in (domain.train, domain.valid, domain.test):
                digest.update(json.dumps([(e.text, e.label, e.original, e.fine) for e in split]).encode())
        return {
            "method": self.method,
            "domains": [domain.name for domain in self.dataset.domains],
            "enricher": self.enricher.name if self.enricher else None,
            "data": digest.hexdigest(),
            **asdict(self.config),
            **asdict(self.options),
        }

    def default_folder(self) -> Path:
        digest = hashlib.sha256(json.dumps(self.identity()).encode()).hexdigest()
        return Path("runs") / f"{self.method}-{digest[:8]}"


@dataclass(frozen=True)
class Run:
    folder: Path

    @classmethod
    @contextmanager
    def open(cls, folder: Path, identity: dict[str, Any]) -> Iterator["Run"]:
        """Claim a new or empty folder, or one that this same run left. Any other is left as it is."""
        claim = folder / "run.json"
        if not claim.exists() and any(not path.name.startswith(".") for path in folder.glob("*")):
            raise UserError(f"{folder} holds files that are not a run's; choose another --out")
        with exclusive(claim):
            if not claim.exists():
                write_atomic(claim, json.dumps(identity, indent=2))
            found = IMPLIED | read_json(claim)
            if different := [key for key in identity if found.get(key) != identity[key]]:
                raise UserError(f"{folder} holds another run (it differs in {different[0]}); choose another --out")
            for leftover in folder.glob(".checkpoint-*.partial"):
                shutil.rmtree(leftover)
            yield cls(folder)

    def checkpoints(self) -> list[Path]:
        """Oldest first."""
        return sorted(self.folder.glob("checkpoint-*"), key=lambda path: int(path.name.rpartition("-")[2]))

    @contextmanager
    def checkpoint(self, moment: int) -> Iterator[Path]:
        """A path to write a checkpoint at. The one before it goes only once the new one is whole."""
        with atomic(self.folder / f"checkpoint-{moment}") as scratch:
            yield scratch
        for old in self.checkpoints()[:-1]:
            shutil.rmtree(old)

    def report(self) -> dict[str, Any] | None:
        """The report, if the run is finished."""
        return read_json(self.folder / "report.json") if (self.folder / "report.json").exists() else None

    def finish(self, report: dict[str, Any], page: str) -> None:
        """Publish the results. `report.json` comes last, as the mark of a finished run."""
        if not (self.folder / "model").exists():
            with atomic(self.folder / "model") as scratch:
                shutil.copytree(self.checkpoints()[-1] / "model", scratch)
        write_atomic(self.folder / "report.html", page)
        write_atomic(self.folder / "report.json", json.dumps(report, indent=2))
        for checkpoint in self.checkpoints():  # they hold the replay memory, which is users' text
            shutil.rmtree(checkpoint)
