from dataclasses import replace

import pytest

from minicontiguard.lessons import gate, teaching


@pytest.fixture
def brief(monkeypatch):
    """Lessons and checks of a size that suits the tiny model."""
    checks = {name: examples[::12] for name, examples in gate.own_checks().items()}
    monkeypatch.setattr(gate, "own_checks", lambda: checks)
    monkeypatch.setattr(teaching, "LESSON", replace(teaching.LESSON, min_steps=8))
    for name, size in {"SEARCHED": 500, "NEIGHBOURS": 30, "SENTENCES": 100, "BACKGROUND": 20, "MADE": 30}.items():
        monkeypatch.setattr(teaching, name, size)
    return checks
