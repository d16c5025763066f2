"""Each archive was written by the release of its format: finished runs, an unfinished one, and what they computed."""

import json
import tarfile
from pathlib import Path

import pytest

from minicontiguard import Detector, UserError
from minicontiguard.cli import main
from minicontiguard.learn import Example, learn


def unpacked(version, folder, monkeypatch):
    with tarfile.open(Path(__file__).with_name(f"format-{version}.tar.xz")) as archive:
        archive.extractall(folder, filter="data")
    monkeypatch.chdir(folder)
    return json.loads(Path("expected.json").read_bytes())


@pytest.fixture
def released(tmp_path, monkeypatch):
    return unpacked(1, tmp_path, monkeypatch)


@pytest.fixture
def second(tmp_path, monkeypatch):
    return unpacked(2, tmp_path, monkeypatch)


@pytest.fixture(params=[1, 2])
def either(request, tmp_path, monkeypatch):
    return unpacked(request.param, tmp_path, monkeypatch)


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
    same = [detector.reader.restorer.normalise(text).restoration.text == reading for text, reading in in_runes]
    assert sum(same) >= 16 and wanted["readings"][0].isascii() and not released["texts"][0].isascii()


@pytest.mark.parametrize("name", ["mini", "taught", "multilingual"])
def test_a_model_of_format_2_keeps_its_weights_and_its_alphabet(second, name):
    detector, wanted = Detector.load(name, engine="float32"), second[name]
    windows = [detector.reader.windower(text)[0] for text in wanted["readings"]]
    assert detector.engine(windows).logits[:, 0] == pytest.approx(wanted["logits"], abs=1e-3)
    assert detector.source.saved.manifest.about["migrated_from"] == wanted["id"] != detector.id
    normalised = [detector.reader.restorer.normalise(text).restoration.text for text in second["texts"]]
    assert sum(text == original.lower() for text, original in zip(normalised, second["originals"], strict=True)) >= 18


def test_it_keeps_its_taught_word_its_slang_and_its_threshold(second):
    detector = Detector.load("taught")
    assert detector.threshold == 0.3 and detector.reader.restore("fl0rbin").text == "florbin"
    assert {slang: detector.reader.restore(slang).text for slang in second["slang"]} == second["slang"]


def test_masking_with_format_1_spares_the_innocent_words(released):
    [masked] = Detector.load("mini", threshold=0).mask(["thanks for the garden photo you stupid idiot"])
    assert "*" in masked and sum("*" not in word for word in masked.split()) >= 4


def test_it_can_be_taught_and_copied_in_the_new_format(either):
    old = Detector.load("mini")
    old.save_copy("copy", {})
    assert Detector.load("copy").score(either["texts"]) == old.score(either["texts"])
    assert learn([Example("what a florbin", 1)], "child", "mini", force=True).parent == old.id


def test_a_mixed_folder_is_refused(released):
    Path("mini/model/model.safetensors").write_bytes(Path("epi/model/model.safetensors").read_bytes())
    with pytest.raises(UserError, match="damaged"):
        Detector.load("mini")


def test_the_same_command_finds_and_finishes_an_unfinished_run(either, capsys):
    [folder] = Path("runs").iterdir()
    first = json.loads((folder / "checkpoint-1" / "state.json").read_text())["moments"][0]
    assert main([*either["command"], "--no-ngrams"]) == 0
    assert "Resuming after runes" in capsys.readouterr().err
    moments = json.loads((folder / "report.json").read_text())["moments"]
    assert moments[0] == first and moments[1]["memories"] == 2 * first["memories"] and "align" in moments[1]["terms"]


def test_a_finished_run_is_reported_again(either, capsys):
    assert main([*either["command"], "--out", "mini"]) == 0
    assert "finished" in capsys.readouterr().err
