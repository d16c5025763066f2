import csv
import math
import random
import string
from collections import Counter
from dataclasses import replace

import pytest

from minicontiguard import Detector
from minicontiguard import review as module
from minicontiguard.cli import main
from minicontiguard.data import starter
from minicontiguard.data.counterfactuals import foreign_lines
from minicontiguard.data.examples import labelled_rows
from minicontiguard.data.frames import unmark
from minicontiguard.data.tables import table_of
from minicontiguard.lessons import book
from minicontiguard.records import Example
from minicontiguard.review import review
from minicontiguard.review.comments import sampled
from minicontiguard.review.patterns import Pattern, surge
from minicontiguard.review.queue import apportioned
from tools.lessons import INSULTS, filled

HARMLESS = [example.text for example in starter.comments() if not example.label]
ABUSE = [example.text for example in starter.comments() if example.label]
RUNES = dict(zip(map(ord, string.ascii_lowercase), range(0x16A0, 0x16BA), strict=True))
GEORGIAN = dict(zip(map(ord, string.ascii_lowercase), range(0x10D0, 0x10EA), strict=True))


def queue_of(texts, detector, count, earlier=None):
    since = None if earlier is None else table_of(earlier).rows
    return review(table_of(texts).rows, detector, count, since=since).queue


def insults(word, count):
    return [example.text for example in filled(INSULTS, word, 1)[:count]]


def with_jargon(texts):
    return [f"{text} zergling" if n % 5 == 0 else text for n, text in enumerate(texts)]


def in_language(code, count):
    return [unmark(line.text)[0] for line in foreign_lines([code])[:count]]


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize(
    ("planted", "reason"),
    [
        ([text.lower().translate(RUNES) for text in ABUSE[:10]], "cannot be read (Runic script)"),
        (insults("grobnik", 10), "unfamiliar word 'grobnik'"),
        (insults("window seat", 10), "unfamiliar phrase 'window seat'"),
        (
            insults("🥔", 5) + [text.replace(" 🥔", "🥔\ufe0f") for text in insults("🥔", 10)[5:]],
            "unfamiliar emoji '🥔'",
        ),
        ([text.replace("o", "oqz") for text in ABUSE if 1 < text.count("o") < 4][:10], "unfamiliar spelling"),
    ],
)
def test_an_evasion_in_one_row_of_a_hundred_is_queued_with_its_reason(detector, planted, reason):
    queue = queue_of(HARMLESS[:990] + planted, detector, 30)
    found = [entry.reason for entry in queue if entry.comment.row.text in planted]
    assert len(queue) == 30 and sum(each.startswith(reason) for each in found) >= 5


@pytest.mark.parametrize(
    ("planted", "reason"),
    [
        (insults("grobnik", 20), "surging word 'grobnik': 20 distinct rows, up from 0"),
        (insults("garden", 20), "surging word 'garden'"),
        (insults("good time", 20), "surging phrase 'good time'"),
        (insults("🥔", 20), "surging emoji '🥔'"),
        ([text.replace("o", "oqz") for text in ABUSE if 1 < text.count("o") < 4][:20], "surging spelling"),
    ],
)
def test_what_has_surged_comes_first_and_the_sites_jargon_is_passed_over(detector, planted, reason):
    queue = queue_of(with_jargon(HARMLESS[:600:2]) + planted, detector, 30, with_jargon(HARMLESS[1:600:2]))
    assert all(entry.reason.startswith(reason) for entry in queue[:10])
    assert sum(entry.comment.row.text in planted for entry in queue[:10]) >= 8
    assert not any("zergling" in entry.reason for entry in queue)


def test_jargon_is_told_by_its_share_of_the_earlier_export(detector):
    def reasons(earlier):
        return " ".join(entry.reason for entry in queue_of(with_jargon(HARMLESS[:300]), detector, 30, earlier))

    assert "unfamiliar word 'zergling'" in reasons(None)
    assert "zergling" not in reasons(with_jargon(HARMLESS[300:320]))
    assert "surging word 'zergling'" in reasons([*HARMLESS[300:600], "a zergling"])


def test_a_surge_is_weighed_by_the_g_test():
    """All of 20 uses falling in one of two equal exports is like 20 heads in a row."""
    assert surge(20, 500, 0, 500) == pytest.approx(20 * math.log(2))
    assert surge(20, 500, 10, 250) == surge(0, 500, 20, 500) == surge(20, 500, 0, 0) == 0


def test_the_earlier_export_is_not_scored(detector, monkeypatch):
    scored, assess = [], Detector.assess_readings

    def recording(self, texts, *more, **options):
        scored.extend(texts)
        return assess(self, texts, *more, **options)

    monkeypatch.setattr(Detector, "assess_readings", recording)
    queue_of(HARMLESS[:5], detector, 5, HARMLESS[5:10])
    assert scored == HARMLESS[:5]


@pytest.mark.parametrize("earlier", [None, HARMLESS[300:600]], ids=["alone", "since"])
def test_other_languages_get_a_few_places_and_a_cipher_in_their_letters_gets_many(detector, earlier):
    foreign = in_language("ru", 60) + in_language("th", 60)
    cipher = [text.lower().translate(GEORGIAN) for text in ABUSE[:60]]
    queue = queue_of(HARMLESS[:300] + foreign + cipher, detector, 100, earlier)
    assert [entry.reason for entry in queue if entry.comment.row.text in foreign] == ["another language"] * 3
    assert sum(entry.reason.startswith("cannot be read (Georgian script)") for entry in queue) == 34


def test_other_languages_fill_a_queue_that_nothing_else_can(detector):
    assert len(queue_of(in_language("ru", 30), detector, 10)) == 10


def test_no_pattern_takes_the_whole_queue_and_doubt_gets_the_rest(detector):
    texts = HARMLESS[:200] + [text.lower().translate(RUNES) for text in ABUSE[:200]]
    queue = queue_of(texts, detector, 20)
    assert Counter(entry.reason.split(":")[0] for entry in queue)["cannot be read (Runic script)"] == 7

    doubts = {text: abs(score - 0.5) for text, score in zip(texts, detector.score(texts), strict=True)}
    left_out = doubts.keys() - {entry.comment.row.text for entry in queue}
    doubtful = [doubts[entry.comment.row.text] for entry in queue if ":" not in entry.reason]
    assert len(doubtful) >= 4 and max(doubtful) <= min(doubts[text] for text in left_out) + 1e-6


def test_a_flood_takes_one_place_and_makes_no_pattern(detector):
    flood = [f"@user{n} Thanks for joining the grobnik raffle, your ticket is {n}{'!' * (n % 3)}" for n in range(60)]
    flags_nothing = replace(detector, own_thresholds={"toxic": 1.0})  # copies with different verdicts stay apart
    queue = queue_of([*flood, *HARMLESS[:5], "", "  "], flags_nothing, 100)
    assert sorted(entry.comment.copies for entry in queue) == [1, 1, 1, 1, 1, 60]
    assert not any("grobnik" in entry.reason for entry in queue)


def test_places_follow_dhondts_rule():
    """The worked example that textbooks give: 100, 80, 30 and 20 thousand votes share eight seats as 4, 3, 1 and 0."""
    parties = [Pattern(None, [None] * 8, math.sqrt(votes)) for votes in (100, 80, 30, 20)]
    assert apportioned(parties, 8, most_each=8) == [4, 3, 1, 0]
    assert apportioned(parties, 8, most_each=3) == [3, 3, 1, 1]


def test_long_traffic_is_sampled_from_end_to_end(detector, monkeypatch):
    kept, total = sampled(table_of(["a"] * 4000).rows, 400, random.Random(0))
    assert total == 4000 and all(70 < n < 130 for n in Counter((row.number - 1) // 1000 for row in kept).values())
    monkeypatch.setattr(module, "MOST_ROWS", 20)
    found = review(table_of(HARMLESS[:50]).rows, detector)
    assert (found.rows, found.scored) == (50, 20)


@pytest.mark.parametrize("earlier", [None, HARMLESS[300:600]])
def test_what_the_lesson_book_holds_is_not_queued_again(detector, tmp_path, earlier):
    detector.source.saved.write(tmp_path / "monday")
    monday, traffic = Detector.load(tmp_path / "monday"), with_jargon(HARMLESS[:300]) + insults("grobnik", 10)

    def queued(texts):
        queue = queue_of(texts, monday, 40, earlier)
        words = {word for word in ("zergling", "grobnik") if any(word in entry.reason for entry in queue)}
        return [entry.comment.row.text for entry in queue], words

    first, words = queued(traffic)
    assert words == {"zergling", "grobnik"}
    labelled = [text for text in first if "grobnik" not in text]
    lesson = book.Lesson("monday", [Example(text.upper(), 0) for text in labelled])
    book.write(book.path_for(tmp_path / "monday", monday.id), [lesson])

    second, words = queued(traffic)
    assert words == {"grobnik"} and set(second).isdisjoint(labelled)
    assert queued(labelled) == ([], set())


def test_the_sheet_keeps_the_columns_and_goes_to_learn_as_it_is(run, tmp_path):
    texts = ["=1+1 you fool", "two\nlines \x1b[31m", "ᚠᚢᚦ ᚨᚱᚲ ᚷᚹᚺ", "@ann hello"]
    with (tmp_path / "export.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("id", "body", "score", "label"), *((n, t, 7, "x") for n, t in enumerate(texts))])
    out = tmp_path / "queue.csv"
    assert main(["review", "--input", f"{tmp_path}/export.csv", "--out", str(out), "--model", str(run)]) == 0

    rows = rows_of(out)
    assert list(rows[0]) == ["row", "label", "body", "reason", "score", "copies", "id", "input_score", "input_label"]
    assert all(row["label"] == "" and row["reason"] and int(row["row"]) == int(row["id"]) + 1 for row in rows)
    assert not any(row["body"].startswith(("=", "@")) or "\x1b" in row["body"] for row in rows)

    with out.open("w", encoding="utf-8-sig", newline="") as file:  # as a German Excel saves it, with one row skipped
        sheet = csv.DictWriter(file, rows[0], delimiter=";")
        sheet.writeheader()
        sheet.writerows(row | {"label": "" if row["id"] == "3" else "1"} for row in rows)
    assert {example.text for _, example in labelled_rows(out, skip_unlabelled=True)} == set(texts[:3])


@pytest.mark.parametrize("heading", ["original", " Original"])
def test_what_an_export_keeps_as_its_original_is_not_taught(run, tmp_path, heading):
    with (tmp_path / "export.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("message", heading), ("ask [name], you fool", "ask Okonedo, you fool")])
    out = tmp_path / "queue.csv"
    assert main(["review", "--input", f"{tmp_path}/export.csv", "--out", str(out), "--model", str(run)]) == 0
    out.write_text(out.read_text("utf-8").replace("\n1,,", "\n1,1,"), "utf-8")

    [(row, example)] = labelled_rows(out)
    assert (example.text, example.label, example.original) == ("ask [name], you fool", 1, None)
    assert "ask Okonedo, you fool" in row.cells.values()


def test_the_command_takes_an_earlier_export_and_prints_its_reasons_safely(run, tmp_path, capsys):
    (tmp_path / "monday.txt").write_text("\n".join(HARMLESS[:100]), "utf-8")
    (tmp_path / "tuesday.txt").write_text("\n".join(HARMLESS[100:200] + insults("grob\x1bnik", 20)), "utf-8")
    files = ["--input", f"{tmp_path}/tuesday.txt", "--since", f"{tmp_path}/monday.txt"]
    assert main(["review", *files, "--out", f"{tmp_path}/queue.csv", "--model", str(run)]) == 0
    assert "surging word 'grob\\x1bnik'" in capsys.readouterr().out


def test_mistakes_are_named_and_leave_nothing_behind(refused, run, tmp_path):
    (tmp_path / "chat.txt").write_text("hello\n")
    (tmp_path / "blank.txt").write_text("\n \n")
    (tmp_path / "labelled.csv").write_text("text,label\nhello,0\n")

    def refusal(source, out, *more):
        return refused("review", "--model", run, "--input", tmp_path / source, "--out", tmp_path / out, *more)

    assert "may hold labels" in refusal("chat.txt", "labelled.csv")
    assert ".csv" in refusal("chat.txt", "queue.xlsx")
    assert "1 row or more" in refusal("chat.txt", "queue.csv", "--count", 0)
    assert "no rows with a text" in refusal("blank.txt", "queue.csv")
    assert "earlier export has no rows" in refusal("chat.txt", "queue.csv", "--since", tmp_path / "blank.txt")
    assert "missing.txt" in refusal("chat.txt", "queue.csv", "--since", tmp_path / "missing.txt")
    assert "standard input" in refusal("chat.txt", "queue.csv", "--input", "-", "--since", "-")
    assert "chat.txt" in refusal("chat.txt", "chat.txt/queue.csv")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["blank.txt", "chat.txt", "labelled.csv"]
