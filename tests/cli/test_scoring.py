import csv
import io
import json

import pytest

from minicontiguard.cli import main

TEXTS = ["you id10t", "", "=HYPERLINK(1)", "\x1b[2Jred\u202e", 'two\nlines, "quoted"', "\ud800"]


@pytest.fixture
def output(run, capsys):
    def command(name, *arguments):
        capsys.readouterr()
        assert main([name, "--model", str(run / "model"), *map(str, arguments)]) == 0
        return capsys.readouterr().out

    return command


def test_jsonl_has_one_exact_result_for_each_text_in_order(output, detector):
    results = [json.loads(line) for line in output("predict", "--format", "jsonl", *TEXTS).splitlines()]
    assert [result["text"] for result in results] == TEXTS
    assert [result["score"] for result in results] == detector.score(TEXTS)
    assert {result["model"] for result in results} == {detector.id}
    assert [result["toxic"] for result in results[:2]] == [True, False]
    assert "yes" in output("predict", "--threshold", "0", "")


def test_a_comment_steers_neither_a_terminal_nor_a_spreadsheet(output):
    table, sheet = output("predict", *TEXTS), output("predict", "--format", "csv", *TEXTS)
    assert len(table.splitlines()) == 1 + len(TEXTS)
    assert (table + sheet).replace("\n", "").isprintable()
    cells = [row["text"] for row in csv.DictReader(io.StringIO(sheet))]
    assert cells[2] == "'=HYPERLINK(1)" and cells[4] == TEXTS[4]


def test_a_file_scores_as_its_texts_do(output, tmp_path):
    (tmp_path / "in.csv").write_text("Id;Text\n1;you clown\n2;thank you\n")
    assert output("predict", "--input", tmp_path / "in.csv") == output("predict", "you clown", "thank you")


def test_mistakes_are_named(refused, run, tmp_path):
    assert "detector.json" in refused("predict", "--model", tmp_path, "hello")
    assert "no texts" in refused("predict", "--model", run)
    assert "from 0 to 1" in refused("predict", "--model", run, "--threshold", "50", "hello")
    assert "missing.csv" in refused("eval", "--model", run, "--data", tmp_path / "missing.csv")
