"""A domain's files, in DynEscape's layout and under its column names."""

import json
import random
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from minicontiguard.data.build.attack import Attack, Outcome
from minicontiguard.data.dynescape import SUBFOLDER
from minicontiguard.data.records import FINE_LABELS, SPLITS, Example
from minicontiguard.data.splits import assign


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


def _row(domain: str, outcome: Outcome) -> dict[str, Any]:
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
