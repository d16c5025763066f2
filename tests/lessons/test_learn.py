import json
import re
import shutil
import tempfile
from dataclasses import replace
from statistics import fmean

import numpy as np
import pytest

from minicontiguard import Detector, UserError
from minicontiguard.cli import main
from minicontiguard.data import starter
from minicontiguard.data.splits import History
from minicontiguard.learn import TAUGHT, Harmful, distinct, learn
from minicontiguard.lessons import book, gate, teaching
from minicontiguard.lessons.moment import LessonMoment
from minicontiguard.measure.evaluation import accuracy
from minicontiguard.records import Example
from tools.lessons import INNOCENT, INSULTS, MENTIONS, TAUNTS, THREATS, filled

GROBNIK, TOASTER = filled(INSULTS, "grobnik", 1), filled(INSULTS, "toaster", 1)
WANKER, TALK = filled(MENTIONS, "Wanker", 0), filled(TAUNTS, "", 0)
TEN = GROBNIK[:10]
CHECK = starter.comments()[::20]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def shifted(detector, by):
    """The same model, with so much added to every logit."""
    saved, calibration = detector.source.saved, replace(detector.calibration, bias=detector.calibration.bias + by)
    return saved.of(replace(saved.manifest, calibration=calibration), saved.files)


def write(path, examples):
    path.write_text("".join(json.dumps({"text": e.text, "label": e.label}) + "\n" for e in examples))
    return str(path)


@pytest.fixture(scope="module")
def missed(detector):
    """Ten comments with an invented insult, which the tiny model takes for harmless."""
    texts = [example.text.replace(" ", " grobnik ", 1) for example in starter.comments()[:400] if " " in example.text]
    return [Example(text, 1) for _, text in sorted(zip(detector.score(texts), texts, strict=True))[:10]]


@pytest.fixture(scope="module")
def week(tmp_path_factory):
    """The shipped detector, and its child and grandchild. Each lesson must pass the default gate."""
    folder = tmp_path_factory.mktemp("models")
    learn(GROBNIK[:20] + WANKER[:5], folder / "monday")
    tuesday = learn(TOASTER[:20] + TALK[:5], folder / "tuesday", folder / "monday")
    return Detector.load(), Detector.load(folder / "monday"), Detector.load(folder / "tuesday"), tuesday


def test_the_shipped_detector_learns_an_insult_and_a_name_and_keeps_them_through_the_next_lesson(week):
    shipped, monday, tuesday, outcome = week
    for unseen in (GROBNIK[20:], WANKER[5:]):
        assert accuracy(shipped, unseen) <= 0.5
        assert accuracy(monday, unseen) >= 0.8 and accuracy(tuesday, unseen) >= 0.8
    assert tuesday.mask(["go home, you grobnik"]) == ["go home, you *******"]
    assert outcome.old["earlier lesson 1: monday"].after == 1


def test_the_shipped_detector_keeps_threats_and_innocent_uses_apart_from_a_lesson(week):
    _, parent, child, _ = week
    assert accuracy(child, TOASTER[:20]) >= 0.9
    assert accuracy(parent, TALK[:5]) < accuracy(child, TALK[:5]) == 1
    assert accuracy(child, TALK[5:]) > accuracy(parent, TALK[5:])
    assert child.score(["I will kill you"])[0] > 0.5
    threats = filled(THREATS, "", 1) + [example for example in gate.own_checks()["threats"] if example.label]
    for others, least in ((threats, 0.9), (filled(INNOCENT, "toaster", 0), 0.8)):
        assert accuracy(child, [example for example in others if accuracy(parent, [example])]) >= least


def test_a_book_carries_its_lessons_to_another_model_but_for_the_rows_that_were_deleted(week, tmp_path):
    shipped, _, tuesday, outcome = week
    header, *rows = outcome.book.read_text("utf-8").splitlines(keepends=True)
    (tmp_path / "edited.csv").write_text("".join([header, *(row for row in rows if "toaster" not in row)]), "utf-8")
    again = learn(tmp_path / "edited.csv", tmp_path / "again")
    model = Detector.load(tmp_path / "again")
    assert accuracy(model, GROBNIK[20:]) >= 0.8 and accuracy(model, WANKER[5:]) >= 0.8
    assert accuracy(model, TOASTER[:20]) <= accuracy(shipped, TOASTER[:20]) + 0.1 < accuracy(tuesday, TOASTER[:20])
    assert [(name, len(rows)) for name, rows in book.read(again.book)] == [("monday", 25), ("tuesday", 5)]


def test_the_next_lesson_finds_the_book_by_any_name_of_its_model(brief, run, tmp_path, capsys):
    first = learn(TEN, tmp_path / "models" / "new", run, force=True)
    assert first.book.parent == tmp_path / "models" and not list((tmp_path / "models" / "new").glob("*.csv"))
    (tmp_path / "models" / "new").rename(tmp_path / "models" / "monday")
    Detector.load(tmp_path / "models" / "monday").save_copy(tmp_path / "models" / "tuned", {"toxic": 0.6})
    (tmp_path / "current").symlink_to(tmp_path / "models" / "tuned")

    overruling = [Example(TEN[0].text.upper(), 0), Example("good morning", 0)]
    second = learn(overruling, tmp_path / "models" / "new", tmp_path / "current", force=True)
    assert book.read(second.book) == [("new", TEN[1:]), ("new", overruling)]
    assert book.read(first.book) == [("new", TEN)] and second.old["earlier lesson 1: new"].texts == 9

    shutil.copytree(tmp_path / "models" / "monday", tmp_path / "handed on" / "monday")
    third = learn(overruling, tmp_path / "third", tmp_path / "handed on" / "monday", force=True)
    assert book.read(third.book) == [("third", overruling)] and "No lesson book" in capsys.readouterr().err


def test_a_spreadsheet_makes_a_child_and_leaves_the_parent_alone(brief, run, detector, tmp_path, capsys):
    before = contents(run / "model")
    (tmp_path / "week.csv").write_text("This week\nTEXT;Label\n" + "".join(f"{e.text};Toxic\n;\n" for e in TEN * 2))
    assert main(["learn", f"{tmp_path}/week.csv", "--model", str(run), "--out", f"{tmp_path}/a", "--force"]) == 0
    out, errors = capsys.readouterr()
    rows = {line[:33].strip(): line[33:].split() for line in out.splitlines()}
    assert rows[TAUGHT][0] == "10" and "holds the taught comments" in errors
    assert set(brief) < set(rows) and contents(run / "model") == before

    child = Detector.load(tmp_path / "a")
    assert child.parent == detector.id != child.id == learn(TEN, tmp_path / "b", run, force=True).id
    assert json.loads((tmp_path / "a" / "detector.json").read_text())["about"]["examples"] == 10
    history = History.of([child.source.saved.manifest.about])
    assert all(history.seen([("lesson", example) for example in TEN])) and history.held_out


def test_a_lesson_changes_only_the_embeddings_of_its_own_words(brief, run, detector, missed, tmp_path):
    other = "lovely weather for a picnic"
    mistake = Example(other, int(detector.score([other])[0] < 0.5))
    learn([*missed, mistake], tmp_path / "new", run, force=True)
    child = Detector.load(tmp_path / "new")
    old, new = (model.source.saved.weights() for model in (detector, child))
    changed = {name for name in old if not np.allclose(old[name], new[name], rtol=1e-6, atol=0)}
    assert changed == {"encoder.words.weight", "encoder.own.weight"}

    rows = np.flatnonzero(~np.isclose(old["encoder.words.weight"], new["encoder.words.weight"], atol=0).all(1))
    tokens = {child.reader.windower.tokenizer.id_to_token(n).removeprefix("##") for n in rows}
    assert all(token in other for token in tokens)  # the insult accounts for the rest
    assert new["encoder.own.weight"][child.reader.restorer.own["grobnik"]].any()


def test_new_words_get_embeddings_beyond_the_room_that_training_left(brief, quick, tmp_path):
    assert main([*quick, "--own-words", "1", "--domains", "swap", "--fraction", "0.2", "--out", f"{tmp_path}/run"]) == 0
    learn(TEN + filled(INSULTS, "snerdle", 1)[10:20], tmp_path / "new", tmp_path / "run", force=True)
    before, after = (Detector.load(tmp_path / name) for name in ("run", "new"))
    assert {"grobnik", "snerdle"} <= after.reader.restorer.own.keys()
    assert fmean(after.score(e.text for e in TEN)) > fmean(before.score(e.text for e in TEN))


def test_finer_labels_are_taught_even_where_the_verdict_was_right(brief, run, detector, tmp_path, monkeypatch):
    monkeypatch.setattr(teaching, "LESSON", replace(teaching.LESSON, min_steps=40))
    toxic = [example.text for example in starter.comments() if example.label][:200]
    sure = [text for _, text in sorted(zip(detector.score(toxic), toxic, strict=True))[-10:]]
    learn([Example(text, 1, fine=(None, None, 1, None, None)) for text in sure], tmp_path / "new", run, force=True)
    before, after = (
        fmean(found.labels["threat"] / found.score for found in model.assess(sure))
        for model in (detector, Detector.load(tmp_path / "new"))
    )
    assert after > before + 0.015


def test_no_check_is_taught_or_replayed(brief, run, missed, tmp_path, monkeypatch):
    seen, phase_of = set(), LessonMoment.phase_of_embeddings

    def spy(moment, syllabus):
        replayed = [sample.example for sample in syllabus.contrasts + syllabus.ordinary]
        seen.update(example.text for example in syllabus.variants + replayed)
        return phase_of(moment, syllabus)

    monkeypatch.setattr(LessonMoment, "phase_of_embeddings", spy)
    monkeypatch.setattr(teaching, "SENTENCES", 1000)
    check = starter.comments()  # which would otherwise be replayed
    learn(missed, tmp_path / "new", run, check=check, force=True)
    checked = {example.original or example.text for examples in [*brief.values(), check] for example in examples}
    assert len(seen) > 100 and not seen & checked


def test_a_lesson_that_was_not_learnt_or_that_undoes_an_earlier_one_is_refused(
    brief, run, detector, tmp_path, monkeypatch
):
    monday = shifted(detector, by=30)
    monday.write(tmp_path / "monday")
    book.write(book.path_for(tmp_path / "monday", monday.id), [book.Lesson("monday", TEN[:3])])
    monkeypatch.setattr(gate, "own_checks", dict)
    for by, harms in ((30, [TAUGHT]), (-30, ["earlier lesson 1: monday"])):
        monkeypatch.setattr(teaching, "teach", lambda *_, by=by: shifted(detector, by))
        with pytest.raises(Harmful) as refusal:
            learn([Example("good morning", 0)], tmp_path / "new", tmp_path / "monday")
        assert refusal.value.outcome.fallen == harms and len(list(tmp_path.iterdir())) == 2


def test_a_harmful_lesson_writes_nothing_unless_forced(brief, run, detector, tmp_path, monkeypatch):
    monkeypatch.setattr(teaching, "teach", lambda *_: shifted(detector, by=30))
    with pytest.raises(Harmful, match="no model was written") as refusal:
        learn(TEN, tmp_path / "new", run, check=CHECK)
    assert "your check" in refusal.value.outcome.fallen and not list(tmp_path.iterdir())
    assert learn(TEN, tmp_path / "new", run, check=CHECK, force=True).id == Detector.load(tmp_path / "new").id


def test_our_own_checks_refuse_at_the_users_threshold_and_list_the_flips(run, detector, tmp_path, monkeypatch, capsys):
    """The child is the parent with lower scores, and the threshold lies just under the parent's lowest."""
    threats = [example for example in gate.own_checks()["threats"] if example.label]
    monkeypatch.setattr(teaching, "teach", lambda *_: shifted(detector, by=-30))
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


def test_copies_are_merged_and_contradictions_left_out(run, tmp_path, capsys):
    rows = [Example("a b", 1), Example("A  b", 1), Example(" ", 1), Example("c", 0), Example("C", 1)]
    assert distinct(rows) == rows[:1] and "both labels: 1, such as 'c'" in capsys.readouterr().err
    with pytest.raises(UserError, match="just one label"):
        learn(rows[2:], tmp_path / "new", run)


def test_mistakes_are_named_before_any_training(refused, run, tmp_path, monkeypatch):
    monkeypatch.setattr(teaching, "teach", None)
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
    (tmp_path / ".new[1].book-0123456789ab.csv.0123abcd.partial").touch()
    outcome = learn(TEN[:1], tmp_path / "new[1]", run, force=True)
    assert {path.name for path in tmp_path.iterdir()} == {"new[1]", outcome.book.name, ".other.0123abcd.partial"}


def test_a_model_with_no_restorer_or_early_exit_learns_and_can_be_taught_again(brief, quick, tmp_path):
    small = ["--preset", "plain", "--domains", "swap", "--fraction", "0.1", "--out", f"{tmp_path}/run"]
    assert main([*quick, *small]) == 0
    learn(TEN, tmp_path / "first", tmp_path / "run", force=True)
    learn(TEN, tmp_path / "second", tmp_path / "first", force=True)
    scores = [fmean(Detector.load(tmp_path / name).score(e.text for e in TEN)) for name in ("run", "first", "second")]
    assert scores[0] < scores[1] < scores[2]
