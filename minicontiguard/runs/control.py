"""The control that a report draws beside a run: plain fine-tuning on raw text."""

from dataclasses import replace
from typing import Any

from minicontiguard.config import RAW_TEXT
from minicontiguard.methods import METHODS
from minicontiguard.runs.plan import Plan

METHOD = "stream"
FIGURES = ("settings", "learning", "forgetting", "domains", "mean_accuracy")


def control_plan(plan: Plan) -> Plan:
    """The same data, encoder, seed and learning rates, with no restorer, no memory and no LLM."""
    return Plan(plan.dataset, METHOD, replace(plan.config, **RAW_TEXT), METHODS[METHOD].Options())


def control_figures(report: dict[str, Any]) -> dict[str, Any]:
    """What the run's report keeps of the control's own."""
    moments = [{key: moment[key] for key in ("domain", "steps", "accuracy")} for moment in report["moments"]]
    return {"moments": moments} | {key: report[key] for key in FIGURES}
