"""Figures as rows of text. The web page sets the same rows in HTML."""

from statistics import fmean
from typing import Any

from minicontiguard.system.terminal import table

Report = dict[str, Any]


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
    rows = [["domain", "texts", "accuracy", "recall", "false positives", "AUC"]]
    for name, own in figures["domains"].items():
        shares = (percent(own[key], 2) for key in ("accuracy", "recall", "false_positive_rate", "auc"))
        rows.append([name, str(own["texts"]), *shares])
    return rows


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


TERMS_CAPTION = "Mean of each loss term (masked is the share of features that Eq. 9 selects)"
DOMAINS_CAPTION = "The final detector on the whole test split (%)"


def evaluation_summary(figures: Report) -> str:
    parts = [table(domain_rows(figures)), table(headlines(figures))]
    if chosen := figures.get("chosen"):
        caught = "" if chosen["recall"] is None else f" and {chosen['recall']:.1%} of the toxic ones"
        parts.append(
            f"Use --threshold {chosen['threshold']:.6f}, as the figures above do.\n"
            f"It flags {chosen['false_positive_rate']:.2%} of these harmless texts{caught}.\n"
            f"Of new harmless texts like them, it flags at most {chosen['false_positive_rate_at_most']:.2%} "
            "(95% confidence)."
        )
    return "\n\n".join(parts)


def training_summary(report: Report) -> str:
    return "\n\n".join(
        [
            f"{TERMS_CAPTION}\n{table(term_rows(report))}",
            f"{matrix_caption(report)}\n{table(matrix_rows(report))}",
            f"{DOMAINS_CAPTION}\n{evaluation_summary(report)}",
        ]
    )
