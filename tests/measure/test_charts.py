import re
from xml.etree import ElementTree

import pytest

from minicontiguard.measure import charts


def drawn(chart):
    """The elements, and where the axis puts each percentage."""
    elements = list(ElementTree.fromstring(charts.picture({"title": chart})).iter())
    return elements, {element.text: element for element in elements if element.text}


def test_a_bar_and_its_whisker_end_at_their_ticks():
    elements, ticks = drawn(charts.bars(["accuracy"], {"row": [(70, 60, 90)]}))
    bar, whisker = (element.get("d") for element in elements[-3:-1])
    start, length = map(float, re.fullmatch(r"M(\S+) \S+h(\S+)", bar).groups())
    ends = [float(x) for x in re.findall(r"[MH]([\d.]+)", whisker)]
    assert [start, start + length, *ends] == pytest.approx([float(ticks[t].get("x")) for t in ("0", "70", "60", "90")])


def test_thirteen_curves_differ_in_look_and_pass_through_their_values():
    elements, ticks = drawn(charts.curves(["T1", "T2"], [(f"m{n}", [50, 60 + n]) for n in range(13)], bold="m0"))
    lines = [element for element in elements if element.tag.endswith("polyline")]
    assert len({(line.get("stroke"), line.get("stroke-dasharray")) for line in lines}) == 13
    heights = [float(point.split(",")[1]) for point in lines[10].get("points").split()]
    assert heights == pytest.approx([float(ticks[tick].get("y")) - 4 for tick in ("50", "70")], abs=0.1)
