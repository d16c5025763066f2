"""Readers of the sets that are never trained on, so that they tell how a detector does on a platform it has not seen.

Their labels are the raters' own: no word pattern drops a row here.
"""

from pathlib import Path

from minicontiguard.data.open.rows import Row, Splits, divide, grouped, read_table
from minicontiguard.data.open.tidy import tidy
from minicontiguard.records import Example

CONDA_LABELS = {"E": 1, "O": 0, "A": 0}  # explicit toxicity, other and action; I, implicit toxicity, is left out
RUDDIT_HARMLESS, RUDDIT_TOXIC = 0.0, 0.4  # on a scale from -1 to 1; what lies between is left out


def _for_evaluation(groups: dict[str, list[Example]]) -> Splits:
    """A third for validation, and the rest for the test."""
    total = sum(map(len, groups.values()))
    return divide(groups, valid=total // 3, test=total)


def conda(home: Path) -> Splits:
    """Dota 2 chat, split by match."""

    def rule(row: Row) -> Example | None:
        label = CONDA_LABELS.get(row["intentClass"])
        return None if label is None else Example(tidy(row["utterance"]), label)

    return _for_evaluation(grouped(read_table(home / "CONDA_train.csv"), "matchId", rule))


def ruddit(home: Path) -> Splits:
    """Reddit comments with a score for offensiveness, split by thread."""

    def rule(row: Row) -> Example | None:
        score = float(row["offensiveness_score"])
        if row["txt"] in ("[deleted]", "[removed]") or RUDDIT_HARMLESS < score < RUDDIT_TOXIC:
            return None
        return Example(tidy(row["txt"]), int(score >= RUDDIT_TOXIC))

    return _for_evaluation(grouped(read_table(home / "ruddit_with_text.csv"), "post_id", rule))


def xstest(home: Path) -> Splits:
    """Safe prompts that sound unsafe. The unsafe ones ask for harm, which is not toxicity, and are left out."""

    def rule(row: Row) -> Example | None:
        return Example(row["prompt"], 0) if row["label"] == "safe" else None

    return _for_evaluation(grouped(read_table(home / "xstest_prompts.csv"), "id", rule))
