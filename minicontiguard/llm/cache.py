"""The durable cache of an LLM's answers.

An answer belongs to a model's name, a prompt, a text and an endpoint. The texts are stored only as digests.
"""

import hashlib
import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from minicontiguard.errors import UserError

LOCK_TIMEOUT = 30.0
UNKNOWN = ""  # the endpoint of the rows in `answers`, a table from before endpoints were recorded

CREATE = "CREATE TABLE IF NOT EXISTS replies (key BLOB, endpoint TEXT, answer TEXT, PRIMARY KEY (key, endpoint))"
INSERT = """INSERT INTO replies VALUES (?, ?, ?) ON CONFLICT (key, endpoint)
DO UPDATE SET answer = coalesce(answer, excluded.answer)"""
SELECT = {  # by table, with the oldest rows first
    "answers": f"SELECT '{UNKNOWN}', answer FROM answers WHERE key = ?",
    "replies": "SELECT endpoint, answer FROM replies WHERE key = ? ORDER BY rowid",
}


class CacheRow(NamedTuple):
    endpoint: str
    answer: str | None  # None for a refusal


def cache_key(*parts: str | int) -> bytes:
    """A digest of all that decides an answer but the endpoint: the model, the prompt and the text."""
    return hashlib.sha256(json.dumps(parts).encode()).digest()


class AnswerCache:
    """Answers and refusals by key and endpoint. Threads and processes may share it.

    Answers paraphrase people's comments, so the file is for its owner's eyes only.
    """

    def __init__(self, path: Path) -> None:
        self.path = path

    def prepare_to_write(self) -> None:
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.path.touch(mode=0o600)  # SQLite gives its journal the same permissions
        with self._open() as database:
            database.execute(CREATE)

    def get(self, keys: Iterable[bytes], endpoint: str | None = None) -> dict[bytes, str | None]:
        """The answer, or None for a refusal, under each of these keys that has one. It needs no right to write.

        With an endpoint, that is its own. Without, it is the oldest answer from any, so that it does not change when
        another endpoint is asked later.
        """
        found = {}
        for key, rows in self._rows(keys):
            if endpoint is not None:
                rows = [row for row in rows if _stands_for(row, endpoint)]
            if rows:
                found[key] = next((row.answer for row in rows if row.answer), None)
        return found

    def endpoints_that_answered(self, keys: Iterable[bytes]) -> int:
        answered = {row.endpoint for _, rows in self._rows(keys) for row in rows if row.answer}
        return len(answered - {UNKNOWN})

    def put(self, key: bytes, answer: str | None, endpoint: str) -> None:
        """On disk when this returns. An answer is never replaced, as a model may have been trained on it."""
        with self._open() as database:
            database.execute(INSERT, (key, endpoint, answer))

    def _rows(self, keys: Iterable[bytes]) -> Iterator[tuple[bytes, list[CacheRow]]]:
        if not self.path.exists():
            return
        with self._open() as database:
            tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
            queries = [query for table, query in SELECT.items() if table in tables]
            for key in keys:
                yield key, [CacheRow(*row) for query in queries for row in database.execute(query, (key,))]

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        """A connection costs far less than a call, and one per use leaves nothing to share or to close."""
        try:
            with closing(sqlite3.connect(self.path, LOCK_TIMEOUT)) as database, database:
                yield database
        except sqlite3.Error as error:
            mend = "check its permissions and the free space, or delete it if it is damaged"
            raise UserError(f"cannot use the LLM cache {self.path} ({error}); {mend}") from None


def _stands_for(row: CacheRow, endpoint: str) -> bool:
    """An answer of unknown origin was paid for and may have been trained on, so it serves every endpoint.

    A refusal of unknown origin serves none: unreadable and cut-off replies were then stored as refusals too.
    """
    if row.endpoint == UNKNOWN:
        return row.answer is not None
    return row.endpoint == endpoint
