"""What a run says of itself, while it trains and once it has finished. None of it leaves a trace in the detector."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from minicontiguard import __version__
from minicontiguard.config import RAW_TEXT
from minicontiguard.detector import Detector
from minicontiguard.measure import evaluation
from minicontiguard.measure.metrics import Moments, by_domain, mean_forgetting, means_so_far
from minicontiguard.methods import METHODS
from minicontiguard.records import FINE_LABELS, Domain, Example
from minicontiguard.runs.checkpoints import PhaseProgress
from minicontiguard.runs.hardware import Hardware
from minicontiguard.runs.plan import Plan
from minicontiguard.system.terminal import Progress, duration, say

SHORT = 60  # characters of a comment that is quick to read
GRAVE = [FINE_LABELS.index(name) for name in ("severe_toxic", "threat", "identity_hate")]
QUOTING = ("example_before", "example_after")  # the keys of a moment's record that hold a comment
CONTROL_FIGURES = ("settings", "learning", "forgetting", "domains", "mean_accuracy")


@dataclass(frozen=True)
class Extras:
    """What a run may do for its report alone. None of it is part of the run's identity."""

    ahead: bool = False  # score the domains that are still to come too, from before the first moment on
    examples: bool = False  # quote one test text of each domain
    control: bool = False  # train plain fine-tuning on the same data


NO_EXTRAS = Extras()


class Reporter:
    """What its tests find joins each moment's record, so that a checkpoint keeps it."""

    def __init__(self, plan: Plan, extras: Extras) -> None:
        self.plan, self.extras, self.domains = plan, extras, plan.moments()
        self.titles = [f"{domain.name} ({n}/{len(self.domains)})" for n, domain in enumerate(self.domains, 1)]
        self.progress = Progress(len(self.domains))

    def test_before(self, moment: int, detector: Detector) -> dict[str, Any]:
        found: dict[str, Any] = {}
        if self.extras.ahead and moment == 0:
            found["untrained"] = self.accuracies(detector, self.domains)
        if self.extras.examples:
            found["example_before"] = judged(detector, example_of(self.domains[moment]))
        return found

    def show_progress(self, moment: int, share: float) -> None:
        self.progress.update(moment + share, self.titles[moment])

    def test_after(self, moment: int, detector: Detector) -> dict[str, Any]:
        met, to_come = self.domains[: moment + 1], self.domains[moment + 1 :]
        found: dict[str, Any] = {"accuracy": self.accuracies(detector, met)}
        if self.extras.ahead:
            found["ahead"] = self.accuracies(detector, to_come)
        if self.extras.examples:
            found["example_after"] = judged(detector, example_of(self.domains[moment]))
        return found

    def accuracies(self, detector: Detector, domains: list[Domain]) -> list[float]:
        return evaluation.sampled_accuracies(detector, domains, self.plan.config.eval_sample)

    def sum_up(self, moments: Moments) -> None:
        """One line on the last of these moments."""
        record = moments[-1]
        own, mean = by_domain(moments)[record["domain"]], means_so_far(moments)[-1]
        change = "" if own.before is None else f"from {own.before:.1%} to {own.after:.1%}; "
        terms = ", ".join(f"{name} {value:.3f}" for name, value in record["terms"].items())
        say(f"{self.titles[len(moments) - 1]}: {change}{mean:.1%} so far; {terms}; {duration(record['seconds'])}")

    def final(self, model: Path, moments: Moments, hardware: Hardware) -> dict[str, Any]:
        """The figures on the whole test split are those of the saved model, loaded as a user would load it."""
        plan, domains = self.plan, self.plan.dataset.domains
        say(f"Scoring all {sum(len(domain.test) for domain in domains):,} test texts.")
        detector = Detector.load(model, hardware.device.type, enricher=plan.enricher)
        return {
            "version": __version__,
            "settings": plan.identity(),
            "data": plan.dataset.notes,
            "hardware": str(hardware),
            "parameters": sum(weight.size for weight in detector.loaded_from().saved.weights().values()),
            "moments": [{key: value for key, value in moment.items() if key not in QUOTING} for moment in moments],
            "learning": {name: own._asdict() for name, own in by_domain(moments).items()},
            "forgetting": mean_forgetting(moments),
            "examples": self.examples(moments) if self.extras.examples else {},
            **evaluation.evaluate(detector, domains, by_text=True),
        }

    def examples(self, moments: Moments) -> dict[str, Any]:
        """A run that was begun without examples has none of its first domains."""
        found = {}
        for domain, moment in zip(self.domains, moments, strict=True):
            if "example_after" in moment:
                example = example_of(domain)
                found[domain.name] = {
                    "text": example.text,
                    "original": example.original,
                    "label": example.label,
                    "before": moment["example_before"],
                    "after": moment["example_after"],
                }
        return found


def example_of(domain: Domain) -> Example:
    """The first short, disguised insult in a fixed shuffle of the test split. No score has a say."""

    def shortcomings(example: Example) -> tuple[bool, ...]:
        is_grave = any(example.fine[column] for column in GRAVE)
        is_long = len(example.original or example.text) > SHORT
        return not example.label, example.text == example.original, is_grave, is_long

    return min((domain.test[n] for n in evaluation.sample(domain, len(domain.test))), key=shortcomings)


def judged(detector: Detector, example: Example) -> dict[str, Any]:
    return {"read": detector.reader.restore(example.text).text, "score": detector.score([example.text])[0]}


def mean_terms(phases: Iterable[PhaseProgress]) -> tuple[dict[str, float], int]:
    """Each term's mean over the steps that had it, and the most steps that any term had."""
    sums: dict[str, float] = {}
    steps = Counter[str]()
    for phase in phases:
        for name, total in sorted(phase.sums.items()):
            sums[name] = sums.get(name, 0) + total.item()
            steps[name] += phase.steps
    return {name: sums[name] / steps[name] for name in sums}, max(steps.values(), default=0)


# The control, which a report draws beside a run


def control_plan(plan: Plan) -> Plan:
    """Plain fine-tuning on raw text: the same data, encoder, seed and rates, with no restorer, memory or LLM."""
    return Plan(plan.dataset, "stream", replace(plan.config, **RAW_TEXT), METHODS["stream"].Options())


def control_figures(report: dict[str, Any]) -> dict[str, Any]:
    """What the run's report keeps of the control's own."""
    moments = [{key: moment[key] for key in ("domain", "steps", "accuracy")} for moment in report["moments"]]
    return {"moments": moments} | {key: report[key] for key in CONTROL_FIGURES}
