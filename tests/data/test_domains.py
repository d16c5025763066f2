import csv
import json
import random
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
from loopback import blob_id, serving

from minicontiguard.data import dynescape
from minicontiguard.data.domains import load, load_test
from minicontiguard.errors import UserError
from minicontiguard.records import DOMAINS, SPLITS


def rows(harmless, toxic, prefix="comment", **columns):
    labels = [0] * harmless + [1] * toxic
    return [{"text": f"{prefix} {index}", "label": label, **columns} for index, label in enumerate(labels)]


def save(path, table):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="") as file:
        if path.suffix == ".json":
            json.dump(table, file)
        else:
            writer = csv.DictWriter(file, list(table[0]))
            writer.writeheader()
            writer.writerows(table)
    return str(path)


def counts(domain):
    return [[sum(example.label == label for example in getattr(domain, split)) for label in (0, 1)] for split in SPLITS]


def texts(examples):
    return {example.text for example in examples}


def names(dataset):
    return [domain.name for domain in dataset.domains]


@pytest.fixture
def benchmark(tmp_path, monkeypatch):
    """A small folder in DynEscape's layout that passes for the published one."""
    folder, ids = tmp_path / "benchmark", {domain: {} for domain in DOMAINS}
    for domain in DOMAINS:
        for split in SPLITS:
            table = [
                {"pert_comment_text": f"{domain} {split} {n}", "comment_text": "clear", "toxic": n} for n in (0, 1)
            ]
            path = save(folder / domain / "balanced_split_v1" / f"{split}.json", table)
            ids[domain][split] = blob_id(Path(path).read_bytes())
    monkeypatch.setattr(dynescape, "blob_ids", lambda: ids)
    return folder


@pytest.fixture
def github(benchmark, tmp_path, monkeypatch):
    with serving() as host:
        host.files = {
            f"/{path.relative_to(benchmark).as_posix()}": path.read_bytes() for path in benchmark.rglob("*.json")
        }
        monkeypatch.setattr(dynescape, "URL", host.url)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("MINICONTIGUARD_CACHE", str(tmp_path / "cache"))
        yield host


def test_a_benchmark_folder(benchmark):
    dataset = load(str(benchmark))
    assert names(dataset) == list(DOMAINS)
    assert texts(dataset.domains[2].valid) == {"swap valid 0", "swap valid 1"}
    assert "Kang" in dataset.notes[-1] and not any(" not " in note for note in dataset.notes)


def test_a_file_that_is_not_the_published_one_is_named(benchmark):
    save(benchmark / "distractor/balanced_split_v1/train.json", rows(1, 1))
    (note,) = [note for note in load(str(benchmark)).notes if " not " in note]
    assert note.startswith("distractor/balanced_split_v1/train.json")
    assert not any(" not " in note for note in load(str(benchmark), ["swap"]).notes)


def test_a_lookalike_folder_gets_no_credit(benchmark):
    for path in list(benchmark.rglob("*.json")):
        save(path, rows(1, 1))
    notes = " ".join(load(str(benchmark)).notes)
    assert "none of the files" in notes and "Kang" not in notes


def test_short_names_in_the_order_given(benchmark):
    chosen = load(str(benchmark), ["MV", "dis", " Homo", "mask", "auth", "Abbreviation", "INSERT"])
    assert names(chosen) == ["remove", "distractor", "homoglyph", "maskword", "authorize", "abbr", "insert"]


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        (["leet"], "no domain 'leet'; choose from insert, "),
        (["homo", "Homoglyph"], "twice"),
        ([], "no domain is named"),
    ],
)
def test_bad_names(benchmark, asked, message):
    with pytest.raises(UserError, match=message):
        load(str(benchmark), asked)


def test_only_the_needed_files_are_downloaded_and_only_once(github, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "hf_example")
    assert texts(load_test("dynescape", ["homo"]).domains[0].test) == {"homoglyph test 0", "homoglyph test 1"}
    assert github.gets() == ["/homoglyph/balanced_split_v1/test.json"]
    assert load("dynescape", ["homo"]) == load("dynescape", ["homoglyph"])
    assert sorted(github.gets()) == [f"/homoglyph/balanced_split_v1/{split}.json" for split in sorted(SPLITS)]
    assert not any("Authorization" in headers for *_, headers in github.seen)


def test_a_changed_download_is_refused(github):
    github.damage = lambda body: body.replace(b"clear", b"CLEAR")
    with pytest.raises(UserError, match="wrong checksum"):
        load("dynescape", ["swap"])


def test_every_published_file_has_its_own_blob_id():
    ids = dynescape.blob_ids()
    assert len({bytes.fromhex(ids[domain][split]) for domain in DOMAINS for split in SPLITS}) == 27


def test_a_folder_of_any_domains(tmp_path):
    for domain in ("Zalgo", "emoji", "swap"):
        for file in ("train.csv", "dev.json", "Test.csv"):
            save(tmp_path / domain / file, rows(2, 3, prefix=file))
    save(tmp_path / "notes/readme.csv", rows(1, 1))
    assert names(load(str(tmp_path))) == ["swap", "emoji", "Zalgo"]
    assert load(str(tmp_path), ["zalgo"]).domains == load(str(tmp_path / "Zalgo")).domains
    save(tmp_path / "emoji/train.json", rows(1, 1))
    with pytest.raises(UserError, match="both the train split"):
        load(str(tmp_path))


def test_a_missing_validation_split_is_taken_from_training(tmp_path):
    save(tmp_path / "a/train.csv", rows(70, 14))
    save(tmp_path / "a/test.csv", rows(3, 3, prefix="held out"))
    dataset = load(str(tmp_path))
    assert counts(dataset.domains[0]) == [[60, 12], [10, 2], [3, 3]]
    assert "seventh" in dataset.notes[-1]


def test_a_file_is_split_six_one_three_within_each_domain_and_label(tmp_path):
    table = rows(100, 20, "a", domain="spam") + rows(10, 50, "b", domain="Leet") + rows(10, 0, "c", domain="SPAM")
    spam, leet = load(save(tmp_path / "a.csv", table)).domains
    assert (spam.name, counts(spam)) == ("spam", [[66, 12], [11, 2], [33, 6]])
    assert (leet.name, counts(leet)) == ("Leet", [[6, 30], [1, 5], [3, 15]])


def test_splits_ignore_the_seed_the_order_of_rows_and_the_choice_of_domains(tmp_path):
    table = rows(40, 40, domain="a") + rows(30, 60, domain="b")
    first = load(save(tmp_path / "a.csv", table), ["a", "b"]).domains[1]
    random.Random(0).shuffle(table)
    (second,) = load(save(tmp_path / "b.json", table), ["b"], seed=5).domains
    assert all(texts(getattr(first, split)) == texts(getattr(second, split)) for split in SPLITS)


def test_no_comment_is_in_two_splits_even_through_a_chain_of_disguises(tmp_path):
    table = [
        {"text": text, "original": original, "domain": domain, "label": n % 2}
        for n in range(100)
        for domain, text, original in [
            ("twice", f"w0rd$ {n}", f"w0rds {n}"),
            ("clear", f"WORDS  {n}", ""),
            ("once", f"w0rds {n}", f"words {n}"),
        ]
        if (n + len(domain + text)) % 7 or domain == "once"
    ]
    homes = {
        (example.text.split()[1], split)
        for domain in load(save(tmp_path / "a.csv", table)).domains
        for split in SPLITS
        for example in getattr(domain, split)
    }
    assert len(homes) == 100
    assert 55 <= Counter(split for _, split in homes)["train"] <= 65


def test_a_split_column_is_obeyed_and_its_leaks_are_counted(tmp_path):
    table = rows(3, 3, split="Train") + rows(1, 1, "other", split="validation") + rows(1, 1, split="test")
    dataset = load(path := save(tmp_path / "mine.csv", table))
    assert (names(dataset), counts(dataset.domains[0])) == (["mine"], [[3, 3], [1, 1], [1, 1]])
    assert dataset.notes[-1].startswith("Of 2 test rows, 2 repeat a training comment")
    assert counts(load_test(path).domains[0]) == [[0, 0], [0, 0], [1, 1]]


def test_a_fraction_thins_each_label_of_the_training_split_only(tmp_path):
    path = save(tmp_path / "a.csv", rows(200, 100))
    whole, half, tenth, least = (load(path, fraction=share).domains[0] for share in (1, 0.5, 0.1, 1e-9))
    assert [counts(domain)[0] for domain in (half, tenth, least)] == [[60, 30], [12, 6], [1, 1]]
    assert texts(tenth.train) < texts(half.train) < texts(whole.train)
    assert (half.valid, half.test) == (whole.valid, whole.test)
    assert load(path, fraction=0.5).domains[0] == half != load(path, fraction=0.5, seed=1).domains[0]


@pytest.mark.parametrize("fraction", [0, -1, 1.5, float("nan")])
def test_a_bad_fraction(fraction):
    with pytest.raises(UserError, match="fraction"):
        load("starter", fraction=fraction)


def test_five_comments_of_each_label_are_enough(tmp_path):
    assert counts(load(save(tmp_path / "a.csv", rows(5, 5))).domains[0]) == [[3, 3], [1, 1], [1, 1]]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (rows(0, 30), "no harmless comments"),
        (rows(30, 0), "no toxic comments"),
        (rows(30, 4), "too few rows: its valid split has only one label"),
        (rows(1, 1) * 50, "too few rows"),
        (rows(9, 9, split="train"), "test split is empty"),
        (rows(9, 9, split="holdout"), "line 2: the split is 'holdout'"),
        (rows(9, 9, domain="a") + rows(1, 0, domain=" "), "line 20: the domain is blank"),
    ],
)
def test_files_that_cannot_be_learnt_from(tmp_path, table, message):
    with pytest.raises(UserError, match=message):
        load(save(tmp_path / "a.csv", table))


def test_places_without_data(tmp_path):
    with pytest.raises(UserError, match="holds no domains"):
        load(str(tmp_path))
    with pytest.raises(UserError, match="found no data"):
        load(str(tmp_path / "absent.csv"))


def test_every_row_of_a_file_without_splits_is_for_testing(tmp_path):
    dataset = load_test(save(tmp_path / "a.csv", rows(0, 3)))
    assert counts(dataset.domains[0]) == [[0, 0], [0, 0], [0, 3]]
    assert "every row" in dataset.notes[0]


def test_testing_needs_the_test_files_alone(benchmark):
    expected = load(str(benchmark), ["swap"]).domains[0].test
    (benchmark / "swap/balanced_split_v1/train.json").write_text("not JSON")
    assert load_test(str(benchmark), ["swap"]).domains[0].test == expected
    (benchmark / "swap/balanced_split_v1/test.json").unlink()
    with pytest.raises(UserError, match="no test split"):
        load_test(str(benchmark), ["swap"])


def test_reading_data_imports_nothing_heavy():
    script = "import sys, minicontiguard.data.domains; sys.exit(bool({'torch', 'requests'} & set(sys.modules)))"
    subprocess.run([sys.executable, "-c", script], cwd=Path(__file__).parents[2], check=True)
