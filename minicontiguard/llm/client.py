"""A client for any OpenAI-compatible chat endpoint, on plain HTTP.

Nothing that a server says is ever quoted in an error, because servers echo keys, whole or in part.
"""

import ipaddress
import json
import os
import random
import re
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import SplitResult, urlsplit

from minicontiguard.errors import UserError
from minicontiguard.llm.circuit_breaker import CircuitBreaker
from minicontiguard.system.deadline import Deadline

KEY_VARIABLE = "MINICONTIGUARD_LLM_KEY"
SHORTEST_SECRET = 8  # a shorter key is a placeholder such as "none", which an honest reply may well contain
TIMEOUT = 60.0
CONNECT_TIMEOUT = 10.0
ATTEMPTS = 5
ATTEMPTS_IN_SILENCE = 2  # a server that says nothing at all is seldom back within seconds
LONGEST_WAIT = 120.0
LARGEST_REPLY = 1 << 20
REASONING_TOKENS = 2048  # models that insist on max_completion_tokens count their hidden reasoning in it

NEGOTIABLE = ("max_tokens", "temperature", "maxLength", "response_format")
UNKNOWN_MODEL = re.compile(r"model_not_found|(unknown|invalid|valid) model|model.{0,120}(not found|not exist)", re.I)
ABOUT_THE_TEXT = re.compile(r"context[ _](length|size|window)|content[ _](filter|policy)|invalid_prompt", re.I)


class Unavailable(UserError):
    """A call got no verdict from the model. Unlike other user errors, it may pass by itself."""


@dataclass(frozen=True)
class Completion:
    """A finished call."""

    fields: dict[str, Any] | None  # the JSON object that the model wrote; None for a refusal or anything else
    tokens: int = 0  # read and written, as the server counts them


@dataclass(frozen=True)
class Reply:
    status: int
    headers: Mapping[str, str]
    body: bytes


class Client:
    """One model at one endpoint. Threads may share it."""

    def __init__(
        self, endpoint: str, model: str, timeout: float = TIMEOUT, sleep: Callable[[float], None] = time.sleep
    ) -> None:
        if not 0 < timeout <= 3600:
            raise UserError(f"the LLM timeout is {timeout:g}; choose a number of seconds above 0 and at most 3600")
        self.model, self.timeout, self.sleep = model, timeout, sleep
        self.breaker = CircuitBreaker()
        self._url = _chat_url(endpoint)
        self._key = _key_for(self._url)
        self._rejected: frozenset[str] = frozenset()  # those of NEGOTIABLE that the server does not take
        self._has_answered = False
        self._trouble = "has not replied"

    def complete(
        self,
        system: str,
        user: str,
        schema: dict[str, Any],
        max_tokens: int,
        temperature: float = 0.0,
        examples: Sequence[tuple[str, str]] = (),
    ) -> Completion:
        """Ask for one JSON object. Servers may ignore `schema`, so check the fields that you use.

        `examples` are questions with their replies, shown as earlier turns of the chat.
        Raises Unavailable once retries are spent, and a plain UserError at once where no retry can help.
        """
        shown = [turn for asked, reply in examples for turn in (("user", asked), ("assistant", reply))]
        turns = [("system", system), *shown, ("user", user)]
        request = {
            "model": self.model,
            "messages": [{"role": role, "content": content} for role, content in turns],
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "reply", "strict": True, "schema": schema},
            },
            "max_tokens": max_tokens,
            "temperature": temperature,
        }
        silences = 0
        for attempt in range(1, ATTEMPTS + 1):
            if not self.breaker.allows():
                break
            wait, hung = random.uniform(0.25, 0.5) * 2**attempt, False
            try:
                reply = self._negotiate(request)
            except (TimeoutError, ConnectionError) as error:
                self._trouble, hung, silences = str(error), isinstance(error, TimeoutError), silences + 1
            else:
                if completion := self._read(reply):
                    self.breaker.succeeded()
                    return completion
                self._trouble = f"answered with HTTP {reply.status} and no completion"
                wait = _wait_asked(reply.headers, otherwise=wait)
            spent = attempt == ATTEMPTS or silences == ATTEMPTS_IN_SILENCE or wait > LONGEST_WAIT
            if spent or hung:  # hangs are slow to find out, so each one counts
                self.breaker.failed()
            if spent:
                break
            self.sleep(wait)
        raise Unavailable(f"the LLM at {self._url.netloc} {self._trouble}; check the server and try again")

    def _negotiate(self, request: dict[str, Any]) -> Reply:
        """Send the request, and again without each parameter that a 400 names. Later calls remember which."""
        while True:
            rejected = self._rejected
            reply = _post(self._url, self._key, _without(rejected, request), self.timeout)
            complaint = reply.body.decode(errors="replace")
            named = [name for name in NEGOTIABLE if name in complaint and name not in rejected]
            if reply.status not in (400, 422) or not named or ABOUT_THE_TEXT.search(complaint):
                return reply
            self._rejected |= {named[0]}

    def _read(self, reply: Reply) -> Completion | None:
        """The finished call, or None if it is worth another attempt."""
        where, status, said = f"the LLM at {self._url.netloc}", reply.status, reply.body.decode(errors="replace")
        if status == 200:
            completion = _completion(reply.body, self._key)
            self._has_answered |= completion is not None
            return completion
        if status == 402 or (status == 429 and "insufficient_quota" in said):
            raise UserError(f"{where} says that the quota is used up; add credit, or name another endpoint")
        if status in (408, 409, 429) or status >= 500:
            return None
        if status in (401, 403):
            raise UserError(f"{where} denied access (HTTP {status}); set {KEY_VARIABLE} to a key that it accepts")
        if status < 400:
            raise UserError(f"{where} answered with HTTP {status}; no redirect is followed, so name the final address")
        if status == 413 or ABOUT_THE_TEXT.search(said):
            return Completion(None)
        if status == 404 or UNKNOWN_MODEL.search(said):
            raise UserError(f"{where} knows no model '{self.model}', or no such path; check the model and the address")
        # From a server that has answered others, it may be about this text alone, which must not stop the rest.
        kind = Unavailable if self._has_answered else UserError
        raise kind(f"{where} rejected the request (HTTP {status}); see its log, and that it serves chat models")


def _chat_url(endpoint: str) -> SplitResult:
    """Where to post. Errors leave the address out, as it may hold a secret."""
    try:
        url = urlsplit(endpoint.strip())
        usable = url.scheme in ("http", "https") and url.hostname and url.hostname.encode("idna") and url.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise UserError("the LLM's address is not a URL; give one such as http://127.0.0.1:8080/v1")
    if "@" in url.netloc:
        raise UserError(f"the LLM's address holds credentials; leave them out, and put the key in {KEY_VARIABLE}")
    base = url.path.rstrip("/").removesuffix("/chat/completions") if url.path.strip("/") else "/v1"
    return url._replace(path=f"{base}/chat/completions")


def _key_for(url: SplitResult) -> str:
    """OpenAI's variable is set on many machines, and no other server may be shown it."""
    openai = (url.scheme, url.hostname) == ("https", "api.openai.com")
    variable = "OPENAI_API_KEY" if openai and not os.environ.get(KEY_VARIABLE) else KEY_VARIABLE
    key = os.environ.get(variable, "").strip()
    if not re.fullmatch(r"[!-~]*", key):
        raise UserError(f"{variable} holds characters that no key has; copy it again")
    return key


def _without(rejected: frozenset[str], request: dict[str, Any]) -> dict[str, Any]:
    """The request less these parameters at any depth, with a substitute for those that have one."""
    kept = json.loads(json.dumps(request), object_hook=lambda part: {k: part[k] for k in part if k not in rejected})
    if "max_tokens" in rejected:
        kept["max_completion_tokens"] = request["max_tokens"] + REASONING_TOKENS
    if "response_format" in rejected:
        kept["response_format"] = {"type": "json_object"}
    return kept


def _post(url: SplitResult, key: str, request: dict[str, Any], timeout: float) -> Reply:
    """One exchange, over within `timeout`, or else a TimeoutError or ConnectionError that says what the server did.

    It goes through a bare adapter, as a session would follow redirects and send credentials from ~/.netrc.
    """
    import requests
    from requests.adapters import HTTPAdapter

    deadline = Deadline(timeout)

    class Adapter(HTTPAdapter):
        def cert_verify(self, conn: Any, *settings: Any, **more: Any) -> None:
            """The one hook that is handed the connection pool in every version of requests."""
            super().cert_verify(conn, *settings, **more)
            connect = conn.ConnectionCls._new_conn
            watched = {"_new_conn": lambda connection: deadline.watch(connect(connection))}
            conn.ConnectionCls = type("Watched", (conn.ConnectionCls,), watched)

    headers = {"Accept-Encoding": "identity"} | ({"Authorization": f"Bearer {key}"} if key else {})
    with requests.Session() as session:
        settings: dict[str, Any] = dict(session.merge_environment_settings(url.geturl(), {}, True, None, None))
    if not _may_use_proxy(url):
        settings["proxies"] = {}
    reply, trouble = None, "cannot be reached, or dropped the connection"
    with deadline, closing(Adapter()) as adapter:
        try:
            prepared = requests.Request("POST", url.geturl(), headers, json=request).prepare()
            with adapter.send(prepared, timeout=(min(timeout, CONNECT_TIMEOUT), None), **settings) as response:
                body = b""
                for chunk in response.iter_content(1 << 16):
                    if len(body := body + chunk) > LARGEST_REPLY:
                        raise ConnectionError(f"sent a reply of over {LARGEST_REPLY:,} bytes")
                reply = Reply(response.status_code, response.headers, body)
        except requests.ConnectTimeout:
            raise TimeoutError("does not take connections") from None
        except requests.exceptions.SSLError:
            trouble = "offers no trusted secure connection (see REQUESTS_CA_BUNDLE)"
        except requests.RequestException:
            pass
    if deadline.passed:
        raise TimeoutError(f"did not finish a reply within {timeout:g} s")
    if reply is None:
        raise ConnectionError(trouble)
    return reply


def _may_use_proxy(url: SplitResult) -> bool:
    """Only as a tunnel to another machine: a proxy would read plain HTTP, and its loopback is not ours."""
    try:
        local = ipaddress.ip_address(url.hostname or "").is_loopback
    except ValueError:
        local = url.hostname == "localhost"
    return url.scheme == "https" and not local


def _completion(body: bytes, key: str) -> Completion | None:
    """What the model said, or None if the body is not a chat completion, as when it was cut off on the way."""
    envelope = _json_object(body) or {}
    match envelope:
        case {"choices": [{"message": dict(message)} as choice, *_]}:
            content = message.get("content")
        case _:
            return None
    stopped = message.get("refusal") or choice.get("finish_reason") in ("length", "content_filter")
    fields = _json_object(content) if isinstance(content, str) and not stopped else None
    if len(key) >= SHORTEST_SECRET and json.dumps(key)[1:-1] in json.dumps(fields):
        fields = None
    match envelope:
        case {"usage": {"total_tokens": int(tokens)}}:
            return Completion(fields, tokens)
    return Completion(fields)


def _json_object(source: str | bytes) -> dict[str, Any] | None:
    try:
        content = json.loads(source)
    except (ValueError, RecursionError):
        return None
    return content if isinstance(content, dict) else None


def _wait_asked(headers: Mapping[str, str], otherwise: float) -> float:
    """The seconds that the server asks for: in milliseconds, in seconds or as a date."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        if re.fullmatch(r"[0-9]+(\.[0-9]+)?", value := headers.get(name, "").strip()):
            return float(value) * unit
    with suppress(ValueError, OverflowError):
        return max(0.0, parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time.time())
    return otherwise
