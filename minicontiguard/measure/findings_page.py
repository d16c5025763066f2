"""`eval`'s findings as one HTML file, with no script and nothing to fetch."""

from collections.abc import Sequence
from html import escape

import numpy as np

from minicontiguard.measure import charts, findings_text, metrics, page
from minicontiguard.measure.evaluation import columns
from minicontiguard.measure.findings import Trial
from minicontiguard.measure.findings_text import Section
from minicontiguard.measure.text import Report
from minicontiguard.system.terminal import printable, shown

LONGEST_QUOTE = 600  # characters
CURVE_POINTS = 400  # at most, so that the page does not grow with the data
BINS = 20


def render(found: Report, trials: Sequence[Trial], base_rate: float | None, examples: int, notes: Sequence[str]) -> str:
    domains, *others = map(section_html, findings_text.sections(found, examples))
    pictures = {}
    if found["average_precision"] is not None:
        title = f"Precision against recall, where {100 * found['base_rate']:.3g}% of texts are toxic"
        pictures[title] = charts.precision_recall([curve(trial, base_rate) for trial in trials], found["base_rate"])
    for trial in trials:
        pictures[f"Scores of the model {trial.model}"] = charts.histogram(distributions(trial), trial.threshold)
    parts = [
        page.paragraphs(map(printable, notes)),
        page.headline_list(findings_text.headlines(found)),
        domains,
        f"<figure>{charts.picture(pictures)}</figure>",
        *others,
    ]
    return page.document(f"Evaluation on {found['overall']['texts']:,} texts", "\n".join(parts))


def section_html(section: Section) -> str:
    table = page.table([[shown(cell, LONGEST_QUOTE) for cell in row] for row in section.rows])
    if section.quotes:
        table = f'<div class="quotes">{table}</div>'
    return f"<h2>{escape(section.title)}</h2>{table}{page.paragraphs(map(printable, section.notes))}"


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
