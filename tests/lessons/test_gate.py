from types import SimpleNamespace

import pytest
import torch

from minicontiguard.lessons.gate import Flagged, Judge, compare, own_checks
from minicontiguard.measure.metrics import sign_test
from minicontiguard.records import DOMAINS, Example


def change(*groups, threshold=0.5):
    """Each group is a number of texts, their label, and their scores before and after."""
    rows = [row for count, *row in groups for _ in range(count)]

    def judge(column):
        return Judge(SimpleNamespace(score=lambda texts: [rows[int(text)][column] for text in texts]), threshold)

    return compare(judge(1), judge(2), [Example(str(n), row[0]) for n, row in enumerate(rows)])


def test_a_rise_in_accuracy_does_not_hide_a_fall_in_recall():
    found = change((18, 1, 0.9, 0.9), (6, 1, 0.9, 0.1), (6, 1, 0.1, 0.1), (30, 0, 0.9, 0.1), (40, 0, 0.1, 0.1))
    assert (found.texts, found.before, found.after) == (100, 0.64, 0.88)
    assert (found.toxic, found.harmless) == (Flagged(30, 24, 18), Flagged(70, 30, 0))
    assert found.harm(margin=3) == "recall fell by 20.0 points"
    assert [int(flip.text) for flip in found.flips if flip.was_right] == list(range(18, 24)) and len(found.flips) == 36


def test_a_rise_in_recall_does_not_hide_false_positives():
    found = change((50, 1, 0.1, 0.9), (5, 0, 0.1, 0.9), (95, 0, 0.1, 0.1))
    assert found.after > found.before and found.harm(margin=3) == "false positives rose by 5.0 points"


@pytest.mark.parametrize("label", [0, 1])
def test_the_margin_is_the_most_that_may_be_lost(label):
    found = change((30, label, label, 1 - label), (970, label, label, label))
    assert found.harm(margin=2.9) and not found.harm(margin=3)
    assert not change((100, label, 1 - label, label)).harm(margin=0)


def test_a_loss_that_may_be_chance_is_no_harm():
    assert not change((4, 1, 0.9, 0.1), (20, 1, 0.9, 0.9)).harm(margin=0)
    assert not change((12, 1, 0.9, 0.1), (7, 1, 0.1, 0.9), (20, 1, 0.9, 0.9)).harm(margin=0)
    six_lost = change((6, 1, 0.9, 0.1), (20, 1, 0.9, 0.9))
    assert six_lost.harm(margin=3) and not six_lost.harm(margin=3, chance=0.005)


@pytest.mark.parametrize(("broken", "mended"), [(0, 0), (5, 0), (9, 4), (3, 8), (700, 600)])
def test_the_sign_test_is_the_binomial_tail(broken, mended):
    fair = torch.distributions.Binomial(broken + mended, torch.tensor(0.5, dtype=torch.float64))
    tail = fair.log_prob(torch.arange(broken, broken + mended + 1, dtype=torch.float64)).exp().sum()
    assert sign_test(broken, mended) == pytest.approx(tail.item())


def test_a_short_lesson_is_forgotten_with_most_of_its_rows():
    assert change((2, 0, 0.1, 0.9), (1, 0, 0.1, 0.1)).forgotten(margin=3) == "2 of its 3 rows went wrong"
    assert not change((2, 0, 0.1, 0.9), (8, 0, 0.1, 0.1)).forgotten(margin=3)
    assert change((6, 1, 0.9, 0.1), (94, 1, 0.9, 0.9)).forgotten(margin=3) == "recall fell by 6.0 points"


def test_a_lesson_is_unlearnt_while_most_of_its_mistakes_remain():
    assert change((6, 1, 0.1, 0.1), (4, 1, 0.1, 0.9)).unlearnt(margin=3) == "6 of 10 rows are still wrong"
    assert not change((4, 1, 0.1, 0.1), (6, 1, 0.1, 0.9)).unlearnt(margin=3)
    assert not change((2, 1, 0.1, 0.1), (98, 0, 0.1, 0.1)).unlearnt(margin=3)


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
