"""The two kinds of checksum that git hosts publish for a file."""

import hashlib
from pathlib import Path


def matches(path: Path, digest: str) -> bool:
    """Whether the file exists and has this digest: a SHA-256 (64 hex digits) or a git blob id (40)."""
    if not path.is_file():
        return False
    start = hashlib.sha256() if len(digest) == 64 else hashlib.sha1(b"blob %d\0" % path.stat().st_size)
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: start).hexdigest() == digest
