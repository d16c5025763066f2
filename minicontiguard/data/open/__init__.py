"""`--data open`: labelled comments and ordinary talk from other platforms, each set as one domain.

`catalogue` lists the sets and `origins` gets their files. `abuse`, `hate`, `talk`, `foreign` and `unseen` say what
each set's labels become, and `leaks` keeps whatever is measured out of training.
"""

import csv
import zlib
from collections.abc import Collection, Sequence
from gzip import BadGzipFile
from pathlib import Path
from zipfile import BadZipFile

from minicontiguard.data.names import choose
from minicontiguard.data.open import leaks
from minicontiguard.data.open.catalogue import SOURCES, OpenSet
from minicontiguard.data.open.rows import Splits
from minicontiguard.data.sources import SPLIT_NAMES
from minicontiguard.errors import UserError
from minicontiguard.records import Dataset, Domain, Example
from minicontiguard.system.files import cache_dir

MALFORMED = (
    LookupError,
    ValueError,
    TypeError,
    AttributeError,
    EOFError,
    BadGzipFile,
    BadZipFile,
    csv.Error,
    zlib.error,
)


def is_laid_out_in(folder: Path) -> bool:
    """Whether the folder holds open sets. A user's own `hatexplain/train.csv` is told from ours by its content."""
    for source in _sources_in(folder):
        home = folder / source.folder
        present = [path for path in source.origin.paths(home) if path.is_file()]
        named_like_any_domain = all(path.stem in SPLIT_NAMES for path in present)
        if not named_like_any_domain or set(present) - set(source.origin.unverified(home)):
            return True
    return False


def _sources_in(folder: Path) -> list[OpenSet]:
    """The sets that a folder holds: a subfolder with the set's name, and in it some of the set's files."""
    return [source for source in SOURCES if any(path.is_file() for path in source.origin.paths(folder / source.folder))]


def read(folder: Path | None, names: Sequence[str] | None, test_only: bool, languages: Collection[str]) -> Dataset:
    """The named sets, or all that are in the `languages`, from a folder or else from their authors.

    For training all of those are read, whichever are named, so that none of their test rows is trained on.
    """
    available = {source.name: source for source in (_sources_in(folder) if folder else SOURCES)}
    understood = [name for name, source in available.items() if source.language in languages]
    chosen = understood if names is None else choose(names, available)
    if not chosen:
        raise UserError(f"{folder} has no set in a language that the model reads; name some with --domains")
    needed = [source for name, source in available.items() if name in chosen or (name in understood and not test_only)]
    sets = read_sets(needed, folder)
    if test_only:
        domains = [Domain(name, [], [], _undisguised(sets[name].test)) for name in chosen]
    else:
        sets = leaks.without_leaks(sets)
        domains = [Domain(name, *map(_undisguised, sets[name])) for name in chosen]
    credits = [f"Data: {available[name].credit}" for name in chosen]
    return Dataset(domains, credits + (_altered_files(needed, folder) if folder else []), together=True)


def read_sets(sources: Sequence[OpenSet], folder: Path | None) -> dict[str, Splits]:
    """Each set as its reader gives it, leaks and all. Without a folder, what the cache lacks is downloaded."""
    sets = {}
    for source in sources:
        home = (folder or cache_dir() / "open") / source.folder
        if folder is None:
            source.origin.fetch(home)
        for path in source.origin.paths(home):
            if not path.is_file():
                raise UserError(f"{path} is missing; add it, or use '--data open' to download the sets")
        try:
            sets[source.name] = source.read(home)
        except MALFORMED as error:
            raise UserError(f"{home} does not hold {source.name} as it is published; copy it again") from error
    return sets


def _undisguised(examples: list[Example]) -> list[Example]:
    """Each text is its own original, which lets the restorer learn its words."""
    return [Example(e.text, e.label, e.text, e.fine, e.hate_only, e.spans) for e in examples]


def _altered_files(sources: Sequence[OpenSet], folder: Path) -> list[str]:
    return [
        f"{source.folder}/{path.name} is not the published file, so it may share rows with the benchmarks."
        for source in sources
        for path in source.origin.unverified(folder / source.folder)
    ]
