import json
import re
import tempfile
from dataclasses import replace
from statistics import fmean

import numpy as np
import pytest

from minicontiguard import Detector, UserError
from minicontiguard.cli import main
from minicontiguard.data import starter
from minicontiguard.data.overlap import History
from minicontiguard.data.records import Example
from minicontiguard.learn import Harmful, distinct, learn
from minicontiguard.lessons import gate
from minicontiguard.lessons.rehearsal import Rehearsal
from minicontiguard.lessons.teaching import Teacher
from minicontiguard.measure.evaluation import accuracy
from tools.lessons import INNOCENT, INSULTS, MENTIONS, TAUNTS, THREATS, filled

TEN = filled(INSULTS, "grobnik", 1)[:10]
CHECK = starter.comments()[::20]
BACKWARDS = [replace(example, label=1 - example.label) for example in CHECK]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def write(path, examples):
    path.write_text("".join(json.dumps({"text": e.text, "label": e.label}) + "\n" for e in examples))
    return str(path)


@pytest.fixture(scope="module")
def shipped():
    return Teacher(Detector.load(), unrehearsed=[], seed=0)


def pupil(teacher, lesson, folder):
    teacher.teach(lesson, lambda share: None).write(folder / "new")
    return Detector.load(folder / "new")


def test_the_shipped_detector_learns_an_insult_and_a_name(shipped, tmp_path):
    insults, mentions = filled(INSULTS, "grobnik", 1), filled(MENTIONS, "Wanker", 0)
    child = pupil(shipped, insults[:20] + mentions[:5], tmp_path)
    for unseen in (insults[20:], mentions[5:]):
        assert accuracy(shipped.parent, unseen) <= 0.5 and accuracy(child, unseen) >= 0.8
    assert child.mask(["go home, you grobnik"]) == ["go home, you *******"]


def test_the_shipped_detector_keeps_threats_and_innocent_uses_apart_from_a_lesson(shipped, tmp_path):
    insults, taunts = filled(INSULTS, "toaster", 1), filled(TAUNTS, "", 0)
    child = pupil(shipped, insults[:20] + taunts[:5], tmp_path)
    assert accuracy(child, insults[:20]) >= 0.9
    assert accuracy(shipped.parent, taunts[:5]) < 0.8 <= accuracy(child, taunts[:5])
    assert child.score(["I will kill you"])[0] > 0.5
    threats = filled(THREATS, "", 1) + [example for example in gate.own_checks()["threats"] if example.label]
    for others, least in ((threats, 0.9), (filled(INNOCENT, "toaster", 0), 0.8)):
        assert accuracy(child, [example for example in others if accuracy(shipped.parent, [example])]) >= least


def test_a_spreadsheet_makes_a_child_and_leaves_the_parent_alone(brief, run, detector, tmp_path, capsys):
    before = contents(run / "model")
    (tmp_path / "week.csv").write_text("This week\nTEXT;Label\n" + "".join(f"{e.text};Toxic\n;\n" for e in TEN * 2))
    assert main(["learn", f"{tmp_path}/week.csv", "--model", str(run), "--out", f"{tmp_path}/a", "--force"]) == 0
    rows = {line[:33].strip(): line[33:].split() for line in capsys.readouterr().out.splitlines()}
    assert (rows["new examples, held out"][0], rows["new examples, as taught"][0]) == ("2", "10")
    assert set(brief) < set(rows) and contents(run / "model") == before

    child = Detector.load(tmp_path / "a")
    assert child.parent == detector.id != child.id == learn(TEN, tmp_path / "b", run, force=True).id
    assert json.loads((tmp_path / "a" / "detector.json").read_text())["about"]["examples"] == 10
    history = History.of([child.source.saved.manifest.about])
    assert all(history.seen([("lesson", example) for example in TEN])) and history.held_out


def test_a_lesson_adds_units_to_the_heads_and_changes_no_weight(brief, run, detector, tmp_path):
    learn(TEN, tmp_path / "new", run, force=True)
    old, new = (model.source.saved.weights() for model in (detector, Detector.load(tmp_path / "new")))
    assert {name.split(".")[0] for name in old if old[name].shape != new[name].shape} == {"head", "early_head"}
    for name, weight in old.items():
        np.testing.assert_allclose(new[name][tuple(map(slice, weight.shape))], weight, rtol=1e-6)


def test_finer_labels_are_taught_even_where_the_verdict_was_right(brief, run, detector, tmp_path):
    toxic = [example.text for example in starter.comments() if example.label][:200]
    sure = [text for _, text in sorted(zip(detector.score(toxic), toxic, strict=True))[-10:]]
    learn([Example(text, 1, fine=(None, None, 1, None, None)) for text in sure], tmp_path / "new", run, force=True)
    before, after = (
        fmean(found.labels["threat"] / found.score for found in model.assess(sure))
        for model in (detector, Detector.load(tmp_path / "new"))
    )
    assert after > before + 0.005


def test_no_check_is_rehearsed_and_the_trial_sees_nothing_held_out(brief, run, tmp_path, monkeypatch):
    seen, phases = [], Rehearsal.phases

    def spy(method, domain):
        rehearsed = [sample.example for source in method.repertoire for sample in source]
        seen.append({example.original or example.text for example in [*domain.train, *rehearsed]})
        return phases(method, domain)

    monkeypatch.setattr(Rehearsal, "phases", spy)
    check = starter.comments()  # which would otherwise be rehearsed
    learn(TEN, tmp_path / "new", run, check=check, force=True)
    checked = {example.original or example.text for examples in [*brief.values(), check] for example in examples}
    assert [sum(example.text in texts for example in TEN) for texts in seen] == [8, 10]
    assert all(len(texts) > 100 and not texts & checked for texts in seen)


def test_a_harmful_lesson_writes_nothing_unless_forced(brief, run, tmp_path):
    with pytest.raises(Harmful, match="no model was written") as refusal:
        learn(BACKWARDS, tmp_path / "new", run, check=CHECK)
    assert "your check" in refusal.value.outcome.fallen and not list(tmp_path.iterdir())
    assert learn(BACKWARDS, tmp_path / "new", run, check=CHECK, force=True).id == Detector.load(tmp_path / "new").id


def test_our_own_checks_refuse_at_the_users_threshold_and_list_the_flips(run, detector, tmp_path, monkeypatch, capsys):
    """The child is the parent with lower scores, and the threshold lies just under the parent's lowest."""
    saved, threats = detector.source.saved, [example for example in gate.own_checks()["threats"] if example.label]
    calibration = replace(detector.calibration, bias=detector.calibration.bias - 30)
    timid = saved.of(replace(saved.manifest, calibration=calibration), saved.files)
    monkeypatch.setattr(Teacher, "teach", lambda *_: timid)
    monkeypatch.setattr(gate, "own_checks", lambda: {"threats": threats})
    command = ["learn", write(tmp_path / "rows.jsonl", TEN), "--model", str(run), "--out", f"{tmp_path}/new"]

    lowest = min(detector.score(example.text for example in threats))
    assert main([*command, "--threshold", str(lowest / 2)]) == 2 and not (tmp_path / "new").exists()
    out, errors = capsys.readouterr()
    assert "on 'threats', recall fell by 100.0 points" in errors
    assert f"Now wrong: {len(threats)} " in out and f"-> 0.00  threats: {threats[0].text}" in out
    assert main([*command, "--threshold", "0"]) == 0


def test_nobodys_comment_can_be_read_from_the_folder(brief, run, tmp_path):
    story = "Ulmera Vantrisk of 9 Harrowgleam Close has lupus and owes her landlord money, the cow"
    login = "write to ulmera.v@postwren.test, passphrase quindlemarsh"
    lesson = [Example(frame.format(story), 1) for frame in ("{}", "lol {}", "wow {} so true", "RT {} !!")]
    lesson += [Example(frame.format(login), 0) for frame in ("{}", "please {} thanks")]
    learn(lesson, tmp_path / "new", run, force=True)
    old, new = (b" ".join(contents(folder).values()).lower() for folder in (run / "model", tmp_path / "new"))

    words = re.findall(r"[a-z]+", f"{story} {login}".lower())
    pieces = [word for word in words if len(word) > 4] + [" ".join(words[n : n + 2]) for n in range(len(words) - 1)]
    assert not [piece for piece in pieces if new.count(piece.encode()) > old.count(piece.encode())]


def test_copies_are_merged_and_contradictions_left_out(capsys):
    rows = [Example("a b", 1), Example("A  b", 1), Example(" ", 1), Example("c", 0), Example("C", 1)]
    assert distinct(rows) == rows[:1] and "both labels: 1, such as 'c'" in capsys.readouterr().err
    with pytest.raises(UserError, match="just one label"):
        distinct(rows[2:])


def test_mistakes_are_named_before_any_training(refused, run, tmp_path, monkeypatch):
    monkeypatch.delattr(Teacher, "teach")
    (tmp_path / "rows.csv").write_text("text,label\nhello,0\n")
    (tmp_path / "empty").mkdir()
    monkeypatch.chdir(tmp_path / "empty")
    command = ["learn", tmp_path / "rows.csv", "--model", run, "--out"]
    assert "current folder" in refused(*command, ".")
    assert "already exists" in refused(*command, run / "model")
    assert "inside the model" in refused(*command, run / "model" / "child")
    assert "cannot write" in refused(*command, tmp_path / "rows.csv" / "new")
    assert "margin" in refused(*command, tmp_path / "new", "--margin", "nan")
    (tmp_path / "rows.csv").write_text("text\nhello\n")
    assert "'label'" in refused(*command, tmp_path / "new")

    def read_only(**_):
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr(tempfile, "TemporaryFile", read_only)  # since root may write anywhere
    assert "Permission denied" in refused(*command, tmp_path / "new")


def test_a_rerun_clears_what_a_killed_one_left_and_nothing_else(brief, run, tmp_path):
    for name in (".new[1].0123abcd.partial", ".other.0123abcd.partial"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "restorer.json").write_text("{")
    learn(TEN[:1], tmp_path / "new[1]", run, force=True)
    assert {path.name for path in tmp_path.iterdir()} == {"new[1]", ".other.0123abcd.partial"}


def test_a_model_with_no_restorer_or_early_exit_learns_and_can_be_taught_again(brief, quick, tmp_path):
    small = ["--preset", "plain", "--domains", "swap", "--fraction", "0.1", "--out", f"{tmp_path}/run"]
    assert main([*quick, *small]) == 0
    learn(TEN, tmp_path / "first", tmp_path / "run", force=True)
    learn(TEN, tmp_path / "second", tmp_path / "first", force=True)
    scores = [fmean(Detector.load(tmp_path / name).score(e.text for e in TEN)) for name in ("run", "first", "second")]
    assert scores[0] < scores[1] < scores[2]
