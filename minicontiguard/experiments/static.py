"""Experiments on detectors that do not go on learning."""

import hashlib
import random
from functools import cache, partial
from itertools import chain, combinations

from minicontiguard.data.names import canonical
from minicontiguard.data.perturb import perturb
from minicontiguard.errors import UserError
from minicontiguard.experiments import stats
from minicontiguard.experiments.lab import Lab
from minicontiguard.experiments.result import Cell, Figure, Table, published
from minicontiguard.experiments.sizes import CHARACTER
from minicontiguard.network.classifier import BertClassifier
from minicontiguard.network.encoders import encoder_folder
from minicontiguard.records import Example


def detectors(lab: Lab) -> list[Table]:
    originals = [lab.originals(domain) for domain in lab.domains.values()]
    overall: dict[str, list[Cell]] = {}
    by_domain = {}
    for name in lab.detectors:
        folder = encoder_folder(name)
        with (folder / "model.safetensors").open("rb") as weights:
            scorer = f"{name} {hashlib.file_digest(weights, 'sha256').hexdigest()}"
        judge = partial(lab.judged, scorer, cache(partial(BertClassifier, folder)))
        plain, disguised = list(map(judge, originals)), [judge(domain.test) for domain in lab.domains.values()]
        before, after = stats.share([*chain(*plain)]), stats.share([*chain(*disguised)])
        overall[name] = [before, after, Figure(100 * (1 - after.value / before.value)) if before.value else None]
        by_domain[f"originals, {name}"] = list(map(stats.percentage, plain))
        by_domain[f"perturbed, {name}"] = list(map(stats.percentage, disguised))
    note = "Scored on the CPU in float32. A detector trained on Jigsaw's comments may have met DynEscape's originals."
    return [
        Table("Accuracy (%)", ["originals", "perturbed", "relative drop (%)"], overall, note, "bars", 2),
        Table("Accuracy (%) by domain", list(lab.domains), by_domain, chart="heat"),
        published("detectors"),
    ]


def cross_pattern(lab: Lab) -> list[Table]:
    matrix: dict[str, list[Cell]] = {}
    summary: dict[str, list[Cell]] = {}
    for name, domain in lab.domains.items():
        run = lab.run("stream", [domain])
        right = {
            other.name: run.right() if other is domain else lab.test(run, other.test) for other in lab.domains.values()
        }
        elsewhere = [outcome for other in right if other != name for outcome in right[other]]
        matrix[name] = [*map(stats.percentage, right.values()), stats.percentage([*chain(*right.values())])]
        summary[name] = [stats.share(outcomes) for outcomes in (right[name], elsewhere) if outcomes]
    title = "Accuracy (%) of a detector trained on one domain (row) and tested on each (column)"
    return [
        Table(title, [*lab.domains, "all domains"], matrix, chart="heat"),
        Table("The same, in sum", ["on its own domain", "on the others"], summary, chart="bars"),
        published("cross-pattern"),
    ]


def combined(lab: Lab) -> list[Table]:
    names = [name for name in lab.domains if canonical(name) in CHARACTER]
    if not names:
        raise UserError(f"the data has no character-level domain; give it one of {', '.join(CHARACTER)}")
    rows: dict[str, list[Cell]] = {}
    for name in names:
        originals, run = lab.originals(lab.domains[name]), lab.run("stream", [lab.domains[name]])
        kinds = {"its own, by our perturb": name} | {kind: kind for kind in map("+".join, combinations(CHARACTER, 2))}
        rows.setdefault("its own, as in the data", []).append(stats.share(run.right()))
        for row, kind in kinds.items():
            rng = random.Random(kind)
            disguised = [Example(perturb(example.text, kind, rng), example.label) for example in originals]
            rows.setdefault(row, []).append(stats.share(lab.test(run, disguised)))
    title = "Accuracy (%) under each perturbation (row) of a detector trained on one domain (column)"
    note = "Each column disguises the originals of its own test texts. Row 2 shows what our perturbations change alone."
    return [Table(title, names, rows, note, "heat"), published("combined")]
