"""The archive was written by the release of format 1: two finished runs, an unfinished one, and what they computed."""

import json
import tarfile
from pathlib import Path

import pytest

from minicontiguard import Detector, UserError
from minicontiguard.cli import main
from minicontiguard.learn import Example, learn


@pytest.fixture
def released(tmp_path, monkeypatch):
    with tarfile.open(Path(__file__).with_name("format-1.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    return json.loads(Path("expected.json").read_text())


@pytest.mark.parametrize("name", ["mini", "epi"])
def test_a_model_keeps_its_weights_and_experts_under_a_new_id(released, name):
    before = {path: path.read_bytes() for path in Path(name, "model").iterdir()}
    detector, wanted = Detector.load(name, engine="float32"), released[name]
    windows = [detector.reader.windower(text)[0] for text in wanted["readings"]]
    assert detector.engine(windows).logits[:, 0] == pytest.approx(wanted["logits"], abs=1e-3)
    assert wanted["id"] != detector.id == Detector.load(name).id
    assert before == {path: path.read_bytes() for path in Path(name, "model").iterdir()}


def test_it_keeps_its_ngrams_and_its_alphabet(released):
    detector, wanted = Detector.load("mini"), released["mini"]
    assert detector.ngrams.logits(wanted["readings"]) == pytest.approx(wanted["ngrams"], abs=1e-3)
    in_runes = zip(released["texts"][:20], wanted["readings"], strict=False)
    same = [detector.reader.restore(text).text == reading for text, reading in in_runes]
    assert sum(same) >= 16 and wanted["readings"][0].isascii() and not released["texts"][0].isascii()


def test_it_can_be_taught_and_copied_in_the_new_format(released):
    old = Detector.load("mini")
    old.save_copy("copy", {})
    assert Detector.load("copy").score(released["texts"]) == old.score(released["texts"])
    assert learn([Example("what a florbin", 1)], "taught", "mini", force=True).parent == old.id


def test_a_mixed_folder_is_refused(released):
    Path("mini/model/model.safetensors").write_bytes(Path("epi/model/model.safetensors").read_bytes())
    with pytest.raises(UserError, match="damaged"):
        Detector.load("mini")


def test_the_same_command_finds_and_finishes_an_unfinished_run(released, capsys):
    [folder] = Path("runs").iterdir()
    first = json.loads((folder / "checkpoint-1" / "state.json").read_text())["moments"][0]
    assert main([*released["command"], "--no-ngrams"]) == 0
    assert "Resuming after runes" in capsys.readouterr().err
    moments = json.loads((folder / "report.json").read_text())["moments"]
    assert moments[0] == first and moments[1]["memories"] == 2 * first["memories"] and "align" in moments[1]["terms"]


def test_a_finished_run_is_reported_again(released, capsys):
    assert main([*released["command"], "--out", "mini"]) == 0
    assert "finished" in capsys.readouterr().err
