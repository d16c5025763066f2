import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import count, islice
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from minicontiguard import Detector, UserError
from minicontiguard.data import domains
from minicontiguard.folder.weights import read_weights, write_weights
from minicontiguard.network.ngrams import NgramView
from minicontiguard.network.reader import MAX_CHARACTERS, Reader


@pytest.fixture(scope="module")
def texts():
    return [example.text for domain in domains.load_test("starter").domains for example in domain.test[:6]]


def test_importing_the_package_loads_neither_torch_nor_requests_and_scoring_not_the_trainer(run):
    script = f"""
import sys, minicontiguard
assert not {{"torch", "requests"}} & set(sys.modules)
minicontiguard.Detector.load({str(run)!r}).score(["hello"])
assert not {{"minicontiguard.train", "requests", "triton"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True, cwd=Path(__file__).parent.parent)


def test_a_score_does_not_depend_on_its_neighbours_or_on_other_threads(detector, texts, run):
    shared = Detector.load(run)
    with ThreadPoolExecutor(16) as pool:
        alone = [score for (score,) in pool.map(shared.score, ([text] for text in texts))]
    assert alone == pytest.approx(detector.score(texts), abs=1e-5)


@pytest.mark.parametrize("text", ["", " \n\t", "\0", "\u200b"])
def test_nothing_to_read_scores_zero(detector, text):
    assert detector.score([text]) == [0]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.text(st.characters(), max_size=300))
def test_any_text_has_a_probability_that_bounds_its_finer_labels(detector, text):
    (found,) = detector.assess([text])
    assert 0 <= max(found.labels.values()) <= found.score + 1e-6 and found.score <= 1


def test_settled_windows_skip_the_encoder_and_score_alike_with_and_without_labels(detector, texts):
    texts, asked = [" ".join(texts[n : n + 2]) for n in range(len(texts))], []

    def network(windows):
        asked.extend(windows)
        return detector.network(windows)

    eager = replace(detector, network=network, settle=0.5)
    scores, encoded = eager.score(texts), len(asked)
    replace(eager, settle=0).score(texts)
    assert 0 < encoded < len(asked) / 2
    found = list(eager.assess(texts))
    assert [each.score for each in found] == pytest.approx(scores, abs=1e-5)
    assert all(each.labels["insult"] > 0 for each in found if each.score >= 0.5)


def test_a_close_up_is_the_worst_sentence_with_its_own_tokens(detector):
    friendly, insult = "Thanks for the lovely photos, and for your help. ", "Shut up you stupid idiot."
    ngrams, text = NgramView(), f"{friendly * 2}{insult} {friendly}"
    ngrams.study([([friendly], 0), ([insult], 1)] * 10, passes=1)
    [(looks, _, _)] = replace(detector, ngrams=ngrams).consult([detector.reader.read(text)])
    part, ids = looks[-1].window, detector.reader.tokens(text).ids
    assert part.text == insult and list(part.ids) == detector.reader.tokenizer.encode(insult).ids
    assert list(part.ids[1:-1]) == ids[part.start : part.start + len(part.ids) - 2]


def test_typography_does_not_move_a_score(detector):
    typed, *curled = detector.score(['I don\'t "like" it', "I don’t “like” it", ' I\xa0don\'t  "like" it\n'])
    assert curled == pytest.approx([typed] * 2, abs=1e-5)


def test_a_stream_is_read_lazily(detector):
    assert len(list(islice(detector.assess(f"comment {n}" for n in count()), 3))) == 3
    assert detector.score([]) == []


def test_wrong_input_is_refused(detector):
    with pytest.raises(TypeError):
        detector.score("one text")
    with pytest.raises(UserError, match="characters"):
        detector.score(["e" * (MAX_CHARACTERS + 1)])


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([" ", ". ", "\n", ", ", "-"]), max_size=200), st.integers(8, 40))
def test_windows_leave_no_word_out(detector, vocabulary, gaps, size):
    words = list(vocabulary)[200 : 200 + len(gaps)]
    windows = Reader(detector.reader.tokenizer, size, None).read("".join(map(str.__add__, words, gaps)))
    assert {vocabulary[word] for word in words} <= {token for window in windows for token in window.ids}
    assert max(len(window.ids) for window in windows) <= size


def test_weights_are_stored_to_within_half_a_step(tmp_path):
    matrix = np.random.default_rng(0).normal(size=(300, 200)).astype(np.float32) * np.arange(300, dtype="f")[:, None]
    write_weights(tmp_path / "w", {"encoder.words.weight": matrix, "head.first.weight": matrix[:2]})
    stored = read_weights(tmp_path / "w")
    assert (abs(stored["encoder.words.weight"] - matrix) <= abs(matrix).max(1, keepdims=True) / 253).all()
    assert stored["head.first.weight"] == pytest.approx(matrix[:2], rel=2**-11, abs=1e-7)
    assert (tmp_path / "w").stat().st_size < 0.3 * matrix.nbytes


def test_a_model_folder_stands_alone_and_holds_no_comment(run, tmp_path, detector, texts, encoder):
    moved = shutil.copytree(run / "model", tmp_path / "moved")
    assert {path.suffix for path in moved.iterdir()} == {".json", ".safetensors"}
    assert Detector.load(moved).score(texts) == detector.score(texts)
    stored = "".join(path.read_text("utf-8") for path in moved.glob("*.json")).lower()
    assert str(encoder) not in stored
    comments = [example.original.lower() for example in domains.load("starter", ["swap"]).domains[0].train]
    assert not [comment for comment in comments if len(comment.split()) > 4 and comment in stored]


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_bytes(path.read_bytes()[:-40])])
def test_a_damaged_folder_is_named(run, tmp_path, refused, damage):
    for path in (run / "model").iterdir():
        copy = shutil.copytree(run / "model", tmp_path / path.name)
        damage(copy / path.name)
        assert str(copy) in refused("predict", "--model", copy, "hello")


def test_a_later_format_is_refused(run, tmp_path):
    manifest = shutil.copytree(run / "model", tmp_path / "later") / "detector.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format": 99}))
    with pytest.raises(UserError, match="upgrade"):
        Detector.load(manifest.parent)


def test_a_folder_without_the_optional_entries_opens_with_their_first_values(run, tmp_path):
    path = shutil.copytree(run / "model", tmp_path / "model") / "detector.json"
    manifest = json.loads(path.read_text())
    del manifest["predictor"], manifest["calibration"]["doubt"]
    manifest["calibration"] |= {"length_penalty": 0.5}
    path.write_text(json.dumps(manifest))
    assert Detector.load(path.parent).calibration.allowance(np.zeros((2, 2))) == pytest.approx(0.5 * np.log(1 + 3))
