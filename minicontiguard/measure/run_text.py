"""A run's report as rows of text. Its web page sets the same rows in HTML."""

import textwrap

from minicontiguard.measure import learning, losses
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
            columns["ln M - 1"] = [losses.alignment_reference(count) if count else None for count in memories]
    rows = [["while learning", "steps", *columns]]
    for n, moment in enumerate(moments):
        cells = ["-" if column[n] is None else f"{column[n]:.3f}" for column in columns.values()]
        rows.append([moment["domain"], str(moment["steps"]), *cells])
    return rows


def term_meanings(report: Report) -> dict[str, str]:
    return {name: line for name in term_names(report) if (line := losses.meaning(name, report["settings"]))}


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
