"""Auxiliary text from an LLM for each comment (ContiGuard, section 2.2.1), asked for once and then remembered."""

import hashlib
import json
import queue
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from minicontiguard.errors import UserError
from minicontiguard.llm import prompt
from minicontiguard.llm.cache import AnswerCache
from minicontiguard.llm.client import Client, Unavailable
from minicontiguard.system.files import cache_dir
from minicontiguard.system.terminal import Progress

CONCURRENCY = 4
MOST_CONCURRENCY = 64
LONGEST_TEXT = 8000  # characters; a longer text is not cut, as an account of its start would vouch for its end


@dataclass
class Tally:
    """What became of the texts. A text counts once in each batch that holds it."""

    cached: int = 0  # answered by an earlier call
    answered: int = 0
    refused: int = 0  # the call finished with no answer, now or earlier
    failed: int = 0  # the call did not finish
    skipped: int = 0  # blank, too long, or not in the cache while there is no endpoint
    tokens: int = 0
    last_failure: str = ""

    def summary(self) -> str:
        counts = ", ".join(f"{count:,} {name}" for name, count in vars(self).items() if isinstance(count, int))
        return f"LLM: {counts}" + (f" ({self.last_failure})" if self.failed else "")


class Enricher:
    """Call it with texts to get each one's auxiliary text, or None where there is no answer. Threads may share it.

    `llm` is a client, or a model's name to use that model's cached answers and ask nothing.
    `strict` raises Unavailable, after saving all that it could get, where a failed call would have given None.
    `retry` asks again about texts whose call finished with no answer. `progress` reports to stderr.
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
        self._asking: set[bytes] = set()
        self._lock = threading.Condition()  # guards `_asking` and the tally

    @property
    def name(self) -> str:
        return f"{self.model} with prompt {prompt.FINGERPRINT}"

    def calls_needed(self, texts: Sequence[str]) -> int:
        """How many of these the LLM has yet to be asked about."""
        keys = self._keys(texts)
        return len(keys) - len(self._finished(list(keys.values())))

    def __call__(self, texts: Sequence[str]) -> list[str | None]:
        keys = self._keys(texts)
        answers = self._finished(list(keys.values()))
        missing = [(text, key) for text, key in keys.items() if key not in answers]
        for answer in answers.values():
            self._count("cached" if answer else "refused")
        self._count("skipped", len(set(texts)) - len(keys) + (0 if self.client else len(missing)))
        if self.client and missing:
            answers |= self._ask_all(self.client, missing)
            if self.strict and (failed := len(keys) - len(answers)):
                raise Unavailable(f"{failed:,} of {len(missing):,} calls failed: {self.tally.last_failure}")
        return [answers.get(keys[text]) if text in keys else None for text in texts]

    def _keys(self, texts: Sequence[str]) -> dict[str, bytes]:
        """The cache key of each different text that can be asked about."""
        askable = (text for text in texts if len(text) <= LONGEST_TEXT and text.strip())
        return {text: hashlib.sha256(json.dumps([self.name, text]).encode()).digest() for text in askable}

    def _finished(self, keys: list[bytes]) -> dict[bytes, str | None]:
        return {key: answer for key, answer in self.cache.get(keys).items() if answer or not self.retry}

    def _ask_all(self, client: Client, missing: list[tuple[str, bytes]]) -> dict[bytes, str | None]:
        """The calls that finished. Workers are daemons, unlike an executor's, so Ctrl-C waits for no request."""
        self.cache.prepare_to_write()
        waiting = missing[::-1]
        results: queue.SimpleQueue[dict[bytes, str | None] | Exception] = queue.SimpleQueue()

        def work() -> None:
            while True:
                with self._lock:
                    if not waiting:
                        return
                    text, key = waiting.pop()
                try:
                    results.put(self._ask(client, text, key))
                except Exception as error:  # the caller's thread raises it
                    results.put(error)
                    return

        answers: dict[bytes, str | None] = {}
        progress = Progress(len(missing))
        try:
            for _ in range(min(self.concurrency, len(missing))):
                threading.Thread(target=work, daemon=True).start()
            for done in range(1, len(missing) + 1):
                if isinstance(result := results.get(), Exception):
                    raise result
                answers |= result
                if self.progress:
                    progress.update(done, f"{done:,} of {len(missing):,} LLM calls, {self.tally.tokens:,} tokens")
        finally:
            with self._lock:
                waiting.clear()
        return answers

    def _ask(self, client: Client, text: str, key: bytes) -> dict[bytes, str | None]:
        """The finished call under its key, or nothing if it failed."""
        with self._turn(key):
            if meanwhile := self._finished([key]):  # another thread or process has asked
                self._count("cached" if meanwhile[key] else "refused")
                return meanwhile
            try:
                completion = client.complete(
                    prompt.SYSTEM, prompt.question(text), prompt.SCHEMA, prompt.MAX_TOKENS, examples=prompt.EXAMPLES
                )
            except Unavailable as error:
                self.tally.last_failure = str(error)
                self._count("failed")
                return {}
            answer = prompt.auxiliary_text(text, completion.fields)
            self.cache.put(key, answer)
        self._count("answered" if answer else "refused")
        self._count("tokens", completion.tokens)
        return {key: answer}

    @contextmanager
    def _turn(self, key: bytes) -> Iterator[None]:
        """Across all callers, at most `concurrency` calls are under way, and no two about one text."""
        with self._lock:
            self._lock.wait_for(lambda: key not in self._asking and len(self._asking) < self.concurrency)
            self._asking.add(key)
        try:
            yield
        finally:
            with self._lock:
                self._asking.remove(key)
                self._lock.notify_all()

    def _count(self, what: str, more: int = 1) -> None:
        with self._lock:
            vars(self.tally)[what] += more
