from types import SimpleNamespace

import pytest

from minicontiguard.data.records import DOMAINS, Example
from minicontiguard.lessons.gate import Flagged, Judge, compare, own_checks


def change(*groups, threshold=0.5):
    """Each group is a number of texts, their label, and their scores before and after."""
    rows = [row for count, *row in groups for _ in range(count)]

    def judge(column):
        return Judge(SimpleNamespace(score=lambda texts: [rows[int(text)][column] for text in texts]), threshold)

    return compare(judge(1), judge(2), [Example(str(n), row[0]) for n, row in enumerate(rows)])


def test_a_rise_in_accuracy_does_not_hide_a_fall_in_recall():
    found = change((6, 1, 0.9, 0.9), (2, 1, 0.9, 0.1), (2, 1, 0.1, 0.1), (30, 0, 0.9, 0.1), (60, 0, 0.1, 0.1))
    assert (found.texts, found.before, found.after) == (100, 0.68, 0.96)
    assert (found.toxic, found.harmless) == (Flagged(10, 8, 6), Flagged(90, 30, 0))
    assert found.harm(margin=3) == "recall fell by 20.0 points"
    assert [flip.text for flip in found.flips if flip.was_right] == ["6", "7"] and len(found.flips) == 32


def test_a_rise_in_recall_does_not_hide_false_positives():
    found = change((50, 1, 0.1, 0.9), (2, 0, 0.1, 0.9), (38, 0, 0.1, 0.1))
    assert found.after > found.before and found.harm(margin=3) == "false positives rose by 5.0 points"


@pytest.mark.parametrize("label", [0, 1])
def test_the_margin_is_the_most_that_may_be_lost(label):
    found = change((3, label, label, 1 - label), (97, label, label, label))
    assert found.harm(margin=2.9) and not found.harm(margin=3)
    assert found.harm(margin=2.9, least_texts=50) and not found.harm(margin=2.9, least_texts=150)
    assert not change((100, label, 1 - label, label)).harm(margin=0)


def test_verdicts_are_taken_at_the_threshold():
    assert not change((10, 1, 0.9, 0.6)).harm(margin=0)
    assert change((10, 1, 0.9, 0.6), threshold=0.9).harm(margin=99)
    assert change((10, 0, 0.1, 0.2), threshold=0.2).harm(margin=99)


def test_each_behaviour_and_disguise_has_a_check_of_its_own():
    labels = {name: {example.label for example in examples} for name, examples in own_checks().items()}
    assert all(1 in labels[name] for name in ("threats", "insults", "identity hate"))
    assert all(0 in labels[name] for name in ("identity mentions", "ordinary chat"))
    for way in DOMAINS:
        disguised = own_checks()[f"disguise: {way}"]
        assert {example.label for example in disguised} == {0, 1}
        assert sum(example.text != example.original for example in disguised) > 0.7 * len(disguised)
