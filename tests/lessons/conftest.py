from dataclasses import replace

import pytest

from minicontiguard.lessons import gate, subjects, teaching


@pytest.fixture
def brief(monkeypatch):
    """Lessons and checks of a size that suits the tiny model."""
    checks = {name: examples[::12] for name, examples in gate.own_checks().items()}
    monkeypatch.setattr(gate, "own_checks", lambda: checks)
    monkeypatch.setattr(teaching, "LESSON", replace(teaching.LESSON, min_steps=8))
    monkeypatch.setattr(teaching, "SENTENCES", 100)
    monkeypatch.setattr(teaching, "RANDOM_TEXTS", 20)
    monkeypatch.setattr(subjects, "VARIANTS", 2)
    monkeypatch.setattr(subjects, "CONTRASTS", 4)
    return checks
