"""Keys, host names, logs and limits."""

import logging
import re
import select
import time

import pytest

from minicontiguard import Detector, UserError
from minicontiguard.serve import Application, messages, server
from minicontiguard.serve.access import KEY_VARIABLE

PATH, HELLO = "/v1/moderations", {"input": "hello"}
HEAD = b"POST /v1/moderations HTTP/1.1\r\nHost: localhost\r\n"
CHUNKED = b"Transfer-Encoding: chunked\r\n\r\n"


@pytest.fixture
def locked(host, run, monkeypatch):
    monkeypatch.setenv(KEY_VARIABLE, "s3cret")
    return host(Application(run))


def test_the_key(locked):
    assert locked.ask("/health")[0] == 200
    assert [locked.ask("/metrics", Authorization=f"Bearer {key}")[0] for key in ("s3cret", "wrong")] == [200, 401]
    assert locked.ask(PATH, HELLO, X_Goog_Api_Key="s3cret", Host="any.test")[0] == 200
    assert {locked.ask(PATH + query, HELLO)[0] for query in ("", "?key=", "?key=%ff", "?key=s3cret2")} == {401}
    assert locked.ask(PATH, HELLO, Authorization="Bearer é")[0] == 401


def test_an_empty_key_does_not_open_the_server(run, monkeypatch):
    monkeypatch.setenv(KEY_VARIABLE, "")
    with pytest.raises(UserError, match=KEY_VARIABLE):
        Application(run)


def test_without_a_key_only_addresses_and_localhost_are_answered(site):
    for name in ("localhost:1", "[::1]:8080", "192.0.2.1"):
        assert site.ask("/$discovery/rest", Host=name)[1]["rootUrl"] == f"http://{name}/"
    for name, status in [("evil.test", 403), ("127.0.0.1.evil.test", 403), ("localhost@evil.test", 400), ("", 400)]:
        assert site.ask("/$discovery/rest", Host=name)[0] == site.ask(PATH, HELLO, Host=name)[0] == status
        assert site.ask("/health", Host=name)[0] == 200


def test_a_public_url_is_answered_and_advertised(host, run):
    site = host(Application(run, public_url="https://Mod.test/api"))
    assert [site.ask(PATH, HELLO, Host=name)[0] for name in ("mod.test", "evil.test")] == [200, 403]
    assert site.ask("/$discovery/rest")[1]["rootUrl"] == "https://Mod.test/api/"


def test_logs_hold_no_text_or_key_even_when_scoring_fails(locked, monkeypatch, caplog, capfd):
    def fail(self, texts):
        raise ValueError(texts)

    caplog.set_level(logging.INFO)
    private = {"input": "confidential"}
    locked.ask(PATH + "?key=s3cret", private)
    locked.ask("/confidential?key=s3cret")
    locked.raw(b"GET /health?key=s3cret confidential HTTP/1.1\r\n\r\n")
    monkeypatch.setattr(Detector, "assess", fail)
    status, reply = locked.ask(PATH + "?key=s3cret", private)
    assert (status, list(reply)) == (500, ["error"])
    written = caplog.text + "".join(capfd.readouterr())
    assert "/v1/moderations 200" in written and "ValueError" in written
    assert "s3cret" not in written and "confidential" not in written


def test_a_body_may_reach_the_limit_whole_or_in_chunks(site):
    for extra, status in [(0, 200), (1, 413), (8 * messages.MAX_BODY, 413)]:
        content = b'{"input": "hello"}'.ljust(messages.MAX_BODY + extra)
        assert site.ask(PATH, content)[0] == site.ask(PATH, iter([content[:5], content[5:]]))[0] == status


@pytest.mark.parametrize(
    ("sent", "status"),
    [
        (b"\x16\x03\x01 nonsense\r\n\r\n", 400),
        (b"GET /health HTTP/2.0\r\n\r\n", 400),
        (b"DELETE /health HTTP/1.1\r\n\r\n", 405),
        (b"HEAD /health HTTP/1.0\r\n\r\n", 200),
        (HEAD + b"A: b\r\n" * 200 + b"\r\n", 431),
        (HEAD + b"\r\n", 400),
        (HEAD + b"Content-Length: -1\r\n\r\n", 400),
        (HEAD + b"Content-Length: 99999999999\r\n\r\n", 413),
        (HEAD + b'Content-Length: 99\r\n\r\n{"input": "a"}', 400),
        (HEAD + b'Transfer-Encoding: chunked\r\n\r\ne\r\n{"input": "a"}\r\n', 400),
        (HEAD + b'Expect: 100-continue\r\nContent-Length: 14\r\n\r\n{"input": "a"}', 100),
        (HEAD + b"A: " + b"b" * 70_000 + b"\r\n\r\n", 431),
        (HEAD + b'Content-Length: 14\r\nContent-Length: 0\r\n\r\n{"input": "a"}', 400),
        (HEAD + b'Content-Length : 14\r\n\r\n{"input": "a"}', 400),
        (HEAD + b'Content_Length: 14\r\n\r\n{"input": "a"}', 400),
        (HEAD + b"Content-Length: 24\r\n" + CHUNKED + b'e\r\n{"input": "a"}\r\n0\r\n\r\n', 400),
        (HEAD + CHUNKED + b'0xe\r\n{"input": "a"}\r\n0\r\n\r\n', 400),
        (HEAD + CHUNKED + b'E;note\r\n{"input": "a"}\r\n0\r\nTrailer: a\r\n\r\n', 200),
    ],
    ids=range(18),
)
def test_odd_http(site, sent, status):
    assert int(site.raw(sent).split()[1]) == status


@pytest.mark.parametrize("start", [HEAD + b"Slow: ", HEAD + b"Content-Length: 9999\r\n\r\n"], ids=["head", "body"])
def test_a_client_that_drips_is_cut_off(site, monkeypatch, start):
    monkeypatch.setattr(messages, "PATIENCE", 0.1)
    with site.connect() as slow, pytest.raises(ConnectionError):
        slow.sendall(start)
        for _ in range(500):
            time.sleep(0.02)
            slow.sendall(b" ")


def test_clients_past_the_limit_wait_their_turn(host, run, monkeypatch):
    monkeypatch.setattr(server, "MAX_CONNECTIONS", 2)
    site = host(Application(run))
    with site.connect() as first, site.connect(), site.connect() as third:
        third.sendall(b"GET /health HTTP/1.0\r\n\r\n")
        assert not select.select([third], [], [], 0.2)[0]
        first.close()
        assert b" 200 " in third.makefile("rb").readline()


def statuses(replies):
    return [int(status) for status in re.findall(rb"HTTP/1.1 (\d+)", replies)]


def test_a_connection_is_kept_for_further_requests(site):
    good = HEAD + b'Content-Length: 14\r\n\r\n{"input": "a"}'
    bad = HEAD + b"Content-Length: 1\r\n\r\n{"
    last = b"GET /health HTTP/1.1\r\nConnection: close\r\n\r\n"
    assert statuses(site.raw(good + bad + good + last + good)) == [200, 400, 200, 200]


@pytest.mark.parametrize(("start", "status"), [(b"POST /nowhere", 404), (b"GET /health", 200)])
def test_a_body_that_was_not_read_is_never_taken_for_a_request(site, start, status):
    inner = b"GET /health HTTP/1.1\r\n\r\n"
    outer = start + b" HTTP/1.1\r\nContent-Length: %d\r\n\r\n" % len(inner)
    assert statuses(site.raw(outer + inner)) == [status]


def test_kept_connections_do_not_fill_the_last_place(host, run, monkeypatch):
    monkeypatch.setattr(server, "MAX_CONNECTIONS", 2)
    site = host(Application(run))
    with site.connect() as first:
        first.sendall(b"GET /health HTTP/1.1\r\n\r\n")
        assert b"Connection: keep-alive" in first.recv(1000)
        assert b"Connection: close" in site.raw(b"GET /health HTTP/1.1\r\n\r\n")
