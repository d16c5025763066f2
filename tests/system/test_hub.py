import hashlib
import json
import os
import random
import re
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from loopback import COMMIT, blob_id, serving
from tokenizers import BertWordPieceTokenizer

from minicontiguard.errors import UserError
from minicontiguard.network import encoders
from minicontiguard.system.files import matches
from minicontiguard.system.hub import RemoteFile, describe

NAME = "someone/tiny-bert"
BASE = f"/{NAME}/resolve/{COMMIT}/"
WEIGHTS = random.Random(0).randbytes(300_000)
TOKENS = ["[UNK]", "[CLS]", "[SEP]"]
FILES = {
    "config.json": b'{"model_type": "bert"}',
    "model.safetensors": WEIGHTS,
    "tokenizer.json": BertWordPieceTokenizer({token: n for n, token in enumerate(TOKENS)}).to_str().encode(),
    "tokenizer_config.json": b'{"do_lower_case": true}',
}
CHECKOUT = Path(__file__).parents[2]


@pytest.fixture
def hub(tmp_path, monkeypatch):
    for variable in [variable for variable in os.environ if variable.startswith(("HF_", "HUGGING", "TRANSFORMERS"))]:
        monkeypatch.delenv(variable)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    with serving() as hub, serving() as cdn:
        hub.files = cdn.files = {
            BASE + name: content for name, content in (FILES | {"vocab.txt": "\n".join(TOKENS).encode()}).items()
        }
        hub.cdn, hub.commit = cdn, COMMIT
        monkeypatch.setenv("HF_ENDPOINT", hub.url + "/")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("MINICONTIGUARD_CACHE", str(tmp_path / "cache"))
        yield hub


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if not path.name.startswith(".")}


def refusal(pattern, name=NAME):
    with pytest.raises(UserError, match=pattern) as caught:
        encoders.encoder_folder(name)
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
    assert encoders.encoder_folder(str(tmp_path)) == tmp_path
    assert hub.seen == []


@pytest.mark.parametrize("name", ["", "./missing", "a/b/c", "../../missing", "a/..", "two words"])
def test_what_is_neither_a_folder_nor_a_name_is_refused_without_a_request(hub, name):
    refusal("neither a folder nor a hub name", name)
    assert hub.seen == []


def test_downloads_once_and_then_asks_nothing(hub, monkeypatch, capsys):
    folder = encoders.encoder_folder(NAME)
    assert contents(folder) == FILES
    printed = capsys.readouterr()
    assert printed.out == "" and "model.safetensors (0.3 MB)" in printed.err
    hub.seen.clear()
    assert encoders.encoder_folder(NAME) == folder
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    assert encoders.encoder_folder(NAME) == folder
    assert hub.seen == []


def test_a_vocabulary_stands_in_for_a_missing_tokenizer(hub):
    del hub.files[BASE + "tokenizer.json"], hub.files[BASE + "tokenizer_config.json"]
    assert set(contents(encoders.encoder_folder(NAME))) == {"config.json", "model.safetensors", "vocab.txt"}


def test_a_known_encoder_is_held_to_its_pin_whatever_the_hub_says(hub, monkeypatch):
    files = {"model.safetensors": hashlib.sha256(WEIGHTS).hexdigest(), "config.json": blob_id(FILES["config.json"])}
    files["tokenizer.json"] = blob_id(FILES["tokenizer.json"])
    monkeypatch.setattr(encoders, "known_encoders", lambda: {NAME: {"commit": COMMIT, "files": files}})
    monkeypatch.setitem(encoders.ALIASES, "tiny", NAME)
    hub.files[BASE + "model.safetensors"] = b"other weights"
    refusal("wrong checksum", "tiny")
    hub.files[BASE + "model.safetensors"] = WEIGHTS
    assert contents(encoders.encoder_folder("tiny"))["model.safetensors"] == WEIGHTS
    assert all(method == "GET" and path.startswith(BASE) for method, path, _ in hub.seen)


def test_the_shipped_pins_are_complete():
    pins = encoders.known_encoders()
    assert {"sentence-transformers/all-MiniLM-L6-v2", *encoders.ALIASES.values()} <= set(pins)
    for pin in pins.values():
        assert re.fullmatch("[0-9a-f]{40}", pin["commit"])
        assert re.fullmatch("[0-9a-f]{64}", pin["files"]["model.safetensors"])
        assert "config.json" in pin["files"] and {"tokenizer.json", "vocab.txt"} & set(pin["files"])


def test_the_token_reaches_the_hub_and_not_its_cdn(hub, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "hf_example\n")
    encoders.encoder_folder(NAME)
    assert {headers.get("Authorization") for *_, headers in hub.seen} == {"Bearer hf_example"}
    assert {headers.get("Authorization") for *_, headers in hub.cdn.seen} == {None}


PEER = """
import json, sys
from huggingface_hub import constants, get_hf_file_metadata
found = None if constants.HF_HUB_OFFLINE else get_hf_file_metadata(sys.argv[1])
print(json.dumps(found and [found.commit_hash, found.etag]))
"""


@pytest.mark.parametrize(
    "variables",
    [
        {},
        {"HF_HOME": "{}/other", "HF_HUB_OFFLINE": "0", "TRANSFORMERS_OFFLINE": "1"},
        {"HUGGING_FACE_HUB_TOKEN": "hf_variable"},
        {"HF_HUB_DISABLE_IMPLICIT_TOKEN": "1"},
        {"TRANSFORMERS_OFFLINE": "1"},
    ],
)
def test_the_requests_are_those_of_huggingface_hub(hub, monkeypatch, tmp_path, variables):
    for home in ("huggingface", "other"):
        (tmp_path / home).mkdir()
        (tmp_path / home / "token").write_text(f"hf_saved_in_{home}\n")
    for name, value in variables.items():
        monkeypatch.setenv(name, value.format(tmp_path))
    hub.moved = {"/old/name/": f"/{NAME}/"}

    def requests_seen():
        seen = [(method, path, headers.get("Authorization")) for method, path, headers in hub.seen]
        hub.seen.clear()
        return [request for request in seen if "/resolve/" in request[1]]

    url = f"{hub.url}/old/name/resolve/main/model.safetensors"
    theirs = json.loads(subprocess.run([sys.executable, "-c", PEER, url], capture_output=True, check=True).stdout)
    their_requests = requests_seen()
    if theirs is None:
        refusal("TRANSFORMERS_OFFLINE is set")
    else:
        assert describe("old/name", "main", "model.safetensors") == RemoteFile(*theirs)
    assert requests_seen() == their_requests and hub.cdn.seen == []


@pytest.mark.parametrize("token", ["", "hf_example"])
def test_netrc_neither_replaces_the_token_nor_reaches_any_host(hub, monkeypatch, tmp_path, token):
    (tmp_path / "netrc").write_text("default login me password secret\n")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    monkeypatch.setenv("HF_TOKEN", token)
    hub.moved = {"/old/name/": f"/{NAME}/"}
    assert contents(encoders.encoder_folder("old/name")) == FILES
    assert {headers.get("Authorization") for *_, headers in hub.seen} == {f"Bearer {token}" if token else None}
    assert [(method, headers.get("Authorization")) for method, _, headers in hub.cdn.seen] == [("GET", None)]


def test_a_password_in_a_mirrors_address_is_sent_and_never_shown(hub, monkeypatch, capsys):
    monkeypatch.setenv("HF_ENDPOINT", hub.url.replace("//", "//me:secret@"))
    hub.cdn.status = 503
    assert "secret" not in refusal("503") + capsys.readouterr().err
    assert {headers.get("Authorization") for *_, headers in hub.seen} == {"Basic bWU6c2VjcmV0"}


def test_a_mirror_that_hands_over_to_another_hub_does_not_pass_the_token_on(hub, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "hf_example")
    with serving() as mirror:
        mirror.moved = {"/": hub.url + "/"}
        monkeypatch.setenv("HF_ENDPOINT", mirror.url)
        assert contents(encoders.encoder_folder(NAME)) == FILES
    assert {headers.get("Authorization") for *_, headers in hub.seen} == {None}


@pytest.mark.parametrize(("status", "code"), [(401, "GatedRepo"), (403, "GatedRepo"), (403, "")])
@pytest.mark.parametrize("name", [NAME, "bert-base-uncased"], ids=["asked about", "pinned"])
def test_a_gated_repository_is_not_called_missing(hub, name, status, code):
    hub.status, hub.error_code = status, code
    refusal("gated.*accept its terms.*hf auth login", name)


def test_an_unusable_tokenizer_is_refused_before_the_weights(hub):
    hub.files[BASE + "tokenizer.json"] = b'{"model": {}}'
    refusal("tokenizer")
    assert BASE + "model.safetensors" not in hub.gets()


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
    assert contents(encoders.encoder_folder(NAME)) == FILES
    ((*_, headers),) = hub.cdn.seen
    assert 100_000 < int(headers["Range"].removeprefix("bytes=").removesuffix("-")) <= 200_000
    assert ("Resuming" in capsys.readouterr().err) == ranges


def test_a_download_interrupted_after_its_last_byte_is_finished(hub, tmp_path):
    cut_off_download(hub)
    next(tmp_path.rglob("*.partial")).write_bytes(WEIGHTS)
    assert contents(encoders.encoder_folder(NAME)) == FILES


def test_wrong_bytes_are_discarded(hub, tmp_path):
    hub.cdn.damage = lambda body: body[::-1]
    refusal("wrong checksum")
    assert not list(tmp_path.rglob("*.partial")) and not list(tmp_path.rglob("model.safetensors"))
    hub.cdn.damage = lambda body: body
    assert contents(encoders.encoder_folder(NAME)) == FILES


def test_a_damaged_cache_is_mended(hub):
    (encoders.encoder_folder(NAME) / "model.safetensors").write_bytes(WEIGHTS[::-1])
    assert contents(encoders.encoder_folder(NAME)) == FILES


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
    assert contents(encoders.encoder_folder(NAME)) == FILES


def test_two_processes_share_one_download(hub):
    released = threading.Event()
    hub.cdn.before_reply = lambda handler: handler.command == "GET" and released.wait(30)
    script = f"from minicontiguard.network.encoders import encoder_folder; print(encoder_folder({NAME!r}))"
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
