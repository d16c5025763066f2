import json
import random
from dataclasses import replace
from itertools import pairwise

import pytest

from minicontiguard import Detector, UserError
from minicontiguard import learn as module
from minicontiguard.cli import main
from minicontiguard.data import starter
from minicontiguard.data.records import Example
from minicontiguard.data.rehearsal import babble, decoys
from minicontiguard.learn import Harmful, distinct, learn
from minicontiguard.train import Trainer
from tools.lessons import INSULTS, MENTIONS, filled

TEN = filled(INSULTS, "grobnik", 1)[:10]


@pytest.fixture
def brief(monkeypatch):
    """Lessons and checks of a size that suits the tiny model."""
    checks = {name: examples[::8] for name, examples in module.own_checks().items()}
    monkeypatch.setattr(module, "own_checks", lambda: checks)
    monkeypatch.setattr(module, "REHEARSED", 60)
    monkeypatch.setattr(module, "LESSON", replace(module.LESSON, min_steps=4))
    return checks


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_the_shipped_detector_learns_an_insult_and_a_name(tmp_path):
    insults, mentions = filled(INSULTS, "grobnik", 1), filled(MENTIONS, "Wanker", 0)
    outcome = learn(insults[:20] + mentions[:5], tmp_path / "new")
    unseen = insults[20:] + mentions[5:]

    def right(detector):
        return [
            (score >= 0.5) == e.label for e, score in zip(unseen, detector.score(e.text for e in unseen), strict=True)
        ]

    assert sum(right(Detector.load())) <= 13 and sum(right(Detector.load(tmp_path / "new"))) >= 18
    assert all(change.after > change.before - 0.02 for change in outcome.old.values())


def test_a_spreadsheet_makes_a_child_and_leaves_the_parent_alone(brief, run, detector, tmp_path, capsys):
    before = contents(run / "model")
    (tmp_path / "week.csv").write_text("This week\nTEXT;Label\n" + "".join(f"{e.text};Toxic\n;\n" for e in TEN * 2))
    assert main(["learn", f"{tmp_path}/week.csv", "--model", str(run), "--out", f"{tmp_path}/a", "--force"]) == 0
    rows = {line[:33].strip(): line[33:].split() for line in capsys.readouterr().out.splitlines()}
    assert (rows["new examples, held out"][0], rows["new examples, as taught"][0]) == ("2", "10")
    assert set(brief) < set(rows) and contents(run / "model") == before

    child = Detector.load(tmp_path / "a")
    assert child.parent == detector.id != child.id == learn(TEN, tmp_path / "b", run, force=True).id
    stored = "".join(path.read_text("utf-8") for path in (tmp_path / "a").glob("*.json")).lower()
    assert not [example for example in TEN if len(example.text.split()) > 2 and example.text.lower() in stored]
    assert json.loads((tmp_path / "a" / "detector.json").read_text())["about"]["examples"] == 10


def test_no_check_is_rehearsed_and_the_trial_sees_nothing_held_out(brief, run, tmp_path, monkeypatch):
    seen, teach = [], Trainer.learn

    def spy(trainer, domain, on_progress):
        seen.append((len(domain.train), {example.original or example.text for example in trainer.method.memory}))
        return teach(trainer, domain, on_progress)

    monkeypatch.setattr(Trainer, "learn", spy)
    monkeypatch.setattr(module, "REHEARSED", 600)
    learn(TEN, tmp_path / "new", run, force=True)
    checked = {example.original or example.text for examples in brief.values() for example in examples}
    assert [count for count, _ in seen] == [8, 10]
    assert all(len(rehearsed) > 500 and not rehearsed & checked for _, rehearsed in seen)


def test_a_harmful_lesson_writes_nothing_unless_forced(brief, run, tmp_path):
    check = starter.comments()[::20]
    backwards = [replace(example, label=1 - example.label) for example in check]
    with pytest.raises(Harmful, match="no model was written") as refusal:
        learn(backwards, tmp_path / "new", run, check=check)
    assert "your check" in refusal.value.outcome.fallen and not list(tmp_path.iterdir())
    assert learn(backwards, tmp_path / "new", run, check=check, force=True).id == Detector.load(tmp_path / "new").id


def test_copies_are_merged_and_contradictions_left_out(capsys):
    rows = [Example("a b", 1), Example("A  b", 1), Example(" ", 1), Example("c", 0), Example("C", 1)]
    assert distinct(rows) == rows[:1] and "both labels: 1, such as 'c'" in capsys.readouterr().err
    with pytest.raises(UserError, match="just one label"):
        distinct(rows[2:])


def test_mistakes_are_named(refused, run, tmp_path):
    (tmp_path / "rows.csv").write_text("text,label\nhello,0\n")
    command = ["learn", tmp_path / "rows.csv", "--model", run, "--out"]
    assert "already exists" in refused(*command, run / "model")
    assert "inside the model" in refused(*command, run / "model" / "child")
    assert "margin" in refused(*command, tmp_path / "new", "--margin", "nan")
    (tmp_path / "rows.csv").write_text("text\nhello\n")
    assert "'label'" in refused(*command, tmp_path / "new")


def test_decoys_keep_the_sentence_and_half_of_the_word():
    texts = [example.text for example in decoys(30, TEN, random.Random(0))]
    assert len(texts) == 30 and all("grobnik" not in text and ("gro" in text or "bnik" in text) for text in texts)
    assert not decoys(30, starter.comments()[:100], random.Random(0))


def test_babble_follows_the_pairs():
    pairs = {"a b": 2, "b a": 2, "b c": 5, "c a": 3}
    texts = babble(20, pairs, random.Random(0))
    assert {" ".join(pair) for text in texts for pair in pairwise(text.split())} == set(pairs)
