"""A run's report as rows of text. Its web page sets the same rows in HTML."""

import math
import textwrap
from collections.abc import Mapping
from typing import Any

from minicontiguard.measure import learning
from minicontiguard.measure.text import DOMAINS_CAPTION, Report, domain_notes, domain_rows, headlines, percent
from minicontiguard.system.terminal import printable, table

WIDTH = 110  # characters in a line of prose
TERMS_CAPTION = "The mean of each loss term at each moment"
LEARNING_CAPTION = "What was learnt of each domain, and what was kept (accuracy, %)"
LEARNING_NOTE = (
    "Before and after are the accuracy just before and just after the domain's own moment, and the gain is the "
    "difference. Forgetting is the fall from the best at any moment but the last to the end, so a negative figure "
    "means that the domain ended at its best."
)
CONTROL_NOTE = (
    "The control is the same encoder, fine-tuned on the same domains as they are written, with no restorer, no "
    "memory and no extra training text."
)

# What each loss term is, and what it should do in a healthy run. Equation numbers are ContiGuard's.
MEANINGS = {
    "cls": "is the error on toxic or harmless. It should fall, and rise for a moment when a hard disguise arrives.",
    "fine": "is the error on the finer labels, such as threat and insult. It should fall.",
    "spans": "is the error on which words offend. It should fall.",
    "early": "is how far the early exit is from the last layer. It should fall, though not to zero.",
    "more": "(Eq. 10) asks for the right verdict even when the features' signs are flipped. It should fall.",
    "less": "(Eq. 11) asks for a verdict of 50:50 from the masked features alone. Its minimum is ln 2 = 0.693, and "
    "it should sit there from the start, because the mask picks features that hardly move the verdict.",
    "masked": "is not a loss, but the share of the features that the mask (Eq. 9) picks. It should be neither 0 nor 1.",
    "align": "(Eq. 12) asks each remembered text to stay nearest its own old features, among all M memories. It "
    "cannot go much below ln M - 1, so it should rise with that column as the memory grows.",
    "distil": "is how far the verdicts are from the previous moment's. It should stay level, above zero.",
    "features": "is how far the features have moved since the previous moment. It should stay small.",
    "pull": "is how far the weights that earlier domains need have moved. It should stay small.",
    "selector": "is the error in telling which domain a text is from. It should be small if the domains look unlike.",
    "replay": "is the classifier's error on the memory. It rises as each domain adds two classes.",
    "prototype": "is the nearest prototype's error on the memory. It rises as each domain adds two classes.",
    "margin": "is how far a memory's own prototype is from leading the others clearly. It should stay small.",
    "focal": "is how far the old classes' probabilities have moved on hard texts. It should stay small.",
}


def points(change: float | None) -> str:
    return "-" if change is None else f"{100 * change:+.1f}"


def learning_rows(report: Report) -> list[list[str]]:
    control = learning.by_domain(report["control"]["moments"]) if "control" in report else None
    rows = [["domain", "before", "after", "gain", "best", "end", "forgetting"]]
    rows[0] += ["control: after", "control: end"] if control else []
    for name, own in learning.by_domain(report["moments"]).items():
        learnt = [percent(own.before), percent(own.after), points(own.gain)]
        kept = [percent(own.best), percent(own.end), percent(own.forgetting)]
        beside = [percent(control[name].after), percent(control[name].end)] if control else []
        rows.append([name, *learnt, *kept, *beside])
    return rows


def learning_notes(report: Report) -> list[str]:
    sample = (
        f"Each figure is of the same {report['settings']['eval_sample']} or fewer test texts of its domain, so a "
        "change of a few points may be chance."
    )
    return [f"{LEARNING_NOTE} {sample}", *([CONTROL_NOTE] if "control" in report else [])]


def matrix_caption(report: Report) -> str:
    has_ahead = any("ahead" in moment for moment in report["moments"])
    return "Accuracy (%) after each moment" + (", in brackets where the domain is still to come" if has_ahead else "")


def matrix_rows(report: Report) -> list[list[str]]:
    """The first row of figures is the untrained detector's, if it was scored."""
    moments = report["moments"]
    names = [moment["domain"] for moment in moments]
    means = ["", *map(percent, learning.means_so_far(moments))]
    rows = [["after learning", *names, "mean so far"]]
    for learnt, (name, row, mean) in enumerate(zip(["nothing", *names], learning.matrix(moments), means, strict=True)):
        to_come = ["" if accuracy is None else f"({percent(accuracy)})" for accuracy in row[learnt:]]
        if learnt or any(to_come):
            rows.append([name, *map(percent, row[:learnt]), *to_come, mean])
    return rows


def term_names(report: Report) -> list[str]:
    return list(dict.fromkeys(name for moment in report["moments"] for name in moment["terms"]))


def term_rows(report: Report) -> list[list[str]]:
    """Beside `align` stands its reference, for the memories that the moment began with."""
    moments, columns = report["moments"], {}
    for name in term_names(report):
        columns[name] = [moment["terms"].get(name) for moment in moments]
        if name == "align":
            memories = [0, *(moment["memories"] for moment in moments[:-1])]
            columns["ln M - 1"] = [alignment_reference(count) if count else None for count in memories]
    rows = [["while learning", "steps", *columns]]
    for n, moment in enumerate(moments):
        cells = ["-" if column[n] is None else f"{column[n]:.3f}" for column in columns.values()]
        rows.append([moment["domain"], str(moment["steps"]), *cells])
    return rows


def term_meanings(report: Report) -> dict[str, str]:
    return {name: line for name in term_names(report) if (line := meaning(name, report["settings"]))}


def run_headlines(report: Report) -> list[list[str]]:
    if "control" not in report:
        return headlines(report)
    model, accuracy, forgetting, *others = headlines(report)
    control_accuracy = ["the control's mean accuracy (%)", percent(report["control"]["mean_accuracy"], 2)]
    control_forgetting = ["the control's forgetting (points)", percent(report["control"]["forgetting"], 2)]
    return [model, accuracy, control_accuracy, forgetting, control_forgetting, *others]


def training_summary(report: Report) -> str:
    meanings = (f"{name} {line}" for name, line in term_meanings(report).items())
    parts = [
        f"{TERMS_CAPTION}\n{table(term_rows(report))}",
        "\n".join(textwrap.fill(line, WIDTH, subsequent_indent="  ") for line in meanings),
        f"{matrix_caption(report)}\n{table(matrix_rows(report))}",
        f"{DOMAINS_CAPTION}\n{table(domain_rows(report))}",
        *map(printable, domain_notes(report)),
        f"{LEARNING_CAPTION}\n{table(learning_rows(report))}",
        "\n".join(textwrap.fill(note, WIDTH) for note in learning_notes(report)),
        table(run_headlines(report)),
    ]
    return "\n\n".join(filter(None, parts))


# The loss terms


def alignment_reference(memories: int) -> float:
    """Eq. 12 where a memory has a cosine of 1 with its own old features, and of about 0 with the others'."""
    return math.log(memories) - 1


def meaning(term: str, settings: Mapping[str, Any]) -> str | None:
    """One line, to follow the term's name. A method from outside may have terms that we do not know."""
    if term in MEANINGS and settings.get(f"{term}_weight") == 0:
        return f"{MEANINGS[term]} Its weight is 0 in this run, so it is measured but not trained on."
    return MEANINGS.get(term)
