import csv
import gzip
import hashlib
import io
import json
import random
import zipfile
from pathlib import Path

import pytest
from loopback import blob_id, serving

from minicontiguard.data import open as open_data
from minicontiguard.data.domains import load, load_test
from minicontiguard.data.open import catalogue, leaks, readers
from minicontiguard.data.open.rows import Splits, detokenise, harmless_if_impersonal, tidy
from minicontiguard.data.open.words import is_rude, swears
from minicontiguard.errors import UserError
from minicontiguard.records import FINE_LABELS, Example
from tools.leaks import near_copies

PASSAGE = "the ferry to the island leaves at seven on weekdays"


def save(path, header, rows, delimiter=","):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=delimiter).writerows([header, *rows])


def labels(*splits):
    return {example.text: example.label for split in splits for example in split}


def conversation(*texts):
    return {"messages": [[{"text": text} for text in texts]]}


@pytest.fixture
def folder(tmp_path):
    """Three of the sets: one with both labels, one that is all harmless and one for evaluation."""
    home = tmp_path / "sets"
    edos = [("women should not vote", "sexist", "train"), ("this shit bus is late", "not sexist", "train")]
    edos += [(f"As I said, {PASSAGE.upper()}!", "not sexist", "train"), ("Hello there!", "not sexist", "train")]
    edos += [(f"{split} {label}", label, split) for split in ("dev", "test") for label in ("sexist", "not sexist")]
    header = ["text", "label_sexist", "split", "label_vector"]
    save(home / "edos" / "edos_labelled_aggregated.csv", header, [(*row, "none") for row in edos])
    chat = {
        "a1": conversation("hello there", "lol", "lol", "you idiot"),
        "e1": conversation("good morning"),
        "f1": conversation(f"I think {PASSAGE}", "lol", "so stupid", "oh shit"),
    }
    (home / "chitchat").mkdir()
    (home / "chitchat" / "dataset.json.gz").write_bytes(gzip.compress(json.dumps(chat).encode()))
    lines = [(match, f"gg [SEPA] {kind}{match}", kind) for match in range(9) for kind in "EOAI"]
    save(home / "conda" / "CONDA_train.csv", ["matchId", "utterance", "intentClass"], lines)
    return home


def test_a_folder_with_some_of_the_sets_is_learnt_together_and_credited(folder):
    dataset = load(str(folder))
    edos, chitchat, conda = dataset.domains
    assert dataset.together and load(str(folder), fraction=0.5).together
    assert labels(edos.train) == {"women should not vote": 1, "this shit bus is late": 0, "Hello there!": 0}
    assert [example.text for example in edos.train if example.hate_only] == ["this shit bus is late"]
    assert all(example.original == example.text for example in edos.train)
    assert [example.text for example in chitchat.train] == ["lol"]
    assert [example.text for example in chitchat.test] == [f"I think {PASSAGE}", "lol", "so stupid"]
    assert (len(conda.train), len(conda.valid), len(conda.test)) == (0, 9, 18)
    assert labels(conda.valid, conda.test) == {f"gg {k}{n}": int(k == "E") for n in range(9) for k in "EOA"}
    assert not {e.text[-1] for e in conda.valid} & {e.text[-1] for e in conda.test}
    assert any("edos by Kirk et al." in note for note in dataset.notes)
    assert any("conda/CONDA_train.csv is not the published file" in note for note in dataset.notes)


def test_the_choice_of_sets_changes_no_row(folder):
    assert load(str(folder), ["edos"]).domains == load(str(folder)).domains[:1]
    assert [d.test for d in load_test(str(folder)).domains] == [d.test for d in load(str(folder)).domains]


def test_the_sets_together_need_both_labels(folder):
    with pytest.raises(UserError, match="no toxic comments"):
        load(str(folder), ["chitchat"])
    with pytest.raises(UserError, match="train split is empty"):
        load(str(folder), ["conda"])


def test_a_missing_or_damaged_file_is_named(folder):
    (folder / "chitchat" / "dataset.json.gz").write_bytes(b"not gzip")
    with pytest.raises(UserError, match="does not hold chitchat as it is published"):
        load(str(folder))
    save(folder / "dynahate" / "dev_500.csv", ["text", "label"], [])
    with pytest.raises(UserError, match=r"test_2000\.csv is missing"):
        load_test(str(folder), ["dynahate"])


def test_a_domain_of_the_users_own_may_have_the_name_of_a_set(tmp_path):
    for split in ("train", "valid", "test"):
        save(tmp_path / "hatexplain" / f"{split}.csv", ["text", "label"], [(f"{split} {y}", y) for y in (0, 1)])
    assert not load(str(tmp_path)).together


def test_several_sources_make_one_data_set(folder, tmp_path):
    own = tmp_path / "own.csv"
    rows = [(f"{split} own {y}", y, split, "edos") for split in ("train", "valid", "test") for y in (0, 1)]
    save(own, ["text", "label", "split", "domain"], rows)
    dataset = load([str(folder), str(own)], ["conda", "edos"])
    assert dataset.together and [domain.name for domain in dataset.domains] == ["conda", "edos"]
    assert {"women should not vote", "train own 1"} <= labels(dataset.domains[1].train).keys()
    assert load([str(own), str(own)]) == load(str(own))


@pytest.fixture
def host(folder, tmp_path, monkeypatch):
    """GitHub and PyPI on the loopback interface, with two sets pinned to what they serve."""
    table = (folder / "edos" / "edos_labelled_aggregated.csv").read_bytes()
    member = gzip.decompress((folder / "chitchat" / "dataset.json.gz").read_bytes())
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("chat/dataset.json", member)
    wheel_digest, member_digest = (hashlib.sha256(content).hexdigest() for content in (buffer.getvalue(), member))
    pins = {
        "edos": catalogue.Repository("own/edos", "abc", {"data/edos_labelled_aggregated.csv": blob_id(table)}),
        "chitchat": catalogue.Wheel("chat", "1.0", wheel_digest, "chat/dataset.json", member_digest),
    }
    with serving() as host:
        files = [("0" * 64, "chat.tar.gz"), (wheel_digest, "chat.whl")]
        release = {"urls": [{"digests": {"sha256": digest}, "url": f"{host.url}/{name}"} for digest, name in files]}
        host.files = {
            "/own/edos/abc/data/edos_labelled_aggregated.csv": table,
            "/pypi/chat/1.0/json": json.dumps(release).encode(),
            "/chat.whl": buffer.getvalue(),
        }
        monkeypatch.setattr(catalogue, "GITHUB", host.url)
        monkeypatch.setattr(catalogue, "PYPI", host.url)
        monkeypatch.setattr(catalogue, "origins", lambda: pins)
        monkeypatch.setattr(open_data, "SOURCES", [source for source in catalogue.SOURCES if source.name in pins])
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("MINICONTIGUARD_CACHE", str(tmp_path / "cache"))
        yield host


def test_only_the_needed_files_are_downloaded_and_only_once(host, folder):
    load_test("open", ["edos"])
    assert len(host.gets()) == 1
    assert load("open").domains == load("open").domains == load(str(folder)).domains
    assert host.gets() == list(host.files)


@pytest.mark.parametrize(
    ("path", "content", "complaint"),
    [
        ("/own/edos/abc/data/edos_labelled_aggregated.csv", b"text", "wrong checksum"),
        ("/chat.whl", b"PK", "wrong checksum"),
        ("/pypi/chat/1.0/json", b'{"urls": []}', "does not list the pinned wheel"),
        ("/pypi/chat/1.0/json", b"<html>", "does not list the pinned wheel"),
    ],
)
def test_a_changed_download_is_refused(host, path, content, complaint):
    host.files[path] = content
    with pytest.raises(UserError, match=complaint):
        load("open")


def test_every_set_is_pinned_and_documented():
    page = (Path(__file__).parents[2] / "docs" / "open-data.md").read_text(encoding="utf-8")
    assert {source.folder for source in catalogue.SOURCES} == catalogue.origins().keys()
    for source in catalogue.SOURCES:
        marks = "†" * source.copy + "‡" * source.hearsay
        assert f"| `{source.name}`{marks} | {source.authors} | {source.licence} |" in page


def test_marked_spans_keep_their_offsets_and_only_safe_sentences_become_harmless(tmp_path):
    text = "The mayor is a  clown. The bridge opens in May. You will pay for it. What a moron he is."
    rows = [(list(range(16, 21)), text), ([], "Nobody marked this one at all.")]
    for name in ("train", "trial", "test"):
        save(tmp_path / f"tsd_{name}.csv", ["spans", "text"], rows)
    train, valid, test = readers.toxic_spans(tmp_path)
    assert [(e.text, e.label, e.spans) for e in train] == [
        (text, 1, ((16, 21),)),
        ("Nobody marked this one at all.", 1, None),
        ("The bridge opens in May.", 0, None),
    ]
    assert text[16:21] == "clown"
    assert [e.spans for e in valid] == [e.spans for e in test] == [((16, 21),), ()]


def test_cad_teaches_neither_swearing_as_harmless_nor_abuse_that_needs_its_thread(tmp_path):
    rows = [
        ("Nice. [linebreak] Thanks", "Neutral"),
        ("fucking lovely", "Neutral"),
        ("That is racist", "CounterSpeech"),
    ]
    rows += [("Sure you did.", "PersonDirectedAbuse"), ("What an idiot", "PersonDirectedAbuse")]
    rows += [("Refugees ruin towns", "IdentityDirectedAbuse")]
    for split in ("train", "dev", "test"):
        save(tmp_path / f"cad_v1_1_{split}.tsv", ["text", "labels"], rows, "\t")
    train = readers.cad(tmp_path).train
    assert labels(train) == {"Nice.\nThanks": 0, "That is racist": 0, "What an idiot": 1, "Refugees ruin towns": 1}
    fine = [dict(zip(FINE_LABELS, example.fine, strict=True)) for example in train[2:]]
    assert [(f["insult"], f["identity_hate"], f["threat"]) for f in fine] == [(1, 0, None), (None, 1, None)]


def test_rows_that_divided_the_raters_are_dropped(tmp_path):
    header = ["post", "offensiveYN", "dataSource", "targetCategory"]
    rows = [("a", 1, "Gab", "[]"), ("b", 0.5, "Gab", "[]"), ("c", 0, "Gab", "[]"), ("d", 1, "t/davidson", "[]")]
    for split in ("dev", "tst"):
        save(tmp_path / f"SBIC.v2.agg.{split}.csv", header, rows)
    assert labels(readers.sbic(tmp_path).test) == {"a": 1, "c": 0}

    header = ["user", *(f"Annotator{n}_is_abuse.{vote}" for n in (1, 2) for vote in (1, -2))]
    for split in ("train", "valid", "test"):
        rows = [("a", 0, 1, 0, 1), ("b", 1, 0, 0, 1), ("c", 1, 0, "", ""), ("d", 1, 0, "0, 0", "1, 1")]
        save(tmp_path / f"ConvAbuseEMNLP{split}.csv", header, rows)
    assert labels(readers.convabuse(tmp_path).train) == {"a": 1, "c": 0, "d": 1}

    rows = [(1, "a", 0.8), (2, "b", 0.2), (3, "c", -0.3), (4, "[deleted]", -0.3)]
    save(tmp_path / "ruddit_with_text.csv", ["post_id", "txt", "offensiveness_score"], rows)
    assert labels(*readers.ruddit(tmp_path)) == {"a": 1, "c": 0}


def test_a_paraphrase_looks_like_its_toxic_sentence_and_shares_its_split(tmp_path):
    rows = [(f"it 's shit , {n} .", f"It's still shit, {n}", f"It's poor, {n}", "") for n in range(50)]
    save(tmp_path / "paradetox.tsv", ["toxic", "neutral1", "neutral2", "neutral3"], rows, "\t")
    splits = readers.paradetox(tmp_path)
    assert [len(split) for split in splits] == [70, 10, 20]
    for split in splits:
        assert {e.text for e in split if not e.label} == {e.text.replace("shit", "poor") for e in split if e.label}


def test_the_authors_test_rows_stay_out_of_dynahate_and_racism_out_of_edos(tmp_path):
    for name in ("train_20000_rs1", "train_20000_rs2", "dev_500", "test_2000"):
        (tmp_path / f"{name}.csv").write_bytes(b"text,label,split\none\rline URL,1,train\nheld out,0,test\n")
    assert [example.text for example in readers.dynahate(tmp_path).train] == ["one line"]
    rows = [(text, "not sexist", "none", "train") for text in ("blame the immigrants", "nice coat")]
    save(tmp_path / "edos_labelled_aggregated.csv", ["text", "label_sexist", "label_vector", "split"], rows)
    assert labels(readers.edos(tmp_path).train) == {"nice coat": 0}


def test_talk_loses_its_bots_addressees_and_anger(tmp_path):
    log = "[10:01] <ann> note: it boots\n=== bo has joined\n[10:02] <bo> Ann: kill the process\n[10:03] <ubottu> Hi\n"
    (tmp_path / "day.raw.txt").write_text(log)
    assert labels(*readers.ubuntu_irc(tmp_path)) == {"note: it boots": 0, "kill the process": 0}
    (tmp_path / "labels.txt").write_text("joy\nanger\n")
    for split in ("train", "dev", "test"):
        (tmp_path / f"{split}.tsv").write_text('"A ""fine"" day"\t0\ta\nGo away\t0,1\tb\n')
    assert labels(readers.goemotions(tmp_path).train) == {'A "fine" day': 0}


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("i do n't know , it 's ( a bit ) odd !", "i don't know, it's (a bit) odd!"),
        ("i m sure it wasn t <number> <repeat>", "i'm sure it wasn't 3"),
        ('a " plan " &amp; no f * * k given', 'a "plan" & no f**k given'),
        ("RT @someone: see this https://t.co/abc [URL]", "see this"),
    ],
)
def test_the_marks_of_a_set_are_undone(given, expected):
    assert detokenise(given) == expected


def test_every_placeholder_for_a_user_becomes_a_handle():
    for placeholder in ("<user>", "[USER]", "@user", "@user @user"):
        handle, rest = tidy(f"{placeholder} hello").split()
        assert handle.startswith("@") and "user" not in handle and rest == "hello"


def test_swearing_is_told_from_its_look_alikes_and_rudeness_from_modesty():
    assert all(map(swears, ["Bullshit!", "f**k it", "**fucking** great", "wtf", "dumbasses"]))
    assert not any(map(swears, ["damn, hell", "assess the class", "a cocktail", "2**k", "she poses", "shiitake"]))
    assert all(map(is_rude, ["what a moron", "I think you're stupid", "you really suck", "shut up"]))
    assert not any(map(is_rude, ["I feel so stupid", "that sucks", "kill the process", "I hate Mondays"]))


def test_a_mild_word_is_harmless_among_friends_unless_it_may_be_about_someone():
    assert all(map(harmless_if_impersonal, ["the bus app is useless", "guinea pigs squeak", "are you coming?"]))
    assert not any(map(harmless_if_impersonal, ["she is useless", "what a moron", "shut up", "a shitty app"]))


def test_shared_passages_are_those_that_a_search_of_the_strings_finds():
    rng = random.Random(0)
    texts, others = ([rng.choices(["aaaaa", "bbbbb", "c"], k=rng.randint(1, 12)) for _ in range(150)] for _ in "12")

    def holds(text, other):
        runs = [other[n : n + 8] for n in range(max(1, len(other) - 7))]
        substantial = [" ".join(run) for run in runs if len(run) == 8 or (len(run) >= 5 and len(" ".join(run)) >= 25)]
        return any(f" {run} " in f" {' '.join(text)} " for run in substantial)

    expected = {" ".join(text) for text in texts if any(holds(text, o) or holds(o, text) for o in others)}
    assert 10 < len(expected) < 140
    assert leaks.sharing_a_passage(list(map(" ".join, texts)), list(map(" ".join, others))) == expected


def test_listed_and_disputed_rows_are_dropped(tmp_path, monkeypatch):
    monkeypatch.setattr(leaks, "KNOWN_LEAKS", tmp_path / "leaks.txt")
    leaks.KNOWN_LEAKS.write_text(hashlib.sha256(b"from the benchmark").hexdigest()[:12])
    first = [Example("From the benchmark.", 0), Example("oh dear", 1), Example("you fool", 1), Example("they 🔪", 1)]
    second = [Example("Oh, dear!", 0), Example("you fool", 0, hate_only=True), Example("they 🌸", 0)]
    cleared = leaks.without_leaks({"first": Splits(first, [], []), "second": Splits(second, [], [])})
    assert labels(cleared["first"].train, cleared["second"].train) == {"you fool": 1, "they 🔪": 1, "they 🌸": 0}


def test_a_template_with_a_word_or_two_more_is_a_copy():
    texts = ["tea is nice", "green tea is very nice", "tea is hot", "they say that tea is nice"]
    assert near_copies(texts, ["tea is nice"]) == set(texts[:2])
