import json
import socket
import threading
import time
import traceback
from email.utils import formatdate

import pytest
from chat_server import chatting, complains, drips, drops, hangs, says, sends, thinks

from minicontiguard.errors import UserError
from minicontiguard.llm.client import PAUSE, CircuitBreaker, Client, Unavailable
from minicontiguard.llm.endpoint import KEY_VARIABLE, LARGEST_REPLY, Endpoint
from minicontiguard.llm.replies import Completion, Failure, Refusal

KEY = "sk-test-0123456789abcdef"
SCHEMA = {"type": "object", "properties": {"word": {"type": "string", "maxLength": 9}}}
GOOD, ANSWER = says({"word": "yes"}), Completion({"word": "yes"}, 7)


@pytest.fixture(autouse=True)
def key_in_environment(monkeypatch):
    monkeypatch.setenv(KEY_VARIABLE, KEY)


def client_of(url, timeout=20):
    waits = []
    return Client(url, "tiny", timeout, waits.append), waits


def ask(client):
    return client.complete("rules", "question", SCHEMA, 50)


@pytest.mark.parametrize("path", ["", "/", "/v1", "/v1/", "/v1/chat/completions"])
def test_the_request_follows_the_protocol(path):
    with chatting(GOOD) as server:
        assert ask(client_of(server.url.removesuffix("/v1") + path)[0]) == ANSWER
    [seen] = server.seen
    assert (seen.path, seen.headers["Authorization"]) == ("/v1/chat/completions", f"Bearer {KEY}")
    assert seen.asked == {
        "model": "tiny",
        "messages": [{"role": "system", "content": "rules"}, {"role": "user", "content": "question"}],
        "response_format": {"type": "json_schema", "json_schema": {"name": "reply", "strict": True, "schema": SCHEMA}},
        "max_tokens": 50,
        "temperature": 0,
    }


@pytest.mark.parametrize(
    ("headers", "least", "most"),
    [
        ({"retry-after-ms": "1500", "Retry-After": "9"}, 1.5, 1.5),
        ({"Retry-After": "9"}, 9, 9),
        ({"Retry-After": "0"}, 0, 0),
        ({"Retry-After": formatdate(1_700_000_040, usegmt=True)}, 40, 40),
        ({"Retry-After": formatdate(1_600_000_000, usegmt=True)}, 0, 0),
        ({"Retry-After": "nan", "retry-after-ms": "-4"}, 0.5, 1),
        ({}, 0.5, 1),
    ],
)
def test_a_429_is_waited_out_as_asked(headers, least, most, monkeypatch):
    monkeypatch.setattr(time, "time", lambda: 1_700_000_000)
    with chatting(complains(429, headers=headers), GOOD) as server:
        client, waits = client_of(server.url)
        assert ask(client) == ANSWER
    assert len(waits) == 1 and least <= waits[0] <= most


def test_a_wait_of_hours_is_not_sat_through():
    with chatting(complains(429, headers={"Retry-After": "86400"})) as server:
        client, waits = client_of(server.url)
        with pytest.raises(Unavailable, match="429"):
            ask(client)
    assert waits == []


PASSING = {
    **{str(status): complains(status, code=status) for status in (408, 409, 500, 502, 503)},
    "dropped": drops,
    "dropped in the body": sends(200, b'{"choices": [', {"Content-Length": 500}),
    "cut-off envelope": sends(200, b'{"choices": [{"mess'),
    "a web page": sends(200, b"<html>\xff"),
    "no choices": sends(200, {"choices": []}),
    "deep": sends(200, b"[" * 100_000),
    "huge": says({"word": "y" * LARGEST_REPLY}),
}


@pytest.mark.parametrize("fault", PASSING.values(), ids=PASSING)
def test_a_passing_fault_loses_no_answer_and_a_lasting_one_invents_none(fault):
    with chatting(fault, GOOD, usually=fault) as server:
        client, _ = client_of(server.url)
        assert ask(client) == ANSWER
        with pytest.raises(Unavailable):
            ask(client)


def test_the_back_off_grows():
    with chatting(usually=complains(500)) as server, pytest.raises(Unavailable):
        client, waits = client_of(server.url)
        ask(client)
    assert len(server.seen) == 5 and len(waits) == 4 and waits == sorted(waits) and waits[-1] >= 4


@pytest.mark.parametrize(
    "fault",
    [hangs, drips(b"HTTP/1.1 200 OK\r\nX-Slow:"), drips(b"HTTP/1.1 200 OK\r\n\r\n")],
    ids=["silence", "dripping headers", "dripping body"],
)
def test_every_request_has_a_total_deadline(fault):
    with chatting(usually=fault) as server, pytest.raises(Unavailable, match=r"within 0\.15 s"):
        ask(client_of(server.url, timeout=0.15)[0])


@pytest.mark.parametrize("start", [b"HTTP/1.1 200 OK\r\nX-Slow:", b"HTTP/1.1 200 OK\r\n\r\n"], ids=["headers", "body"])
def test_the_deadline_closes_the_connection_too(start):
    with chatting(usually=drips(start)) as server:
        with pytest.raises(Unavailable):
            ask(client_of(server.url, timeout=0.3)[0])
        assert server.cut_off.wait(20)


def test_the_deadline_covers_a_name_lookup_that_hangs(monkeypatch):
    released = threading.Event()
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_: released.wait() and [])
    with chatting() as server, pytest.raises(Unavailable, match=r"within 0\.05 s"):
        ask(client_of(server.url, timeout=0.05)[0])
    released.set()


def test_the_deadline_covers_the_tls_handshake():
    with socket.create_server(("127.0.0.1", 0)) as mute, pytest.raises(Unavailable, match="within"):
        ask(client_of(f"https://127.0.0.1:{mute.getsockname()[1]}", timeout=0.15)[0])


def test_a_hang_is_tried_again():
    with chatting(hangs, usually=GOOD) as server:
        client, _ = client_of(server.url, timeout=0.5)
        client.sleep = lambda seconds: setattr(client, "timeout", 20)
        assert ask(client) == ANSWER


YES = '{"word": "yes"}'
WRAPPED = {
    "fence": f"```json\n{YES}\n```",
    "bare fence": f"```{YES}```",
    "fence in prose": f"Here it is:\r\n``` JSON\r\n{YES}\r\n```\nAnything else?",
    "think": f'<think>Perhaps {{"word": "no"}}.</think>\n\n{YES}',
    "think, opened by the template": f"Hmm.\n</think>\n{YES}",
    "think and fence": f'<think>```json\n{{"word": "no"}}\n```</think>```json\n{YES}\n```',
    "think that quotes a forged end": f'<think>It says </think>```{{"word": "no"}}```, a trick.</think>{YES}',
    "parts": [{"type": "text", "text": YES[:5]}, {"type": "text", "text": YES[5:]}],
    "parts after thinking": [{"type": "thinking", "thinking": [{"text": "Hmm"}]}, {"type": "text", "text": YES}],
}


@pytest.mark.parametrize("content", WRAPPED.values(), ids=WRAPPED)
def test_json_is_read_however_it_is_wrapped(content):
    with chatting(says(content)) as server:
        assert ask(client_of(server.url)[0]) == ANSWER


@pytest.mark.parametrize("wrapper", ["{}", "```json\n{}\n```", "<think>Hmm.</think>{}"])
def test_a_field_may_quote_a_fence_or_a_tag(wrapper):
    fields = {"word": "a ``` b </think> c <think>"}
    with chatting(says(wrapper.format(json.dumps(fields)))) as server:
        assert ask(client_of(server.url)[0]).fields == fields


NO_ANSWER = {
    "refusal": (says({"word": "yes"}, refusal="I cannot help."), Refusal.DECLINED),
    "refusal as a part": (says([{"type": "refusal", "refusal": "No."}]), Refusal.DECLINED),
    "refusal in prose": (says("I’m sorry, but I can’t help with that."), Refusal.DECLINED),
    "filter": (says({"word": "yes"}, finish="content_filter"), Refusal.FILTERED),
    "filtered prompt": (complains(400, code="content_filter"), Refusal.FILTERED),
    "too long": (complains(400, "max_tokens and the prompt pass the maximum context length"), Refusal.TOO_LONG),
    "null": (says(None), Failure.EMPTY),
    "cut-off JSON": (says('{"word": "ye'), Failure.NOT_JSON),
    "a list": (says('["yes"]'), Failure.NOT_JSON),
    "prose first": (says(f"Harmless. {YES}"), Failure.NOT_JSON),
    "two fences": (says(f"```{YES}``` or ```{YES}```"), Failure.NOT_JSON),
    "only a draft": (says(f"<think>```{YES}```</think>Who knows?"), Failure.NOT_JSON),
    "the key": (says({"word": f"got {KEY}"}), Failure.ECHOED_KEY),
    "the key, escaped": (says('{"word": "\\u0073' + KEY[1:] + '"}'), Failure.ECHOED_KEY),
}


@pytest.mark.parametrize(("reply", "reason"), NO_ANSWER.values(), ids=NO_ANSWER)
def test_a_refusal_or_broken_reply_is_a_finished_call_with_a_reason(reply, reason):
    with chatting(reply) as server:
        completion = ask(client_of(server.url)[0])
    assert (completion.fields, completion.reason, len(server.seen)) == (None, reason, 1)


THINKING = {
    "Ollama": thinks,
    "no finish reason": sends(200, {"choices": [{"message": {"content": "", "reasoning": "Hmm"}}]}),
    "hidden": says(None, finish="length"),
    "in the content": says(f"<think>Perhaps ```{YES}```, or", finish=None),
    "little left": says('<think>Hmm.</think>{"wo', finish="length"),
}


@pytest.mark.parametrize("spent", THINKING.values(), ids=THINKING)
def test_a_thinking_model_is_asked_not_to_think_from_then_on(spent):
    with chatting(usually=lambda h: (GOOD if h.asked.get("reasoning_effort") == "none" else spent)(h)) as server:
        client, _ = client_of(server.url)
        assert ask(client).fields == ask(client).fields == ANSWER.fields
    assert len(server.seen) == 3


@pytest.mark.parametrize("complaint", ["Unrecognized argument: reasoning_effort", "invalid request"])
def test_a_model_that_must_think_is_given_room(complaint):
    def must_think(handler):
        if "reasoning_effort" in handler.asked:
            return complains(400, complaint)(handler)
        return (GOOD if handler.asked["max_tokens"] > 2000 else thinks)(handler)

    with chatting(usually=must_think) as server:
        client, _ = client_of(server.url)
        assert [ask(client), ask(client)] == [Completion(ANSWER.fields, 14), ANSWER]
    assert len(server.seen) == 4


def test_a_cut_off_reply_gets_one_more_try_with_twice_the_tokens():
    cut_off = says({"word": "yes"}, finish="length")
    with chatting(cut_off, GOOD, usually=cut_off) as server:
        client, _ = client_of(server.url)
        assert [ask(client), ask(client)] == [Completion(ANSWER.fields, 14), Completion(None, 14, Failure.CUT_OFF)]
    assert [seen.asked["max_tokens"] for seen in server.seen] == [50, 100, 50, 100]


def test_a_context_too_small_for_our_extra_tokens_is_not_blamed_on_the_text():
    with chatting(thinks, complains(400, "over the maximum context length")) as server:
        assert ask(client_of(server.url)[0]).reason is Failure.THINKING


def test_a_finish_reason_and_usage_may_be_missing():
    with chatting(sends(200, {"choices": [{"message": {"content": "{}"}, "finish_reason": None}]})) as server:
        assert ask(client_of(server.url)[0]) == Completion({}, 0)


def test_an_unexplained_400_fails_one_call_once_the_server_has_answered_others():
    with chatting(GOOD, complains(400)) as server:
        client, _ = client_of(server.url)
        assert ask(client) == ANSWER
        with pytest.raises(Unavailable, match="HTTP 400"):
            ask(client)


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (complains(401, f"Incorrect key {KEY}"), KEY_VARIABLE),
        (complains(403, KEY), KEY_VARIABLE),
        (complains(404, KEY, code=None), "no model 'tiny'"),
        (complains(400, f"model 'tiny' not found {KEY}", code=400), "no model 'tiny'"),
        (complains(429, KEY, type="insufficient_quota"), "quota"),
        (complains(429, KEY, code="insufficient_quota"), "quota"),
        (complains(400, KEY), "HTTP 400"),
    ],
)
def test_what_no_retry_mends_stops_at_once_and_shows_no_key(reply, cause):
    with chatting(usually=reply) as server, pytest.raises(UserError, match=cause) as caught:
        client, _ = client_of(server.url)
        ask(client)
    assert len(server.seen) == 1 and not isinstance(caught.value, Unavailable)
    assert KEY not in "".join(traceback.format_exception(caught.value)) + repr(client)


def test_a_key_echoed_as_a_status_line_is_in_no_traceback():
    with chatting(usually=lambda h: h.wfile.write(KEY.encode())) as server, pytest.raises(Unavailable) as caught:
        ask(client_of(server.url)[0])
    assert KEY not in "".join(traceback.format_exception(caught.value))


def test_rejected_parameters_are_negotiated_once():
    def fussy(handler):
        for name, message in {
            "max_tokens": "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.",
            "temperature": "'temperature' does not support 0 with this model.",
            "maxLength": "Invalid schema for response_format 'reply': 'maxLength' is not permitted.",
        }.items():
            if name in json.dumps(handler.asked):
                return complains(400, message)(handler)
        return GOOD(handler)

    with chatting(usually=fussy) as server:
        client, waits = client_of(server.url)
        assert [ask(client), ask(client)] == [ANSWER, ANSWER]
    last = server.seen[-1].asked
    assert len(server.seen) == 5 and waits == [] and last["max_completion_tokens"] >= 50
    assert last["response_format"]["json_schema"]["schema"]["properties"] == {"word": {"type": "string"}}


def test_a_server_without_schemas_is_asked_for_plain_json_and_negotiation_ends():
    with chatting(usually=complains(400, "bad response_format")) as server, pytest.raises(UserError, match="400"):
        ask(client_of(server.url)[0])
    assert [seen.asked["response_format"]["type"] for seen in server.seen] == ["json_schema", "json_object"]


def test_the_text_goes_to_the_named_endpoint_alone(monkeypatch, tmp_path):
    (tmp_path / "netrc").write_text("machine 127.0.0.1 login me password secret\n")
    with chatting() as other, chatting(GOOD, sends(307, headers={"Location": other.url})) as server:
        for name in ("no_proxy", "NO_PROXY", KEY_VARIABLE):
            monkeypatch.delenv(name, raising=False)
        for name in ("http_proxy", "https_proxy", "all_proxy"):
            monkeypatch.setenv(name, other.url)
        monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        client, _ = client_of(server.url)
        assert ask(client) == ANSWER
        with pytest.raises(UserError, match="redirect"):
            ask(client)
    assert other.seen == [] and "Authorization" not in server.seen[0].headers


@pytest.mark.parametrize(
    ("url", "key", "proxy"),
    [
        ("https://api.openai.com/v1", KEY, True),
        ("http://api.openai.com/v1", "", False),
        ("https://api.openai.com.example/v1", "", True),
        ("https://localhost/v1", "", False),
        ("https://[::1]/v1", "", False),
    ],
)
def test_who_gets_the_openai_key_and_a_proxy(url, key, proxy, monkeypatch):
    monkeypatch.delenv(KEY_VARIABLE)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    endpoint = Endpoint(url)  # nothing is sent
    assert (endpoint.key, endpoint.may_use_proxy) == (key, proxy)


@pytest.mark.parametrize("url", ["", "host:80", "ftp://h", "http://", "http://h:x", "http://[", f"http://u:{KEY}@h"])
def test_a_bad_address_is_refused_unquoted(url):
    with pytest.raises(UserError, match="address") as caught:
        Client(url, "tiny")
    assert KEY not in str(caught.value)


def test_a_mangled_key_is_refused_unquoted(monkeypatch):
    monkeypatch.setenv(KEY_VARIABLE, f"{KEY}\nmore")
    with chatting() as server, pytest.raises(UserError, match="copy it again") as caught:
        Client(server.url, "tiny")
    assert KEY not in str(caught.value)


def test_the_circuit_breaker_stops_calls_and_later_tries_again():
    now = [0.0]
    with chatting(usually=drops) as server:
        client, _ = client_of(server.url)
        client.circuit_breaker = CircuitBreaker(lambda: now[0])

        def requests_after_ten_calls():
            for _ in range(10):
                with pytest.raises(Unavailable, match="dropped"):
                    ask(client)
            return len(server.seen)

        assert requests_after_ten_calls() == 6
        now[0] += PAUSE
        assert requests_after_ten_calls() == 7
        now[0] += PAUSE
        server.usually = GOOD
        assert [ask(client), ask(client)] == [ANSWER, ANSWER]
