from html.parser import HTMLParser

from minicontiguard.measure.page import render
from minicontiguard.measure.text import training_summary


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = [], set(), []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes |= {name for name, _ in attributes}

    def handle_data(self, data):
        self.text.append(data)


def test_the_page_has_every_cell_and_curve_and_fetches_nothing(run, report):
    page = Page((run / "report.html").read_text("utf-8"))
    assert {f"{100 * cell:.1f}" for moment in report["moments"] for cell in moment["accuracy"]} <= set(page.text)
    assert page.tags.count("polyline") == len(report["moments"]) + 1
    assert not page.attributes & {"src", "href"} and "script" not in page.tags


def test_a_domains_name_stays_text(report):
    name = "<script>\x1b[2J"
    hostile = report | {
        "moments": [report["moments"][0] | {"domain": name}],
        "domains": {name: report["domains"]["swap"]},
        "settings": report["settings"] | {"domains": [name]},
        "data": [name],
    }
    page = Page(render(hostile))
    assert "script" not in page.tags and name in page.text
    assert "\x1b" not in training_summary(hostile)
