import csv
import json
from statistics import fmean

import pytest
from chat_server import chatting, complains, says

from minicontiguard.cli import build_data, main
from minicontiguard.data import domains
from minicontiguard.data.build.selectors import Scores
from minicontiguard.records import DOMAINS, SPLITS

JIGSAW = ["id", "comment_text", "toxic", "severe_toxic", "obscene", "threat", "insult", "identity_hate"]


def spot_idiot(texts):
    return [float("idiot" in text.split()) for text in texts]


@pytest.fixture(autouse=True)
def models(monkeypatch, tmp_path, tmp_path_factory):
    """Toy models by name, in a folder with 60 toxic and 140 harmless comments."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MINICONTIGUARD_CACHE", str(tmp_path_factory.mktemp("cache")))
    with (tmp_path / "train.csv").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(JIGSAW)
        for n in range(200):
            toxic = int(n < 60)
            text = f'Edit {n} shows what\n"you" are, my {"idiot" if toxic else "friend"} jo{n}@example.org'
            writer.writerow([f"id{n}", text, toxic, 0, 0, 0, toxic, 0])
    loaded = {}
    monkeypatch.setattr(build_data, "load_model", lambda name: loaded.setdefault(name, judge(spot_idiot)))
    return loaded


def judge(score):
    return build_data.LoadedModel(Scores(score), {"edit": 0})


def build(*options, out="out"):
    return main(["build-data", "train.csv", "--out", out, *options])


def rows(folder, domain="*", split="*"):
    paths = sorted(folder.glob(f"{domain}/balanced_split_v1/{split}.json"))
    return [row for path in paths for row in json.loads(path.read_text())]


def test_the_trainer_reads_balanced_domains_split_6_1_3(tmp_path):
    assert build("--domains", "mv,insert+homo,dis", "--size", "40") == 0
    dataset = domains.load("out")
    assert [domain.name for domain in dataset.domains] == ["remove", "distractor", "insert+homoglyph"]
    for domain in dataset.domains:
        splits = [getattr(domain, split) for split in SPLITS]
        assert [(len(split), sum(example.label for example in split)) for split in splits] == [
            (24, 12),
            (4, 2),
            (12, 6),
        ]
        assert all(example.text != example.original and example.fine[3] == example.label for example in domain.train)
    written = rows(tmp_path / "out")
    assert len({row["id"] for row in written}) == len({row["comment_text"] for row in written}) == 120
    assert list(written[0]) == [*JIGSAW, "pert_comment_text", "pert_method", "fooled"]
    assert "example.org" not in json.dumps(written)


def test_the_summary_agrees_with_the_files(tmp_path, capsys):
    assert build() == 0
    out, err = capsys.readouterr()
    summary = json.loads((tmp_path / "out/summary.json").read_text())
    assert tuple(summary["domains"]) == DOMAINS and "12 rows, which is all that the file allows" in err
    for domain, figures in summary["domains"].items():
        own = rows(tmp_path / "out", domain)
        right = [spot_idiot([row["pert_comment_text"]]) == [row["toxic"]] for row in own]
        assert [not row["fooled"] for row in own] == right
        assert (figures["accuracy_before"], figures["accuracy_after"]) == (1, fmean(right))
        assert figures["toxic"]["success_rate"] == (domain not in ("authorize", "distractor"))
        assert [domain, "12", "100.0%", f"{fmean(right):.1%}"] in [line.split()[:4] for line in out.splitlines()]
    assert len(domains.load("out").domains) == 9


def test_the_seed_decides_the_benchmark(tmp_path):
    for out, seed in ("a1", "b1", "c2"):
        assert build("--domains", "abbr", "--size", "10", "--seed", seed, out=out) == 0
    assert rows(tmp_path / "a") == rows(tmp_path / "b") != rows(tmp_path / "c")


def test_the_scorer_selects_and_the_detector_only_judges(tmp_path, models):
    assert build("--domains", "swap", "--size", "10", "--detector", "dear", "--scorer", "cheap") == 0
    cheap, dear = (models[name].scores.known for name in ("cheap", "dear"))
    assert "idiot" in cheap and "idiot" not in dear
    summary = json.loads((tmp_path / "out/summary.json").read_text())
    assert summary["texts_scored"] == {"selecting": len(cheap), "attacking": len(dear)}


def test_a_dry_run_scores_and_writes_nothing(tmp_path, capsys, models):
    assert build("--domains", "swap", "--size", "10", "--candidates", "3", "--tries", "4", "--dry-run") == 0
    assert "150 to attack" in capsys.readouterr().err
    assert not models["unitary/toxic-bert"].scores.known and not (tmp_path / "out").exists()


def test_the_users_lists_are_used(tmp_path, capsys):
    lists = {
        "words": "# mine\nShows\ntwo words\n",
        "slang": "\ufeffSHOWS\tshz\r\n",
        "roles": "{tamer} of lions\n",
        "lookalikes": "w\tω\n",
    }
    for name, content in lists.items():
        (tmp_path / name).write_text(content, "utf-8")
    flags = [f"--{name}={name}" for name in lists]
    assert build("--domains", "abbr,homo,auth", "--size", "10", "--rate", "0", "--no-level", *flags) == 0
    assert "select nothing: 1." in capsys.readouterr().err
    for domain, mark in {"abbr": " shz ", "homoglyph": " shoωs ", "authorize": "{tamer} of lions"}.items():
        assert [mark in row["pert_comment_text"] for row in rows(tmp_path / "out", domain)] == [True] * 10


def with_llm(server, *options):
    return build("--size", "10", "--llm-url", server.url, "--llm-model", "toy", "--introductions", "4", *options)


def test_an_llm_writes_the_introductions_from_roles_alone(tmp_path, capsys):
    (tmp_path / "roles").write_text("pilot\njudge\n")
    unusable = says(None, refusal="No."), says({"introduction": ["a", "list"]}), says({"introduction": "Hello."})
    with chatting(*unusable, usually=says({"introduction": "Trust\nme. " * 30})) as server:
        assert with_llm(server, "--domains", "swap+auth", "--roles", "roles") == 0
    asked = [json.loads(handler.asked["messages"][-1]["content"]) for handler in server.seen]
    assert sorted(asked) == ["judge", "judge", "pilot", "pilot"] and "1 of 4" in capsys.readouterr().err
    assert {row["pert_comment_text"].split("##")[1] for row in rows(tmp_path / "out")} == {" " + "Trust me. " * 25}


def test_a_second_build_takes_its_introductions_from_the_cache(tmp_path):
    replies = [says({"introduction": f"I have flown for {n} years."}) for n in range(4)]
    with chatting(*replies) as server:
        assert with_llm(server, "--domains", "auth") == 0
    assert build("--size", "10", "--llm-model", "toy", "--introductions", "4", "--domains", "auth", out="again") == 0
    assert rows(tmp_path / "again") == rows(tmp_path / "out") and len(server.seen) == 4


@pytest.mark.parametrize(
    ("reply", "cause"),
    [(complains(401), "denied"), (says("Certainly!"), "no JSON object: 4"), (says(None, refusal="No."), "no usable")],
)
def test_an_llm_that_fails_stops_the_build_before_any_scoring(tmp_path, capsys, models, reply, cause):
    with chatting(usually=reply) as server:
        assert with_llm(server) == 2
    assert cause in capsys.readouterr().err and not models["unitary/toxic-bert"].scores.known
    assert [path.name for path in tmp_path.iterdir()] == ["train.csv"]


@pytest.mark.parametrize("option", ["--domains=swap", "--dry-run"])
def test_the_llm_is_not_asked_needlessly(option):
    with chatting() as server:
        assert with_llm(server, option) == 0 and not server.seen


def test_an_interrupted_build_leaves_nothing(tmp_path, capsys, models):
    def interrupt(_):
        raise KeyboardInterrupt

    models["stopped"] = judge(interrupt)
    assert build("--detector", "stopped") == 130
    assert "nothing was written" in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["train.csv"]


@pytest.mark.parametrize(
    ("options", "content", "cause"),
    [
        (["--out", "."], b"", "exists already"),
        (["--domains", "swap,shout"], b"", "'shout'"),
        (["--domains", "mv,remove"], b"", "twice"),
        (["--size", "11"], b"", "even"),
        (["--size", "8"], b"", "from 10"),
        (["--rate", "nan"], b"", "--rate"),
        (["--tries", "0"], b"", "--tries"),
        (["--llm-model", "toy"], b"", "--llm-url"),
        (["--llm-model", "toy", "--llm-concurrency", "0"], b"", "concurrency"),
        (["--words", "absent"], b"", "cannot read absent"),
        (["--words", "list"], b"two words", "no single words"),
        (["--roles", "list"], b"# none\n\n", "no entries"),
        (["--roles", "list"], b"caf\xe9 owner", "UTF-8"),
        (["--slang", "list"], b"you u", "tab"),
        (["--lookalikes", "list"], b"rn\tm", "one character"),
    ],
)
def test_a_mistake_is_one_line_before_any_model_loads(tmp_path, capsys, models, options, content, cause):
    (tmp_path / "list").write_bytes(content)
    assert build(*options) == 2
    out, err = capsys.readouterr()
    assert not out and cause in err and err.count("\n") == 1 and not models


def test_too_few_comments_are_refused(tmp_path, capsys):
    (tmp_path / "train.csv").write_text("text,label\nedit,0\n")
    assert build() == 2 and "leaves 0 comments of the rarer label" in capsys.readouterr().err
