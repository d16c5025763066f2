"""The model being served, which follows the folder and the lists of terms that it came from."""

import logging
import os
import threading
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import chain
from pathlib import Path

from minicontiguard.detector import Detector
from minicontiguard.system.terminal import printable
from minicontiguard.terms import TermFiles, Terms

POLL_INTERVAL = 0.2  # seconds between looks at the files

log = logging.getLogger(__package__)

States = set[tuple[int, ...]]


class CurrentModel:
    """A thread watches the files and loads what appears there. The old model answers in the meantime.

    The folder and the lists are taken up apart, so that a fault in one does not hold back a change to the other.
    """

    def __init__(
        self,
        path: str | os.PathLike[str] | None,
        threshold: float | None,
        terms: Terms | TermFiles | None,
        allow_swearing: bool,
    ) -> None:
        self.loading = False
        self._path = None if path is None else Path(path)
        self._threshold, self._allow_swearing = threshold, allow_swearing
        self._term_files = terms if isinstance(terms, TermFiles) else TermFiles()
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._watched_in: int | None = None  # the id of the process that has a watching thread
        self._bad_model = self._bad_terms = False
        self._model_seen, self._terms_seen = self._model_states(), states_of(self._term_files.paths)
        self._terms = terms.read() if isinstance(terms, TermFiles) else terms
        self._detector = self._load()

    @property
    def stale(self) -> bool:
        """Whether the folder or a list holds something that would not load."""
        return self._bad_model or self._bad_terms

    def get(self) -> Detector:
        """A request keeps what it gets to its end, so that no reply mixes two models."""
        if (self._path or self._term_files.paths) and self._watched_in != os.getpid():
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
        if self._closed.is_set():
            return
        if (states := states_of(self._term_files.paths)) != self._terms_seen:
            self._terms_seen = states
            self._bad_terms = not self._take_up(self._with_new_terms, "the old terms")
        if (states := self._model_states()) != self._model_seen:
            self._model_seen = states
            self._bad_model = not self._take_up(self._load, f"model {self._detector.id}")

    def _take_up(self, load: Callable[[], Detector], kept_otherwise: str) -> bool:
        self.loading = True
        try:
            self._detector = load()
        except Exception as error:  # whatever is wrong with the new files, the old detector still works
            log.warning("Keeping %s: %s", kept_otherwise, printable(str(error)))
            return False
        finally:
            self.loading = False
        return True

    def _model_states(self) -> States:
        if self._path is None:
            return set()
        return states_of(chain(self._path.glob("*"), self._path.glob("model/*")))

    def _load(self) -> Detector:
        folder = self._path and os.path.realpath(self._path)  # once, as a link may move while the files are read
        detector = Detector.load(
            folder, threshold=self._threshold, terms=self._terms, allow_swearing=self._allow_swearing
        )
        detector.score(["Is this model sound?"])  # raises if the score is not a number
        log.info("Serving model %s", detector.id)
        return detector

    def _with_new_terms(self) -> Detector:
        """From the model in memory, as its folder may be damaged by now."""
        terms, old = self._term_files.read(), self._detector
        reader = Detector.of(old.loaded_from(), old.own_thresholds, terms).reader
        self._terms = terms
        log.info("Serving new terms")
        return replace(old, reader=reader)


def states_of(paths: Iterable[Path]) -> States:
    """Something that changes whenever one of these files does."""
    try:
        files = [path.stat() for path in paths if path.is_file()]
    except OSError:  # it is being replaced at this moment
        return set()
    return {(file.st_ino, file.st_size, file.st_mtime_ns, file.st_ctime_ns) for file in files}
