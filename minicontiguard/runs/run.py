"""A run's folder: whose it is, its latest checkpoint and its results."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from minicontiguard.errors import UserError
from minicontiguard.folder.saved import SavedModel
from minicontiguard.measure import run_page
from minicontiguard.runs import migrate
from minicontiguard.runs.plan import Plan
from minicontiguard.system.files import atomic, read_json, remove, remove_partial, write_atomic
from minicontiguard.system.locks import exclusive

RUNS = Path("runs")


@dataclass(frozen=True)
class Run:
    folder: Path

    @classmethod
    def default(cls, plan: Plan) -> "Run":
        """A folder that is named for the plan, unless another in `runs/` holds it unfinished."""
        begun = (cls(claim.parent) for claim in sorted(RUNS.glob(f"{plan.method}-*/run.json")))
        unfinished = (run for run in begun if run.checkpoints() and not run.differences(run.continued(plan)))
        return next(unfinished, cls(RUNS / plan.name()))

    @property
    def claim(self) -> Path:
        return self.folder / "run.json"

    @property
    def control(self) -> Path:
        """The control is a run of its own, which is kept until its figures are in the report."""
        return self.folder / "control"

    def continued(self, plan: Plan) -> Plan:
        """The plan as this folder's run understood it."""
        return migrate.continued(plan, read_json(self.claim)) if self.claim.exists() else plan

    def differences(self, plan: Plan) -> list[str]:
        found = migrate.upgraded(read_json(self.claim))
        return [name for name, value in plan.identity().items() if found.get(name) != value]

    @contextmanager
    def open(self, plan: Plan) -> Iterator[None]:
        """Claim a new or empty folder, or one that this same run left. Any other is left as it is."""
        if not self.claim.exists() and any(not path.name.startswith(".") for path in self.folder.glob("*")):
            raise UserError(f"{self.folder} holds files that are not a run's; choose another --out")
        with exclusive(self.claim):
            if not self.claim.exists():
                write_atomic(self.claim, json.dumps(plan.identity(), indent=2))
            if different := self.differences(plan):
                raise UserError(f"{self.folder} holds another run (it differs in {different[0]}); choose another --out")
            remove_partial(self.folder)
            yield

    def checkpoints(self) -> list[Path]:
        """Oldest first."""
        return sorted(self.folder.glob("checkpoint-*"), key=lambda path: int(path.name.rpartition("-")[2]))

    @contextmanager
    def checkpoint(self, moment: int) -> Iterator[Path]:
        """A path to write a checkpoint at. What came before it goes only once it is whole."""
        with atomic(self.folder / f"checkpoint-{moment}") as scratch:
            yield scratch
        self.clear(keep=1)

    def midway(self, moment: int, phase: int) -> Path:
        """Where a long phase keeps its progress."""
        return self.folder / f"midway-{moment}-{phase}.safetensors"

    def clear(self, keep: int) -> None:
        """Remove all but the newest `keep` checkpoints. They hold the replay memory, which is users' text."""
        checkpoints = self.checkpoints()
        for path in [*checkpoints[: len(checkpoints) - keep], *self.folder.glob("midway-*.safetensors")]:
            remove(path)

    def report(self) -> dict[str, Any] | None:
        """The report, if the run is finished."""
        return read_json(self.folder / "report.json") if (self.folder / "report.json").exists() else None

    def finish(self, report: dict[str, Any]) -> None:
        """Publish the results. `report.json` comes last, as the mark of a finished run."""
        if not (self.folder / "model").exists():
            SavedModel.read(self.checkpoints()[-1] / "model").write(self.folder / "model")
        write_atomic(self.folder / "report.html", run_page.render(report))
        write_atomic(self.folder / "report.json", json.dumps(report, indent=2))
        self.clear(keep=0)
        remove(self.control)

    def verify_finished(self) -> None:
        """Check that the model is there, and remove what a kill at the very end left."""
        if not (self.folder / "model").exists():
            raise UserError(
                f"{self.folder} is a finished run whose model/ is gone; put it back, or choose another --out"
            )
        SavedModel.read(self.folder / "model")
        self.clear(keep=0)
        if "control" in (self.report() or {}):
            remove(self.control)
