"""Many questions for one LLM: answered from the cache where possible, and otherwise by concurrent calls."""

import queue
import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

from minicontiguard.errors import UserError
from minicontiguard.llm.cache import AnswerCache
from minicontiguard.llm.client import Client, Unavailable
from minicontiguard.llm.replies import Completion, Failure, NoAnswer, Refusal
from minicontiguard.system.files import cache_dir
from minicontiguard.system.terminal import Progress, say

OUTCOMES = ("cached", "answered", "refused", "failed", "skipped")

CONCURRENCY = 4
MOST_CONCURRENCY = 64
MOST_USELESS_REPLIES = 20  # with no answer among them, that many show that the rest would be paid for in vain

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass
class Tally:
    """What became of the questions. One counts once in each batch that holds it."""

    cached: int = 0  # answered by an earlier call
    answered: int = 0
    refused: int = 0  # by the model or the server, now or earlier
    failed: int = 0  # the call did not finish, or its reply was of no use
    skipped: int = 0  # blank, too long, or not in the cache while there is no endpoint
    tokens: int = 0
    reasons: defaultdict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter), compare=False)

    @property
    def any_answer(self) -> bool:
        return self.cached + self.answered > 0

    def add(self, outcome: str, reason: str = "", count: int = 1) -> None:
        setattr(self, outcome, getattr(self, outcome) + count)
        if reason:
            self.reasons[outcome][reason] += count

    def describe(self, outcome: str) -> str:
        """Such as "3 failed (ran out of tokens: 2; came back empty: 1)"."""
        counted = f"{getattr(self, outcome):,} {outcome}"
        reasons = "; ".join(f"{reason}: {count:,}" for reason, count in self.reasons[outcome].most_common())
        return f"{counted} ({reasons})" if reasons else counted

    def summary(self) -> str:
        return f"LLM: {', '.join(map(self.describe, OUTCOMES))}, {self.tokens:,} tokens"


@dataclass(frozen=True)
class Question:
    key: bytes  # from `cache_key`
    ask: Callable[[Client], Completion]
    read: Callable[[dict[str, Any]], str | NoAnswer]  # from the reply's fields to the answer that is cached


class CachedCalls:
    """Asks each question once, and remembers the answer. Threads may share it.

    `llm` is a client, or a model's name to use that model's cached answers and ask nothing.
    `strict` raises Unavailable, after saving all that it could get, if a call did not finish or no reply was of use.
    `retry` asks again where the cache holds a refusal. `progress` reports to stderr.
    """

    def __init__(
        self,
        llm: Client | str,
        concurrency: int = CONCURRENCY,
        *,
        strict: bool = False,
        retry: bool = False,
        progress: bool = False,
    ) -> None:
        if not 1 <= concurrency <= MOST_CONCURRENCY:
            raise UserError(f"the LLM concurrency is {concurrency}; choose from 1 to {MOST_CONCURRENCY}")
        self.client = None if isinstance(llm, str) else llm
        self.model = llm if isinstance(llm, str) else llm.model
        self.concurrency, self.strict, self.retry, self.progress = concurrency, strict, retry, progress
        self.cache = AnswerCache(cache_dir() / "llm" / "answers.sqlite")
        self.tally = Tally()
        self._useless: dict[bytes, Failure] = {}  # a strict run meets a text in every epoch, and pays for it once
        self._warned_of_endpoints = False
        self._asking: set[bytes] = set()
        self._lock = threading.Condition()  # guards `_asking` and the tally

    def unasked(self, questions: Sequence[Question]) -> int:
        """How many of these the cache has nothing for."""
        keys = {question.key for question in questions}
        return len(keys) - len(self._from_cache(list(keys)))

    def answers(self, questions: Sequence[Question]) -> list[str | None]:
        """The answer to each question, or None where there is none."""
        distinct = {question.key: question for question in questions}
        answers = self._from_cache(list(distinct))
        for answer in answers.values():
            self._count_cached(answer)
        missing = [question for key, question in distinct.items() if key not in answers]
        if self.client is None:
            self.count("skipped", count=len(missing))
            self._warn_of_several_endpoints(list(answers))
        elif missing:
            answers |= self._ask_all(self.client, missing)
        return [answers.get(question.key) for question in questions]

    def require_an_answer(self) -> None:
        """Fail if there were replies, and not one of them was an answer."""
        outcomes = [outcome for outcome in ("failed", "refused") if getattr(self.tally, outcome)]
        if self.tally.any_answer or not outcomes:
            return
        if Failure.THINKING.value in self.tally.reasons["failed"]:
            mend = "turn its thinking off on the server, or choose another model"
        elif self.tally.failed:
            mend = "choose a model and a server that follow a JSON schema"
        else:
            mend = "choose another model, or ask again with `enrich --retry`"
        raise Unavailable(f"{self.model} answered nothing: {', '.join(map(self.tally.describe, outcomes))}; {mend}")

    def count(self, outcome: str, reason: str = "", count: int = 1) -> None:
        with self._lock:
            self.tally.add(outcome, reason, count)

    def _count_cached(self, answer: str | None) -> None:
        if answer:
            self.count("cached")
        else:
            self.count("refused", "in an earlier call")

    def _from_cache(self, keys: list[bytes]) -> dict[bytes, str | None]:
        cached = self.cache.get(keys, self.client.endpoint.id if self.client else None)
        return {key: answer for key, answer in cached.items() if answer or not self.retry}

    def _warn_of_several_endpoints(self, keys: list[bytes]) -> None:
        if self.progress and not self._warned_of_endpoints and self.cache.endpoints_that_answered(keys) > 1:
            self._warned_of_endpoints = True
            say(f"Several endpoints have answered as {self.model}. The oldest answers are used; --llm-url picks one.")

    def _ask_all(self, client: Client, questions: list[Question]) -> dict[bytes, str | None]:
        self.cache.prepare_to_write()
        answers: dict[bytes, str | None] = {}
        unfinished: list[Unavailable] = []
        useless = 0
        progress = Progress(len(questions))
        with closing(map_unordered(partial(self._ask, client), questions, self.concurrency)) as outcomes:
            for done, (question, outcome) in enumerate(outcomes, 1):
                if isinstance(outcome, Unavailable):
                    unfinished.append(outcome)
                elif isinstance(outcome, Failure):
                    useless += 1
                else:
                    answers[question.key] = outcome
                if self.strict and useless >= MOST_USELESS_REPLIES:
                    self.require_an_answer()
                if self.progress:
                    progress.update(done, f"{done:,} of {len(questions):,} LLM calls, {self.tally.tokens:,} tokens")
        if self.strict and unfinished:
            raise Unavailable(f"{len(unfinished):,} of {len(questions):,} calls failed: {unfinished[-1]}")
        if self.strict and useless:
            self.require_an_answer()
        return answers

    def _ask(self, client: Client, question: Question) -> str | Failure | Unavailable | None:
        """The answer, None for a refusal, or what went wrong. Only the first two are cached."""
        key = question.key
        with self._turn(key):
            if meanwhile := self._from_cache([key]):  # another thread or process has asked
                self._count_cached(meanwhile[key])
                return meanwhile[key]
            try:
                outcome = self._useless.get(key) or self._call(client, question)
            except Unavailable as error:
                self.count("failed", f"the server {error.reason}")
                return error
            if isinstance(outcome, Failure):
                if self.strict:
                    self._useless[key] = outcome
                self.count("failed", outcome.value)
                return outcome
            if isinstance(outcome, Refusal):
                self.cache.put(key, None, client.endpoint.id)
                self.count("refused", outcome.value)
                return None
            self.cache.put(key, outcome, client.endpoint.id)
            self.count("answered")
            return outcome

    def _call(self, client: Client, question: Question) -> str | NoAnswer:
        completion = question.ask(client)
        self.count("tokens", count=completion.tokens)
        return completion.reason or question.read(completion.fields or {})

    @contextmanager
    def _turn(self, key: bytes) -> Iterator[None]:
        """Across all callers, at most `concurrency` calls are under way, and no two with one key."""
        with self._lock:
            self._lock.wait_for(lambda: key not in self._asking and len(self._asking) < self.concurrency)
            self._asking.add(key)
        try:
            yield
        finally:
            with self._lock:
                self._asking.remove(key)
                self._lock.notify_all()


def map_unordered(
    function: Callable[[Item], Result], items: Sequence[Item], workers: int
) -> Generator[tuple[Item, Result], None, None]:
    """Each item with its result, as they finish. An error, or closing the generator, starts no further item.

    An executor would make Ctrl-C wait for every request that is under way.
    """
    waiting: queue.SimpleQueue[Item] = queue.SimpleQueue()
    finished: queue.SimpleQueue[tuple[Item, Result] | Exception] = queue.SimpleQueue()
    stopped = threading.Event()
    for item in items:
        waiting.put(item)

    def work() -> None:
        while not stopped.is_set():
            try:
                item = waiting.get_nowait()
            except queue.Empty:
                return
            try:
                finished.put((item, function(item)))
            except Exception as error:  # the caller's thread raises it
                stopped.set()
                finished.put(error)

    try:
        for _ in range(min(workers, len(items))):
            threading.Thread(target=work, daemon=True).start()
        for _ in items:
            outcome = finished.get()
            if isinstance(outcome, Exception):
                raise outcome
            yield outcome
    finally:
        stopped.set()
