"""Where a set's files come from, pinned by checksum in `pins.json`: a commit on GitHub, or a wheel on PyPI."""

import gzip
import hashlib
import json
import zipfile
import zlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path, PurePosixPath

from minicontiguard.errors import UserError
from minicontiguard.system.digests import matches
from minicontiguard.system.files import write_atomic

GITHUB = "https://raw.githubusercontent.com"
PYPI = "https://pypi.org"


@dataclass(frozen=True)
class Repository:
    repository: str
    commit: str
    files: dict[str, str]  # the git blob id of each path in the repository

    def __str__(self) -> str:
        return f"github.com/{self.repository} at {self.commit[:8]}"

    def paths(self, home: Path) -> list[Path]:
        return [home / PurePosixPath(file).name for file in self.files]

    def unverified(self, home: Path) -> list[Path]:
        """The files that are missing, or differ from the published ones."""
        pinned = zip(self.paths(home), self.files.values(), strict=True)
        return [path for path, blob_id in pinned if not matches(path, blob_id)]

    def fetch(self, home: Path) -> None:
        for path, (file, blob_id) in zip(self.paths(home), self.files.items(), strict=True):
            if not matches(path, blob_id):
                from minicontiguard.system.downloads import download  # only a download pays for importing requests

                download(f"{GITHUB}/{self.repository}/{self.commit}/{file}", path, blob_id)


@dataclass(frozen=True)
class Wheel:
    """One file inside a wheel, which we keep gzipped. The wheel is never installed."""

    project: str
    version: str
    wheel: str  # its SHA-256
    member: str
    content: str  # the member's SHA-256

    def __str__(self) -> str:
        return f"{self.project} {self.version} on PyPI"

    def paths(self, home: Path) -> list[Path]:
        return [home / f"{PurePosixPath(self.member).name}.gz"]

    def unverified(self, home: Path) -> list[Path]:
        [path] = self.paths(home)
        try:
            with gzip.open(path) as file:
                digest = hashlib.file_digest(file, "sha256").hexdigest()
        except (OSError, EOFError, zlib.error):
            return [path]
        return [] if digest == self.content else [path]

    def fetch(self, home: Path) -> None:
        for path in self.unverified(home):
            with zipfile.ZipFile(self._download(home)) as archive:
                write_atomic(path, gzip.compress(archive.read(self.member), compresslevel=1))

    def _download(self, home: Path) -> Path:
        from minicontiguard.system.downloads import DEFAULT_TIMEOUT, download, request, require_success

        release = f"{PYPI}/pypi/{self.project}/{self.version}/json"
        with request("GET", release, {}, DEFAULT_TIMEOUT) as reply:
            require_success(reply, release)
            try:
                url = next(file["url"] for file in reply.json()["urls"] if file["digests"]["sha256"] == self.wheel)
            except (StopIteration, KeyError, TypeError, ValueError, OSError):
                raise UserError(f"{release} does not list the pinned wheel; try again, or name a folder") from None
        path = home / f"{self.project}.whl"
        download(url, path, self.wheel)
        return path


@cache
def origins() -> dict[str, Repository | Wheel]:
    pins = json.loads(Path(__file__).with_name("pins.json").read_bytes())
    return {name: Wheel(**pin) if "wheel" in pin else Repository(**pin) for name, pin in pins.items()}
