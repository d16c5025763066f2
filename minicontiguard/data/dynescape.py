"""DynEscape, the papers' benchmark: fetching it from its authors, and telling a true copy from another."""

import json
from collections.abc import Sequence
from pathlib import Path

from minicontiguard.data.examples import read_examples
from minicontiguard.data.names import choose
from minicontiguard.records import DOMAINS, SPLITS, Dataset, Domain, Example
from minicontiguard.system.files import cache_dir, matches

COMMIT = "57495ba2579646d928a3b2b22aaa3919de33d3f9"
URL = f"https://raw.githubusercontent.com/khk-abc/Dynamic-Escape/{COMMIT}/DynEscape"
SUBFOLDER = "balanced_split_v1"
CREDIT = f"DynEscape by Kang et al. (github.com/khk-abc/Dynamic-Escape at {COMMIT[:8]}), labelled by Jigsaw's raters"


def blob_ids() -> dict[str, dict[str, str]]:
    """The git blob id of each published file, by domain and split."""
    return json.loads(Path(__file__).with_suffix(".json").read_bytes())


def read(names: Sequence[str] | None, test_only: bool) -> Dataset:
    """Download the files that are needed and not yet in the cache, and read them."""
    domains = [
        Domain(name, *([] if test_only and split != "test" else _examples(name, split) for split in SPLITS))
        for name in choose(names, DOMAINS)
    ]
    return Dataset(domains, [f"Data: {CREDIT}, with its published splits."])


def _examples(domain: str, split: str) -> list[Example]:
    file = f"{domain}/{SUBFOLDER}/{split}.json"
    path, blob_id = cache_dir() / "dynescape" / file, blob_ids()[domain][split]
    if not matches(path, blob_id):
        from minicontiguard.system.downloads import download  # only a download pays for importing requests

        download(f"{URL}/{file}", path, blob_id)
    return read_examples(path)


def provenance(paths: Sequence[Path]) -> list[str]:
    """Notes on whether the files that are named like DynEscape's are the published ones."""
    ids = blob_ids()
    published = {(name, SUBFOLDER, f"{split}.json"): ids[name][split] for name in ids for split in ids[name]}
    alike = {path.absolute().parts[-3:]: path for path in paths}
    same = {"/".join(name): matches(path, published[name]) for name, path in alike.items() if name in published}
    if not same:
        return []
    if not any(same.values()) and len(same) > len(SPLITS):
        return ["The folder is laid out like DynEscape, but none of the files read is the published one."]
    different = [f"{name} is not the file that DynEscape publishes." for name in same if not same[name]]
    if any(same.values()):
        return [*different, f"The {'other ' if different else ''}files named like DynEscape's are those of {CREDIT}."]
    return different
