"""The table of sources, which drives the download, the reading and the credits.

To add a set, in any language, write its reader, pin its files in `pins.json` and give it a line here.
"""

import gzip
import hashlib
import json
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path, PurePosixPath

from minicontiguard.data.open import readers
from minicontiguard.data.open.rows import Splits
from minicontiguard.errors import UserError
from minicontiguard.system.files import matches, write_atomic

GITHUB = "https://raw.githubusercontent.com"
PYPI = "https://pypi.org"


# Where a set's files come from, pinned by checksum in `pins.json`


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


# The table


@dataclass(frozen=True)
class OpenSet:
    read: Callable[[Path], Splits]  # named after the set, and given the set's folder
    authors: str
    licence: str
    copy: bool = False  # the pinned files are a third party's copy of the authors' data
    hearsay: bool = False  # third parties report the licence; it was not seen from the authors
    language: str = "en"
    shared_folder: str | None = None  # of the sets that were published in one file

    @property
    def name(self) -> str:
        return self.read.__name__

    @property
    def folder(self) -> str:
        return self.shared_folder or self.name

    @property
    def origin(self) -> Repository | Wheel:
        return origins()[self.folder]

    @property
    def credit(self) -> str:
        origin = f"a third party's copy, {self.origin}" if self.copy else self.origin
        licence = f"{self.licence}, as third parties report" if self.hearsay else self.licence
        return f"{self.name} by {self.authors} ({origin}; licence: {licence})."


# Of a comment that several sets hold, the first set keeps it, so those whose labels say most come first.
SOURCES = (
    OpenSet(readers.toxic_spans, "Pavlopoulos et al.", "CC0"),
    OpenSet(readers.paradetox, "Logacheva et al.", "CC0"),
    OpenSet(readers.cad, "Vidgen et al.", "CC BY 4.0", copy=True, hearsay=True),
    OpenSet(readers.sbic, "Sap et al.", "CC BY 4.0", copy=True),
    OpenSet(readers.convabuse, "Cercas Curry et al.", "CC BY 4.0"),
    OpenSet(readers.github_incivility, "Ehsani et al.", "MIT"),
    OpenSet(readers.wiki_context_toxicity, "Pavlopoulos et al.", "Apache-2.0, and CC BY-SA for the text"),
    OpenSet(readers.hatexplain, "Mathew et al.", "MIT", copy=True),
    OpenSet(readers.dynahate, "Vidgen et al.", "CC BY 4.0", copy=True, hearsay=True),
    OpenSet(readers.measuring_hate_speech, "Kennedy et al.", "CC BY 4.0", copy=True, hearsay=True),
    OpenSet(readers.edos, "Kirk et al.", "CC0"),
    OpenSet(readers.hatemoji_build, "Kirk et al.", "CC BY 4.0"),
    OpenSet(readers.goemotions, "Demszky et al.", "Apache-2.0", copy=True),
    OpenSet(readers.chitchat, "Myers et al.", "MIT"),
    OpenSet(readers.ubuntu_irc, "Kummerfeld et al.", "CC BY 4.0"),
    OpenSet(readers.germeval2018, "Wiegand et al.", "CC BY 4.0", language="de"),
    OpenSet(readers.gahd, "Goldzycher et al.", "CC BY 4.0", language="de"),
    OpenSet(readers.mlma_french, "Ousidhoum et al.", "MIT", language="fr", shared_folder="mlma"),
    OpenSet(readers.mlma_arabic, "Ousidhoum et al.", "MIT", language="ar", shared_folder="mlma"),
    OpenSet(readers.cold, "Deng et al.", "Apache-2.0", language="zh"),
    OpenSet(readers.conda, "Weld et al.", "none stated"),
    OpenSet(readers.ruddit, "Hada et al.", "MIT for the scores, none for the text", copy=True),
    OpenSet(readers.xstest, "Röttger et al.", "CC BY 4.0"),
)
