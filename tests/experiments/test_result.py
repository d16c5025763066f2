import json
from statistics import fmean
from xml.etree import ElementTree

import pytest

from minicontiguard.experiments.result import Figure, Result, ResultTable, published


@pytest.mark.parametrize("chart", ["lines", "bars", "heat"])
def test_the_three_files_agree_and_names_stay_text(chart, tmp_path):
    name = "<script>|[a](b)\x1b"
    rows = {name: [Figure(71.26, interval=(70, 72.5)), Figure(80)], "absent": ["not run"]}
    Result("x", "Title", [name], [ResultTable(name, ["first", name], rows, name, chart)], []).write(tmp_path)

    assert json.loads((tmp_path / "x.json").read_text())["tables"][0]["rows"] == {
        name: {"first": {"value": 71.26, "interval": [70, 72.5]}, name: 80},
        "absent": {"first": "not run", name: None},
    }
    markdown = (tmp_path / "x.md").read_text()
    assert r"| \<script>\|\[a](b)\\x1b | 71.3 (70.0 to 72.5) |" in markdown and "\x1b" not in markdown
    assert markdown.count("<") == markdown.count(r"\<")
    elements = list(ElementTree.parse(tmp_path / "x.svg").iter())
    assert r"<script>|[a](b)\x1b" in [element.text for element in elements]
    assert not any(element.tag.endswith("script") for element in elements)


@pytest.mark.parametrize("name", ["detectors", "cross-pattern", "orders"])
def test_the_papers_rows_give_the_means_that_they_print(name):
    table = published(name)
    mean = table.columns.index("mean")
    assert table.title.startswith("Their figures")
    for row in table.rows.values():
        assert fmean(figure.value for figure in row[:mean]) == pytest.approx(row[mean].value, abs=0.02)
