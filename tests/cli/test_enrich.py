import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from chat_server import chatting, complains, hangs, mirrored, mirrors, says, thinks

from minicontiguard.cli import main
from minicontiguard.data import domains
from minicontiguard.enrichment import Enricher
from minicontiguard.llm.endpoint import KEY_VARIABLE

TEXTS = [f"comment number {n}" for n in range(8)]


@pytest.fixture
def enrich(monkeypatch, tmp_path):
    monkeypatch.setenv("MINICONTIGUARD_CACHE", str(tmp_path / "cache"))
    (tmp_path / "texts.txt").write_text("\n".join(TEXTS))
    return ["enrich", "--input", str(tmp_path / "texts.txt"), "--llm-model", "tiny"]


def test_a_dry_run_counts_the_calls_that_a_real_one_makes(enrich, capsys):
    with chatting(says(None, refusal="No.")) as server:
        for more in (["--dry-run"], [], ["--dry-run"], ["--dry-run", "--retry"], ["--retry"]):
            assert main([*enrich, "--llm-url", server.url, *more]) == 0
    assert len(server.seen) == 9
    assert capsys.readouterr().out.splitlines() == [
        "8 calls to make for 8 texts",
        "LLM: 0 cached, 7 answered, 1 refused (declined by the model: 1), 0 failed, 0 skipped, 56 tokens",
        "0 calls to make for 8 texts",
        "1 calls to make for 8 texts",
        "LLM: 7 cached, 1 answered, 0 refused, 0 failed, 0 skipped, 7 tokens",
    ]


def test_a_model_that_only_thinks_is_an_error_that_costs_few_calls_and_caches_nothing(enrich, tmp_path, capsys):
    (tmp_path / "texts.txt").write_text("\n".join(f"comment {n}" for n in range(500)))
    with chatting(usually=thinks) as server:
        assert main([*enrich, "--llm-url", server.url, "--llm-concurrency", "1"]) == 2
        printed = capsys.readouterr()
        assert "answered nothing" in printed.err and "while thinking" in printed.err and "0 refused" in printed.out
        assert len(server.seen) < 100
        assert main([*enrich, "--llm-url", server.url, "--dry-run"]) == 0
    assert capsys.readouterr().out == "500 calls to make for 500 texts\n"


def test_refusing_everything_is_an_error_on_every_run(enrich, capsys):
    with chatting(usually=says(None, refusal="No.")) as server:
        for reason in ("declined by the model: 8", "in an earlier call: 8"):
            assert main([*enrich, "--llm-url", server.url]) == 2
            assert f"answered nothing: 8 refused ({reason})" in capsys.readouterr().err


def test_a_few_useless_replies_are_counted_by_reason_and_asked_for_in_the_next_run(enrich, capsys):
    with chatting(says("Certainly!"), says("Gladly."), says({"verdict": 0})) as server:
        for _ in range(2):
            assert main([*enrich, "--llm-url", server.url, "--llm-concurrency", "1"]) == 0
    first, second = capsys.readouterr().out.splitlines()
    assert "5 answered, 0 refused, 3 failed (held no JSON object: 2; had the wrong fields: 1)" in first
    assert "5 cached, 3 answered, 0 refused, 0 failed" in second


def test_the_table_options_choose_the_texts(enrich, tmp_path):
    (tmp_path / "rows.csv").write_text("text,said\nnote,café\n", encoding="cp1252")
    with chatting() as server:
        options = ["--input", str(tmp_path / "rows.csv"), "--text-column", "said", "--encoding", "cp1252"]
        assert main([*enrich, *options, "--llm-url", server.url]) == 0
    assert server.comments() == ["café"]


def test_labelled_data_sends_the_texts_that_train_would_read_and_nothing_else(enrich, tmp_path):
    data = tmp_path / "rows.jsonl"
    rows = [{"text": f"d1sguised {n}", "label": n % 2, "original": f"undisguised {n}"} for n in range(30)]
    data.write_text("\n".join(map(json.dumps, rows)))
    with chatting() as server:
        choice = ["--data", str(data), "--fraction", "0.5", "--seed", "3"]
        assert main(["enrich", *choice, "--llm-url", server.url, "--llm-model", "tiny"]) == 0
    [domain] = domains.load(str(data), None, 0.5, 3).domains
    assert sorted(server.comments()) == sorted(row.text for row in domain.train + domain.valid + domain.test)
    assert len({json.dumps(seen.asked | {"messages": seen.asked["messages"][:-1]}) for seen in server.seen}) == 1


def test_repeated_data_is_combined_as_train_combines_it(enrich, tmp_path, capsys):
    sources = []
    for name, count in (("chat", 20), ("forum", 30)):
        path = tmp_path / f"{name}.csv"
        path.write_text("text,label\n" + "".join(f"{name} {n},{n % 2}\n" for n in range(count)))
        sources += ["--data", str(path)]
    assert main(["enrich", *sources, "--llm-model", "tiny", "--dry-run"]) == 0
    assert capsys.readouterr().out == "50 calls to make for 50 texts\n"


@pytest.mark.parametrize(("sent", "status"), [(signal.SIGKILL, -9), (signal.SIGINT, 130)])
def test_a_stopped_run_exits_amid_a_hang_and_repeats_no_finished_call(sent, status, enrich):
    with chatting(*[mirrors] * 3, hangs) as server:
        command = [*enrich, "--llm-url", server.url, "--llm-concurrency", "1", "--llm-timeout", "3600"]
        process = subprocess.Popen(
            [sys.executable, "-m", "minicontiguard", *command],
            cwd=Path(__file__).parents[2],
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job inherits SIG_IGN
        )
        try:
            assert server.hanging.wait(60)
            process.send_signal(sent)
            assert process.wait(60) == status
        finally:
            process.kill()
        assert main(command) == 0
    assert server.comments() == TEXTS[:4] + TEXTS[3:]
    assert Enricher("tiny")(TEXTS) == list(map(mirrored, TEXTS))


@pytest.mark.parametrize("status", [401, 503])
def test_a_wrong_key_or_a_dead_endpoint_is_an_error_that_shows_no_key(status, enrich, monkeypatch, capsys):
    monkeypatch.setenv(KEY_VARIABLE, "sk-very-secret")
    with chatting(usually=complains(status, "sk-very-secret", {"Retry-After": "0"})) as server:
        assert main([*enrich, "--llm-url", f"{server.url}?key=sk-very-secret"]) == 2
    printed = "".join(capsys.readouterr())
    assert f"HTTP {status}" in printed and "very-secret" not in printed


@pytest.mark.parametrize(
    ("more", "mend"),
    [
        ([], "--llm-url"),
        (["--llm-url", "URL", "--llm-model", ""], "--llm-model"),
        (["--llm-url", "URL", "--llm-concurrency", "0"], "concurrency"),
        (["--llm-url", "URL", "--llm-timeout", "nan"], "timeout"),
        (["--dry-run", "--fraction", "0.5"], "--data"),
    ],
)
def test_wrong_arguments_are_refused(more, mend, enrich, capsys):
    with chatting() as server:
        assert main([*enrich, *(server.url if part == "URL" else part for part in more)]) == 2
    assert mend in capsys.readouterr().err and server.seen == []
