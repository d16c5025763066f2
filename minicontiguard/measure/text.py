"""Figures as rows of text. The web page sets the same rows in HTML."""

from statistics import fmean
from typing import Any

from minicontiguard.system.terminal import printable, table

Report = dict[str, Any]

TERMS_CAPTION = "Mean of each loss term (masked is the share of features that Eq. 9 selects)"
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


def matrix_rows(report: Report) -> list[list[str]]:
    names = [moment["domain"] for moment in report["moments"]]
    rows = [["after", *names, "mean"]]
    for moment in report["moments"]:
        seen = moment["accuracy"]
        rows.append([moment["domain"], *map(percent, seen), *[""] * (len(names) - len(seen)), percent(fmean(seen))])
    return rows


def term_names(report: Report) -> list[str]:
    return list(dict.fromkeys(name for moment in report["moments"] for name in moment["terms"]))


def term_rows(report: Report) -> list[list[str]]:
    names = term_names(report)
    rows = [["while learning", "steps", *names]]
    for moment in report["moments"]:
        terms = [f"{moment['terms'][name]:.3f}" if name in moment["terms"] else "-" for name in names]
        rows.append([moment["domain"], str(moment["steps"]), *terms])
    return rows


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


def matrix_caption(report: Report) -> str:
    return (
        f"Accuracy (%) after each moment, on the same {report['settings']['eval_sample']} or fewer test texts a domain"
    )


def training_summary(report: Report) -> str:
    parts = [
        f"{TERMS_CAPTION}\n{table(term_rows(report))}",
        f"{matrix_caption(report)}\n{table(matrix_rows(report))}",
        f"{DOMAINS_CAPTION}\n{table(domain_rows(report))}",
        *map(printable, domain_notes(report)),
        table(headlines(report)),
    ]
    return "\n\n".join(parts)
