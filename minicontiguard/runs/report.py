"""What a finished run says of itself."""

from pathlib import Path
from typing import Any

from minicontiguard import __version__
from minicontiguard.detector import Detector
from minicontiguard.measure import evaluation, metrics
from minicontiguard.runs.hardware import Hardware
from minicontiguard.runs.plan import Plan
from minicontiguard.system.terminal import say


def final_report(plan: Plan, model: Path, moments: list[dict[str, Any]], hardware: Hardware) -> dict[str, Any]:
    """The figures are those of the saved model, loaded as a user would load it."""
    domains = plan.dataset.domains
    say(f"Scoring all {sum(len(domain.test) for domain in domains):,} test texts.")
    detector = Detector.load(model, hardware.device.type, enricher=plan.enricher)
    return {
        "version": __version__,
        "settings": plan.identity(),
        "data": plan.dataset.notes,
        "hardware": str(hardware),
        "parameters": sum(weight.size for weight in detector.loaded_from().saved.weights().values()),
        "moments": moments,
        "forgetting": metrics.forgetting([moment["accuracy"] for moment in moments]),
        **evaluation.evaluate(detector, domains, by_text=True),
    }
