"""The model being served, which follows the folder that it came from."""

import logging
import os
import threading
from pathlib import Path

from minicontiguard.detector import Detector
from minicontiguard.errors import UserError
from minicontiguard.system.terminal import printable

log = logging.getLogger(__package__)


class CurrentModel:
    """Every request looks at the folder. So all workers change over together, with no signal or thread to arrange."""

    def __init__(self, path: str | os.PathLike[str] | None) -> None:
        self.stale = False  # whether the folder holds something that would not load
        self._path = None if path is None else Path(path)
        self._lock = threading.Lock()
        self._seen = self._look()
        self._detector = self._load()

    def get(self) -> Detector:
        """A request keeps what it gets to its end, so that no reply mixes two models."""
        with self._lock:
            if (seen := self._look()) != self._seen:
                self._seen = seen
                try:
                    self._detector, self.stale = self._load(), False
                except Exception as error:  # whatever is wrong with the new model, the old one still works
                    self.stale = True
                    log.warning("Keeping model %s: %s", self._detector.id, printable(str(error)))
            return self._detector

    def _look(self) -> set[tuple[int, ...]]:
        """Something that changes whenever a file of the model does."""
        if self._path is None:
            return set()
        try:
            files = [file.stat() for pattern in ("*", "model/*") for file in self._path.glob(pattern) if file.is_file()]
        except OSError:  # it is being replaced at this moment
            return set()
        return {(file.st_ino, file.st_size, file.st_mtime_ns, file.st_ctime_ns) for file in files}

    def _load(self) -> Detector:
        # A link is followed once, as it may move while the files are read.
        detector = Detector.load(self._path and os.path.realpath(self._path))
        if not 0 <= detector.score(["Is this model sound?"])[0] <= 1:
            raise UserError(f"{self._path} gives scores that are not probabilities; copy it again")
        log.info("Serving model %s", detector.id)
        return detector
