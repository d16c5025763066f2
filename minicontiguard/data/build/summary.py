"""How the attack went, as figures for `summary.json` and as a table."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

from minicontiguard.data.build.attack import Attack
from minicontiguard.system.terminal import table

CLASSES = ("toxic", "harmless")
LEGEND = """\
Accuracy: the detector's on the rows, before and after they were disguised. Pairs of figures are toxic / harmless.
Success: of the attacked comments that the detector had right, those that it then got wrong.
Filled: rows that did not fool it, kept for balance. Disguised: the mean share of a row's words that were perturbed."""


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
