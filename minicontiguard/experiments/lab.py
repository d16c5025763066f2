"""The data, the runs and the scores that experiments share. Nothing costly is made twice, even by another process."""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, Protocol

from minicontiguard.config import PRESETS, Config, settings_from
from minicontiguard.data.domains import thin
from minicontiguard.detector import THRESHOLD, Detector
from minicontiguard.enrichment import Enricher
from minicontiguard.errors import UserError
from minicontiguard.experiments import features
from minicontiguard.experiments.sizes import ORDERS, VARIANTS, Size
from minicontiguard.measure import evaluation
from minicontiguard.methods import METHODS
from minicontiguard.records import Dataset, Domain, Example
from minicontiguard.runs.hardware import Hardware
from minicontiguard.runs.plan import Plan
from minicontiguard.runs.run import Run
from minicontiguard.system.files import read_json, write_atomic
from minicontiguard.system.terminal import say
from minicontiguard.train import train


class Scorer(Protocol):
    def score(self, texts: list[str]) -> list[float]: ...


@dataclass(frozen=True)
class Trained:
    """A finished run."""

    plan: Plan
    folder: Path
    report: dict[str, Any]
    name: str  # of its method, or of its variant of ContiGuard

    def right(self, domain: str | None = None) -> list[bool]:
        """Whether each test text is judged rightly: one domain's, or all of them, lined up alike in every run."""
        marks = self.report["right"]
        return [mark == "1" for name in ([domain] if domain else sorted(marks)) for mark in marks[name]]

    @property
    def minutes(self) -> float:
        """Of training, without testing."""
        return sum(moment["seconds"] for moment in self.report["moments"]) / 60


class Lab:
    def __init__(
        self,
        dataset: Dataset,
        size: Size,
        out: Path,
        enricher: Enricher | None = None,
        detectors: Sequence[str] = (),
        noisyhate: Sequence[Example] = (),
    ) -> None:
        self.size, self.out, self.enricher, self.detectors, self.noisyhate = size, out, enricher, detectors, noisyhate
        self.data_notes = dataset.notes
        self.domains = {domain.name: self.scored(domain, size.validation) for domain in dataset.domains}
        self.used: dict[str, Trained] = {}  # by folder name, since it was last cleared
        self._load: Callable[..., Detector] = lru_cache(maxsize=1)(Detector.load)

    def scored(self, domain: Domain, validation: bool) -> Domain:
        """The domain with the texts to score as its test split."""
        domain = replace(domain, test=domain.valid) if validation else domain
        drawn = evaluation.sample(domain, self.size.test or len(domain.test))
        return replace(domain, test=[domain.test[n] for n in sorted(drawn)])

    def ordered(self, order: str | None = None) -> list[Domain]:
        return [self.domains[name] for name in ORDERS[order or self.size.orders[0]](list(self.domains))]

    def originals(self, domain: Domain) -> list[Example]:
        """The test texts as they were before they were disguised."""
        if any(example.original is None for example in domain.test):
            raise UserError(f"this needs each test text's original, which '{domain.name}' lacks; add that column")
        return [Example(example.original or "", example.label) for example in domain.test]

    def settings(self, method: str) -> dict[str, Any]:
        size = self.size
        return {**PRESETS[size.preset], **size.settings, **size.tuned.get(method, {}), "seed": size.seeds[0]}

    def run(
        self,
        method: str,
        domains: Sequence[Domain] | None = None,
        fraction: float | None = None,
        llm: bool = True,
        **changes: Any,
    ) -> Trained:
        """The run that departs from the size in these ways: found, resumed or trained."""
        name = method
        if method in VARIANTS:
            changes = {**VARIANTS[method].changes, **self.size.tuned.get(method, {}), **changes}
            method = "contiguard"
        values, fraction = self.settings(method) | changes, fraction or self.size.fraction
        config, options = settings_from(Config, values), settings_from(METHODS[method].Options, values)
        parts = [part_of(domain, fraction, config.seed) for domain in domains or self.ordered()]
        dataset = Dataset(parts, [*self.data_notes, self.amounts(fraction)])
        plan = Plan(dataset, method, config, options, self.enricher if llm and method == "contiguard" else None)
        folder = self.out / "runs" / plan.name()
        if not (report := Run(folder).report()):
            say(f"{folder.name}: {', '.join(domain.name for domain in parts)}; {changes or 'as the size has it'}")
            report = train(plan, folder, partial(features.record, folder) if method in features.WATCHED else None)
        self.used[folder.name] = Trained(plan, folder, report, name)
        return self.used[folder.name]

    def test(self, run: Trained, examples: Sequence[Example], llm: bool = True) -> list[bool]:
        """Whether a run's final detector judges each of these rightly."""
        enricher, device = run.plan.enricher if llm else None, Hardware.choose(run.plan.config).device.type
        scorer = f"{run.report['model']} {self.llm_note() if enricher else ''}"
        return self.judged(scorer, lambda: self._load(run.folder, device, enricher=enricher), examples)

    def judged(self, scorer: str, load: Callable[[], Scorer], examples: Sequence[Example]) -> list[bool]:
        """The same for any detector, which is loaded only if no scores are kept under the name `scorer`."""
        texts = [example.text for example in examples]
        path = self.out / "scores" / f"{hashlib.sha256(json.dumps([scorer, texts]).encode()).hexdigest()[:24]}.json"
        if not path.exists():
            say(f"Scoring {len(texts):,} texts.")
            write_atomic(path, json.dumps({"scorer": scorer, "scores": load().score(texts)}))
        scores = read_json(path)["scores"]
        return [(score >= THRESHOLD) == example.label for score, example in zip(scores, examples, strict=True)]

    def amounts(self, fraction: float) -> str:
        split = "validation" if self.size.validation else "test"
        tested = f"at most {self.size.test:,} {split} texts a domain" if self.size.test else f"every {split} text"
        return f"Training uses {100 * fraction:g}% of each training and validation split, and testing {tested}."

    def llm_note(self) -> str:
        if not self.enricher:
            return "No LLM is named, so ContiGuard has no auxiliary text: it is what the paper calls w/o aux."
        return (
            f"ContiGuard alone is helped by {self.enricher.name}{'' if self.enricher.client else ', from the cache'}."
        )

    def notes(self) -> list[str]:
        """What the figures rest on."""
        size, config = self.size, settings_from(Config, self.settings(""))
        if not self.used:
            return [*self.data_notes, f"Size {size.name}: {size.test or 'all'} test texts a domain, at most."]
        settings = ", ".join(f"{name} {value}" for name, value in {"encoder": config.encoder, **size.settings}.items())
        methods = {name for run in self.used.values() for name in (run.plan.method, run.name)}
        tuned = [f"{m} {name} {value}" for m in size.tuned if m in methods for name, value in size.tuned[m].items()]
        notes = [*self.data_notes, f"Size {size.name}: the {size.preset} preset with {settings}."]
        if tuned:
            notes.append(f"Settings of single methods: {', '.join(tuned)}.")
        notes.append(
            f"{self.amounts(size.fraction)} The order is {size.orders[0]} and the seed {config.seed}. Tables say where "
            "they depart from this. Intervals hold 95%, and cover the draw of test texts but not the seed."
        )
        if "contiguard" in methods:
            notes.append(self.llm_note())
        hardware = sorted({run.report["hardware"] for run in self.used.values()})
        return [*notes, f"Trained on {'; '.join(hardware)}."]


def part_of(domain: Domain, fraction: float, seed: int) -> Domain:
    """The training rows that `train --fraction` picks, and as large a share of the validation split."""
    valid = thin(replace(domain, train=domain.valid), fraction, seed).train
    return replace(thin(domain, fraction, seed), valid=valid)
