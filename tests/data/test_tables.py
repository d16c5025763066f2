import csv
import io
import json
import sys
import tracemalloc

import pytest

from minicontiguard.data import tables
from minicontiguard.data.tables import read_texts
from minicontiguard.errors import UserError

TEXTS = ["plain", 'she said "no", twice; | fine', "two\nlines", "", "tab\there", "naïve 🙂\u2028", "007", '"']


@pytest.fixture
def texts_of(tmp_path):
    def read(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read_texts(str(tmp_path / name)))

    return read


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("above", ["", "\ufeff", "Comments, exported on Monday\r\n\r\n", "sep=;\n", "Export;;\n"])
def test_separators_and_titles(texts_of, separator, above):
    table = io.StringIO()
    rows = [["ID", " Comment Text"], *enumerate(TEXTS), [], ["", ""]]
    csv.writer(table, delimiter=separator).writerows(rows)
    assert texts_of("comments.CSV", above + table.getvalue()) == TEXTS


def test_one_column_needs_no_quotes_and_may_have_them(texts_of):
    table = io.StringIO()
    csv.writer(table).writerows([text] for text in ["text", *TEXTS] if "\t" not in text)
    assert texts_of("a.csv", table.getvalue()) == [text for text in TEXTS if "\t" not in text]
    assert texts_of("b.csv", "text\nwell, well; well\n") == ["well, well; well"]


def test_quotes_in_an_unquoted_tsv_are_text(texts_of):
    texts = ['"never closed', "next", '"so" he says']
    assert texts_of("a.tsv", "id\ttext\n" + "".join(f"1\t{text}\n" for text in texts)) == texts


@pytest.mark.parametrize("name", ["a.json", "a.jsonl"])
def test_both_json_forms_under_both_suffixes(texts_of, name):
    rows = [{"Text": text, "extra": {"a": [1]}} for text in TEXTS]
    assert texts_of(name, "\ufeff\n" + json.dumps(rows, indent=1)) == TEXTS
    assert texts_of(name, "\r\n\r\n".join(json.dumps(row, ensure_ascii=False) for row in rows)) == TEXTS
    assert texts_of(name, json.dumps(TEXTS)) == TEXTS


def test_json_values_that_are_not_quite_text(texts_of):
    assert texts_of("a.jsonl", '{"text": 1.50}\n{"text": null}\n{"text": "cut \\ud83d"}') == ["1.50", "", "cut ?"]


def test_plain_text_gives_one_text_a_line(texts_of, monkeypatch):
    content, expected = "\ufefftext\r\n\n  a,b\rc\u2028d \nlast", ["text", "", "  a,b\rc\u2028d ", "last"]
    assert texts_of("a.txt", content) == expected
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content.encode()), encoding="ascii"))
    assert list(read_texts("-")) == expected
    assert not sys.stdin.closed


@pytest.mark.parametrize("name", ["a.txt", "a.csv", "a.json", "a.jsonl"])
def test_an_empty_file_has_no_texts(texts_of, name):
    assert texts_of(name, "") == []


def test_a_very_long_cell(texts_of):
    assert texts_of("a.csv", f"id,text\n1,{'x' * 500_000}\n") == ["x" * 500_000]


@pytest.mark.parametrize("name", ["a.txt", "a.csv", "a.jsonl"])
def test_a_line_past_the_limit_is_refused(texts_of, monkeypatch, name):
    monkeypatch.setattr(tables, "LONGEST_LINE", 200_000)
    with pytest.raises(UserError, match="line 2: longer than 200,000"):
        texts_of(name, '"text"\n' + "x" * 200_001)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "id,body\n1,hello\n", "no 'text' column.*id,body"),
        ("a.csv", "id,body,kind\n1,hello,text\n2,there,text\n", "no 'text' column"),
        ("a.csv", "text,Text\na,b\n", "line 1: two columns"),
        ("a.csv", 'id,text\n1,"a\nb"\n2,well, well\n', "line 4: 3 cells under 2 headings"),
        ("a.csv", 'id,text\n1,a\n2,"open\n3,c\n', "line 3: .*close every quoted cell"),
        ("a.csv", "text\ncafé\n".encode("cp1252"), "not UTF-8"),
        ("a.txt", "hello".encode("utf-16"), "not UTF-8"),
        ("a.jsonl", '{"text": "a"}\n\n{"text": \n', "line 3: bad JSON"),
        ("a.jsonl", '{"body": "a"}', "line 1: no 'text' column among 'body'"),
        ("a.json", '\n[\n{"text": "a"},\noops]', "line 4: bad JSON"),
        ("a.json", '[{"text": ["a"]}]', "item 1: 'text' holds a list"),
        ("a.json", "[null]", "item 1: not an object"),
        pytest.param("a.json", "[" * 200_000, "nested too deeply", id="deep"),
    ],
)
def test_bad_files_name_the_cause(texts_of, name, content, message):
    with pytest.raises(UserError, match=message):
        texts_of(name, content)


def test_a_missing_file(tmp_path):
    with pytest.raises(UserError, match=r"cannot read .*absent\.txt"):
        list(read_texts(str(tmp_path / "absent.txt")))


@pytest.mark.parametrize("name", ["a.txt", "a.csv", "a.tsv", "a.jsonl"])
def test_memory_does_not_grow_with_the_file(tmp_path, name):
    (path := tmp_path / name).write_text('"text"\n' + f'"{"x" * 2000}"\n' * 2500)
    tracemalloc.start()
    try:
        count = sum(1 for _ in read_texts(str(path)))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert count >= 2500 and peak < path.stat().st_size / 5
