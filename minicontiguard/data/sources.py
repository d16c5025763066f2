"""A user's own data: a folder of domains, or one labelled file."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from minicontiguard.data import dynescape
from minicontiguard.data.examples import labelled_rows, read_examples
from minicontiguard.data.names import choose
from minicontiguard.data.records import SPLITS, Dataset, Domain, Example
from minicontiguard.data.splits import SHARES, assign, fingerprints
from minicontiguard.data.tables import DEFAULTS, SUFFIXES, Row, TableOptions, excerpt
from minicontiguard.errors import UserError

SPLIT_NAMES = {split: split for split in SPLITS} | {
    "training": "train",
    "val": "valid",
    "validation": "valid",
    "dev": "valid",
    "testing": "test",
}

Parts = dict[str, dict[str, list[Example]]]  # examples by domain, then by split


def read_folder(
    folder: Path, names: Sequence[str] | None, test_only: bool, options: TableOptions = DEFAULTS
) -> Dataset:
    """Read DOMAIN/balanced_split_v1/SPLIT.json or DOMAIN/SPLIT.EXT. A folder of SPLIT.EXT files is one domain."""
    title = folder.resolve().name
    children = [child for child in folder.iterdir() if child.is_dir() and not child.name.startswith(".")]
    children.sort(key=lambda child: (child.name.lower(), child.name))
    homes = {child.name: child for child in children if _split_files(child) and child.name != dynescape.SUBFOLDER}
    if not homes and not _split_files(folder):
        raise UserError(f"{folder} holds no domains; lay it out as DOMAIN/train.csv, valid.csv and test.csv")
    homes = homes or {title: folder}
    parts: Parts = {}
    read: list[Path] = []
    for name in choose(names, homes):
        parts[name] = {}
        for split, paths in _split_files(homes[name]).items():
            if test_only and split != "test":
                continue
            if len(paths) > 1:
                raise UserError(f"{paths[0]} and {paths[1].name} are both the {split} split; keep one")
            parts[name][split] = read_examples(paths[0], options)
            read += paths
    notes = [f"Data: the folder {title}, split as its files are.", *dynescape.provenance(read)]
    return _dataset(parts, notes + _fill_validation(parts))


def _split_files(home: Path) -> dict[str, list[Path]]:
    if (home / dynescape.SUBFOLDER).is_dir():
        home /= dynescape.SUBFOLDER
    files = defaultdict(list)
    for path in sorted(home.iterdir()):
        if path.stem.lower() in SPLIT_NAMES and path.suffix.lower() in SUFFIXES:
            files[SPLIT_NAMES[path.stem.lower()]].append(path)
    return files


def read_file(path: Path, names: Sequence[str] | None, test_only: bool, options: TableOptions = DEFAULTS) -> Dataset:
    """Read one table. Without a `domain` column it is one domain, named after the file."""
    table = labelled_rows(path, options)
    has_domains, has_splits = (any(column in row.cells for row, _ in table) for column in ("domain", "split"))
    spellings: dict[str, str] = {}  # "Spam" and "spam" are one domain
    rows = []
    for row, example in table:
        domain = _domain(row) if has_domains else path.stem
        rows.append((spellings.setdefault(domain.lower(), domain), example))

    if has_splits:
        splits = [_split(row) for row, _ in table]
        notes = [f"Data: {path.name}, split by its 'split' column.", *_leaks(rows, splits)]
    elif test_only:
        splits = ["test"] * len(rows)
        notes = [f"Data: every row of {path.name}, as it has no 'split' column, even rows that a model was trained on."]
    else:
        splits = assign(rows)  # over the whole file, so that the choice of domains changes nothing
        notes = [f"Data: {path.name}, split 6:1:3 within each domain and label, with no comment in two splits."]

    parts: Parts = {domain: defaultdict(list) for domain in spellings.values()}
    for (domain, example), split in zip(rows, splits, strict=True):
        if split == "test" or not test_only:
            parts[domain][split].append(example)
    notes += _fill_validation(parts) if has_splits else []
    return _dataset({name: parts[name] for name in choose(names, parts)}, notes)


def _domain(row: Row) -> str:
    if domain := (row.get("domain") or "").strip():
        return domain
    raise row.error("the domain is blank; name one in every row, or in none by removing the column")


def _split(row: Row) -> str:
    cell = row.get("split") or ""
    if split := SPLIT_NAMES.get(cell.strip().lower()):
        return split
    raise row.error(f"the split is {excerpt(cell)}; use train, valid or test")


def _leaks(rows: list[tuple[str, Example]], splits: list[str]) -> list[str]:
    """The user's splits stand, but a figure measured on training comments should say so."""
    keyed = [(split, fingerprints(example)) for (_, example), split in zip(rows, splits, strict=True)]
    trained = {key for split, keys in keyed if split == "train" for key in keys}
    leaked = sum(split == "test" and not trained.isdisjoint(keys) for split, keys in keyed)
    return [f"Test rows that repeat a training comment, which flatters the test figures: {leaked}."] if leaked else []


def _fill_validation(parts: Parts) -> list[str]:
    """Early stopping needs a validation split, so a domain that has none gives up a seventh of its training split."""
    lacking = [name for name, splits in parts.items() if splits.get("train") and not splits.get("valid")]
    rows = [(name, example) for name in lacking for example in parts[name]["train"]]
    for name in lacking:
        parts[name].update(train=[], valid=[])
    shares = {split: SHARES[split] for split in ("train", "valid")}
    for (name, example), split in zip(rows, assign(rows, shares), strict=True):
        parts[name][split].append(example)
    return [f"A seventh of the training split became the validation split in: {', '.join(lacking)}."] if lacking else []


def _dataset(parts: Parts, notes: list[str]) -> Dataset:
    domains = [Domain(name, *(splits.get(split, []) for split in SPLITS)) for name, splits in parts.items()]
    return Dataset(domains, notes)
