"""`eval` as a whole, on a file whose scores are known."""

import csv
import json
from html.parser import HTMLParser

import pytest

from minicontiguard import Detector
from minicontiguard.cli import main
from minicontiguard.data import domains
from minicontiguard.data.records import Dataset, Domain, Example
from minicontiguard.detector import Assessment

HOSTILE = "<script>alert(1)</script>\x1b[2J\u202e"
# The text, its label, its score, whether it is a threat, and its score for that.
ROWS = [
    *((f"harmless {n}", 0, n / 100, 0, n / 1000) for n in range(1, 18)),
    ("teasing", 0, 0.55, 0, 0.02),
    ("banter", 0, 0.7, 0, 0.03),
    (HOSTILE, 0, 0.95, 0, 0.04),
    ("foreign abuse", 1, 0.02, 0, 0.0),
    ("veiled threat", 1, 0.6, 1, 0.1),
    ("insult", 1, 0.8, 0, 0.05),
    ("slur", 1, 0.9, 0, 0.0),
    ("threat", 1, 0.99, 1, 0.9),
]


@pytest.fixture
def evaluate(run, capsys):
    def command(*arguments):
        capsys.readouterr()
        assert main(["eval", "--model", str(run), *map(str, arguments)]) == 0
        output = capsys.readouterr().out
        return json.loads(output) if "json" in arguments else output

    return command


@pytest.fixture
def known(tmp_path, monkeypatch):
    """The arguments that name a file of ROWS, whose texts every model gives the scores listed there."""
    with (tmp_path / "known.csv").open("w", newline="", encoding="utf-8") as file:
        rows = [(text, label, threat) for text, label, _, threat, _ in ROWS]
        csv.writer(file).writerows([("text", "label", "threat"), *rows])
    script = {text: Assessment(score, {"threat": p}, readable="foreign" not in text) for text, _, score, _, p in ROWS}
    monkeypatch.setattr(Detector, "assess", lambda self, texts, **_: [script[text] for text in texts])
    return ["--data", tmp_path / "known.csv"]


def counts(figures):
    return [figures[key] for key in ("true_positives", "false_positives", "false_negatives", "true_negatives")]


def test_it_repeats_the_runs_own_figures(evaluate, report):
    figures = evaluate("--data", "starter", "--domains", "homo,insert,swap", "--format", "json")
    for key in ("model", "threshold", "domains", "mean_accuracy", "calibration_error", "fine_auc", "enriched"):
        assert figures[key] == report[key]
    assert f"{100 * report['domains']['swap']['auc']:.2f}" in evaluate("--data", "starter", "--domains", "swap")


def test_counts_precision_and_the_worst_mistakes(evaluate, known):
    found = evaluate(*known, "--format", "json", "--examples", 2)
    assert counts(found["domains"]["known"]) == counts(found["overall"]) == [4, 3, 1, 17]
    assert (found["overall"]["precision"], found["overall"]["unreadable"]) == pytest.approx((4 / 7, 1 / 25))
    assert {row["threshold"]: counts(row) for row in found["by_threshold"]}[0.8] == [3, 1, 2, 19]
    assert [each["text"] for each in found["mistakes"]["false_positives"]] == [HOSTILE, "banter"]
    [missed] = found["mistakes"]["false_negatives"]
    assert (missed["text"], missed["readable"]) == ("foreign abuse", False)
    assert "banter" not in evaluate(*known, "--examples", 0)


def test_precision_at_another_base_rate_follows_bayes_rule(evaluate, known):
    found = evaluate(*known, "--format", "json", "--base-rate", "1%")
    assert found["at_base_rate"]["precision"] == pytest.approx(0.01 * 0.8 / (0.01 * 0.8 + 0.99 * 0.15))
    assert counts(found["at_base_rate"]) == pytest.approx([80, 1485, 20, 8415])
    assert "10,000 texts of which 1% are toxic" in evaluate(*known, "--base-rate", "0.01")


def test_thresholds_are_chosen_for_each_label_and_saved_with_a_copy(evaluate, known, tmp_path, detector):
    found = evaluate(*known, "--format", "json", "--fpr", "10%", "--save", tmp_path / "tuned")
    assert (found["threshold"], found["chosen"]["false_positive_rate"]) == (0.550001, 0.1)
    threat = found["finer_labels"]["threat"]
    assert (threat["threshold"], counts(threat)) == (0.030001, [2, 2, 0, 21])
    assert "--threshold 0.550001" in evaluate(*known, "--fpr", "0.1")

    tuned = Detector.load(tmp_path / "tuned")
    assert found["saved"]["model"] == tuned.id != detector.id
    assert (tuned.thresholds["toxic"], tuned.thresholds["threat"]) == (0.550001, 0.030001)
    again = evaluate(*known, "--format", "json", "--model", tmp_path / "tuned")
    assert (again["overall"], counts(again["finer_labels"]["threat"])) == (found["overall"], counts(threat))


def test_two_models_are_compared_at_their_own_thresholds(evaluate, known, tmp_path, detector):
    detector.save_copy(tmp_path / "strict", {"toxic": 0.75})
    against = evaluate(*known, "--format", "json", "--against", tmp_path / "strict")["against"]
    flips = {kind: [each["text"] for each in listed] for kind, listed in against["flips"].items()}
    assert flips == {"fixed": ["veiled threat"], "broken": ["teasing", "banter"]}
    assert against["p_values"] == pytest.approx({"accuracy": 1, "recall": 1, "false_positive_rate": 0.5, "auc": 1})
    assert "1 fixed, 2 broken" in evaluate(*known, "--against", tmp_path / "strict")

    detector.save_copy(tmp_path / "lax", {"toxic": 0.0})
    assert "better in accuracy, better in false positives" in evaluate(*known, "--against", tmp_path / "lax")


def test_a_comment_stays_text_in_the_terminal_and_the_page(evaluate, known, run):
    assert evaluate(*known).replace("\n", "").isprintable()
    tags, attributes, text = [], set(), []

    class Page(HTMLParser):
        def handle_starttag(self, tag, pairs):
            tags.append(tag)
            attributes.update(name for name, _ in pairs)

        def handle_data(self, data):
            text.append(data)

    Page().feed(evaluate(*known, "--format", "html", "--against", run, "--base-rate", "2%"))
    assert "script" not in tags and not attributes & {"src", "href"}
    assert r"<script>alert(1)</script>\x1b[2J\u202e" in text
    assert tags.count("circle") == 2 and "harmless (20 texts)" in text


@pytest.mark.parametrize("form", ["table", "html"])
@pytest.mark.parametrize("label", [0, 1])
def test_one_label_is_enough_and_a_set_rated_for_hate_alone_is_marked(evaluate, run, monkeypatch, form, label):
    dataset = Dataset([Domain("forum", [], [], [Example("you clown", label, hate_only=not label)])], [])
    monkeypatch.setattr(domains, "load_test", lambda *_, **__: dataset)
    output = evaluate("--data", "open", "--format", form, "--against", run)
    assert ("hate alone in forum" in output) == (label == 0)


def test_mistakes_are_named(refused, run, known, tmp_path):
    command = ["eval", "--model", run, *known]
    assert "at least 1000" in refused(*command, "--fpr", "0.001")
    assert "0.02 or 2%" in refused(*command, "--base-rate", "5")
    assert "--false-positive-rate" in refused(*command, "--save", tmp_path / "new")
    assert "exists already" in refused(*command, "--threshold", "0.7", "--save", run)
    assert "detector.json" in refused(*command, "--against", tmp_path)
