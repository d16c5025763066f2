import json
import shutil
from dataclasses import fields
from pathlib import Path

import numpy as np
import pytest

from minicontiguard import Detector, UserError
from minicontiguard.data import domains
from minicontiguard.folder.manifest import Manifest
from minicontiguard.folder.saved import SavedModel
from minicontiguard.folder.tensors import pack_weights, unpack_weights

TEXTS = ["you absolute clown", "thanks, that helped", "wh4t a m0ron"]


@pytest.fixture
def copy(run, tmp_path):
    return shutil.copytree(run / "model", tmp_path / "copy")


def edit_manifest(folder, edit):
    path = folder / "detector.json"
    path.write_text(json.dumps(edit(json.loads(path.read_text()))))


def test_weights_are_stored_to_within_half_a_step():
    matrix = np.random.default_rng(0).normal(size=(300, 200)).astype(np.float32) * np.arange(300, dtype="f")[:, None]
    content = pack_weights({"encoder.words.weight": matrix, "head.first.weight": matrix[:2]})
    stored = unpack_weights(content)
    assert (abs(stored["encoder.words.weight"] - matrix) <= abs(matrix).max(1, keepdims=True) / 253).all()
    assert stored["head.first.weight"] == pytest.approx(matrix[:2], rel=2**-11, abs=1e-7)
    assert len(content) < 0.3 * matrix.nbytes


def test_four_bits_keep_embeddings_to_within_half_a_step_and_round_only_once():
    matrix = np.random.default_rng(0).normal(size=(300, 200)).astype(np.float32) * np.arange(300, dtype="f")[:, None]
    content = pack_weights({"encoder.words.weight": matrix}, word_bits=4)
    once = unpack_weights(content)["encoder.words.weight"]
    assert (abs(once - matrix) <= abs(matrix).max(1, keepdims=True) / 14.99 + 1e-30).all()
    assert len(content) < 0.14 * matrix.nbytes
    twice = unpack_weights(pack_weights({"encoder.words.weight": once}, word_bits=4))["encoder.words.weight"]
    assert twice == pytest.approx(once, rel=1e-6)


def test_a_model_folder_stands_alone_and_holds_no_comment(copy, detector, encoder):
    assert {path.suffix for path in copy.iterdir()} == {".json", ".safetensors"}
    assert Detector.load(copy).score(TEXTS) == detector.score(TEXTS)
    stored = "".join(path.read_text("utf-8") for path in copy.glob("*.json")).lower()
    assert str(encoder) not in stored
    comments = [example.original.lower() for example in domains.load("starter", ["swap"]).domains[0].train]
    assert not [comment for comment in comments if len(comment.split()) > 4 and comment in stored]


def cut_short(path):
    path.write_bytes(path.read_bytes()[:-40])


def half_zeroed(path):
    content = path.read_bytes()
    path.write_bytes(content[: len(content) // 2].ljust(len(content), b"\0"))


def all_brackets(path):
    path.write_text("[" * 100_000)


@pytest.mark.parametrize("damage", [Path.unlink, cut_short, half_zeroed, all_brackets])
def test_a_damaged_file_is_named(run, tmp_path, refused, damage):
    for path in (run / "model").iterdir():
        copy = shutil.copytree(run / "model", tmp_path / path.stem)
        damage(copy / path.name)
        complaint = refused("predict", "--model", copy, "hello")
        assert str(copy) in complaint and path.name in complaint


def test_another_models_weights_are_refused(copy):
    weights = SavedModel.read(copy).weights()
    weights["head.second.bias"] += 1
    (copy / "model.safetensors").write_bytes(pack_weights(weights))
    with pytest.raises(UserError, match=r"model\.safetensors is not the file"):
        Detector.load(copy)


@pytest.mark.parametrize("entry", [spec.name for spec in fields(Manifest)] + ["files"])
def test_every_entry_is_in_the_id(copy, entry):
    edit_manifest(copy, lambda entries: entries | {entry: 7})
    with pytest.raises(UserError, match="does not match its id"):
        Detector.load(copy)


def test_saving_the_manifest_again_in_another_layout_does_no_harm(copy, detector):
    edit_manifest(copy, lambda entries: dict(reversed(entries.items())))
    assert Detector.load(copy).id == detector.id


def test_a_later_format_is_refused(copy):
    edit_manifest(copy, lambda entries: entries | {"format": 99})
    with pytest.raises(UserError, match="upgrade"):
        Detector.load(copy)


def test_a_score_that_is_not_a_number_is_an_error(copy, tmp_path):
    saved = SavedModel.read(copy)
    weights = saved.weights() | {f"{head}.second.bias": np.full(2, np.nan) for head in ("head", "early_head")}
    SavedModel.of(saved.manifest, saved.files | {"model.safetensors": pack_weights(weights)}).write(tmp_path / "nan")
    with pytest.raises(UserError, match="not a number"):
        Detector.load(tmp_path / "nan").score(TEXTS)


def test_thresholds_are_saved_with_a_copy_under_a_new_id(detector, tmp_path):
    new_id = detector.save_copy(tmp_path / "strict", {"toxic": 0.8, "threat": 0.1})
    strict = Detector.load(tmp_path / "strict")
    assert detector.id != new_id == strict.id and strict.score(TEXTS) == detector.score(TEXTS)
    assert [strict.thresholds[name] for name in ("toxic", "threat", "insult")] == [0.8, 0.1, 0.8]
    assert Detector.load(tmp_path / "strict", threshold=0.3).thresholds["insult"] == 0.3
    for out, thresholds, cause in [
        ("strict", {}, "exists"),
        ("a", {"spam": 0.5}, "spam"),
        ("b", {"toxic": 2}, "0 to 1"),
    ]:
        with pytest.raises(UserError, match=cause):
            detector.save_copy(tmp_path / out, thresholds)
