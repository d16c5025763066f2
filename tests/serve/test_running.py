"""Changing the model, the two real servers, and the soak tool."""

import os
import random
import shutil
import signal
import socket
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import safetensors.numpy

from minicontiguard import Detector
from minicontiguard.serve import Application
from tools import soak

PATH, HELLO = "/v1/moderations", {"input": "hello"}


def test_a_broken_model_is_passed_over_until_it_is_mended(host, variant, point):
    site = host(Application(point(variant("old"))))

    def state():
        health = site.ask("/health")[1]
        assert site.ask(PATH, HELLO)[1]["model"] == health["model"]
        return health["status"], health["model"]

    assert state() == ("ok", "old")
    new, unsound = variant("new"), variant("unsound")
    weights = (new / "model.safetensors").read_bytes()
    (new / "model.safetensors").write_bytes(weights[:1000])
    poisoned = safetensors.numpy.load(weights)
    poisoned["head.second.bias"] = poisoned["head.second.bias"] * np.nan
    safetensors.numpy.save_file(poisoned, unsound / "model.safetensors")
    for folder in (new.with_name("missing"), unsound, new):
        point(folder)
        assert state() == ("stale", "old")
    (new / "model.safetensors").write_bytes(weights)
    assert state() == ("ok", "new")
    shutil.rmtree(new)
    assert state() == ("stale", "new")


@pytest.mark.parametrize("workers", [0, 2], ids=["serve", "gunicorn"])
def test_a_real_server_changes_model_under_load_and_stops_gently(workers, variant, point, site_at, tmp_path):
    models = {"old": variant("old"), "new": variant("new", restorer=False)}
    text, log = "you are an 1d10t", tmp_path / "log"
    scores = {name: Detector.load(folder).score([text])[0] for name, folder in models.items()}
    assert scores["old"] != pytest.approx(scores["new"], abs=1e-4)

    def answerer(n):
        if n == 20:
            point(models["new"])
        _, reply = site.ask(PATH + "?key=s3cret", {"input": text})
        assert reply["results"][0]["category_scores"]["harassment"] == pytest.approx(scores[reply["model"]], abs=1e-5)
        return reply["model"]

    with soak.launched(str(point(models["old"])), workers, log) as (port, pid), ThreadPoolExecutor(6) as clients:
        site = site_at(port)
        assert set(clients.map(answerer, range(40))) == {"old", "new"}
        assert set(clients.map(answerer, range(40, 60))) == {"new"}
        assert site.ask(PATH, iter([b'{"input":', b'"a"}']))[0] == 200
        assert b" 400 " in site.raw(b"GET /health?key=s3cret x HTTP/1.1\r\n\r\n")
        (point(variant("broken")) / "tokenizer.json").write_text("{")
        assert set(clients.map(answerer, range(60, 80))) <= {"old", "new"}  # a worker may have slept through "new"

        with site.connect() as last, last.makefile("rb") as reply:
            last.sendall(b"POST /v1/moderations HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n")
            last.sendall(b"Content-Length: 14\r\nExpect: 100-continue\r\n\r\n")
            assert b" 100 " in reply.readline()
            os.kill(pid, signal.SIGTERM)
            time.sleep(0.6)
            last.sendall(b'{"input": "a"}')
            assert b" 200 OK" in reply.read()
    assert "Keeping model" in log.read_text()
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
