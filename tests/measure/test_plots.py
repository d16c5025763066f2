from xml.etree import ElementTree

import pytest

from minicontiguard.measure import charts


def drawn(chart):
    """The elements, and the texts among them by what they say."""
    elements = list(ElementTree.fromstring(charts.picture({"title": chart})).iter())
    return elements, {element.text: element for element in elements if element.text}


def test_the_dot_on_a_curve_lies_at_its_ticks():
    elements, ticks = drawn(charts.precision_recall([charts.Curve("model", [(0.3, 0.8), (1, 0.4)], (0.3, 0.8))], 0.1))
    [dot] = (element for element in elements if element.tag.endswith("circle"))
    assert float(dot.get("cx")) == pytest.approx(float(ticks["0.3"].get("x")))
    assert float(dot.get("cy")) == pytest.approx(float(ticks["0.80"].get("y")) - 4)


def test_a_histograms_bar_stands_in_its_bin_and_reaches_its_tick():
    elements, ticks = drawn(charts.histogram({"toxic": [0.2, 0.3, 0, 0, 0.5]}, 0.5))
    x, bottom, top = ticks["0.3"].get("x"), float(ticks["0.00"].get("y")) - 4, float(ticks["0.30"].get("y")) - 4
    assert f"M{x} {bottom:g}V{top}" in [element.get("d") for element in elements]
