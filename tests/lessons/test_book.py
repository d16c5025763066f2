import csv
import random
import stat
import sys

import pytest

from minicontiguard.lessons import book
from minicontiguard.lessons.book import Lesson
from minicontiguard.records import Example

AWKWARD = ["=1+1", "'=2", "C:\\x86\\bin", "two\nlines \x1b[31m", ' "a";b,c\t', "ᚠᚢᚦ 🥔", "-5", "@ann"]


def test_any_text_comes_back_as_it_was_taught(tmp_path):
    rng = random.Random(0)
    texts = AWKWARD + ["x" + "".join(rng.choices("".join(AWKWARD), k=12)) for _ in range(200)]
    lessons = [
        Lesson("=monday", [Example(text, n % 2, original=text[::-1]) for n, text in enumerate(texts)]),
        Lesson("=monday", [Example("I will get you", 1, fine=(None, 0, 1, None, None))]),
    ]
    book.write(tmp_path / "book.csv", lessons)
    assert book.read(tmp_path / "book.csv") == lessons
    with (tmp_path / "book.csv").open(encoding="utf-8-sig", newline="") as file:
        assert not any(cell.startswith(("=", "@")) or "\x1b" in cell for row in csv.reader(file) for cell in row)


@pytest.mark.skipif(sys.platform == "win32", reason="it has no such permissions")
def test_only_its_owner_may_read_it(tmp_path):
    book.write(tmp_path / "book.csv", [Lesson("monday", [Example("hello", 0)])])
    assert stat.S_IMODE((tmp_path / "book.csv").stat().st_mode) == 0o600


def test_it_may_be_sorted_and_added_to_in_a_spreadsheet(tmp_path):
    rows = "ROW;Lesson;Learnt as;Label;Text\n;;;toxic;c\n2;10;friday;0;b\n;;;;\n1;9;monday;1;a\n"
    (tmp_path / "book.csv").write_text(rows)
    expected = [("monday", [Example("a", 1)]), ("friday", [Example("b", 0)]), ("", [Example("c", 1)])]
    assert book.read(tmp_path / "book.csv") == expected


def test_another_table_with_a_lesson_column_is_one_lesson(tmp_path):
    (tmp_path / "rows.csv").write_text("lesson,text,label\n1,a,1\n2,b,0\n")
    assert book.read(tmp_path / "rows.csv") == [("", [Example("a", 1), Example("b", 0)])]


def test_a_later_label_overrules_an_earlier_one():
    monday, tuesday = Lesson("monday", [Example("a b", 1), Example("c", 1)]), Lesson("tuesday", [Example("A  b", 0)])
    assert book.overruled([monday, tuesday]) == [("monday", [Example("c", 1)]), tuesday]
    assert book.overruled([tuesday], later=[monday]) == []
