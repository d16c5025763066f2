"""Imports run one way."""

import re
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "minicontiguard"


def imported_by(part):
    """The other packages and top-level modules, even those that it imports inside a function."""
    files = [PACKAGE / f"{part}.py"] if (PACKAGE / f"{part}.py").exists() else (PACKAGE / part).rglob("*.py")
    return {name for file in files for name in re.findall(r"from minicontiguard\.(\w+)", file.read_text())} - {part}


@pytest.mark.parametrize(
    ("part", "allowed"),
    [
        ("system", set()),
        ("network", {"system", "kernels"}),
        ("restore", {"system", "network"}),
        ("folder", {"system", "network", "restore"}),
        ("methods", {"config", "network", "kernels"}),
    ],
)
def test_the_lower_layers_import_only_what_lies_beneath_them(part, allowed):
    assert imported_by(part) - {"assessment", "errors", "records", "scripts"} <= allowed


def test_no_parts_import_each_other():
    parts = [path.stem for path in PACKAGE.glob("[a-z]*")]
    order = list(TopologicalSorter({part: imported_by(part) for part in parts}).static_order())
    assert order.index("network") < order.index("train") < order.index("cli")
