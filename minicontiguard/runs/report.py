"""What a finished run says of itself."""

from pathlib import Path
from typing import Any

from minicontiguard import __version__
from minicontiguard.detector import Detector
from minicontiguard.measure import evaluation, learning, metrics
from minicontiguard.runs.examiner import example_of
from minicontiguard.runs.extras import Extras
from minicontiguard.runs.hardware import Hardware
from minicontiguard.runs.plan import Plan
from minicontiguard.system.terminal import say

QUOTING = ("example_before", "example_after")  # the keys of a moment's record that hold a comment


def final_report(
    plan: Plan, model: Path, moments: list[dict[str, Any]], hardware: Hardware, extras: Extras
) -> dict[str, Any]:
    """The figures on the whole test split are those of the saved model, loaded as a user would load it."""
    domains = plan.dataset.domains
    say(f"Scoring all {sum(len(domain.test) for domain in domains):,} test texts.")
    detector = Detector.load(model, hardware.device.type, enricher=plan.enricher)
    return {
        "version": __version__,
        "settings": plan.identity(),
        "data": plan.dataset.notes,
        "hardware": str(hardware),
        "parameters": sum(weight.size for weight in detector.loaded_from().saved.weights().values()),
        "moments": [{key: value for key, value in moment.items() if key not in QUOTING} for moment in moments],
        "learning": {name: own._asdict() for name, own in learning.by_domain(moments).items()},
        "forgetting": metrics.forgetting([moment["accuracy"] for moment in moments]),
        "examples": examples(plan, moments) if extras.examples else {},
        **evaluation.evaluate(detector, domains, by_text=True),
    }


def examples(plan: Plan, moments: list[dict[str, Any]]) -> dict[str, Any]:
    """A run that was begun without examples has none of its first domains."""
    found = {}
    for domain, moment in zip(plan.moments(), moments, strict=True):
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
