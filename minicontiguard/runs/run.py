"""A run's folder: whose it is, its latest checkpoint and its results."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from minicontiguard.config import PRESETS
from minicontiguard.data import starter
from minicontiguard.errors import UserError
from minicontiguard.folder.saved import SavedModel
from minicontiguard.measure import run_report
from minicontiguard.records import DOMAINS
from minicontiguard.runs.plan import FORMAT, Plan
from minicontiguard.system.files import atomic, exclusive, read_json, remove, remove_partial, write_atomic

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
        return as_begun(plan, read_json(self.claim)) if self.claim.exists() else plan

    def differences(self, plan: Plan) -> list[str]:
        found = upgraded(read_json(self.claim))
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
        write_atomic(self.folder / "report.html", run_report.as_page(report))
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


# Going on with a run that was begun by an earlier release, whose `run.json` has other settings than today's

REMOVED = ("settle", "length_penalty")
ADDED = {  # with the values that match how format 1 trained
    "skip_foreign": False,
    "exit_layer": 0,
    "exit_misses": 0.01,
    "exit_false_alarms": 0.0005,
    "rehearse_originals": False,
    "padding": 0.0,
}
ADDED_WITHIN_FORMAT_1 = {"attribution": "gradients", "cooperate": True}  # to ContiGuard's options
ADDED_WITHIN_FORMAT_2 = {"vocabulary": 0, "word_bits": 8, "languages": "en", "per_label": 0}
ADDED_IN_FORMAT_3 = dict.fromkeys(["own_words", "misspelt", "heads", "feed_forward", "toxic_share"], 0) | {
    "speller_steps": 200,
    "round_layers": False,
}
CHANGED_IN_FORMAT_3 = ("padding", "per_label", *PRESETS["shipped"])  # defaults, of which an older run keeps its own
NEW_DEFAULTS = ("pooling",)


def upgraded(identity: Mapping[str, Any]) -> dict[str, Any]:
    if "format" in identity:
        return ADDED_WITHIN_FORMAT_2 | ADDED_IN_FORMAT_3 | dict(identity) | {"format": max(identity["format"], FORMAT)}
    kept = {name: value for name, value in identity.items() if name not in REMOVED}
    return ADDED_WITHIN_FORMAT_1 | ADDED_WITHIN_FORMAT_2 | kept | ADDED | ADDED_IN_FORMAT_3 | {"format": FORMAT}


def as_begun(plan: Plan, identity: Mapping[str, Any]) -> Plan:
    """The plan as the same command made it when the run was begun."""
    plan = in_format_1(without_codes(plan, identity), identity)
    if identity.get("format", 1) < FORMAT:
        begun = upgraded(identity)
        settings = {name: begun[name] for name in (*ADDED_IN_FORMAT_3, *CHANGED_IN_FORMAT_3) if name in begun}
        return replace(plan, config=replace(plan.config, **settings))
    return plan


def without_codes(plan: Plan, identity: Mapping[str, Any]) -> Plan:
    """All of the starter data was once DynEscape's nine domains, and had no settings of its own."""
    domains = plan.dataset.domains
    if tuple(domain.name for domain in domains) != starter.ORDER or identity.get("domains") != list(DOMAINS):
        return plan
    dataset = replace(plan.dataset, domains=[domain for domain in domains if domain.name in DOMAINS])
    settings = {name: identity[name] for name in starter.DEMONSTRATION if name in identity}
    return replace(plan, dataset=dataset, config=replace(plan.config, **settings))


def in_format_1(plan: Plan, identity: Mapping[str, Any]) -> Plan:
    if "format" in identity or not all(name in identity for name in NEW_DEFAULTS):
        return plan
    settings: dict[str, Any] = ADDED | {name: identity[name] for name in NEW_DEFAULTS}
    return replace(plan, config=replace(plan.config, **settings))
