"""A client for any OpenAI-compatible chat endpoint: which faults to retry, to work around or to stop at.

After HTTP 408, 409, 429 or 5xx, it backs off or waits as Retry-After asks, and tries again. A server that hangs or
drops the connection gets one more try. A parameter that the server rejects is replaced or dropped. A rejected key, an
unknown model, a spent quota and a redirect are errors at once, since no retry can mend them.

Nothing that a server says is ever quoted in an error, because servers echo keys, whole or in part.
"""

import re
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from minicontiguard.errors import UserError
from minicontiguard.llm.endpoint import KEY_VARIABLE, Endpoint, Response, post
from minicontiguard.llm.replies import Completion, Failure, Refusal, read_completion
from minicontiguard.system.waiting import ATTEMPTS, LONGEST_WAIT, backoff, wait_asked

TIMEOUT = 60.0
LONGEST_TIMEOUT = 3600
ATTEMPTS_IN_SILENCE = 2  # a server that says nothing at all is seldom back within seconds

UNKNOWN_MODEL = re.compile(r"model_not_found|(unknown|invalid|valid) model|model.{0,120}(not found|not exist)", re.I)
TOO_LONG = re.compile(r"context[ _](length|size|window)", re.I)
FILTERED = re.compile(r"content[ _](filter|policy)|invalid_prompt", re.I)

FAILURES_IN_A_ROW = 3  # more than one, so that a single text which a server chokes on does not stop the others
PAUSE = 30.0

REASONING_TOKENS = 2048  # room for a model that thinks before it answers
NEGOTIABLE = ("reasoning_effort", "max_tokens", "temperature", "maxLength", "response_format")

Request = dict[str, Any]


class Unavailable(UserError):
    """A call got no reply from the model. Unlike other user errors, it may pass by itself."""

    def __init__(self, message: str, reason: str = "") -> None:
        super().__init__(message)
        self.reason = reason  # a few words to count failures by


class Client:
    """One model at one endpoint. Threads may share it."""

    def __init__(
        self, endpoint: str, model: str, timeout: float = TIMEOUT, sleep: Callable[[float], None] = time.sleep
    ) -> None:
        if not 0 < timeout <= LONGEST_TIMEOUT:
            raise UserError(f"the LLM timeout is {timeout:g}; choose seconds above 0 and at most {LONGEST_TIMEOUT}")
        self.endpoint, self.model, self.timeout, self.sleep = Endpoint(endpoint), model, timeout, sleep
        self.circuit_breaker = CircuitBreaker()
        # What earlier calls have found out:
        self._rejected: frozenset[str] = frozenset()  # parameters that the server does not take
        self._thinks = False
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

        `examples` are questions with their replies. A reply that runs out of tokens is asked for again with more.
        Raises Unavailable once retries are spent, and a plain UserError at once where no retry can help.
        """
        request = {
            "model": self.model,
            "messages": messages(system, examples, user),
            "response_format": response_format(schema),
            "max_tokens": max_tokens,
            "temperature": temperature,
        }
        if self._thinks:
            return self._call_with_more_tokens(for_thinking_model(request), Failure.THINKING)

        first = self._call(request)
        if first.reason is Failure.THINKING:
            second = self._call_with_more_tokens(for_thinking_model(request), first.reason)
            self._thinks |= second.fields is not None
        elif first.reason is Failure.CUT_OFF:
            second = self._call_with_more_tokens(with_twice_the_tokens(request), first.reason)
        else:
            return first
        return replace(second, tokens=first.tokens + second.tokens)

    def _call_with_more_tokens(self, request: Request, need: Failure) -> Completion:
        """If the context has no room for the tokens that we added, the text is not to blame."""
        completion = self._call(request)
        return replace(completion, reason=need) if completion.reason is Refusal.TOO_LONG else completion

    def _call(self, request: Request) -> Completion:
        """Send the request until it is answered, waiting between attempts."""
        silences = 0
        for attempt in range(1, ATTEMPTS + 1):
            if not self.circuit_breaker.allows():
                break
            wait, hung = backoff(attempt), False
            try:
                response = self._negotiate(request)
            except (TimeoutError, ConnectionError) as error:
                self._trouble = str(error)
                hung = isinstance(error, TimeoutError)
                silences += 1
            else:
                if completion := self._read(response):
                    self.circuit_breaker.succeeded()
                    return completion
                self._trouble = f"answered with HTTP {response.status} and no completion"
                if (asked := wait_asked(response.headers)) is not None:
                    wait = asked
            giving_up = attempt == ATTEMPTS or silences == ATTEMPTS_IN_SILENCE or wait > LONGEST_WAIT
            if giving_up or hung:  # hangs are slow to find out, so each one counts
                self.circuit_breaker.failed()
            if giving_up:
                break
            self.sleep(wait)
        trouble = self._trouble
        raise Unavailable(f"the LLM at {self.endpoint} {trouble}; check the server and try again", trouble)

    def _negotiate(self, request: Request) -> Response:
        """Send the request, and again without each parameter that a 400 names. Later calls remember which."""
        while True:
            rejected = self._rejected
            response = post(self.endpoint, without(rejected, request), self.timeout)
            if response.status not in (400, 422) or _refusal_in(response):
                return response
            untried = [name for name in NEGOTIABLE if name not in rejected]
            named = [name for name in untried if name in response.text]
            if not named and "reasoning_effort" in request and "reasoning_effort" in untried:
                named = ["reasoning_effort"]  # the server took the request without it, and may not say what is wrong
            if not named:
                return response
            self._rejected |= {named[0]}

    def _read(self, response: Response) -> Completion | None:
        """The finished call, or None if it is worth another attempt."""
        where, status = f"the LLM at {self.endpoint}", response.status
        if status == 200:
            completion = read_completion(response.text, self.endpoint.key)
            self._has_answered |= completion is not None
            return completion
        if status == 402 or (status == 429 and "insufficient_quota" in response.text):
            raise UserError(f"{where} says that the quota is used up; add credit, or name another endpoint")
        if status in (408, 409, 429) or status >= 500:
            return None
        if status in (401, 403):
            raise UserError(f"{where} denied access (HTTP {status}); set {KEY_VARIABLE} to a key that it accepts")
        if status < 400:
            raise UserError(f"{where} answered with HTTP {status}; no redirect is followed, so name the final address")
        if refusal := _refusal_in(response):
            return Completion(None, reason=refusal)
        if status == 404 or UNKNOWN_MODEL.search(response.text):
            raise UserError(f"{where} knows no model '{self.model}', or no such path; check the model and the address")
        trouble = f"rejected the request (HTTP {status})"
        message = f"{where} {trouble}; see its log, and that it serves chat models"
        # From a server that has answered others, it may be about this text alone, which must not stop the rest.
        raise Unavailable(message, trouble) if self._has_answered else UserError(message)


def _refusal_in(error: Response) -> Refusal | None:
    """An error that is about the text itself."""
    if error.status == 413 or TOO_LONG.search(error.text):
        return Refusal.TOO_LONG
    return Refusal.FILTERED if FILTERED.search(error.text) else None


class CircuitBreaker:
    """After some failures in a row, it lets one attempt through per pause. So a dead server costs few timeouts."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock, self._lock = clock, threading.Lock()
        self._failures, self._next_try = 0, 0.0

    def allows(self) -> bool:
        with self._lock:
            if self._failures < FAILURES_IN_A_ROW:
                return True
            if due := self._clock() >= self._next_try:
                self._next_try = self._clock() + PAUSE
            return due

    def succeeded(self) -> None:
        with self._lock:
            self._failures = 0

    def failed(self) -> None:
        with self._lock:
            self._failures += 1
            self._next_try = self._clock() + PAUSE


# A request's parameters, and what to send in place of those that a server rejects


def messages(system: str, examples: Sequence[tuple[str, str]], user: str) -> list[dict[str, str]]:
    """The chat so far, with the examples as earlier turns."""
    turns = [("system", system)]
    for question, reply in examples:
        turns += [("user", question), ("assistant", reply)]
    turns.append(("user", user))
    return [{"role": role, "content": content} for role, content in turns]


def response_format(schema: dict[str, Any]) -> dict[str, Any]:
    return {"type": "json_schema", "json_schema": {"name": "reply", "strict": True, "schema": schema}}


def for_thinking_model(request: Request) -> Request:
    """Ask the model not to think, and leave room in case it does."""
    return request | {"reasoning_effort": "none", "max_tokens": request["max_tokens"] + REASONING_TOKENS}


def with_twice_the_tokens(request: Request) -> Request:
    return request | {"max_tokens": 2 * request["max_tokens"]}


def without(rejected: frozenset[str], request: Request) -> Request:
    """The request less these parameters, with a substitute for those that have one."""
    kept = _drop_keys(rejected, request)
    if "max_tokens" in rejected:  # the models that insist on the newer name count their hidden reasoning in it
        kept["max_completion_tokens"] = request["max_tokens"] + REASONING_TOKENS
    if "response_format" in rejected:
        kept["response_format"] = {"type": "json_object"}
    return kept


def _drop_keys(keys: frozenset[str], value: Any) -> Any:
    """At any depth, since `maxLength` is inside the schema."""
    if not isinstance(value, dict):
        return value
    return {key: _drop_keys(keys, inner) for key, inner in value.items() if key not in keys}
