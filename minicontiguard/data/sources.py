"""A user's own data: a folder of domains, or one labelled file."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from minicontiguard.data import dynescape
from minicontiguard.data.examples import labelled_rows
from minicontiguard.data.names import choose
from minicontiguard.data.splits import NO_HISTORY, SHARES, History, assign, between_splits
from minicontiguard.data.tables import DEFAULTS, SUFFIXES, Row, TableOptions, excerpt
from minicontiguard.errors import UserError
from minicontiguard.records import SPLITS, Dataset, Domain, Example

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
    """Read DOMAIN/balanced_split_v1/SPLIT.json or DOMAIN/SPLIT.EXT. A folder of SPLIT.EXT files is one domain.

    The splits are obeyed as they are, and the notes count the rows that repeat a comment of an earlier split.
    """
    title = folder.resolve().name
    children = [child for child in folder.iterdir() if child.is_dir() and not child.name.startswith(".")]
    children.sort(key=lambda child: (child.name.lower(), child.name))
    homes = {child.name: child for child in children if _split_files(child) and child.name != dynescape.SUBFOLDER}
    if not homes and not _split_files(folder):
        raise UserError(f"{folder} holds no domains; lay it out as DOMAIN/train.csv, valid.csv and test.csv")
    homes = homes or {title: folder}
    files = {name: _split_files(homes[name]) for name in choose(names, homes)}
    wanted = ["test"] if test_only else SPLITS
    told: list[str] = []
    parts: Parts = {
        name: {split: _read_split(split, paths, options, told) for split, paths in own.items() if split in wanted}
        for name, own in files.items()
    }
    read = [paths[0] for own in files.values() for split, paths in own.items() if split in wanted]
    notes = [f"Data: the folder {title}, split as its files are.", *dict.fromkeys(told)]
    notes += _folder_overlap(files, parts, options)
    notes += dynescape.provenance(read)
    return _dataset(parts, notes + _fill_validation(parts))


def _read_split(split: str, paths: list[Path], options: TableOptions, told: list[str]) -> list[Example]:
    if len(paths) > 1:
        raise UserError(f"{paths[0]} and {paths[1].name} are both the {split} split; keep one")
    return [example for _, example in labelled_rows(paths[0], options, tell=told.append)]


def _folder_overlap(files: dict[str, dict[str, list[Path]]], parts: Parts, options: TableOptions) -> list[str]:
    """Testing reads the other splits for this count alone, so a fault in them does not stop it."""
    rows = []
    for name, own in files.items():
        for split, paths in own.items():
            try:
                examples = parts[name].get(split) or _read_split(split, paths, options, told=[])
            except UserError as error:
                return [f"The splits were not checked for overlap: {error}."]
            rows += [(split, example) for example in examples]
    return between_splits(rows)


def _split_files(home: Path) -> dict[str, list[Path]]:
    if (home / dynescape.SUBFOLDER).is_dir():
        home /= dynescape.SUBFOLDER
    files = defaultdict(list)
    for path in sorted(home.iterdir()):
        if path.stem.lower() in SPLIT_NAMES and path.suffix.lower() in SUFFIXES:
            files[SPLIT_NAMES[path.stem.lower()]].append(path)
    return files


def read_file(
    path: Path,
    names: Sequence[str] | None,
    test_only: bool,
    options: TableOptions = DEFAULTS,
    history: History = NO_HISTORY,
) -> Dataset:
    """Read one table. Without a `domain` column it is one domain, named after the file."""
    told: list[str] = []
    table = labelled_rows(path, options, tell=told.append)
    has_domains = any(row.get("domain") is not None for row, _ in table)
    has_splits = any(row.get("split") is not None for row, _ in table)
    spellings: dict[str, str] = {}  # "Spam" and "spam" are one domain
    rows = []
    for row, example in table:
        domain = _domain(row) if has_domains else path.stem
        rows.append((spellings.setdefault(domain.lower(), domain), example))
    chosen = choose(names, list(spellings.values()))

    if has_splits:
        splits = [_split(row) for row, _ in table]
        repeats = between_splits(zip(splits, (example for _, example in rows), strict=True))
        notes = [f"Data: {path.name}, split by its 'split' column.", *told, *repeats]
    elif test_only:
        splits, notes = _unseen_as_test(path.name, rows, chosen, history)
        notes += told
    else:
        splits = assign(rows)  # over the whole file, so that the choice of domains changes nothing
        how = "split 6:1:3 within each domain and label, with no comment in two splits"
        notes = [f"Data: {path.name}, {how}.", *told]

    parts: Parts = {domain: defaultdict(list) for domain in spellings.values()}
    for (domain, example), split in zip(rows, splits, strict=True):
        if split == "test" or not test_only:
            parts[domain][split].append(example)
    if has_splits:
        notes += _fill_validation(parts)
    return _dataset({name: parts[name] for name in chosen}, notes)


def _unseen_as_test(
    name: str, rows: Sequence[tuple[str, Example]], chosen: Sequence[str], history: History
) -> tuple[list[str], list[str]]:
    """The split of each row of a file that has none, and the notes that say which are tested on."""
    splits = ["train" if seen else "test" for seen in history.seen(rows)]
    counts = Counter(split for (domain, _), split in zip(rows, splits, strict=True) if domain in chosen)
    if not counts["test"]:
        raise UserError(f"the model learnt from every row of {name}; measure it on other rows, or add --all-rows")
    if counts["train"]:
        left_out = f"without the {counts['train']:,} that the model was trained or validated on"
        return splits, [f"Data: {counts['test']:,} rows of {name}, {left_out}. --all-rows counts those too."]
    notes = [f"Data: every row of {name}, as it has no 'split' column."]
    if namesakes := [domain for domain in chosen if domain in history.domains]:
        notes.append(
            f"The model has learnt data that was also named {', '.join(namesakes)}, but is not known to be this. "
            "Any rows that the two share flatter the figures."
        )
    return splits, notes


def _domain(row: Row) -> str:
    if domain := (row.get("domain") or "").strip():
        return domain
    raise row.error("the domain is blank; name one in every row, or in none by removing the column")


def _split(row: Row) -> str:
    cell = row.get("split") or ""
    if split := SPLIT_NAMES.get(cell.strip().lower()):
        return split
    raise row.error(f"the split is {excerpt(cell)}; use train, valid or test")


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
