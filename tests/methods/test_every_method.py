from copy import deepcopy

import pytest
import torch

from minicontiguard import Detector, UserError
from minicontiguard.folder.tensors import pack_weights, unpack_weights
from minicontiguard.methods import METHODS
from minicontiguard.train import train


class Stop(Exception):
    pass


def scores_with_stored_weights(trainer, texts):
    """Rounding may send a text to another expert, so the live detector is given the rounded weights too."""
    exact = deepcopy(trainer.model.state_dict())
    stored = unpack_weights(pack_weights({name: weight.numpy() for name, weight in exact.items()}))
    trainer.model.load_state_dict({name: torch.from_numpy(weight) for name, weight in stored.items()})
    scores = trainer.detector.score(texts)
    trainer.model.load_state_dict(exact)
    return scores


@pytest.mark.parametrize("method", METHODS)
def test_it_resumes_to_the_same_bytes_and_is_saved_as_it_predicts(planned, three, tmp_path, method):
    texts, live = [example.text for domain in three.domains for example in domain.test], []
    train(planned(method), tmp_path / "whole", lambda trainer: live.append(scores_with_stored_weights(trainer, texts)))
    saved = Detector.load(tmp_path / "whole", engine="float32")
    assert saved.score(texts) == pytest.approx(live[-1], abs=1e-4)
    assert max(live[-1]) - min(live[-1]) > 0.03

    def stop(trainer):
        if len(trainer.moments) == 3:
            raise Stop

    with pytest.raises(Stop):
        train(planned(method), tmp_path / "cut", stop)
    train(planned(method), tmp_path / "cut")
    assert Detector.load(tmp_path / "cut").id == saved.id


class Echo:
    name = "echo"

    def __call__(self, texts):
        return [text[:20] if len(text) % 2 else None for text in texts]


@pytest.mark.parametrize("method", ["epi", "cear", "duct", "soyo"])
def test_a_predictor_works_with_the_default_presets_parts_and_is_blind_to_neighbours(planned, three, tmp_path, method):
    parts = {"ngrams": True, "counterfactuals": 0.2, "calibrate": True, "whole_text": True, "frozen_layers": 1}
    parts |= {"pooling": "evidence", "padding": 0.2}
    train(planned(method, Echo(), expert_epochs=1, **parts), tmp_path)
    detector = Detector.load(tmp_path, enricher=Echo())
    texts = [example.text for domain in three.domains for example in domain.test[:5]]
    assert detector.score(texts) == pytest.approx([detector.score([text])[0] for text in texts], abs=1e-4)


def test_what_cannot_follow_a_predictor_says_so(planned, tmp_path, refused, monkeypatch):
    train(planned("duct"), tmp_path / "run")
    with pytest.raises(UserError, match="float32"):
        Detector.load(tmp_path / "run", engine="numpy")
    assert "duct" in refused("explain", "--model", tmp_path / "run", "hello")
    (tmp_path / "lesson.csv").write_text("text,label\nyou clown,1\nthank you,0\n")
    assert "duct" in refused("learn", tmp_path / "lesson.csv", "--model", tmp_path / "run", "--out", tmp_path / "new")

    monkeypatch.delitem(METHODS, "duct")
    assert "unknown here" in refused("predict", "--model", tmp_path / "run", "hello")
