import csv
import io
import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from minicontiguard import Detector
from minicontiguard.cli import main
from minicontiguard.data.tables import read_texts
from minicontiguard.detector import Assessment, Span

TEXTS = ["you id10t", "", "=HYPERLINK(1)", "\x1b[2Jred\u202e", 'two\nlines, "quoted"', "a;@b id\u200biot"]


@pytest.fixture
def predict(run, capsys):
    def command(*arguments):
        capsys.readouterr()
        assert main(["predict", "--model", str(run / "model"), *map(str, arguments)]) == 0
        return capsys.readouterr()

    return command


@pytest.fixture
def results(predict):
    return lambda *arguments: [json.loads(line) for line in predict("--format", "jsonl", *arguments).out.splitlines()]


@pytest.fixture
def scripted(monkeypatch, detector):
    """Set the assessments that the detector gives, to see how they are shown."""

    def script(*assessments):
        labelled = [replace(one, labels=dict.fromkeys(detector.labels, 0.0)) for one in assessments]

        def assess(self, texts, workers):
            return (assessment for _, assessment in zip(texts, labelled, strict=True))

        monkeypatch.setattr(Detector, "assess", assess)

    return script


def sheet(output):
    return list(csv.DictReader(io.StringIO(output.out)))


def test_jsonl_has_one_exact_result_for_each_text_in_order(results, detector):
    texts = [*TEXTS, "\ud800"]
    found = results(*texts)
    assert [(result["row"], result["text"]) for result in found] == list(enumerate(texts, 1))
    assert [result["score"] for result in found] == Detector.load(detector.folder, engine="numpy").score(texts)
    assert {result["model"] for result in found} == {detector.id}
    assert [result["toxic"] for result in found[:2]] == [True, False]


def test_csv_has_what_jsonl_has(predict, results):
    (line,), (row,) = results("--mask", "you id10t"), sheet(predict("--format", "csv", "--mask", "you id10t"))
    assert json.loads(row.pop("spans")) == line.pop("spans")
    assert list(row.items()) == [(key, str(value)) for key, value in line.items()]


def test_a_comment_steers_neither_a_terminal_nor_a_spreadsheet_and_reads_back(predict, tmp_path):
    table, output = predict(*TEXTS).out, predict("--format", "csv", *TEXTS)
    assert len(table.splitlines()) == 1 + len(TEXTS) and table.replace("\n", "").isprintable()
    assert sheet(output)[2]["text"] == "'=HYPERLINK(1)" and "\x1b" not in output.out
    (tmp_path / "scores.csv").write_text(output.out, encoding="utf-8", newline="")
    assert list(read_texts(str(tmp_path / "scores.csv"))) == TEXTS


def test_other_columns_are_carried_and_none_is_lost_to_ours(predict, tmp_path):
    (path := tmp_path / "in.csv").write_text(",Post ID,Score,input_score,body\n0,=a,-3,x,you clown\n,,,,\n2,b,7,y,hi\n")
    output = predict("--input", path, "--format", "csv")
    carried = ("row", "text", "column_1", "Post ID", "input_input_Score", "input_score")
    assert [[row[column] for column in carried] for row in sheet(output)] == [
        ["1", "you clown", "0", "'=a", "-3", "x"],
        ["3", "hi", "2", "b", "7", "y"],
    ]
    assert "'Score' is written as 'input_input_Score'" in output.err and "column 'body'" in output.err


def test_json_values_keep_their_types_and_late_keys_are_not_lost_in_silence(predict, results, tmp_path):
    rows = [{"content": "", "id": 2**63, "author": {"bot": False}}] * 1000 + [{"content": "", "row": "late"}]
    (path := tmp_path / "in.jsonl").write_text("\n".join(map(json.dumps, rows)))
    first, *_, last = results("--input", path)
    assert (first["id"], first["author"], last["row"], last["input_row"]) == (2**63, {"bot": False}, 1001, "late")
    output = predict("--input", path, "--format", "csv")
    assert [row["author"] for row in sheet(output)[-2:]] == ['{"bot": false}', ""]
    assert "'input_row' is left out" in output.err


def test_an_unreadable_text_is_unread_unless_it_is_flagged(predict, results, scripted):
    scripted(Assessment(0.1, {}), Assessment(0.1, {}, readable=False), Assessment(0.9, {}, readable=False))
    output = predict("a", "b", "c")
    assert [line.split()[2] for line in output.out.splitlines()] == ["toxic", "no", "unread", "yes"]
    assert "2 of 3" in output.err
    assert [result["readable"] for result in results("a", "b", "c")] == [True, False, False]
    assert [result["toxic"] for result in results("a", "b", "c")] == [False, None, True]
    assert [row["toxic"] for row in sheet(predict("--format", "csv", "a", "b", "c"))] == ["False", "", "True"]
    assert [result["toxic"] for result in results("--allow-unreadable", "a", "b", "c")] == [False, False, True]


def test_masking_hides_the_spans(predict, results, scripted):
    scripted(Assessment(0.9, {}, spans=(Span(4, 9, 0.8),)))
    (result,) = results("--mask", "you clown, Sam")
    assert result["spans"] == [{"start": 4, "end": 9, "score": 0.8}] and result["text"] == "you clown, Sam"
    assert result["masked"].startswith("you ") and result["masked"].endswith(", Sam")
    assert "clown" not in result["masked"] + predict("--mask", "you clown, Sam").out
    assert "masked" not in results("you clown, Sam")[0]


def test_the_threshold_is_the_saved_one_unless_given(results, detector, tmp_path):
    (score,) = detector.score(["you id10t"])
    detector.save_copy(tmp_path / "lenient", {"toxic": (score + 1) / 2})
    assert not results("--model", tmp_path / "lenient", "you id10t")[0]["toxic"]
    assert results("--model", tmp_path / "lenient", "--threshold", "0.5", "you id10t")[0]["toxic"]


def test_a_sites_terms(results, refused, run, tmp_path):
    (flagged := tmp_path / "flag.txt").write_text("\ufeffweather\r\n\r\n", encoding="utf-8", newline="")
    (allowed := tmp_path / "allow.txt").write_text("idiot\n")
    texts = ["thanks for the lovely weather", "idiot"]
    before, after = results(*texts), results("--flag", flagged, "--allow", allowed, *texts)
    assert [result["toxic"] for result in before + after] == [False, True, True, False]
    flagged.write_bytes("naïve".encode("cp1252"))
    assert "not UTF-8" in refused("predict", "--model", run, "--flag", flagged, "hello")


def test_workers_keep_the_order(results, refused):
    texts = [f"comment {number}" for number in range(600)]
    alone, shared = results("--workers", 1, *texts), results("--workers", 2, *texts)
    assert [result["score"] for result in shared] == pytest.approx([result["score"] for result in alone], abs=1e-4)
    assert "from 1 to" in refused("predict", "--workers", 0, "hello")


def test_results_are_written_before_the_whole_input_is_read(run, monkeypatch):
    class Closed(io.StringIO):
        def write(self, text):
            raise KeyboardInterrupt

    source = io.BytesIO(b"hello there\n" * 100_000)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(source))
    monkeypatch.setattr(sys, "stdout", Closed())
    assert main(["predict", "--model", str(run), "--input", "-", "--format", "jsonl", "--workers", "1"]) == 130
    assert 0 < source.tell() < 100_000


@pytest.mark.parametrize(("lines", "imports_torch"), [(3000, False), (3100, True)])
def test_torch_is_imported_only_for_a_job_that_repays_it(run, lines, imports_torch):
    script = "import sys; from minicontiguard.cli import main; main(); print('torch' in sys.modules)"
    command = [sys.executable, "-c", script, "predict", "--model", run, "--input", "-", "--workers", "1"]
    done = subprocess.run(
        command, input="hello\n" * lines, cwd=Path(__file__).parents[2], capture_output=True, text=True
    )
    _, *results, imported = done.stdout.splitlines()
    assert len(results) == lines and imported == str(imports_torch)


def test_output_is_utf8_whatever_the_locale(tmp_path):
    (path := tmp_path / "in.txt").write_text("привет", encoding="utf-16")
    arguments = ["perturb", "--kind", "authorize", "--input", path, "--encoding", "utf-16"]
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    command = [sys.executable, "-m", "minicontiguard", *arguments]
    done = subprocess.run(command, env=environment, cwd=Path(__file__).parents[2], capture_output=True, check=True)
    assert "привет".encode() in done.stdout


def test_mistakes_are_named(refused, run, tmp_path):
    assert "detector.json" in refused("predict", "--model", tmp_path, "hello")
    assert "no texts" in refused("predict", "--model", run)
    assert "from 0 to 1" in refused("predict", "--model", run, "--threshold", "50", "hello")
    assert "missing.txt" in refused("predict", "--model", run, "--allow", tmp_path / "missing.txt", "hello")
