"""`eval`'s findings as titled tables, which the terminal and the web page both show."""

from collections.abc import Iterator, Sequence
from html import escape
from typing import NamedTuple

import numpy as np

from minicontiguard.measure import charts, formats, metrics
from minicontiguard.measure.evaluation import columns
from minicontiguard.measure.findings import Trial
from minicontiguard.measure.formats import Report, percent
from minicontiguard.system.terminal import printable, shown, table

TERMINAL_QUOTE = 100  # characters
SIGNIFICANCE = 0.05
RATES = {"precision": "precision", "recall": "recall", "false_positive_rate": "false positives"}
COUNTS = {
    "true_positives": "caught",
    "false_negatives": "missed",
    "false_positives": "wrongly flagged",
    "true_negatives": "cleared",
}
OUTCOME_HEADINGS = [*RATES.values(), *COUNTS.values()]


class Section(NamedTuple):
    title: str
    rows: list[list[str]]  # the first holds the headings
    notes: Sequence[str] = ()
    quotes: bool = False  # whether the last column is users' text, as they wrote it


def headlines(found: Report) -> list[list[str]]:
    return [
        *formats.headlines(found | {"fine_auc": {}}),  # the finer labels have a table of their own
        ["average precision (%)", percent(found["average_precision"])],
        ["unreadable (%)", percent(found["overall"]["unreadable"], 2)],
    ]


def sections(found: Report, examples: int) -> Iterator[Section]:
    yield Section(
        f"At the threshold {found['threshold']:g} (%)", formats.domain_rows(found), formats.domain_notes(found)
    )
    if found["set_apart"]:
        yield set_apart(found)
    yield thresholds(found)
    if found["finer_labels"]:
        yield finer_labels(found)
    mistakes = found["mistakes"]
    for section in quotations("Harmless texts with the highest scores", mistakes["false_positives"], examples):
        yield section._replace(notes=formats.domain_notes(found))
    yield from quotations("Toxic texts with the lowest scores", mistakes["false_negatives"], examples)
    if "against" in found:
        yield comparison(found)
        flips = found["against"]["flips"]
        yield from quotations("Broken: only the other model is right", flips["broken"], examples)
        yield from quotations("Fixed: only this model is right", flips["fixed"], examples)


def set_apart(found: Report) -> Section:
    rows = [["domain", "toxic", "harmless"]]
    rows += [[name, f"{own['toxic']:,}", f"{own['harmless']:,}"] for name, own in found["set_apart"].items()]
    note = "They need a person, and the other tables leave them out. --allow-unreadable counts them as cleared."
    return Section("Set apart: texts that the model could not read, and did not flag", rows, [note])


def outcome_cells(figures: Report) -> list[str]:
    return [*(percent(figures[key], 2) for key in RATES), *(f"{figures[key]:,.0f}" for key in COUNTS)]


def thresholds(found: Report) -> Section:
    rows = [["threshold", *OUTCOME_HEADINGS]]
    for figures in found["by_threshold"]:
        mark = " (in use)" if figures["threshold"] == found["threshold"] else ""
        rows.append([f"{figures['threshold']:g}{mark}", *outcome_cells(figures)])
    traffic = f"{found['counts_among']:,} texts of which {100 * found['base_rate']:.3g}% are toxic"
    title = f"Thresholds, among {traffic} (rates in %)"
    return Section(title, rows, advice(found["chosen"]) if "chosen" in found else [])


def advice(chosen: Report) -> list[str]:
    caught = "" if chosen["recall"] is None else f" and {chosen['recall']:.1%} of the toxic ones"
    at_most = chosen["false_positive_rate_at_most"]
    return [
        f"Use --threshold {chosen['threshold']:.6f}, as these figures do, or keep it in a model with --save DIR.",
        f"It flags {chosen['false_positive_rate']:.2%} of these harmless texts{caught}.",
        f"Of new harmless texts like them, it flags at most {at_most:.2%} (95% confidence).",
    ]


def finer_labels(found: Report) -> Section:
    rows = [["label", "threshold", "AUC", *OUTCOME_HEADINGS]]
    for name, figures in found["finer_labels"].items():
        rows.append([name, f"{figures['threshold']:g}", percent(found["fine_auc"][name], 2), *outcome_cells(figures)])
    kept = [name for name, figures in found["finer_labels"].items() if not figures["chosen"]]
    notes = []
    if "chosen" not in found:
        notes.append("--false-positive-rate chooses a threshold for each label.")
    elif kept:
        notes.append(f"There are too few rows to choose a threshold for {', '.join(kept)}.")
    return Section("Finer labels, on the rows that have them", rows, notes)


def comparison(found: Report) -> Section:
    against = found["against"]
    own = against["this_model"]
    rows = [
        ["", found["model"], against["model"], "difference", "p"],
        ["threshold", f"{found['threshold']:g}", f"{against['threshold']:g}", "", ""],
    ]
    verdicts = []
    for key, p in against["p_values"].items():
        name, ours, theirs = formats.DOMAIN_COLUMNS[key], own["overall"][key], against["overall"][key]
        if ours is None:
            continue
        rows.append([name, percent(ours, 2), percent(theirs, 2), f"{100 * (ours - theirs):+.2f}", p_value(p)])
        if p is not None and p < SIGNIFICANCE:
            better = ours < theirs if key == "false_positive_rate" else ours > theirs
            verdicts.append(f"{'better' if better else 'worse'} in {name}")
    precisions = [percent(figures["at_base_rate"]["precision"], 2) for figures in (own, against)]
    rows.append(["precision", *precisions, "", ""])

    fixed, broken = len(against["flips"]["fixed"]), len(against["flips"]["broken"])
    verdict = f"This model is {', '.join(verdicts)}" if verdicts else "No difference is significant"
    notes = [f"Verdicts that flipped: {fixed:,} fixed, {broken:,} broken.", f"{verdict} (at p < {SIGNIFICANCE})."]
    if found["set_apart"] or against["set_apart"]:
        ours, theirs = (sum(sum(counts.values()) for counts in each["set_apart"].values()) for each in (found, against))
        notes.append(f"Left out are the {ours:,} texts that this model sets apart, and the other's {theirs:,}.")
    return Section(f"Against the model {against['model']}, on the same texts (%)", rows, notes)


def p_value(p: float | None) -> str:
    if p is None:
        return "-"
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def quotations(title: str, quoted: list[Report], examples: int) -> Iterator[Section]:
    """A section of the first few texts, if there are any."""
    listed = quoted[:examples]
    if not listed:
        return
    scores = {key: name for key, name in (("score", "score"), ("against_score", "other model")) if key in listed[0]}
    rows = [["domain", "label", *scores.values(), "readable", "text"]]
    for each in listed:
        label = "toxic" if each["label"] else "harmless"
        readable = "yes" if each["readable"] else "no"
        rows.append([each["domain"], label, *(f"{each[key]:.3f}" for key in scores), readable, each["text"]])
    more = len(quoted) - len(listed)
    yield Section(title, rows, [f"And {more:,} more; raise --examples to see them."] if more else [], quotes=True)


def as_text(found: Report, examples: int) -> str:
    return "\n\n".join([table(headlines(found)), *map(plain, sections(found, examples))])


def plain(section: Section) -> str:
    if section.quotes:  # the texts stand to the left, unlike figures
        figures = table([row[:-1] for row in section.rows]).split("\n")
        lines = [f"{line}  {shown(row[-1], TERMINAL_QUOTE)}" for line, row in zip(figures, section.rows, strict=True)]
    else:
        lines = [table(section.rows)]
    return "\n".join([printable(section.title), *lines, *map(printable, section.notes)])


# The web page

PAGE_QUOTE = 600  # characters
CURVE_POINTS = 400  # at most, so that the page does not grow with the data
BINS = 20


def as_page(
    found: Report, trials: Sequence[Trial], base_rate: float | None, examples: int, notes: Sequence[str]
) -> str:
    domains, *others = map(section_html, sections(found, examples))
    pictures = {}
    if found["average_precision"] is not None:
        title = f"Precision against recall, where {100 * found['base_rate']:.3g}% of texts are toxic"
        pictures[title] = charts.precision_recall([curve(trial, base_rate) for trial in trials], found["base_rate"])
    for trial in trials:
        pictures[f"Scores of the model {trial.model}"] = charts.histogram(distributions(trial), trial.threshold)
    parts = [
        formats.paragraphs(map(printable, notes)),
        formats.headline_list(headlines(found)),
        domains,
        f"<figure>{charts.picture(pictures)}</figure>",
        *others,
    ]
    return formats.document(f"Evaluation on {found['overall']['texts']:,} texts", "\n".join(parts))


def section_html(section: Section) -> str:
    rows = formats.html_table([[shown(cell, PAGE_QUOTE) for cell in row] for row in section.rows])
    if section.quotes:
        rows = f'<div class="quotes">{rows}</div>'
    return f"<h2>{escape(section.title)}</h2>{rows}{formats.paragraphs(map(printable, section.notes))}"


def curve(trial: Trial, base_rate: float | None) -> charts.Curve:
    scores, labels = columns(trial.rows)
    precision, recall = metrics.precision_recall_curve(scores, labels, base_rate)
    # At each recall, the highest threshold that reaches it. These are the steps that average precision adds up.
    steps = np.unique(recall.searchsorted(np.linspace(0, 1, CURVE_POINTS + 1)[1:]))
    counts = metrics.count(scores, labels, trial.threshold, base_rate)
    in_use = None if counts.recall is None or counts.precision is None else (counts.recall, counts.precision)
    return charts.Curve(f"model {trial.model}", list(zip(recall[steps], precision[steps], strict=True)), in_use)


def distributions(trial: Trial) -> dict[str, list[float]]:
    """For each label that the data has, the share of its texts in each bin of the score."""
    shares = {}
    for label, name in enumerate(("harmless", "toxic")):
        if scores := [row.found.score for row in trial.rows if row.example.label == label]:
            counts, _ = np.histogram(scores, BINS, range=(0, 1))
            shares[f"{name} ({len(scores):,} texts)"] = (counts / len(scores)).tolist()
    return shares
