import hashlib
import os
import random
import re
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from loopback import COMMIT, blob_id, serving

from minicontiguard.errors import UserError
from minicontiguard.system import hub as hub_client
from minicontiguard.system.digests import matches

NAME = "someone/tiny-bert"
BASE = f"/{NAME}/resolve/{COMMIT}/"
WEIGHTS = random.Random(0).randbytes(300_000)
FILES = {
    "config.json": b'{"model_type": "bert"}',
    "model.safetensors": WEIGHTS,
    "tokenizer.json": b'{"model": {}}',
    "tokenizer_config.json": b'{"do_lower_case": true}',
}
CHECKOUT = Path(__file__).parents[2]


@pytest.fixture
def hub(tmp_path, monkeypatch):
    for variable in [variable for variable in os.environ if variable.startswith("HF_")]:
        monkeypatch.delenv(variable)
    with serving() as hub, serving() as cdn:
        hub.files = cdn.files = {BASE + name: content for name, content in (FILES | {"vocab.txt": b"[UNK]"}).items()}
        hub.cdn, hub.commit = cdn, COMMIT
        monkeypatch.setenv("HF_ENDPOINT", hub.url + "/")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("MINICONTIGUARD_CACHE", str(tmp_path / "cache"))
        yield hub


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if not path.name.startswith(".")}


def refusal(pattern, name=NAME):
    with pytest.raises(UserError, match=pattern) as caught:
        hub_client.encoder_folder(name)
    assert "\n" not in str(caught.value)
    return str(caught.value)


def cut_off_download(hub):
    hub.cdn.damage = lambda body: body[:200_000]
    refusal("cut off.*resume")
    hub.cdn.damage = lambda body: body
    hub.cdn.seen.clear()


def test_digests_agree_with_published_values(tmp_path):
    (file := tmp_path / "file").write_bytes(b"")
    assert matches(file, "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391")  # git's empty blob
    file.write_bytes(b"abc")
    assert matches(file, "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad")  # FIPS 180-2
    assert not matches(file, "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391")


def test_a_local_folder_is_used_as_it_is(hub, tmp_path):
    assert hub_client.encoder_folder(str(tmp_path)) == tmp_path
    assert hub.seen == []


@pytest.mark.parametrize("name", ["", "./missing", "a/b/c", "../../missing", "a/..", "two words"])
def test_what_is_neither_a_folder_nor_a_name_is_refused_without_a_request(hub, name):
    refusal("neither a folder nor a hub name", name)
    assert hub.seen == []


def test_downloads_once_and_then_asks_nothing(hub, monkeypatch, capsys):
    folder = hub_client.encoder_folder(NAME)
    assert contents(folder) == FILES
    printed = capsys.readouterr()
    assert printed.out == "" and "model.safetensors (0.3 MB)" in printed.err
    hub.seen.clear()
    assert hub_client.encoder_folder(NAME) == folder
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    assert hub_client.encoder_folder(NAME) == folder
    assert hub.seen == []


def test_a_vocabulary_stands_in_for_a_missing_tokenizer(hub):
    del hub.files[BASE + "tokenizer.json"], hub.files[BASE + "tokenizer_config.json"]
    assert set(contents(hub_client.encoder_folder(NAME))) == {"config.json", "model.safetensors", "vocab.txt"}


def test_a_known_encoder_is_held_to_its_pin_whatever_the_hub_says(hub, monkeypatch):
    files = {"model.safetensors": hashlib.sha256(WEIGHTS).hexdigest(), "config.json": blob_id(FILES["config.json"])}
    monkeypatch.setattr(hub_client, "known_encoders", lambda: {NAME: {"commit": COMMIT, "files": files}})
    monkeypatch.setitem(hub_client.ALIASES, "tiny", NAME)
    hub.files[BASE + "model.safetensors"] = b"other weights"
    refusal("wrong checksum", "tiny")
    hub.files[BASE + "model.safetensors"] = WEIGHTS
    assert contents(hub_client.encoder_folder("tiny"))["model.safetensors"] == WEIGHTS
    assert all(method == "GET" and path.startswith(BASE) for method, path, _ in hub.seen)


def test_the_shipped_pins_are_complete():
    pins = hub_client.known_encoders()
    assert {"sentence-transformers/all-MiniLM-L6-v2", *hub_client.ALIASES.values()} <= set(pins)
    for pin in pins.values():
        assert re.fullmatch("[0-9a-f]{40}", pin["commit"])
        assert re.fullmatch("[0-9a-f]{64}", pin["files"]["model.safetensors"])
        assert "config.json" in pin["files"] and {"tokenizer.json", "vocab.txt"} & set(pin["files"])


def test_the_token_reaches_the_hub_and_not_its_cdn(hub, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "hf_example\n")
    hub_client.encoder_folder(NAME)
    assert {headers.get("Authorization") for *_, headers in hub.seen} == {"Bearer hf_example"}
    assert {headers.get("Authorization") for *_, headers in hub.cdn.seen} == {None}


def test_a_mangled_token_is_not_printed(hub, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "hf_example\nmore")
    assert "hf_example" not in refusal("HF_TOKEN")


def test_another_architecture_is_refused_before_its_weights(hub):
    hub.files[BASE + "config.json"] = b'{"model_type": "roberta"}'
    refusal("not a BERT.*roberta")
    assert hub.gets() == [BASE + "config.json"]


def test_a_checkpoint_without_safetensors_is_refused(hub):
    del hub.files[BASE + "model.safetensors"]
    refusal("has no model.safetensors")


@pytest.mark.parametrize("commit", [None, "../../elsewhere"])
def test_a_hub_that_names_no_commit_is_not_trusted(hub, commit):
    hub.commit = commit
    refusal("cannot be verified")


@pytest.mark.parametrize("ranges", [True, False])
def test_a_cut_off_download_resumes_or_starts_again(hub, tmp_path, ranges, capsys):
    cut_off_download(hub)
    assert not list(tmp_path.rglob("model.safetensors"))
    hub.cdn.ranges = ranges
    assert contents(hub_client.encoder_folder(NAME)) == FILES
    ((*_, headers),) = hub.cdn.seen
    assert 100_000 < int(headers["Range"].removeprefix("bytes=").removesuffix("-")) <= 200_000
    assert ("Resuming" in capsys.readouterr().err) == ranges


def test_a_download_interrupted_after_its_last_byte_is_finished(hub, tmp_path):
    cut_off_download(hub)
    next(tmp_path.rglob("*.partial")).write_bytes(WEIGHTS)
    assert contents(hub_client.encoder_folder(NAME)) == FILES


def test_wrong_bytes_are_discarded(hub, tmp_path):
    hub.cdn.damage = lambda body: body[::-1]
    refusal("wrong checksum")
    assert not list(tmp_path.rglob("*.partial")) and not list(tmp_path.rglob("model.safetensors"))
    hub.cdn.damage = lambda body: body
    assert contents(hub_client.encoder_folder(NAME)) == FILES


def test_a_damaged_cache_is_mended(hub):
    (hub_client.encoder_folder(NAME) / "model.safetensors").write_bytes(WEIGHTS[::-1])
    assert contents(hub_client.encoder_folder(NAME)) == FILES


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_is_named(hub, tmp_path):
    cut_off_download(hub)
    partial = next(tmp_path.rglob("*.partial"))
    partial.unlink()
    partial.symlink_to("/dev/full")
    refusal("No space left.*free some space")


@pytest.mark.parametrize(("status", "pattern"), [(401, "no hub model"), (404, "no hub model"), (503, "503.*later")])
def test_refusals_by_the_hub(hub, status, pattern):
    hub.status = status
    refusal(pattern)


def test_no_network(hub):
    hub.shutdown()
    hub.server_close()
    refusal("cannot reach 127.0.0.1")


def test_offline_mode_makes_no_request(hub, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "TRUE")
    refusal("HF_HUB_OFFLINE")
    refusal("HF_HUB_OFFLINE", "bert-base-uncased")
    assert hub.seen == []


@pytest.mark.parametrize("variable", ["HF_HUB_ETAG_TIMEOUT", "HF_HUB_DOWNLOAD_TIMEOUT"])
def test_timeouts(hub, monkeypatch, variable):
    stalled = "HEAD" if "ETAG" in variable else "GET"
    released = threading.Event()
    hub.before_reply = lambda handler: handler.command == stalled and released.wait(10)
    monkeypatch.setenv(variable, "0.05")
    refusal("did not answer within 0.05 s")
    released.set()
    monkeypatch.setenv(variable, "soon")
    refusal(variable)
    monkeypatch.setenv(variable, "1500000000000")
    assert contents(hub_client.encoder_folder(NAME)) == FILES


def test_two_processes_share_one_download(hub):
    released = threading.Event()
    hub.cdn.before_reply = lambda handler: handler.command == "GET" and released.wait(30)
    script = f"from minicontiguard.system.hub import encoder_folder; print(encoder_folder({NAME!r}))"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}

    def start_and_await(*words):
        process = subprocess.Popen([sys.executable, "-c", script], cwd=CHECKOUT, **pipes)
        assert any(all(word in line for word in words) for line in process.stderr)
        return process

    first = start_and_await("Downloading", "config.json")
    while not hub.cdn.gets() and first.poll() is None:
        released.wait(0.01)
    second = start_and_await("Waiting", "model.safetensors")
    released.set()
    (folder,) = {process.communicate()[0].strip() for process in (first, second)}
    assert first.returncode == second.returncode == 0
    assert contents(Path(folder)) == FILES
    assert len(hub.cdn.gets()) == 1
