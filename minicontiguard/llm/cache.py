"""The durable cache of an LLM's answers."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from minicontiguard.errors import UserError

LOCK_TIMEOUT = 30.0


class AnswerCache:
    """Finished calls by key, where None stands for a call that gave no answer. Threads and processes may share it.

    Answers paraphrase people's comments, so the file is for its owner's eyes only.
    """

    def __init__(self, path: Path) -> None:
        self.path = path

    def prepare_to_write(self) -> None:
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.path.touch(mode=0o600)  # SQLite gives its journal the same permissions

    def get(self, keys: Iterable[bytes]) -> dict[bytes, str | None]:
        """The calls among these that have finished. It needs no right to write."""
        if not self.path.exists():
            return {}
        with self._open() as database:
            query = "SELECT key, answer FROM answers WHERE key = ?"
            return dict(row for key in keys for row in database.execute(query, (key,)))

    def put(self, key: bytes, answer: str | None) -> None:
        """On disk when this returns. An answer is never replaced, as a model may have been trained on it."""
        with self._open() as database:
            database.execute(
                "INSERT INTO answers VALUES (?, ?) ON CONFLICT (key) DO UPDATE SET answer = coalesce(answer, ?)",
                (key, answer, answer),
            )

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        """A connection costs far less than a call, and one per use leaves nothing to share or to close."""
        try:
            with closing(sqlite3.connect(self.path, LOCK_TIMEOUT)) as database, database:
                database.execute("CREATE TABLE IF NOT EXISTS answers (key BLOB PRIMARY KEY, answer TEXT)")
                yield database
        except sqlite3.Error as error:
            mend = "check its permissions and the free space, or delete it if it is damaged"
            raise UserError(f"cannot use the LLM cache {self.path} ({error}); {mend}") from None
