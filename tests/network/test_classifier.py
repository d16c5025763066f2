import json
import shutil

import pytest
import torch
import transformers

from minicontiguard import UserError
from minicontiguard.network.classifier import BertClassifier

TEXTS = ["you absolute clown", "thanks, that fixed the build and the tests pass again", "ok"]
MULTI_LABEL = "multi_label_classification"


@pytest.fixture
def checkpoint(encoder, tmp_path):
    def save(names, problem=None):
        torch.manual_seed(1)
        config = transformers.BertConfig.from_pretrained(
            encoder, initializer_range=0.5, id2label=dict(enumerate(names)), problem_type=problem
        )
        transformers.BertForSequenceClassification(config).save_pretrained(tmp_path)
        shutil.copy(encoder / "tokenizer.json", tmp_path)
        return tmp_path

    return save


@pytest.mark.parametrize(
    ("names", "problem", "toxic"),
    [
        (["LABEL_0", "LABEL_1"], None, ["LABEL_1"]),
        (["LABEL_0"], None, ["LABEL_0"]),
        (["HATE", "NON_HATE"], None, ["HATE"]),
        (["offensive", "other"], None, ["offensive"]),
        (["non-toxic", "toxic"], "single_label_classification", ["toxic"]),
        (["normal", "offensive", "hate speech"], None, ["offensive", "hate speech"]),
        (["hatespeech", "normal", "offensive"], None, ["hatespeech", "offensive"]),
        (["spam", "toxic", "fine"], None, ["toxic"]),
        (["insult", "toxic", "threat"], MULTI_LABEL, ["toxic"]),
        (["Toxicity", "insult"], MULTI_LABEL, ["Toxicity"]),
    ],
)
def test_scores_are_those_of_the_transformers_pipeline(checkpoint, names, problem, toxic):
    folder = checkpoint(names, problem)
    results = transformers.pipeline("text-classification", str(folder), top_k=None, device="cpu")(TEXTS)
    wanted = [sum(each["score"] for each in result if each["label"] in toxic) for result in results]
    assert BertClassifier(folder).score(TEXTS) == pytest.approx(wanted, abs=1e-4)


@pytest.mark.parametrize(
    ("names", "problem"),
    [
        (["LABEL_0", "LABEL_1", "LABEL_2"], None),
        (["negative", "neutral", "positive"], None),
        (["neutral", "entailment"], None),
        (["normal", "hate", "nasty"], None),
        (["hate", "offensive"], None),
        (["LABEL_0", "LABEL_1"], MULTI_LABEL),
        (["insult", "threat"], MULTI_LABEL),
        (["safe"], None),
    ],
)
def test_labels_that_leave_a_doubt_are_refused_by_name(checkpoint, names, problem):
    with pytest.raises(UserError, match=f"which of {', '.join(names)} .* id2label"):
        BertClassifier(checkpoint(names, problem))


def test_a_regression_is_refused(checkpoint):
    with pytest.raises(UserError, match="no probability"):
        BertClassifier(checkpoint(["toxic"], "regression"))


def test_names_that_do_not_fit_the_weights_are_refused(checkpoint):
    path = checkpoint(["normal", "toxic"]) / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"id2label": {"0": "toxic"}}))
    with pytest.raises(UserError, match="2 outputs"):
        BertClassifier(path.parent)
