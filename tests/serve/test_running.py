"""Changing the model and the terms, the two real servers, and the soak tool."""

import os
import random
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from minicontiguard import Detector
from minicontiguard.cli import main
from minicontiguard.serve import Application
from minicontiguard.serve.access import KEY_VARIABLE
from minicontiguard.serve.server import Server
from minicontiguard.terms import TermFiles
from tools import load, soak

PATH, HELLO = "/v1/moderations", {"input": "hello"}
LONG = {"input": "you are an 1d10t" + " " * 5000}


def state(site):
    health = site.ask("/health")[1]
    return health["status"], health["model"]


def test_a_damaged_model_is_passed_over_until_it_is_mended(host, variant, point, wait_until):
    old, new = variant("old", toxic=0.1), variant("new", toxic=0.2)
    old_id, new_id = Detector.load(old).id, Detector.load(new).id
    site = host(Application(point(old)))
    assert state(site) == ("ok", old_id)

    weights = (new / "model.safetensors").read_bytes()
    (new / "model.safetensors").write_bytes(weights[:-1000] + bytes(1000))
    point(new)
    shutil.rmtree(old)
    wait_until(lambda: state(site) == ("stale", old_id))
    assert [site.ask(PATH, body)[1]["model"] for body in (HELLO, LONG)] == [old_id] * 2

    (new / "model.safetensors").write_bytes(weights)
    wait_until(lambda: state(site) == ("ok", new_id))
    assert [site.ask(PATH, body)[1]["model"] for body in (HELLO, LONG)] == [new_id] * 2
    shutil.rmtree(new)
    wait_until(lambda: state(site) == ("stale", new_id))


def test_the_old_model_answers_while_the_new_one_loads(host, variant, point, monkeypatch, wait_until):
    site = host(Application(point(variant("old", toxic=0.1))))
    _, old_id = state(site)
    loading, may_finish, real_load = threading.Event(), threading.Event(), Detector.load

    def slow_load(*arguments, **options):
        loading.set()
        may_finish.wait(60)
        return real_load(*arguments, **options)

    monkeypatch.setattr(Detector, "load", slow_load)
    point(variant("new", toxic=0.2))
    assert loading.wait(60)
    assert site.ask(PATH, HELLO)[1]["model"] == old_id
    may_finish.set()
    wait_until(lambda: state(site)[1] != old_id)


def test_the_lists_of_terms_and_the_model_change_apart(host, variant, point, wait_until, tmp_path):
    old, new = variant("old", toxic=0.998), variant("new", toxic=0.999)
    (flagged := tmp_path / "flag.txt").write_text("garden\n")
    site = host(Application(point(old), terms=TermFiles(flagged=flagged)))

    def flags():
        results = site.ask(PATH, {"input": ["a lovely garden", "a lovely morning"]})[1]["results"]
        return [result["categories"]["harassment"] for result in results]

    assert flags() == [True, False]
    shutil.rmtree(old)
    flagged.write_text("morning\n")
    wait_until(lambda: flags() == [False, True])

    (tmp_path / "saved.txt").write_bytes("naïve".encode("cp1252"))
    (tmp_path / "saved.txt").replace(flagged)
    point(new)
    wait_until(lambda: state(site) == ("stale", Detector.load(new).id))
    assert flags() == [False, True]
    flagged.write_text("garden\nmorning\n")
    wait_until(lambda: flags() == [True, True] and state(site)[0] == "ok")


@pytest.mark.parametrize(
    ("address", "options", "key", "warned"),
    [
        ("0.0.0.0", [], None, True),
        ("0.0.0.0", ["--public-url", "http://guard:8080"], None, False),
        ("0.0.0.0", [], "s3cret", False),
        ("127.0.0.1", [], None, False),
    ],
)
def test_a_public_server_says_when_it_will_refuse_its_own_name(run, monkeypatch, capsys, address, options, key, warned):
    class AsIfAtAddress(Server):
        def __init__(self, *arguments):
            super().__init__(*arguments)
            self.address, self.stopping = address, True

    monkeypatch.setattr("minicontiguard.cli.serve.Server", AsIfAtAddress)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    if key:
        monkeypatch.setenv(KEY_VARIABLE, key)
    assert main(["serve", "--model", str(run), "--port", "0", *options]) == 0
    assert ("403; set MINICONTIGUARD_SERVE_KEY, or add --public-url" in capsys.readouterr().err) == warned


def test_stopping_does_not_wait_for_work_that_nobody_wants(run):
    script = """
import sys, threading
from minicontiguard.cli import main
from minicontiguard.serve import app

def never_answer(jobs, detector):
    print("Begun", file=sys.stderr, flush=True)
    threading.Event().wait()

app.answer_together = never_answer
sys.exit(main())
"""
    command = [sys.executable, "-c", script, "serve", "--model", run, "--port", "0"]
    with subprocess.Popen(command, cwd=Path(__file__).parents[2], stderr=subprocess.PIPE, text=True) as server:
        try:
            port = next(line for line in server.stderr if line.startswith("Listening on")).rpartition(":")[2]
            with socket.create_connection(("127.0.0.1", int(port))) as client:
                client.sendall(load.moderation_request(LONG["input"]))
                assert server.stderr.readline() == "Begun\n"
            server.terminate()
            assert server.wait(60) == 0 and "Traceback" not in server.stderr.read()
        finally:
            server.kill()


@pytest.mark.parametrize("workers", [0, 2], ids=["serve", "gunicorn"])
def test_a_real_server_changes_model_under_load_and_stops_gently(
    workers, variant, point, site_at, tmp_path, wait_until
):
    old, new, broken = variant("old", toxic=0), variant("new", toxic=1), variant("broken")
    flags = {Detector.load(old).id: True, Detector.load(new).id: False}
    (broken / "tokenizer.json").write_text("{")
    log = tmp_path / "log"

    def flagged(_):
        _, reply = site.ask(PATH + "?key=s3cret", {"input": "you are an 1d10t"})
        assert reply["results"][0]["categories"]["harassment"] == flags[reply["model"]]
        return flags[reply["model"]]

    with soak.launched(str(point(old)), workers, log) as (port, pid), ThreadPoolExecutor(6) as clients:
        site = site_at(port)
        assert all(clients.map(flagged, range(20)))
        point(new)
        wait_until(lambda: not any(list(clients.map(flagged, range(20)))))
        assert site.ask(PATH, iter([b'{"input":', b'"a"}']))[0] == 200
        assert b" 400 " in site.raw(b"GET /health?key=s3cret x HTTP/1.1\r\n\r\n")
        point(broken)
        wait_until(lambda: "Keeping model" in log.read_text())
        assert len(load.send_each(port, ["hello"] * 20, clients=4).latencies) == 20

        with site.connect() as last, last.makefile("rb") as reply:
            last.sendall(b"POST /v1/moderations HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n")
            last.sendall(b"Content-Length: 14\r\nExpect: 100-continue\r\n\r\n")
            assert b" 100 " in reply.readline()
            os.kill(pid, signal.SIGTERM)
            time.sleep(0.6)
            last.sendall(b'{"input": "a"}')
            assert b" 200 OK" in reply.read()
    assert not any(word in log.read_text() for word in ("s3cret", "1d10t", "Traceback"))


def test_mistakes_at_the_command_line(refused, run, tmp_path):
    assert "detector.json" in refused("serve", "--model", tmp_path)
    assert "threshold" in refused("serve", "--model", run, "--threshold", 2)
    assert "public URL" in refused("serve", "--model", run, "--public-url", "example.com")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port" in refused("serve", "--model", run, "--port", taken.getsockname()[1])


def test_the_soak_passes_right_replies_and_catches_wrong_ones(site, detector):
    pool, rng = [f"comment number {n}" for n in range(8)], random.Random(0)
    expected = dict(zip(pool, detector.score(pool), strict=True))
    cases = {case.kind: case for case in (soak.draw(pool, rng) for _ in range(200))}
    assert len(cases) == 11 and not any(soak.fault(site.port, case, expected) for case in cases.values())
    shifted = {text: score + 0.01 for text, score in expected.items()}
    for kind in ("analyze", "batch", "moderations"):
        assert soak.fault(site.port, cases[kind], shifted) == "wrong score"
    assert soak.fault(site.port, soak.Case("lost", "/nowhere", b""), expected) == "status 404"
