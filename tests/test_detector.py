import gc
import pickle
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
from minicontiguard.folder.saved import SavedModel
from minicontiguard.network.architecture import Prediction
from minicontiguard.network.calibration import Calibration
from minicontiguard.reader import MAX_CHARACTERS
from minicontiguard.records import FINE_LABELS


@pytest.fixture(scope="module")
def texts():
    return [example.text for domain in domains.load_test("starter").domains for example in domain.test[:6]]


def test_importing_the_package_loads_neither_torch_nor_requests_and_scoring_not_the_trainer(run):
    script = f"""
import sys, minicontiguard
assert not {{"torch", "requests"}} & set(sys.modules)
minicontiguard.Detector.load({str(run)!r}).score(["hello"])
training = {{"minicontiguard.train", "minicontiguard.methods", "minicontiguard.runs", "requests", "triton"}}
assert not training & set(sys.modules)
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


def test_the_early_exit_spares_some_windows_the_later_layers(detector, texts):
    last_layer, tokens = detector.engine.model.encoder.layers[-1], []
    with last_layer.register_forward_hook(lambda layer, given, states: tokens.append(len(states))):
        verdicts = np.array(detector.score(texts)) > 0.5
    assert 0 < sum(tokens) < sum(len(window.ids) for text in texts for window in detector.reader.read(text).windows)
    assert (verdicts == (np.array(replace(detector, early_exit=None).score(texts)) > 0.5)).mean() > 0.9


def scripted(detector, vocabulary, rude):
    """A detector whose evidence is known: the `rude` words, and nothing else."""

    def engine(windows, early_exit=None):
        evidence = np.full((len(windows), max(len(window.ids) for window in windows)), -9.0)
        for row, window in enumerate(windows):
            evidence[row, [n for n, token in enumerate(window.ids) if token in map(vocabulary.get, rude)]] = 9
        return Prediction(evidence.max(1, keepdims=True).repeat(6, 1), evidence, np.ones((len(windows), 1)))

    return replace(detector, engine=engine, early_exit=None, ngrams=None, calibration=Calibration.initial(1))


def test_spans_are_offsets_into_the_text_as_written_and_masking_hides_only_them(detector, vocabulary):
    detector, filler = scripted(detector, vocabulary, ["stupid", "idiot"]), "thank you for the help. " * 40
    text = f"😀 h3llo, you stupid ｉｄｉｏｔ! {filler}An i d i o t.\n{filler}"
    [found, harmless] = detector.assess([text, filler])
    assert [text[start:end].rstrip("!.") for start, end, _ in found.spans] == ["stupid ｉｄｉｏｔ", "i d i o t"]
    assert all(span.score == found.score > 0.99 for span in found.spans) and harmless.spans == ()
    masked, unchanged = detector.mask([text, filler])
    assert masked.startswith("😀 h3llo, you ****** *****") and masked.count(filler) == 2 and unchanged == filler


def test_a_foreign_passage_can_be_kept_from_the_network_while_abuse_beside_it_is_read(detector, vocabulary):
    detector = scripted(detector, vocabulary, ["die", "idiot"])
    careful = replace(detector, reader=replace(detector.reader, skip_foreign=True))
    german = "Wir haben die Blumen gestern im Garten gepflanzt und sie wachsen schon"
    [alone, mixed] = careful.assess([german, f"{german}. You are such an idiot"])
    assert not alone.readable and not mixed.readable and alone.score < 0.5 < mixed.score
    assert detector.score([german])[0] > 0.5


def test_a_pickle_needs_no_folder_and_workers_give_the_same_results(run, tmp_path, texts):
    detector = Detector.load(shutil.copytree(run / "model", tmp_path / "gone"), engine="numpy", threshold=0.3)
    shutil.rmtree(tmp_path / "gone")
    copy = pickle.loads(pickle.dumps(detector))
    assert (copy.id, copy.threshold, copy.score(texts)) == (detector.id, 0.3, detector.score(texts))
    assert detector.score(texts, workers=2) == pytest.approx(detector.score(texts), abs=1e-5)


def test_typography_does_not_move_a_score(detector):
    typed, *curled = detector.score(['I don\'t "like" it', "I don’t “like” it", ' I\xa0don\'t  "like" it\n'])
    assert curled == pytest.approx([typed] * 2, abs=1e-5)


@pytest.mark.parametrize("collects", [True, False])
def test_the_garbage_collector_is_left_as_the_program_had_it(detector, collects):
    (gc.enable if collects else gc.disable)()
    detector.score(["hello"])
    is_enabled = gc.isenabled()
    gc.enable()
    assert is_enabled == collects


def test_a_stream_is_read_lazily(detector):
    assert len(list(islice(detector.assess(f"comment {n}" for n in count()), 3))) == 3
    assert detector.score([]) == []


def test_wrong_input_is_refused(detector):
    with pytest.raises(TypeError):
        detector.score("one text")
    with pytest.raises(UserError, match="number 2 is NoneType"):
        detector.score(["hello", None])
    with pytest.raises(UserError, match="number 2 has 5,000,001 characters"):
        detector.score(["hello", "e" * (MAX_CHARACTERS + 1)])


@pytest.mark.parametrize(
    ("fine", "kept"),
    [
        ({"obscene": 9}, 0.0),
        ({"obscene": 9, "insult": 9}, 1.0),
        ({"obscene": 9, "threat": 0, "identity_hate": 0}, 0.75),
        ({}, 1.0),
    ],
)
def test_allowing_swearing_leaves_the_chance_that_it_is_more_than_obscene(run, fine, kept):
    def engine(windows, early_exit):
        logits = np.array([[2.0, *(fine.get(name, -9) for name in FINE_LABELS)]])
        return Prediction(logits, evidence=np.arange(len(windows[0].ids))[None], shares=np.ones((1, 1)))

    tolerant = pickle.loads(pickle.dumps(Detector.load(run, allow_swearing=True)))
    strict, tolerant = (replace(each, engine=engine) for each in (Detector.load(run), tolerant))
    [before], [after] = (list(each.assess(["some text"])) for each in (strict, tolerant))
    assert after.score == pytest.approx(kept * before.score, abs=1e-3)
    assert max(after.labels.values()) <= after.score and bool(after.spans) == (after.score >= 0.5)


def test_a_model_without_the_finer_labels_cannot_allow_swearing(detector, tmp_path):
    saved = detector.source.saved
    SavedModel.of(replace(saved.manifest, labels=["insult"]), saved.files).write(tmp_path / "model")
    with pytest.raises(UserError, match="cannot tell swearing from abuse"):
        Detector.load(tmp_path / "model", allow_swearing=True)
