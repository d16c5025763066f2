import json
import os
import re
import string
from collections import Counter

import pytest
import torch
from tokenizers import BertWordPieceTokenizer

if not torch.cuda.is_available():
    os.environ["TRITON_INTERPRET"] = "1"  # before Triton is first imported

from minicontiguard import Detector
from minicontiguard.cli import main
from minicontiguard.data import starter


@pytest.fixture(scope="session")
def vocabulary():
    """The starter corpus's words by falling frequency, as in BERT's own vocabulary."""
    counts = Counter(word for example in starter.comments() for word in re.findall("[a-z]{2,}", example.text.lower()))
    letters = string.ascii_lowercase + string.digits
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *string.punctuation, *("##" + c for c in letters)]
    return {token: n for n, token in enumerate(tokens + [word for word, _ in counts.most_common()])}


@pytest.fixture(scope="session")
def encoder(tmp_path_factory, vocabulary):
    """A tiny random BERT, saved by transformers."""
    import transformers

    folder = tmp_path_factory.mktemp("encoder")
    torch.manual_seed(0)
    shape = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4, "intermediate_size": 48}
    transformers.BertModel(transformers.BertConfig(vocab_size=len(vocabulary), **shape)).save_pretrained(folder)
    BertWordPieceTokenizer(vocabulary).save(str(folder / "tokenizer.json"))
    return folder


@pytest.fixture(scope="session")
def quick(encoder):
    """The arguments of a run that takes a second or two."""
    small = ["--hidden", "16", "--min-steps", "0", "--eval-sample", "30", "--no-control"]
    return ["train", "--encoder", str(encoder), *small]


@pytest.fixture(scope="session")
def run(tmp_path_factory, quick):
    folder = tmp_path_factory.mktemp("runs") / "run"
    rates = ["--learning-rate", "0.003", "--head-learning-rate", "0.01", "--tune-embeddings", "--more-weight", "1"]
    early_exit = ["--exit-layer", "1", "--exit-misses", "0.02", "--exit-false-alarms", "0.02"]
    data = ["--domains", "homoglyph,insert,swap", "--control"]
    assert main([*quick, *rates, *early_exit, *data, "--out", str(folder)]) == 0
    return folder


@pytest.fixture(scope="session")
def report(run):
    return json.loads((run / "report.json").read_text())


@pytest.fixture(scope="session")
def detector(run):
    return Detector.load(run / "model")


@pytest.fixture
def refused(capsys):
    """Run a command that must fail, and give its one line of complaint."""

    def refuse(*argv):
        capsys.readouterr()
        assert main([str(argument) for argument in argv]) != 0
        errors = capsys.readouterr().err
        assert "Traceback" not in errors and errors.splitlines()[-1].startswith("minicontiguard: ")
        return errors.splitlines()[-1]

    return refuse
