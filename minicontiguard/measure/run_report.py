"""A run's report as rows of text, which the terminal and the web page both show."""

import math
import textwrap
from collections.abc import Mapping
from html import escape
from typing import Any

from minicontiguard.measure import charts, formats
from minicontiguard.measure.formats import (
    DOMAINS_CAPTION,
    Report,
    document,
    domain_notes,
    domain_rows,
    headline_list,
    headlines,
    html_table,
    paragraphs,
    percent,
)
from minicontiguard.measure.metrics import Moments, by_domain, matrix, means_so_far
from minicontiguard.system.terminal import printable, shown, table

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
    control = by_domain(report["control"]["moments"]) if "control" in report else None
    rows = [["domain", "before", "after", "gain", "best", "end", "forgetting"]]
    rows[0] += ["control: after", "control: end"] if control else []
    for name, own in by_domain(report["moments"]).items():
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
    means = ["", *map(percent, means_so_far(moments))]
    rows = [["after learning", *names, "mean so far"]]
    for learnt, (name, row, mean) in enumerate(zip(["nothing", *names], matrix(moments), means, strict=True)):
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


# The web page, for a reader who has not read the paper

LONGEST_QUOTE = 700  # characters
INTRODUCTION = (
    "A domain is one kind of comment, such as abuse in one disguise. The detector learns the domains in turn, one at "
    "each moment, and is tested on comments that it has never trained on. It should gain on a domain when it learns "
    "it, and not forget it afterwards. Against forgetting, ContiGuard and some other methods keep a memory: a few "
    "comments of each earlier domain, which they train on again."
)
CURVES_NOTE = (
    "Each chart shows accuracy (%) against the number of moments so far. The yellow band is the moment at which the "
    "domain is learnt: a rise inside it is learning, and a fall after it is forgetting. Where half of the comments are "
    "toxic, guessing gets 50."
)
RESTORER_NOTE = (
    "The restorer, which turns disguised words back into plain ones before the network reads them, knows common "
    "tricks from the start. A domain that uses only those has little left to gain, unless it comes first, when the "
    "network has yet to learn what abuse is."
)
EXAMPLES_NOTE = (
    "Each is the first short insult in a fixed shuffle of its domain's test comments, however it was scored. The "
    "reading is the text that the network is given, so a word that stays disguised there is the network's to learn. "
    "The score is the probability that the comment is toxic, and before the first moment it is a guess."
)
TERMS_NOTE = (
    "The encoder turns a text into a list of numbers, its features, from which the verdict is made. Training "
    "minimises a weighted sum of the terms below, and not all of them are meant to fall."
)
MATRIX_NOTE = "A row is one moment and a column is one domain. The framed cell is the domain that was just learnt."


def as_page(report: Report) -> str:
    settings = report["settings"]
    count = len(settings["domains"])
    title = f"{settings['method']} on {count} {'domain' if count == 1 else 'domains'}"
    notes = [*report["data"], f"Trained on {report['hardware']}, with seed {settings['seed']}."]
    body = f"""{paragraphs([INTRODUCTION, " ".join(notes)])}
{headline_list(run_headlines(report))}
<h2>Learning and forgetting</h2>
{paragraphs([CURVES_NOTE, RESTORER_NOTE] if settings["restore"] else [CURVES_NOTE])}
{curves(report)}
<h2>{LEARNING_CAPTION}</h2>
{html_table(learning_rows(report))}
{paragraphs(learning_notes(report))}
{examples(report)}
<h2>{matrix_caption(report)}</h2>
{shaded_matrix(report)}
{paragraphs([MATRIX_NOTE])}
<h2>{formats.DOMAINS_CAPTION}</h2>
{html_table(formats.domain_rows(report))}
{paragraphs(formats.domain_notes(report))}
<h2>{TERMS_CAPTION}</h2>
{paragraphs([TERMS_NOTE])}
{html_table(term_rows(report))}
{meaning_list(report)}
<details><summary>Settings</summary>
{html_table([["setting", "value"], *([name, str(value)] for name, value in settings.items())])}
</details>"""
    return document(title, body)


def lines_of(moments: Moments) -> list[charts.Line]:
    """The mean so far, and then each domain's column of the matrix."""
    return [[None, *means_so_far(moments)], *zip(*matrix(moments), strict=True)]


def curves(report: Report) -> str:
    titles = ["Mean of the domains learnt so far"]
    titles += [f"{n}. {moment['domain']}" for n, moment in enumerate(report["moments"], 1)]
    run = lines_of(report["moments"])
    control: list[charts.Line] = [[] for _ in run]
    legend = charts.key(f"this run ({report['settings']['method']})", charts.RUN)
    if "control" in report:
        control = lines_of(report["control"]["moments"])
        legend += charts.key("the control (plain fine-tuning on raw text)", charts.CONTROL)
    floor = charts.floor_of(run + control)
    drawn = (charts.panel(title, run[n], control[n], floor, learnt_at=n or None) for n, title in enumerate(titles))
    return f'<div class="legend">{legend}</div><div class="panels">{"".join(drawn)}</div>'


def shaded_matrix(report: Report) -> str:
    rows = matrix_rows(report)
    untrained_rows = len(rows) - 1 - len(report["moments"])

    def style(row: int, column: int) -> str:
        cell = rows[1 + row][1 + column].strip("()")
        frame = ' class="learnt"' if row - untrained_rows == column else ""
        return frame + ' style="background:{};color:{}"'.format(*charts.shade(float(cell))) if cell else ""

    return f'<div class="matrix">{html_table(rows, style)}</div>'


def examples(report: Report) -> str:
    if not report.get("examples"):
        return ""
    cards = (example_card(name, example, report["threshold"]) for name, example in report["examples"].items())
    return f"<h2>An example of each domain</h2>{paragraphs([EXAMPLES_NOTE])}{''.join(cards)}"


def example_card(name: str, example: dict[str, Any], threshold: float) -> str:
    rows = [("As written", quoted(example["text"]), "")]
    if example["original"] is not None:
        rows.append(("It means", quoted(example["original"]), ""))
    previous, unchanged = example["text"], "as it is written"
    for when in ("before", "after"):
        read, score = example[when]["read"], example[when]["score"]
        is_flagged = score >= threshold
        outcome = "right" if is_flagged == example["label"] else "wrong"
        verdict = f'<b class="{outcome}">{score:.2f}, {"flagged" if is_flagged else "not flagged"}</b>'
        rows.append((f"Read {when} learning", f"<i>{unchanged}</i>" if read == previous else quoted(read), verdict))
        previous, unchanged = read, "the same"
    body = "".join(f"<span>{step}</span><p>{words}</p><div>{verdict}</div>" for step, words, verdict in rows)
    return f'<section class="example"><h3>{escape(printable(name))}</h3>{body}</section>'


def quoted(comment: str) -> str:
    return f"<bdi>{escape(shown(comment, LONGEST_QUOTE))}</bdi>"


def meaning_list(report: Report) -> str:
    items = (f"<li><b>{escape(name)}</b> {escape(line)}</li>" for name, line in term_meanings(report).items())
    return f"<ul>{''.join(items)}</ul>"
