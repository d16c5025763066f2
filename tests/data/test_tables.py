import csv
import io
import json
import sys
import tracemalloc

import pytest

from minicontiguard.data.tables import TableOptions, open_table, read_texts
from minicontiguard.data.tables.rows import LONGEST_LINE
from minicontiguard.errors import UserError
from minicontiguard.reader import MAX_CHARACTERS

TEXTS = ["plain", 'she said "no", twice; | fine', "two\nlines", "", "tab\there", "naïve 🙂\u2028", "007", "  in", '"']


@pytest.fixture
def texts_of(tmp_path):
    def read(name, content, **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read_texts(str(tmp_path / name), TableOptions(**options)))

    return read


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("above", ["", "\ufeff", "Exported on Monday\r\n\r\n", "sep=;\n", "Export;;\n"])
def test_separators_and_titles(texts_of, separator, above):
    table = io.StringIO()
    rows = [["Post\nID", "Comment Text "], *enumerate(TEXTS), [], ["", ""]]
    csv.writer(table, delimiter=separator).writerows(rows)
    assert texts_of("comments.CSV", above + table.getvalue()) == TEXTS


def test_one_column_needs_no_quotes_and_may_have_them(texts_of):
    table = io.StringIO()
    csv.writer(table).writerows([text] for text in ["text", *TEXTS])
    assert texts_of("a.csv", table.getvalue()) == TEXTS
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
    assert texts_of("a.jsonl", '{"text": 15}\n{"text": NaN}\n{"text": "cut \\ud83d"}') == ["15", "", "cut ?"]


def test_plain_text_gives_one_text_a_line(texts_of, monkeypatch):
    content, expected = "\ufefftext\r\n\n  a,b\rc\u2028d \nlast", ["text", "", "  a,b\rc\u2028d ", "last"]
    assert texts_of("a.txt", content) == expected
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content.encode()), encoding="ascii"))
    assert list(read_texts("-")) == expected
    assert not sys.stdin.closed


@pytest.mark.parametrize("name", ["a.txt", "a.csv", "a.json", "a.jsonl"])
def test_an_empty_file_has_no_texts(texts_of, name):
    assert texts_of(name, "") == []


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("reddit.csv", "id,subreddit,parent,body,media\nx1,cats,t3_a,oh dear,\n"),
        ("discord.csv", 'AuthorID,Author,Content,Reactions\n"7","kim","oh dear",""\n'),
        ("package.csv", "ID,Timestamp,Contents,Attachments\n7,2024,oh dear,\n"),
        ("twitch.csv", ",user_name,message,type\n0,kim,oh dear,text\n"),
        ("discord.json", json.dumps({"roles": [{"id": 1}], "messages": [{"content": "oh dear"}]}, indent=2)),
        ("twitch.json", json.dumps({"video": {}, "comments": [{"message": {"body": "oh dear", "bits": 0}}]})),
        ("one.jsonl", json.dumps({"body": "oh dear", "attachments": [{"url": "a.png"}]})),
    ],
)
def test_exports_read_as_they_come(texts_of, name, content):
    assert texts_of(name, content) == ["oh dear"]


BOLD = [{"type": "plain", "text": "what a "}, {"type": "bold", "text": "clown"}]
THREADS = [
    {"id": 1, "text": "first", "replies": [{"id": 2, "text": "reply", "replies": [{"id": 3, "text": "deeper"}]}]},
    {"id": 4, "photo": "cat.jpg", "replies": [{"id": 5, "text": "ugly cat"}, {"id": 6, "sticker": "frog"}]},
    {"id": 7, "text": "spam", "replies": [{"id": 8, "text": "spam"}]},
]
THREAD_TEXTS = ["first", "reply", "deeper", "", "ugly cat", "", "spam", "spam"]


@pytest.mark.parametrize(
    ("document", "column", "expected"),
    [
        ([{"text": ["what a ", BOLD[1], {"type": "sticker"}]}, {"text": BOLD}], None, ["what a clown"] * 2),
        ({"messages": [{"text": BOLD, "entities": BOLD}]}, None, ["what a clown"]),
        ({"members": [{"name": "kim"}], "messages": [{"photos": [{"uri": "a"}]}, {"content": "hi"}]}, None, ["", "hi"]),
        (THREADS, None, THREAD_TEXTS),
        ({"text": "post", "page": {"threads": THREADS}}, None, ["post", *THREAD_TEXTS]),
        ([{"kind": "page", "items": [{"data": {"body": "a"}}, {"data": {"body": "b"}}]}], None, ["a", "b"]),
        ({"content": [{"text": "a"}, {"text": "b"}], "pinned": [{"text": "c"}]}, None, ["a", "b", "c"]),
        ({"text": ["a", "b"]}, None, ["a", "b"]),
        ([{"content": "a", "embeds": [{"footer": {"text": "ad"}}]}, {"content": "b"}], None, ["a", "b"]),
        ({"topic": {"posts": [{"html": "a"}, {"html": "b"}]}}, "HTML", ["a", "b"]),
        ({"items": [{"top": {"said": "a"}, "said": "no"}, {"top": None}]}, "top.said", ["a", ""]),
        ([{"data": {"said": "a", "replies": [{"data": {"said": "b"}}]}}], "data.said", ["a", "b"]),
        ([{"post.said": "a"}], "post.said", ["a"]),
    ],
    ids=range(13),
)
def test_every_object_with_the_texts_key_is_a_row_at_any_depth(texts_of, document, column, expected):
    assert texts_of("a.json", json.dumps(document), text_column=column) == expected


def test_replies_in_json_lines_are_numbered_in_order_and_not_carried_with_their_parent(tmp_path, capsys):
    (path := tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, THREADS)))
    rows = list(open_table(path).rows)
    assert [(row.number, row.text) for row in rows] == list(enumerate(THREAD_TEXTS, 1))
    assert (rows[3].cells, rows[4].place) == ({"id": 4, "photo": "cat.jpg"}, f"{path}, line 2")
    assert "no text under 'text': 2" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "form", "place"),
    [("a.csv", "id,text\n\n1,%s\n", "line 3"), ("a.json", '["a", "%s"]', "item 2"), ("a.txt", "a\n%s", "text 2")],
)
def test_a_text_that_is_too_long_to_score_is_named(texts_of, name, form, place):
    with pytest.raises(UserError, match=f"{place}: the text has 5,000,001 characters"):
        texts_of(name, form % ("x" * (MAX_CHARACTERS + 1)))


def test_the_column_used_is_said_and_can_be_named(texts_of, capsys):
    assert texts_of("a.csv", "What was said,comment\na,b\n", text_column="what was said") == ["a"]
    assert "'What was said'" in capsys.readouterr().err


@pytest.mark.parametrize("content", ["id;said\n1;a\n2;b\n", '{"said": "a"}\n{"said": "b"}\n'])
def test_a_named_column_makes_a_table_of_standard_input(monkeypatch, content):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content.encode())))
    assert list(read_texts("-", TableOptions(text_column="said"))) == ["a", "b"]


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
@pytest.mark.parametrize(("name", "form"), [("a.csv", "text\n%s\n"), ("a.txt", "%s\n"), ("a.json", '["%s"]')])
def test_a_named_encoding(texts_of, encoding, name, form):
    assert texts_of(name, (form % "it’s naïve").encode(encoding), encoding=encoding) == ["it’s naïve"]


def test_spaces_after_separators_are_dropped_only_if_the_header_has_them(texts_of):
    assert texts_of("a.csv", 'id, text\n1, "a, b"\n') == ["a, b"]
    assert texts_of("a.csv", "id,text\n1,  a\n") == ["  a"]


def test_stray_quotes_merge_no_rows_in_silence(texts_of, capsys):
    rows = ['"so be it', "next", 'a nail of 3"']
    assert texts_of("a.tsv", "text\tid\n" + "".join(f"{text}\t1\n" for text in rows)) == rows
    assert len(texts_of("a.csv", "text,id\n" + "".join(f"{text},1\n" for text in rows))) == 1  # as valid CSV has it
    assert "lines 2-4" in capsys.readouterr().err
    assert texts_of("a.csv", 'text,id\n"well, well\nwell",1\n') == ["well, well\nwell"]
    assert "lines" not in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.csv", "text\na\n\n\nb\n\n", [(1, "a"), (2, ""), (3, ""), (4, "b")]),
        ("a.csv", 'id,text\n1,"a\na"\n\n,\n4,b\n,\n', [(1, "a\na"), (4, "b")]),
        ("a.jsonl", '"a"\n\n"b"\n', [(1, "a"), (3, "b")]),
    ],
)
def test_row_numbers_count_empty_rows(tmp_path, name, content, expected):
    (tmp_path / name).write_text(content)
    assert [(row.number, row.text) for row in open_table(tmp_path / name).rows] == expected


def test_a_very_long_cell(texts_of):
    assert texts_of("a.csv", f"id,text\n1,{'x' * 500_000}\n") == ["x" * 500_000]


@pytest.mark.parametrize("name", ["a.txt", "a.csv", "a.jsonl"])
def test_a_line_past_the_limit_is_refused(texts_of, name):
    with pytest.raises(UserError, match="line 2: longer than 10,000,000"):
        texts_of(name, '"text"\n' + "x" * (LONGEST_LINE + 1))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "id,said\n1,hello\n", "no 'text' column.*id,said.*--text-column"),
        ("a.csv", "id,said,kind\n1,hello,text\n2,there,text\n", "line 2 could be the header, but"),
        ("a.csv", "id,said,kind\n\n1,hello,text\n", "line 3 could be the header, but"),
        ("a.csv", ",said\n0,comment\n1,there\n", "line 2 could be the header, but"),
        ("a.csv", "hello\nMessage\nthere\n", "line 2 could be the header, but.*begin the file with its header"),
        ("a.csv", "Body,comment\na,b\n", "'Body' or 'comment'; choose one with --text-column"),
        ("a.jsonl", '{"text": "a"}\n{"content": "b"}', "'text' or 'content'"),
        ("a.json", '{"message": "ok", "data": [{"text": "a"}]}', "'message' or 'text'"),
        ("a.json", '{"page": 1, "data": [{"said": "a"}]}', "no 'text' column among 'page, data, said'"),
        ("a.csv", "id,text\n1,a\nthe rest of it\n", "line 3: 1 cell under 2 headings"),
        ("a.csv", "id,text,note\n1,well, you fool,\n", "line 2: 4 cells under 3 headings"),
        ("a.json", "[" + "1" * 5000 + "]", "thousands of digits"),
        ("a.json", '[\n\n\n{"text": "a"},\noops]', "line 5: bad JSON"),
        ("a.csv", "text,Text\na,b\n", "line 1: two columns"),
        ("a.csv", 'id,text\n1,"a\nb"\n2,well, well\n', "line 4: 3 cells under 2 headings"),
        ("a.csv", 'id,text\n1,a\n2,"open\n3,c\n', "line 3: .*close every quoted cell"),
        ("a.csv", "text\ncafé\n".encode("cp1252"), "not UTF-8.*--encoding"),
        ("a.txt", "hello".encode("utf-16"), "not UTF-8"),
        ("a.jsonl", '{"text": "a"}\n\n{"text": \n', "line 3: bad JSON"),
        ("a.jsonl", '{"said": "a"}', "no 'text' column among 'said'"),
        ("a.json", '\n[\n{"text": "a"},\noops]', "line 4: bad JSON"),
        ("a.json", '[{"content": {"rendered": "a"}}]', "item 1: the text is an object.*--text-column content.KEY"),
        ("a.json", '{"meta": {"message": "ok"}, "page": {"posts": [{"body": "a"}]}}', "'message' or 'body'"),
        pytest.param("a.json", '[{"text": "a", "b": ' + "[" * 700 + "]" * 700 + "}]", "nested too deeply", id="walk"),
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
    (path := tmp_path / name).write_text('"text"\n' + f'"{"x" * 500}"\n' * 15_000)
    tracemalloc.start()
    try:
        count = sum(1 for _ in read_texts(str(path)))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert count >= 15_000 and peak < path.stat().st_size / 5
