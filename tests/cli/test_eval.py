"""`eval` as a whole, on a file whose scores are known."""

import csv
import json
from html.parser import HTMLParser

import pytest

from minicontiguard import Detector
from minicontiguard.cli import main
from minicontiguard.data import domains
from minicontiguard.detector import Assessment
from minicontiguard.records import Dataset, Domain, Example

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
    return ["--data", tmp_path / "known.csv", "--allow-unreadable"]


@pytest.fixture
def scripted(tmp_path, monkeypatch):
    """Write (domain, label, score, whether it is readable) as a file. Only --model finds any unreadable."""

    def script(*rows):
        lines = "".join(f"{n},{label},{domain}\n" for n, (domain, label, _, _) in enumerate(rows))
        (tmp_path / "scripted.csv").write_text("text,label,domain\n" + lines)

        def assess(self, texts, **_):
            reads_all = self.folder.name == "polyglot"
            return [Assessment(score, {}, readable=readable or reads_all) for _, _, score, readable in rows]

        monkeypatch.setattr(Detector, "assess", assess)
        return ["--data", tmp_path / "scripted.csv"]

    return script


def counts(figures):
    return [figures[key] for key in ("true_positives", "false_positives", "false_negatives", "true_negatives")]


def test_it_repeats_the_runs_own_figures(evaluate, report):
    starter = ["--data", "starter", "--allow-unreadable"]
    figures = evaluate(*starter, "--domains", "homo,insert,swap", "--format", "json")
    for key in ("model", "threshold", "domains", "mean_accuracy", "calibration_error", "fine_auc", "enriched"):
        assert figures[key] == report[key]
    assert f"{100 * report['domains']['swap']['auc']:.2f}" in evaluate(*starter, "--domains", "swap")


def test_counts_precision_and_the_worst_mistakes(evaluate, known):
    found = evaluate(*known, "--format", "json", "--examples", 2)
    assert counts(found["domains"]["known"]) == counts(found["overall"]) == [4, 3, 1, 17]
    assert (found["overall"]["precision"], found["overall"]["unreadable"]) == pytest.approx((4 / 7, 1 / 25))
    assert {row["threshold"]: counts(row) for row in found["by_threshold"]}[0.8] == [3, 1, 2, 19]
    assert [each["text"] for each in found["mistakes"]["false_positives"]] == [HOSTILE, "banter"]
    [missed] = found["mistakes"]["false_negatives"]
    assert (missed["text"], missed["readable"]) == ("foreign abuse", False)
    assert "banter" not in evaluate(*known, "--examples", 0)


MIXED = [
    ("chat", 0, 0.1, True),
    ("chat", 1, 0.9, True),
    ("chat", 1, 0.8, False),
    ("chat", 1, 0.1, False),
    ("abroad", 0, 0.1, False),
]


def test_an_unreadable_text_that_is_not_flagged_is_counted_apart(evaluate, scripted):
    data = scripted(*MIXED)
    found = evaluate(*data, "--format", "json")
    assert found["set_apart"] == {"chat": {"toxic": 1, "harmless": 0}, "abroad": {"toxic": 0, "harmless": 1}}
    assert counts(found["overall"]) == [2, 0, 0, 1] and list(found["domains"]) == ["chat"]
    assert (found["overall"]["unreadable"], found["domains"]["chat"]["unreadable"]) == (0.6, 0.5)
    assert "Set apart" in evaluate(*data) and "Set apart" in evaluate(*data, "--format", "html")
    allowed = evaluate(*data, "--format", "json", "--allow-unreadable")
    assert (allowed["set_apart"], counts(allowed["overall"])) == ({}, [2, 0, 1, 2])


def test_the_wanted_rate_holds_among_the_texts_that_get_a_verdict(evaluate, scripted):
    readable = [("chat", 0, n / 20, True) for n in range(10)]
    data = scripted(*readable, *[("chat", 0, 0.0, False)] * 10, ("chat", 0, 0.38, False), ("chat", 1, 0.9, True))
    found = evaluate(*data, "--format", "json", "--fpr", "10%")
    assert (found["threshold"], found["overall"]["false_positive_rate"]) == (0.400001, 0.1)
    assert found["set_apart"]["chat"]["harmless"] == 11


def test_two_models_are_compared_on_the_texts_that_both_judge(evaluate, scripted, detector, tmp_path):
    detector.save_copy(tmp_path / "polyglot", {})
    command = [*scripted(*MIXED), "--model", tmp_path / "polyglot", "--against", detector.folder]
    found = evaluate(*command, "--format", "json")
    assert counts(found["overall"]) == [2, 0, 1, 2]
    assert counts(found["against"]["overall"]) == counts(found["against"]["this_model"]["overall"]) == [2, 0, 0, 1]
    assert "the other's 2" in evaluate(*command)


def test_a_file_that_is_all_unreadable_has_no_figures(refused, run, scripted):
    assert "can read none" in refused("eval", "--model", run, *scripted(("abroad", 1, 0.1, False)))


def test_the_rows_that_a_model_was_trained_on_count_only_on_request(evaluate, quick, tmp_path):
    with (tmp_path / "mine.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("text", "label"), *((f"comment {n}", n % 2) for n in range(40))])
    data = ["--data", str(tmp_path / "mine.csv")]
    assert main([*quick, *data, "--epochs", "1", "--out", str(tmp_path / "mine")]) == 0

    def texts(*options):
        return evaluate(*data, "--allow-unreadable", "--format", "json", *options)["overall"]["texts"]

    assert texts() == texts("--model", tmp_path / "mine", "--all-rows") == 40
    assert texts("--model", tmp_path / "mine") == texts("--against", tmp_path / "mine") == 12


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
