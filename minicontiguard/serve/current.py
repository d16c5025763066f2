"""The model being served, which follows the folder that it came from."""

import logging
import os
import threading
from pathlib import Path

from minicontiguard.detector import Detector
from minicontiguard.serve.background import frequent_thread_switches
from minicontiguard.system.terminal import printable
from minicontiguard.terms import Terms

POLL_INTERVAL = 0.2  # seconds between looks at the folder

log = logging.getLogger(__package__)


class CurrentModel:
    """A thread watches the folder and loads what appears there. The old model answers in the meantime."""

    def __init__(self, path: str | os.PathLike[str] | None, threshold: float | None, terms: Terms | None) -> None:
        self.stale = False  # whether the folder holds something that would not load
        self.loading = False
        self._path = None if path is None else Path(path)
        self._threshold, self._terms = threshold, terms
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._watched_in: int | None = None  # the id of the process that has a watching thread
        self._seen = self._file_states()
        self._detector = self._load()

    def get(self) -> Detector:
        """A request keeps what it gets to its end, so that no reply mixes two models."""
        if self._path and self._watched_in != os.getpid():
            self.watch()
        return self._detector

    def watch(self) -> None:
        """Threads do not survive a fork, so each process starts its own. One that was forked late catches up first."""
        with self._lock:
            if self._watched_in != os.getpid():
                self._refresh()
                threading.Thread(target=self._poll, daemon=True).start()
                self._watched_in = os.getpid()

    def close(self) -> None:
        """Wait for a load that is under way: torch aborts if the interpreter exits beneath it."""
        with self._lock:
            self._closed.set()

    def _poll(self) -> None:
        while not self._closed.wait(POLL_INTERVAL):
            with self._lock:
                self._refresh()

    def _refresh(self) -> None:
        states = self._file_states()
        if states == self._seen or self._closed.is_set():
            return
        self._seen = states
        self.loading = True
        try:
            with frequent_thread_switches():
                self._detector = self._load()
            self.stale = False
        except Exception as error:  # whatever is wrong with the new model, the old one still works
            self.stale = True
            log.warning("Keeping model %s: %s", self._detector.id, printable(str(error)))
        self.loading = False

    def _file_states(self) -> set[tuple[int, ...]]:
        """Something that changes whenever a file of the model does."""
        if self._path is None:
            return set()
        try:
            files = [file.stat() for pattern in ("*", "model/*") for file in self._path.glob(pattern) if file.is_file()]
        except OSError:  # it is being replaced at this moment
            return set()
        return {(file.st_ino, file.st_size, file.st_mtime_ns, file.st_ctime_ns) for file in files}

    def _load(self) -> Detector:
        folder = self._path and os.path.realpath(self._path)  # once, as a link may move while the files are read
        detector = Detector.load(folder, threshold=self._threshold, terms=self._terms)
        detector.score(["Is this model sound?"])  # raises if the score is not a number
        log.info("Serving model %s", detector.id)
        return detector
