"""Which requests are scored together, in what order, in which thread, and which are dropped or refused."""

import json
import re
import socket
import subprocess
import threading
from concurrent.futures import Future
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from minicontiguard import Detector
from minicontiguard.serve import Application, app, backlog, moderations
from minicontiguard.serve.backlog import Backlog, Job
from minicontiguard.serve.messages import Rejection, Reply
from minicontiguard.serve.server import Server
from tools import load

PATH = "/v1/moderations"


def drain(queue, bodies):
    outcomes = [Future() for _ in bodies]
    for body, outcome in zip(bodies, outcomes, strict=True):
        queue.add(Job(moderations.parse, body), outcome)
    while queue:
        queue.answer_next_batch()
    return [outcome.result(0) for outcome in outcomes]


@pytest.fixture
def batches():
    return []


@pytest.fixture
def queue(batches):
    def echo(jobs, is_abandoned):
        batches.append([len(job.body) for job in jobs])
        return [Reply(200, job.body.decode().encode()) for job in jobs]

    return Backlog(echo)


def test_short_jobs_go_first_and_a_batch_stays_within_its_size(queue, batches, monkeypatch):
    monkeypatch.setattr(backlog.time, "monotonic", lambda: 0)
    bodies = [b"a" * size for size in (9000, 3000, 10, 2000, 20)]
    assert [reply.body for reply in drain(queue, bodies)] == bodies
    assert batches == [[10, 20, 2000], [3000], [9000]]


def test_a_job_that_has_waited_is_passed_no_more(queue, batches, monkeypatch):
    monkeypatch.setattr(backlog.time, "monotonic", lambda: 0)
    queue.add(Job(moderations.parse, b"a" * 4095), Future())
    monkeypatch.setattr(backlog.time, "monotonic", lambda: 1)
    drain(queue, [b"a" * 10])
    assert batches == [[4095], [10]]


def test_a_job_that_fails_takes_no_other_with_it(queue):
    first, failed, last = drain(queue, [b"first", b"\xff", b"last"])
    assert (first.body, last.body) == (b"first", b"last")
    assert isinstance(failed, Rejection) and failed.status == 500


def test_requests_that_arrive_together_are_scored_together_and_each_gets_its_own_score(run, detector, monkeypatch):
    texts = [f"you are a stupid idiot {'and a friend ' * n}" for n in range(8)]
    expected, calls, assess = detector.score(texts), [], Detector.assess
    server = Server(Application(run), "127.0.0.1", 0)

    def assess_and_stop(self, texts):
        calls.append(len(texts))
        server.stop()
        return assess(self, texts)

    monkeypatch.setattr(Detector, "assess", assess_and_stop)
    with ExitStack() as stack:
        stack.callback(server.app.close)
        clients = [stack.enter_context(socket.create_connection(("127.0.0.1", server.port))) for _ in texts]
        for client, text in zip(clients, texts, strict=True):
            client.sendall(load.moderation_request(text))
            client.shutdown(socket.SHUT_WR)
        server.run()
        replies = [json.loads(client.makefile("rb").read().partition(b"\r\n\r\n")[2]) for client in clients]
    assert calls == [len(texts)]
    scores = [reply["results"][0]["category_scores"]["harassment"] for reply in replies]
    assert scores == pytest.approx(expected, abs=1e-3)


LONG = "thanks, that was a kind thing to do. " * 200


@pytest.fixture
def held(monkeypatch):
    """Long texts are noted in `begun`, and are not scored until `released` is set."""
    hold, assess = SimpleNamespace(begun=[], released=threading.Event()), Detector.assess

    def assess_once_released(self, texts, **options):
        if texts[0].startswith(LONG):
            hold.begun.append(texts[0].removeprefix(LONG))
            hold.released.wait(60)
        return assess(self, texts, **options)

    monkeypatch.setattr(Detector, "assess", assess_once_released)
    yield hold
    hold.released.set()


def sent(site, text):
    client = site.connect()
    client.sendall(load.moderation_request(text))
    return client


def test_a_long_request_gets_the_detectors_score_from_the_model_that_is_loaded(site, detector, monkeypatch):
    text = LONG + "you are a stupid idiot. " + LONG
    expected = detector.score([text])
    monkeypatch.delattr(Detector, "of")
    monkeypatch.delattr(subprocess, "Popen")
    [result] = site.ask(PATH, {"input": text})[1]["results"]
    assert [result["category_scores"]["harassment"]] == pytest.approx(expected, abs=1e-3)


def test_a_very_long_request_holds_up_no_shorter_one(site, held, wait_until):
    with sent(site, LONG * 5) as waiting:
        wait_until(lambda: held.begun)
        assert [site.ask(PATH, {"input": text})[0] for text in ("hello", "hello " * 1000)] == [200, 200]
        held.released.set()
        load.read_reply(waiting)


def test_work_that_nobody_waits_for_is_dropped_even_once_begun(site, held, wait_until):
    with sent(site, LONG + "begun"):
        wait_until(lambda: held.begun)
        sent(site, LONG + "queued").close()
    wait_until(lambda: b'status="499"} 2' in site.ask("/metrics")[1])
    held.released.set()
    assert site.ask(PATH, {"input": LONG + "wanted"})[0] == 200
    assert held.begun == ["begun", "wanted"]
    assert re.search(rb"minicontiguard_texts_total{.*} 1\n", site.ask("/metrics")[1])


def test_a_client_that_has_only_finished_sending_is_answered(site, held):
    with sent(site, LONG) as client, client.makefile("rb") as reply:
        client.shutdown(socket.SHUT_WR)
        start = reply.read(len("HTTP/1.1 "))
        held.released.set()
        assert start + reply.readline() == b"HTTP/1.1 200 OK\r\n"


@pytest.mark.parametrize(("bound", "value"), [("MOST_WAITING", 1), ("MOST_BYTES_WAITING", len(LONG) + 1000)])
def test_a_full_queue_refuses_long_requests_alone(host, run, held, wait_until, monkeypatch, bound, value):
    monkeypatch.setattr(app, bound, value)
    site = host(Application(run))
    with sent(site, LONG) as first:
        wait_until(lambda: held.begun)
        with sent(site, LONG) as second:
            wait_until(lambda: site.app.medium_jobs)
            refusal = site.raw(load.moderation_request(LONG))
            assert b" 503 " in refusal and b"Retry-After" in refusal and b"server_error" in refusal
            assert site.ask("/health")[0] == site.ask(PATH, {"input": "hello"})[0] == 200
            held.released.set()
            load.read_reply(first)
            load.read_reply(second)


def test_the_load_tool_does_not_time_refusals(site):
    with pytest.raises(ConnectionError, match="bytes"):
        load.send_each(site.port, ["a" * (1 << 20)], clients=1)
