"""Experiments on NoisyHate (Ye et al.), whose disguises people wrote. Every row is toxic, so accuracy is recall."""

import csv
from pathlib import Path

from minicontiguard.errors import UserError
from minicontiguard.experiments import stats
from minicontiguard.experiments.continual import title
from minicontiguard.experiments.lab import Lab, Trained
from minicontiguard.experiments.result import Cell, Figure, Table
from minicontiguard.records import Example

COLUMN = "perturbed_version"
MEASURES = ("accuracy", "NoisyHate recall", "false positives")
NOTE = (
    "Accuracy is on the test texts. Flagging everything would give full recall, so beside it is the share that is "
    "flagged of the harmless test comments, undisguised."
)


def read_noisyhate(path: Path) -> list[Example]:
    mend = "give the CSV file that github.com/YiranYe/NoisyHate publishes"
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            examples = [Example(row[COLUMN], 1) for row in csv.DictReader(file) if row.get(COLUMN)]
    except (UnicodeDecodeError, csv.Error):
        raise UserError(f"{path} is not a table in UTF-8; {mend}") from None
    if not examples:
        raise UserError(f"{path} has no texts in a '{COLUMN}' column; {mend}")
    return examples


def noisyhate(lab: Lab) -> list[Table]:
    rows = {title(method): measures(lab, lab.run(method)) for method in lab.size.methods}
    theirs: dict[str, list[Cell]] = {"the best detector of NoisyHate's authors": [Figure(67.2)]}
    return [
        Table(f"On the test texts and on {len(lab.noisyhate):,} of NoisyHate (%)", MEASURES, rows, NOTE, "bars"),
        Table("Their figures: ContiGuard paper, section 3.3", ["NoisyHate recall"], theirs),
    ]


def fractions(lab: Lab) -> list[Table]:
    runs = {f"{100 * fraction:g}%": lab.run("contiguard", fraction=fraction) for fraction in lab.size.fractions}
    rows: dict[str, list[Cell]] = {}
    scorings = {"": True, "Eco, ": False} if lab.enricher else {"": True}  # with the LLM, and without it
    for run in runs.values():
        for prefix, llm in scorings.items():
            for name, figure in zip(MEASURES, measures(lab, run, llm), strict=False):
                rows.setdefault(prefix + name, []).append(figure)
    notes = [
        NOTE if lab.noisyhate else "NoisyHate is not run: it needs --noisyhate.",
        "Eco is the same model, scored without its LLM." if lab.enricher else "Eco is not run: it needs an LLM.",
    ]
    minutes = {"minutes a domain": [Figure(run.minutes / len(lab.domains), ".2f") for run in runs.values()]}
    timing = "It includes the wait for LLM answers that were not yet cached. " if lab.enricher else ""
    return [
        Table("ContiGuard by its share of the training data (%)", list(runs), rows, " ".join(notes), "lines"),
        Table("Training time", list(runs), minutes, f"{timing}The paper gives 9 minutes at 20%, on an A800 GPU."),
    ]


def measures(lab: Lab, run: Trained, llm: bool = True) -> list[Figure]:
    """As in MEASURES; without NoisyHate, only the first."""
    domains = lab.domains.values()
    right = run.right() if llm else lab.test(run, [example for domain in domains for example in domain.test], llm)
    if not lab.noisyhate:
        return [stats.share(right)]
    harmless = [example for domain in domains for example in lab.originals(domain) if not example.label]
    if not harmless:
        raise UserError("none of the test texts drawn is harmless; raise --test")
    flagged = [not outcome for outcome in lab.test(run, harmless, llm)]
    return [stats.share(outcomes) for outcomes in (right, lab.test(run, lab.noisyhate, llm), flagged)]
