"""`eval`'s findings as titled tables, which the terminal and the web page both show."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from minicontiguard.measure import text
from minicontiguard.measure.text import Report, percent
from minicontiguard.system.terminal import printable, shown, table

LONGEST_QUOTE = 100  # characters, in the terminal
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
        *text.headlines(found | {"fine_auc": {}}),  # the finer labels have a table of their own
        ["average precision (%)", percent(found["average_precision"])],
        ["unreadable (%)", percent(found["overall"]["unreadable"], 2)],
    ]


def sections(found: Report, examples: int) -> Iterator[Section]:
    yield Section(f"At the threshold {found['threshold']:g} (%)", text.domain_rows(found), text.domain_notes(found))
    if found["set_apart"]:
        yield set_apart(found)
    yield thresholds(found)
    if found["finer_labels"]:
        yield finer_labels(found)
    mistakes = found["mistakes"]
    for section in quotations("Harmless texts with the highest scores", mistakes["false_positives"], examples):
        yield section._replace(notes=text.domain_notes(found))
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
        name, ours, theirs = text.DOMAIN_COLUMNS[key], own["overall"][key], against["overall"][key]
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


def render(found: Report, examples: int) -> str:
    return "\n\n".join([table(headlines(found)), *map(plain, sections(found, examples))])


def plain(section: Section) -> str:
    if section.quotes:  # the texts stand to the left, unlike figures
        figures = table([row[:-1] for row in section.rows]).split("\n")
        lines = [f"{line}  {shown(row[-1], LONGEST_QUOTE)}" for line, row in zip(figures, section.rows, strict=True)]
    else:
        lines = [table(section.rows)]
    return "\n".join([printable(section.title), *lines, *map(printable, section.notes)])
