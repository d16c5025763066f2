import csv
import io
import re

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from minicontiguard.data.tables import TableOptions, open_table
from minicontiguard.data.tables.delimited import read_delimited
from minicontiguard.data.tables.sheets import SheetWriter

PIECES = [*"=+-@＝;,\t\r\n\"' \\a1\x1b\x00\u202e\u200d\xa0é", "x1b", "x5c", "u202e", "\r\n"]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)
seeded = settings(derandomize=True, deadline=None, max_examples=300, database=None)


def sheet(columns, *rows):
    file = io.StringIO(newline="")
    writer = SheetWriter(file, columns)
    for number, values in enumerate(rows, 1):
        writer.write(number, dict(zip(columns, values, strict=True)))
    return file.getvalue()


@seeded
@given(TEXTS, TEXTS)
@example("=1", 'a;"=2')
@example("a\n+1", "\t @b")
def test_no_cell_is_a_formula_wherever_a_spreadsheet_splits(heading, text):
    written = sheet([heading, "text"], [text, text])
    for separator in ",;\t":
        for row in csv.reader(io.StringIO(written, newline=""), delimiter=separator):
            assert not [cell for cell in row if re.match(r'[\s"]*[-+=@]', cell) and not re.fullmatch("-1+", cell)]
    assert not set(written) & set("\x1b\x00\u202e")


@seeded
@given(TEXTS, TEXTS)
@example("'=1", "\\x1b\x1b")
def test_a_sheet_reads_back_to_the_same_text(text, note):
    lines = io.StringIO(sheet(["text", "note", "reason", "score", "copies"], [text, note, "doubt", 0.5, 1]), newline="")
    (row,) = read_delimited("sheet", lines, TableOptions(), None).rows
    assert (row.text, row.cells["note"]) == (text, note)


@pytest.mark.parametrize("text", ["-12", "-0.5", "it's 1+1; fine", "C:\\users", "👨\u200d🔬 naïve", "two\r\nlines"])
def test_harmless_cells_are_written_as_they_are(text):
    assert list(csv.reader(io.StringIO(sheet(["text"], [text]), newline="")))[1] == ["1", text]


def test_a_sheet_is_still_ours_with_its_columns_moved_and_capitalised(tmp_path):
    (path := tmp_path / "a.csv").write_text("Text,Copies,Row,Score,Reason\n'=1+1 you clown,1,7,0.5,doubt\n")
    assert next(open_table(path).rows).text == "=1+1 you clown"


@pytest.mark.parametrize("others", ["id", "row", "row,score,toxic,model", "row,label,reason,score"])
def test_other_peoples_apostrophes_and_backslashes_are_kept(tmp_path, others):
    (path := tmp_path / "a.csv").write_text(f"text,{others}\n'-' \\x1b,{others}\n")
    assert next(open_table(path).rows).text == "'-' \\x1b"
