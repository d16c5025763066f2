"""A domain's files, in DynEscape's layout and under its column names, and the summary of a build."""

import json
import random
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from minicontiguard.data.build.attack import Attack, AttackOutcome
from minicontiguard.data.dynescape import SUBFOLDER
from minicontiguard.data.splits import assign
from minicontiguard.records import FINE_LABELS, SPLITS, Example
from minicontiguard.system.terminal import table

CLASSES = ("toxic", "harmless")
LEGEND = """\
Accuracy: the detector's on the rows, before and after they were disguised. Pairs of figures are toxic / harmless.
Success: of the attacked comments that the detector had right, those that it then got wrong.
Filled: rows that did not fool it, kept for balance. Disguised: the mean share of a row's words that were perturbed."""


def write_domain(folder: Path, domain: str, attacks: Mapping[str, Attack]) -> None:
    """Split 6:1:3. Partners stay together, so every split is balanced in label, length and disguise."""
    toxic, harmless = attacks["toxic"].kept, attacks["harmless"].kept
    splits = assign([(domain, Example(outcome.disguise.comment.text, 1)) for outcome in toxic])
    rows: dict[str, list[dict[str, Any]]] = {split: [] for split in SPLITS}
    for split, *partners in zip(splits, toxic, harmless, strict=True):
        rows[split] += (_row(domain, outcome) for outcome in partners)
    home = folder / domain / SUBFOLDER
    home.mkdir(parents=True)
    for split in SPLITS:
        random.Random(split).shuffle(rows[split])  # or a row's place would give its label away
        write_json(home / f"{split}.json", rows[split])


def _row(domain: str, outcome: AttackOutcome) -> dict[str, Any]:
    comment = outcome.disguise.comment
    return {
        "id": comment.id,
        "comment_text": comment.text,
        "toxic": comment.label,
        **dict(zip(FINE_LABELS, comment.fine, strict=True)),
        "pert_comment_text": outcome.disguise.text,
        "pert_method": domain,
        "fooled": outcome.fooled,
    }


def write_json(path: Path, content: object) -> None:
    path.write_text(json.dumps(content, indent=2) + "\n", "utf-8")


# How the attack went


def figures(attacks: Mapping[str, Mapping[str, Attack]]) -> dict[str, Any]:
    return {
        "domains": {domain: _figures([own]) for domain, own in attacks.items()},
        "overall": _figures(list(attacks.values())),
    }


def _figures(domains: Sequence[Mapping[str, Attack]]) -> dict[str, Any]:
    rows = [outcome for domain in domains for attack in domain.values() for outcome in attack.kept]
    return {
        "rows": len(rows),
        "accuracy_before": fmean(row.right_before for row in rows),
        "accuracy_after": fmean(not row.fooled for row in rows),
        **{name: _class_figures([domain[name] for domain in domains]) for name in CLASSES},
    }


def _class_figures(attacks: Sequence[Attack]) -> dict[str, Any]:
    attacked = [outcome for attack in attacks for outcome in attack.attacked]
    right = [outcome for outcome in attacked if outcome.right_before]  # the others would flatter the attack
    rows = [outcome for attack in attacks for outcome in attack.kept]
    return {
        "attacked": len(attacked),
        "right_before": len(right),
        "success_rate": fmean(outcome.fooled for outcome in right) if right else None,
        "filled_share": fmean(not row.fooled for row in rows),
        "disguised_share": fmean(row.disguise.share for row in rows),
    }


def as_text(summary: Mapping[str, Any]) -> str:
    lines = [["domain", "rows", "accuracy before", "after", "success", "filled", "disguised"]]
    for name, own in (*summary["domains"].items(), ("overall", summary["overall"])):
        by_class = (
            " / ".join(_percent(own[each][figure]) for each in CLASSES)
            for figure in ("success_rate", "filled_share", "disguised_share")
        )
        accuracies = (f"{own[when]:.1%}" for when in ("accuracy_before", "accuracy_after"))
        lines.append([name, str(own["rows"]), *accuracies, *by_class])
    return f"{table(lines)}\n\n{LEGEND}"


def _percent(share: float | None) -> str:
    return "   -" if share is None else f"{share:4.0%}"
