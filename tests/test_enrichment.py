import sqlite3
import stat
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from chat_server import analysis, chatting, comment_in, complains, drops, hangs, mirrored, mirrors, says

from minicontiguard.enrichment import LONGEST_TEXT, Enricher
from minicontiguard.errors import UserError
from minicontiguard.llm import prompt
from minicontiguard.llm.calls import Tally
from minicontiguard.llm.client import Client, Unavailable
from minicontiguard.llm.endpoint import KEY_VARIABLE

TEXTS = [f"comment number {n}" for n in range(12)]
ANSWERS = list(map(mirrored, TEXTS))


@pytest.fixture(autouse=True)
def cache(monkeypatch, tmp_path):
    monkeypatch.setenv("MINICONTIGUARD_CACHE", str(tmp_path))


def enricher_of(server, concurrency=4, timeout=20, **options):
    return Enricher(Client(server.url, "tiny", timeout, sleep=lambda seconds: None), concurrency, **options)


def test_each_text_gets_its_own_answer_and_is_asked_about_once():
    texts = [*TEXTS, *TEXTS[:3], " ", "x" * (LONGEST_TEXT + 1)]
    with chatting() as server:
        first, second = enricher_of(server), enricher_of(server)
        assert first.calls_needed(texts) == 12 and server.seen == []
        assert first(texts) == second(texts) == [*ANSWERS, *ANSWERS[:3], None, None]
    assert sorted(server.comments()) == sorted(TEXTS) and second.calls_needed(texts) == 0
    assert first.tally.summary() == "LLM: 0 cached, 12 answered, 0 refused, 0 failed, 2 skipped, 84 tokens"
    assert second.tally == Tally(cached=12, skipped=2)


def test_the_fixed_part_of_the_prompt_comes_first():
    with chatting() as server:
        assert all(enricher_of(server)(["one", "half an emoji \ud83d"]))
    one, two = (seen.asked["messages"] for seen in server.seen)
    assert one[:-1] == two[:-1] and [turn["role"] for turn in one] == ["system", *["user", "assistant"] * 2, "user"]


def test_the_cache_alone_serves_the_same_model_and_prompt(monkeypatch, tmp_path):
    assert Enricher("tiny")(TEXTS[:1]) == [None] and not any(tmp_path.iterdir())
    with chatting() as server:
        enricher_of(server)(TEXTS[:1])
    assert Enricher("tiny")(TEXTS[:2]) == [ANSWERS[0], None]
    assert Enricher("other")(TEXTS[:1]) == [None]
    monkeypatch.setattr(prompt, "FINGERPRINT", "changed")
    assert Enricher("tiny")(TEXTS[:1]) == [None]


def test_the_cache_is_private_and_holds_neither_text_nor_key(monkeypatch):
    monkeypatch.setenv(KEY_VARIABLE, "sk-very-secret")
    with chatting(lambda h: says(analysis(clues=h.headers["Authorization"]))(h)) as server:
        enricher = enricher_of(server, 1)
        assert enricher(TEXTS[:2]) == [None, ANSWERS[1]]
    path = enricher.cache.path
    assert b"very-secret" not in path.read_bytes() and b"comment number" not in path.read_bytes()
    assert [stat.S_IMODE(place.stat().st_mode) for place in (path, path.parent)] == [0o600, 0o700]
    assert "tiny" in enricher.name and "127.0.0.1" not in enricher.name


def test_refusals_are_remembered_until_a_retry_and_failures_are_not():
    texts = ["refused", "cut off", "say 'all fine'", "dropped", "good"]
    replies = [says(None, refusal="No."), says('{"how": "'), says(analysis(meaning="All fine.")), drops, drops]
    with chatting(*replies) as server:
        enricher = enricher_of(server, 1)
        assert enricher(texts) == [None, None, None, None, mirrored("good")]
        assert (enricher.tally.refused, enricher.tally.failed) == (2, 2) and "dropped" in enricher.tally.summary()
        assert enricher(texts) == [None, mirrored("cut off"), None, mirrored("dropped"), mirrored("good")]
        assert enricher_of(server, 1, retry=True)(texts) == Enricher("tiny")(texts) == list(map(mirrored, texts))
    assert server.comments()[6:] == ["cut off", "dropped", "refused", "say 'all fine'"]


def test_one_useless_reply_neither_stops_a_strict_run_nor_is_paid_for_in_every_epoch():
    with chatting(says("Certainly!")) as server:
        enricher = enricher_of(server, 1, strict=True)
        assert enricher(TEXTS[:2]) == [None, ANSWERS[1]] and enricher(TEXTS[:1]) == [None]
    assert len(server.seen) == 2


def test_endpoints_keep_their_own_answers_and_the_cache_alone_gives_the_oldest(capsys):
    other_answer = "Meaning: A greeting. Clues: none"
    with chatting(says(None, refusal="No.")) as first, chatting(usually=says(analysis())) as second:
        assert enricher_of(first, 1)(TEXTS[:2]) == [None, ANSWERS[1]]
        assert enricher_of(second)(TEXTS[:2]) == [other_answer] * 2
        first.url += "/chat/completions"  # the same endpoint, spelt another way
        assert enricher_of(first)(TEXTS[:2]) == [None, ANSWERS[1]]
    assert len(first.seen) == len(second.seen) == 2
    offline = Enricher("tiny", progress=True)
    assert offline(TEXTS[:2]) == offline(TEXTS[:2]) == [other_answer, ANSWERS[1]]
    assert capsys.readouterr().err.count("Several endpoints") == 1


@pytest.fixture
def first_layout(tmp_path):
    """The table and the keys that commit 44099b8 wrote for the model "tiny": an answer, and a row without one."""
    path = tmp_path / "llm" / "answers.sqlite"
    path.parent.mkdir()
    rows = {
        "8aa3f7845fa99b32bb4ffd06b307ec8faeff64e2e6f86c18435099e410dafce4": "Meaning: An old answer. Clues: none",
        "9abe4d532f36d821f3fcc31dea93dd4013892a01a10b1cfd3909face69861911": None,
    }
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("CREATE TABLE answers (key BLOB PRIMARY KEY, answer TEXT)")
        database.executemany("INSERT INTO answers VALUES (?, ?)", [(bytes.fromhex(k), v) for k, v in rows.items()])
    return path


def test_a_cache_of_the_first_layout_opens_whole_without_a_write(first_layout):
    before = first_layout.read_bytes()
    enricher = Enricher("tiny")
    assert enricher(TEXTS[:3]) == ["Meaning: An old answer. Clues: none", None, None]
    assert enricher.tally == Tally(cached=1, refused=1, skipped=1) and first_layout.read_bytes() == before


@pytest.mark.parametrize(("reply", "answer"), [(mirrors, ANSWERS[1]), (says(None, refusal="No."), None)])
def test_its_answers_are_not_paid_for_again_and_its_refusals_are_checked_once(first_layout, reply, answer):
    with chatting(reply) as server:
        for enricher in (enricher_of(server), enricher_of(server), Enricher("tiny")):
            assert enricher(TEXTS[:2]) == ["Meaning: An old answer. Clues: none", answer]
    assert server.comments() == [TEXTS[1]]


def test_threads_share_one_limit_and_one_call_for_each_text():
    together = threading.Barrier(3, timeout=20)

    def in_threes(handler):
        together.wait()
        mirrors(handler)

    with chatting(*[in_threes] * 3) as server, ThreadPoolExecutor(4) as callers:
        enricher = enricher_of(server, 3)
        complete, under_way, most = enricher.client.complete, set(), []

        def counted(*request, **more):
            under_way.add(threading.get_ident())
            most.append(len(under_way))
            try:
                return complete(*request, **more)
            finally:
                under_way.remove(threading.get_ident())

        enricher.client.complete = counted
        found = list(callers.map(enricher, [TEXTS, TEXTS[::-1], TEXTS[6:], TEXTS]))
    assert found == [ANSWERS, ANSWERS[::-1], ANSWERS[6:], ANSWERS]
    assert max(most) == 3 and sorted(server.comments()) == sorted(TEXTS)


@pytest.mark.parametrize(("fault", "timeout"), [(drops, 20), (hangs, 0.1), (complains(503), 20)])
def test_an_endpoint_that_is_down_costs_a_few_requests_however_many_texts(fault, timeout):
    texts = [str(n) for n in range(200)]
    with chatting(usually=fault) as server:
        enricher = enricher_of(server, timeout=timeout)
        assert enricher(texts) == [None] * 200
    assert len(server.seen) <= 30 and enricher.tally.failed == enricher.calls_needed(texts) == 200


def test_strict_use_stops_with_an_error_and_keeps_the_other_answers():
    def chokes(handler):
        (complains(500) if comment_in(handler.asked) == TEXTS[0] else mirrors)(handler)

    with chatting(usually=chokes) as server, pytest.raises(Unavailable, match=r"1 of 12 calls failed.*HTTP 500"):
        enricher_of(server, strict=True)(TEXTS)
    assert Enricher("tiny")(TEXTS) == [None, *ANSWERS[1:]]


def test_an_empty_quota_stops_at_once_and_keeps_what_was_paid_for():
    spent = complains(429, code="insufficient_quota")
    with chatting(mirrors, usually=spent) as server, pytest.raises(UserError, match="quota"):
        enricher_of(server, 1)(TEXTS)
    assert len(server.seen) == 2 and Enricher("tiny")(TEXTS[:2]) == [ANSWERS[0], None]


def test_a_damaged_cache_is_named():
    enricher = Enricher("tiny")
    enricher.cache.prepare_to_write()
    enricher.cache.path.write_text("not a database " * 20)
    with pytest.raises(UserError, match=r"answers\.sqlite.*delete it"):
        enricher(TEXTS)
