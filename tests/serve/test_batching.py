"""Which requests are scored together, in what order, and in which process."""

import json
import os
import signal
import socket
from concurrent.futures import Future
from contextlib import ExitStack

import pytest

from minicontiguard import Detector
from minicontiguard.serve import Application, backlog, moderations
from minicontiguard.serve.backlog import Backlog
from minicontiguard.serve.jobs import Job
from minicontiguard.serve.messages import Refusal, Reply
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
    def echo(jobs):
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
    assert isinstance(failed, Refusal) and failed.status == 500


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


def test_a_long_request_holds_up_no_short_one_and_its_process_is_replaced_if_it_dies(site, detector):
    text = "thanks, that was a kind thing to do. " * 200

    def long_score():
        return site.ask(PATH, {"input": text})[1]["results"][0]["category_scores"]["harassment"]

    assert [long_score()] == pytest.approx(detector.score([text]), abs=1e-3)
    worker = site.app.processes[0]._worker.process
    os.kill(worker.pid, signal.SIGSTOP)
    with site.connect() as waiting:
        waiting.sendall(load.moderation_request(text))
        assert [site.ask(PATH, {"input": "hello"})[0] for _ in range(5)] == [200] * 5
        assert site.ask(PATH, {"input": text * 5})[0] == 200  # a still longer one has another process
        os.kill(worker.pid, signal.SIGKILL)
        assert waiting.recv(1000).startswith((b"HTTP/1.1 500", b"HTTP/1.1 200"))  # 200 if it had not been sent on yet
    assert [long_score()] == pytest.approx(detector.score([text]), abs=1e-3)


def test_the_load_tool_does_not_time_refusals(site):
    with pytest.raises(ConnectionError, match="bytes"):
        load.send_each(site.port, ["a" * (1 << 20)], clients=1)
