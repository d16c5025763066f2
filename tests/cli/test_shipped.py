import pytest

from minicontiguard import Detector
from minicontiguard.cli import parse
from minicontiguard.cli.build_data import load_model
from minicontiguard.folder import saved


@pytest.fixture(autouse=True)
def installed(run, tmp_path, monkeypatch):
    """The tiny model stands in for the shipped one, outside a checkout."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(saved, "weights_dir", lambda: tmp_path)
    (tmp_path / "detector").symlink_to(run / "model")


@pytest.mark.parametrize(
    "command", ["predict", "explain", "serve", "eval --data a.csv", "review --input a --out b", "learn a --out b"]
)
def test_every_command_takes_the_shipped_model_by_name(command, detector):
    assert Detector.load(parse([*command.split(), "--model", "shipped"]).model).id == detector.id
    assert parse([*command.split(), "--model", "./shipped"]).model == "./shipped"


def test_so_do_the_other_options_that_name_a_model(detector):
    assert Detector.load(parse(["eval", "--data", "a.csv", "--against", "shipped"]).against).id == detector.id
    assert load_model("shipped").vocabulary == detector.reader.windower.tokenizer.get_vocab()
