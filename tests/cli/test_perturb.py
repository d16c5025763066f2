import json
import subprocess
import sys
from pathlib import Path

import pytest

from minicontiguard.cli import main


def lines(capsys, *argv):
    assert main(["perturb", *argv]) == 0
    return capsys.readouterr().out.splitlines()


def test_one_result_per_text_in_order(capsys):
    assert lines(capsys, "--kind", "remove", "--rate", "1", "the cat", "", "dog") == ["te ct", "", "dg"]


def test_the_seed_decides_the_result(capsys):
    first, again, other = (lines(capsys, "--kind", "insert+swap", "--seed", seed, "a quiet evening") for seed in "112")
    assert first == again != other


def test_text_cannot_steer_the_terminal_or_add_lines(capsys):
    assert lines(capsys, "--kind", "remove", "cat\n\x1b[2J\udcff") == [r"ct\n\x1b[2J\udcff"]


def test_jsonl_is_exact_and_names_the_kind_in_full(capsys):
    [line] = lines(capsys, "--kind", "Mv", "--format", "jsonl", "cat\n\u2028é")
    assert json.loads(line) == {"text": "ct\n\u2028é", "original": "cat\n\u2028é", "kind": "remove"}


def test_texts_come_from_a_file(capsys, tmp_path):
    (tmp_path / "texts.txt").write_text("cat\ndog\n")
    assert lines(capsys, "--kind", "remove", "--input", str(tmp_path / "texts.txt")) == ["ct", "dg"]


def test_texts_come_from_a_pipe():
    command = [sys.executable, "-m", "minicontiguard", "perturb", "--kind", "remove", "--input", "-"]
    assert subprocess.check_output(command, input="cat\ndog\n", text=True, cwd=Path(__file__).parents[2]) == "ct\ndg\n"


@pytest.mark.parametrize(
    ("argv", "cause"),
    [
        (["hello"], "--kind"),
        (["--kind", "swap"], "no texts"),
        (["--kind", "swap", "hello", "--input", "-"], "both"),
        (["--kind", "shout", "--input", "-"], "'shout'"),
        (["--kind", "swap", "--rate", "20", "--input", "-"], "at most 1"),
        (["--kind", "swap", "--input", "absent.txt"], "absent.txt"),
    ],
)
def test_a_mistake_is_one_line(capsys, argv, cause):
    assert main(["perturb", *argv]) != 0
    out, err = capsys.readouterr()
    assert not out and cause in err and err.count("\n") == 1
