import math
from html.parser import HTMLParser

from minicontiguard.measure.run_report import as_page, training_summary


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


def test_the_page_has_every_cell_curve_example_and_term_and_fetches_nothing(run, report):
    page = Page((run / "report.html").read_text("utf-8"))
    moments = report["moments"]
    assert {f"{100 * cell:.1f}" for moment in moments for cell in moment["accuracy"]} <= set(page.text)
    assert {f"({100 * cell:.1f})" for cell in moments[0]["untrained"] + moments[0]["ahead"]} <= set(page.text)
    assert page.tags.count("polyline") == 2 * (len(moments) + 1)
    assert {example["original"] for example in report["examples"].values()} <= set(page.text)
    assert page.tags.count("li") == len(moments[-1]["terms"])
    assert f"{math.log(moments[0]['memories']) - 1:.3f}" in page.text
    assert not page.attributes & {"src", "href"} and "script" not in page.tags


def test_names_and_comments_stay_text(report):
    name = "<script>\x1b[2J"
    reading = {"read": name + "!", "score": 0.5}
    hostile = report | {
        "moments": [moment | {"domain": name + moment["domain"]} for moment in report["moments"]],
        "domains": {name: report["domains"]["swap"]},
        "settings": report["settings"] | {"domains": [name]},
        "data": [name],
        "examples": {name: {"text": name, "original": name, "label": 1, "before": reading, "after": reading}},
    }
    hostile["control"] = report["control"] | {"moments": hostile["moments"]}
    page = Page(as_page(hostile))
    assert "script" not in page.tags and name in page.text
    assert "\x1b" not in training_summary(hostile)


def test_a_report_of_an_earlier_release_is_still_shown(report):
    old = {key: value for key, value in report.items() if key not in ("learning", "examples", "control")}
    old["moments"] = [{k: v for k, v in m.items() if k not in ("untrained", "ahead")} for m in report["moments"]]
    assert Page(as_page(old)).tags.count("polyline") == len(old["moments"]) + 1
    assert "brackets" not in training_summary(old) and "control" not in training_summary(old)
