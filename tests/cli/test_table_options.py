import pytest

from minicontiguard.cli import main, parse

COLUMNS = ["--text-column", "said", "--label-column", "verdict"]


@pytest.fixture
def export(tmp_path):
    """It takes all three options to read this as far as the bad label on line 3."""
    (path := tmp_path / "export.csv").write_text("said,verdict\nhello,0\nthere,perhaps\n", encoding="utf-16")
    return path


@pytest.mark.parametrize(
    "command",
    [
        "train --out OUT --data",
        "eval --data",
        "learn --out OUT",
        "enrich --llm-model any --dry-run --data",
        "build-data --out OUT",
        "experiment methods --out OUT --data",
    ],
)
def test_every_command_on_labelled_data_takes_the_options(refused, export, tmp_path, command):
    arguments = [tmp_path / "out" if word == "OUT" else word for word in command.split()]
    assert "line 3: the label is 'perhaps'" in refused(*arguments, export, *COLUMNS, "--encoding", "utf-16")


@pytest.mark.parametrize("command", ["predict", "explain", "perturb --kind swap", "enrich --llm-model any --dry-run"])
def test_every_command_on_texts_takes_the_options(export, capsys, monkeypatch, tmp_path, command):
    monkeypatch.setenv("MINICONTIGUARD_CACHE", str(tmp_path))
    assert main([*command.split(), "--input", str(export), "--text-column", "said", "--encoding", "utf-16"]) == 0
    assert "column 'said'" in capsys.readouterr().err


@pytest.mark.parametrize("name", ["klingon", "base64"])
def test_an_unknown_encoding(refused, name):
    assert "not a text encoding" in refused("predict", "--encoding", name, "hello")


def test_data_repeats_and_replaces_its_default():
    assert parse(["train"]).data == "starter"
    assert parse(["train", "--data", "a.csv", "--data", "open"]).data == ["a.csv", "open"]
