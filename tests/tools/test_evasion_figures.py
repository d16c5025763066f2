from types import SimpleNamespace

import pytest

from minicontiguard.records import Example
from tools import evasions

WORD_FILTER = SimpleNamespace(threshold=0.5, score=lambda texts: [float("clown" in text) for text in texts])
COMMENTS = [Example("clown", 1), Example("fool", 1), Example("clown", 1), Example("hello", 0)]


def test_the_figures_are_those_of_the_disguised_comments():
    assert evasions.figures(WORD_FILTER, COMMENTS, lambda text, _: text) == pytest.approx([3 / 4, 2 / 3, 0, 5 / 6])
    assert evasions.figures(WORD_FILTER, COMMENTS, lambda text, _: text[::-1]) == pytest.approx([1 / 4, 0, 0, 1 / 2])


def test_the_two_groups_are_averaged_apart(monkeypatch, capsys):
    monkeypatch.setattr(evasions.Detector, "load", lambda _: WORD_FILTER)
    monkeypatch.setattr(evasions, "ANTICIPATED", {"kept": lambda text, _: text, "hidden": lambda text, _: ""})
    monkeypatch.setattr(evasions, "UNANTICIPATED", {"accused": lambda text, _: "clown"})
    monkeypatch.setattr(evasions, "undisguised_comments", lambda *_: COMMENTS)
    evasions.main([])
    rows = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert "with a matching mechanism 50.0 33.3 0.0 66.7" in rows and "with none 75.0 100.0 100.0 50.0" in rows


def test_the_separators_are_tried_on_the_abuse_that_was_surely_flagged():
    phrases = SimpleNamespace(
        threshold=0.5, score=lambda texts: [float("a clown" in t.replace("_", " ")) for t in texts]
    )
    kept = evasions.kept_without_spaces(phrases, [Example("a clown", 1), Example("a fool", 1), Example("a clown!", 0)])
    assert kept.pop("_") == 1 and set(kept.values()) == {0}
