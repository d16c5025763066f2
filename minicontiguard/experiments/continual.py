"""Experiments that compare continual runs, on the test texts of the domains that they learnt and on NoisyHate."""

import csv
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from statistics import fmean, stdev

from minicontiguard.errors import UserError
from minicontiguard.experiments import features
from minicontiguard.experiments.lab import Lab, Trained
from minicontiguard.experiments.result import (
    Cell,
    Figure,
    ResultTable,
    difference,
    holm,
    mean_share,
    percentage,
    published,
    share,
)
from minicontiguard.experiments.sizes import ABLATIONS, CANDIDATES, VARIANTS, Changes
from minicontiguard.measure.metrics import mcnemar, means_so_far
from minicontiguard.methods import METHODS
from minicontiguard.records import Example

NEED_AN_LLM = ("w/o aux", "w/o coop")


def methods(lab: Lab) -> list[ResultTable]:
    size = lab.size
    seeded = {
        title(method): [
            lab.run(method, seed=seed) for seed in (size.seeds if method in size.reseeded else size.seeds[:1])
        ]
        for method in size.methods
    }
    runs = {name: own[0] for name, own in seeded.items()}
    reordered = {
        title(method): [lab.run(method, lab.ordered(order)) for order in size.orders]
        for method in size.methods
        if method in size.reordered and len(size.orders) > 1
    }
    reseeded = {name: own for name, own in seeded.items() if len(own) > 1}
    by_domain = {name: [percentage(run.right(domain)) for domain in lab.domains] for name, run in runs.items()}
    tables = [
        beside(final(seeded), published("orders"), size.orders[0]),
        *(against(name, runs) for name in map(title, ("contiguard", "stream")) if name in runs),
        by_moment(seeded),
        ResultTable("Final accuracy (%) by domain", list(lab.domains), by_domain, chart="heat"),
        replace(by_moment(reordered), title="Accuracy (%) by moment, averaged over the orders") if reordered else None,
        spread("order", list(size.orders), reordered),
        spread("seed", [f"seed {seed}" for seed in size.seeds], reseeded),
        published("moments"),
        published("orders"),
    ]
    return [table for table in tables if table and table.rows]


def ablations(lab: Lab) -> list[ResultTable]:
    seeds = lab.size.seeds
    wanted: dict[str, Changes] = {"ContiGuard": {}}
    wanted |= {name: ABLATIONS[name] for name in lab.size.ablations}
    runs = {
        name: [lab.run("contiguard", seed=seed, **changes) for seed in seeds]
        for name, changes in wanted.items()
        if lab.enricher or name not in NEED_AN_LLM
    }
    first, *others = variants(runs)
    if len(seeds) > 1:  # a part may matter less than the seed does
        others.append(spread("seed", [f"seed {seed}" for seed in seeds], runs))
    rows = {name: first.rows.get(name, ["not run: needs an LLM"]) for name in wanted}
    return [beside(replace(first, rows=rows), published("ablations"), "T9"), *others, published("ablations")]


def memory(lab: Lab) -> list[ResultTable]:
    return variants({f"{count} a domain": [lab.run("contiguard", memory=count)] for count in lab.size.memories})


def attribution(lab: Lab) -> list[ResultTable]:
    kinds = {"integrated gradients": "gradients", "Shapley values": "shapley"}
    runs = {name: [lab.run("contiguard", attribution=kind)] for name, kind in kinds.items()}
    return [*variants(runs), published("attribution")]


def retention(lab: Lab) -> list[ResultTable]:
    names, tables = [domain.name for domain in lab.ordered()], []
    summary: dict[str, list[Cell]] = {}
    for method in features.WATCHED:
        folder = lab.run(method).folder
        moments = [features.recorded(folder, moment + 1) for moment in range(len(names))]
        for kind, measure in (("retained", features.retained), ("by chance", features.by_chance)):
            matrix = [[100 * measure(moments[n][n], now) for n, now in enumerate(seen)] for seen in moments]
            rows = {f"after {name}": list(map(Figure, row)) for name, row in zip(names, matrix, strict=True)}
            tables.append(
                ResultTable(f"{title(method)}: discriminative features {kind} (%)", names, rows, chart="heat")
            )
            summary.setdefault(title(method), []).append(Figure(fmean(matrix[-1][:-1])) if names[1:] else None)
    note = (
        f"Of the features that are discriminative for {features.TEXTS} test texts of a domain, the share that also "
        "were when it had just been learnt. Stream is ContiGuard without its discriminability losses, replay and LLM. "
        "The paper says that all of ContiGuard's rates are above 80%."
    )
    return [
        ResultTable("At the last moment, over the earlier domains (%)", ["retained", "by chance"], summary, note),
        *tables,
    ]


def tuning(lab: Lab) -> list[ResultTable]:
    """The validation split stands in for the test split, which these runs are never given."""
    domains = [lab.scored(domain, validation=True) for domain in lab.ordered()]
    rows: dict[str, list[Cell]] = {}
    for method in filter(CANDIDATES.__contains__, lab.size.methods):
        chosen = {name: value for first, *_ in CANDIDATES[method] for name, value in first.items()}
        for candidates in CANDIDATES[method]:
            tried = [{**chosen, **changes} for changes in candidates]
            runs = [lab.run(method, domains, lab.size.tuning_fraction, eval_sample=2, **settings) for settings in tried]
            accuracies = [share(run.right()) for run in runs]
            best = max(range(len(runs)), key=lambda n: accuracies[n].value)
            chosen = tried[best]
            for n, changes in enumerate(candidates):
                name = ", ".join(f"{setting} {value:g}" for setting, value in changes.items())
                rows[f"{title(method)}, {name}"] = [accuracies[n], "best" if n == best else None]
    note = (
        f"All {len(domains)} domains are learnt, on {100 * lab.size.tuning_fraction:g}% of the training data. Each "
        "setting is tried with the best values of those above it. No test text is scored."
    )
    return [ResultTable("Final accuracy (%) on validation texts", ["accuracy", "choice"], rows, note, "bars", 1)]


def title(method: str) -> str:
    return VARIANTS[method].title if method in VARIANTS else METHODS[method].__name__


def variants(runs: Mapping[str, list[Trained]]) -> list[ResultTable]:
    """Runs of one method, each compared with the first."""
    first_seed = {name: own[0] for name, own in runs.items()}
    return [final(runs), against(next(iter(runs)), first_seed), by_moment(runs)]


def final(runs: Mapping[str, list[Trained]]) -> ResultTable:
    """Each row is the mean of its runs, which differ in their seeds."""
    rows: dict[str, list[Cell]] = {}
    for name, own in runs.items():
        forgotten = [run.report["forgetting"] for run in own]
        rows[name] = [
            mean_share([run.right() for run in own]),
            None if None in forgotten else Figure(100 * fmean(forgotten)),
            Figure(fmean(run.minutes for run in own)),
            Figure(len(own), "d"),
        ]
    columns = ["accuracy", "forgetting (points)", "training (minutes)", "seeds"]
    return ResultTable("Accuracy (%) after the last moment", columns, rows, chart="bars", drawn=1)


def beside(ours: ResultTable, theirs: ResultTable, column: str) -> ResultTable:
    """Our table, with one column of the paper's at its end."""
    printed = {name.lower(): row[theirs.columns.index(column)] for name, row in theirs.rows.items()}
    rows = {name: [*ours.cells(name), printed.get(name.lower())] for name in ours.rows}
    note = "The paper's runs have BERT-base and all the training data, and its ContiGuard has gpt-4o-mini."
    return replace(ours, columns=[*ours.columns, f"paper's accuracy ({column})"], rows=rows, note=note)


def against(reference: str, runs: Mapping[str, Trained]) -> ResultTable:
    base, others = runs[reference].right(), {name: run.right() for name, run in runs.items() if name != reference}
    p = holm({name: mcnemar(right, base) for name, right in others.items()})
    rows = {name: [difference(right, base), Figure(p[name], ".2g")] for name, right in others.items()}
    note = (
        f"With the first seed. McNemar's exact test on the same {len(base):,} texts. Holm's correction over this table "
        "applies to p only."
    )
    return ResultTable(f"Lead over {reference}", ["points", "p"], rows, note)


def by_moment(runs: Mapping[str, list[Trained]]) -> ResultTable:
    """Each row is the mean of its runs."""
    rows = {}
    for name, own in runs.items():
        curves = [means_so_far(run.report["moments"]) for run in own]
        rows[name] = [Figure(100 * fmean(values)) for values in zip(*curves, strict=True)]
    plan = next(iter(runs.values()))[0].plan
    columns = [f"T{moment + 1}" for moment in range(len(plan.dataset.domains))]
    note = f"On at most {plan.config.eval_sample} test texts a domain, the same at every moment."
    return ResultTable("Accuracy (%) by moment, over the domains met so far", columns, rows, note, "lines")


def spread(over: str, columns: list[str], runs: Mapping[str, list[Trained]]) -> ResultTable:
    rows = {}
    for name, own in runs.items():
        values = [100 * fmean(run.right()) for run in own]
        rows[name] = list(map(Figure, [*values, fmean(values), stdev(values)]))
    return ResultTable(f"Final accuracy (%) by {over}", [*columns, "mean", "standard deviation"], rows)


# Experiments on NoisyHate (Ye et al.), whose disguises people wrote. Every row is toxic, so accuracy is recall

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


def noisyhate(lab: Lab) -> list[ResultTable]:
    rows = {title(method): measures(lab, lab.run(method)) for method in lab.size.methods}
    theirs: dict[str, list[Cell]] = {"the best detector of NoisyHate's authors": [Figure(67.2)]}
    return [
        ResultTable(f"On the test texts and on {len(lab.noisyhate):,} of NoisyHate (%)", MEASURES, rows, NOTE, "bars"),
        ResultTable("Their figures: ContiGuard paper, section 3.3", ["NoisyHate recall"], theirs),
    ]


def fractions(lab: Lab) -> list[ResultTable]:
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
        ResultTable("ContiGuard by its share of the training data (%)", list(runs), rows, " ".join(notes), "lines"),
        ResultTable("Training time", list(runs), minutes, f"{timing}The paper gives 9 minutes at 20%, on an A800 GPU."),
    ]


def measures(lab: Lab, run: Trained, llm: bool = True) -> list[Figure]:
    """As in MEASURES; without NoisyHate, only the first."""
    domains = lab.domains.values()
    right = run.right() if llm else lab.test(run, [example for domain in domains for example in domain.test], llm)
    if not lab.noisyhate:
        return [share(right)]
    harmless = [example for domain in domains for example in lab.originals(domain) if not example.label]
    if not harmless:
        raise UserError("none of the test texts drawn is harmless; raise --test")
    flagged = [not outcome for outcome in lab.test(run, harmless, llm)]
    return [share(outcomes) for outcomes in (right, lab.test(run, lab.noisyhate, llm), flagged)]
