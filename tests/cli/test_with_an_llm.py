import json

from chat_server import chatting, complains

from minicontiguard.cli import main
from minicontiguard.data import starter
from minicontiguard.llm.endpoint import KEY_VARIABLE

KEY = "sk-not-a-real-key-1234"


def test_train_eval_and_predict_share_the_cache_and_outlive_the_endpoint(quick, tmp_path, monkeypatch, capsys, refused):
    monkeypatch.setenv("MINICONTIGUARD_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv(KEY_VARIABLE, KEY)
    comments = starter.comments()[::60]
    data, run = tmp_path / "rows.jsonl", tmp_path / "run"
    data.write_text("\n".join(json.dumps({"text": e.text, "label": e.label}) for e in comments))
    train = [*quick, "--data", str(data), "--out", str(run), "--llm-model", "tiny"]

    def enriched(*arguments):
        capsys.readouterr()
        assert main(["predict", "--model", str(run), "--format", "jsonl", comments[0].text, "new", *arguments]) == 0
        return [json.loads(line)["enriched"] for line in capsys.readouterr().out.splitlines()]

    assert "no answer" in refused(*train)
    with chatting(complains(401, KEY)) as server:
        assert KEY not in refused(*train, "--llm-url", server.url, "--llm-concurrency", "1")
    with chatting() as server:
        llm = ["--llm-url", server.url, "--llm-model", "tiny"]
        assert main([*train, *llm]) == 0
        assert main(["eval", "--model", str(run), "--data", str(data), *llm]) == 0
        assert sorted(server.comments()) == sorted(example.text for example in comments)
        assert enriched(*llm, "--ask-within", "0") == [False, False]
    assert enriched() == [False, False]
    assert enriched(*llm) == [True, False]  # from the cache, with the endpoint down
    assert not [path for path in tmp_path.rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()]
