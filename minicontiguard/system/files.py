"""Where files live, their checksums and locks, and writes that leave the old content or the new, never half of it."""

import hashlib
import json
import os
import shutil
import sys
import tempfile
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from minicontiguard.errors import UserError
from minicontiguard.system.terminal import say


def cache_dir() -> Path:
    """The folder for downloads and other things that can be made again."""
    if chosen := os.environ.get("MINICONTIGUARD_CACHE"):
        return Path(chosen)
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "minicontiguard"


def weights_dir() -> Path:
    """The project's `weights` folder: inside the package when installed, beside it in a checkout."""
    package = Path(__file__).resolve().parents[1]
    return package / "weights" if (package / "weights").is_dir() else package.parent / "weights"


def read_json(path: Path) -> dict[str, Any]:
    """A JSON object that a program wrote."""
    try:
        content = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path} is corrupt ({error}); fetch or copy it again") from None
    if not isinstance(content, dict):
        raise UserError(f"{path} does not hold a JSON object; fetch or copy it again")
    return content


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path to make a file or folder at; it becomes `path` only if the block succeeds.

    A file replaces the file that was there. A folder never replaces a folder that holds anything.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.partial")
    try:
        yield scratch
        for written in [scratch, *scratch.rglob("*")]:
            if written.is_file():
                with written.open("rb+") as file:
                    os.fsync(file.fileno())
        scratch.replace(path)
    except OSError as error:
        if error.filename is None or scratch.name in str(error.filename):
            error.filename = str(path)
        raise
    finally:
        remove(scratch)


def write_atomic(path: Path, content: str | bytes) -> None:
    with atomic(path) as scratch:
        scratch.write_bytes(content.encode() if isinstance(content, str) else content)


def require_new_folder(folder: Path) -> None:
    """Refuse a place where `atomic` could not put a folder, before the work of filling it is done."""
    if folder.resolve() == Path.cwd().resolve():
        raise UserError(f"{folder} is the current folder; name a new one, such as {folder / 'model'}")
    if os.path.lexists(folder) and (folder.is_symlink() or not folder.is_dir() or any(folder.iterdir())):
        raise UserError(f"{folder} already exists; name a new folder")
    nearest = next(parent for parent in folder.absolute().parents if parent.exists())
    try:
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise UserError(f"cannot write to {nearest} ({error.strerror}); name a folder elsewhere") from None


def remove_partial(folder: Path, pattern: str = "*") -> None:
    """Remove what killed writers left of the files or folders with such names. No other writer may be at work."""
    for leftover in folder.glob(f".{pattern}.{'[0-9a-f]' * 8}.partial"):
        remove(leftover)


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    path.unlink(missing_ok=True)


def matches(path: Path, digest: str) -> bool:
    """Whether the file exists and has this digest: a SHA-256 (64 hex digits) or a git blob id (40)."""
    if not path.is_file():
        return False
    start = hashlib.sha256() if len(digest) == 64 else hashlib.sha1(b"blob %d\0" % path.stat().st_size)
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: start).hexdigest() == digest


# One writer at a time, across processes. The system lets go of the lock however its holder ends

if sys.platform == "win32":
    import msvcrt
else:
    import fcntl


@contextmanager
def exclusive(path: Path) -> Iterator[None]:
    """Wait for the sole right to write `path`. The lock file stays, as removing it would let two writers in."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.with_name(f".{path.name}.lock").open("ab") as lock:
        if not _take(lock.fileno()):
            say(f"Waiting for another process that is writing {path}")
            while not _take(lock.fileno()):
                time.sleep(0.1)
        yield


def _take(descriptor: int) -> bool:
    try:
        if sys.platform == "win32":
            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    return True
