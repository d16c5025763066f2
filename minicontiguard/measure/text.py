"""Figures as rows of text. The web page sets the same rows in HTML."""

from typing import Any

Report = dict[str, Any]

DOMAINS_CAPTION = "The final detector on the whole test split (%)"
DOMAIN_COLUMNS = {
    "accuracy": "accuracy",
    "recall": "recall",
    "false_positive_rate": "false positives",
    "auc": "AUC",
    "precision": "precision",
    "unreadable": "unreadable",
}


def percent(share: float | None, digits: int = 1) -> str:
    return "-" if share is None else f"{100 * share:.{digits}f}"


def domain_rows(figures: Report) -> list[list[str]]:
    """A column is left out where a stored report does not have it."""
    domains = figures["domains"]
    keys = [key for key in DOMAIN_COLUMNS if all(key in own for own in domains.values())]
    rows = [["domain", "texts", *(DOMAIN_COLUMNS[key] for key in keys)]]
    for name, own in domains.items():
        rows.append([name, str(own["texts"]), *(percent(own[key], 2) for key in keys)])
    return rows


def domain_notes(figures: Report) -> list[str]:
    names = [name for name, own in figures["domains"].items() if own.get("hate_only")]
    if not names:
        return []
    return [
        f"Raters looked for hate alone in {', '.join(names)}. A text labelled harmless there may be abusive in "
        "another way, so false positives are overstated."
    ]


def headlines(figures: Report) -> list[list[str]]:
    rows = [["model", figures["model"]], ["mean accuracy (%)", percent(figures["mean_accuracy"], 2)]]
    if "forgetting" in figures:
        rows.append(["forgetting (points)", percent(figures["forgetting"], 2)])
    if figures["enriched"]:
        rows.append(["scored with an LLM's help (%)", percent(figures["enriched"])])
    rows.append(["calibration error", f"{figures['calibration_error']:.3f}"])
    return rows + [[f"AUC, {name} (%)", percent(value)] for name, value in figures["fine_auc"].items()]
