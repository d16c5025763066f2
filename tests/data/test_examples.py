import json

import pytest

from minicontiguard.data.examples import labelled_rows, read_examples
from minicontiguard.data.tables import TableOptions
from minicontiguard.errors import UserError
from minicontiguard.records import Example


@pytest.fixture
def examples_of(tmp_path):
    def read(content, name="a.csv", **options):
        (tmp_path / name).write_text(content, encoding="utf-8")
        return read_examples(tmp_path / name, TableOptions(**options))

    return read


@pytest.mark.parametrize(
    ("label", "spellings"),
    [
        (1, ["1", "1.0", "0.5", "0,73", " TRUE ", "Yes", "Toxic", "offensive"]),
        (0, ["0", "0.499", "0,2", "1e-3", "False", "no", "non-toxic", "Not Toxic", "non_toxic", "clean"]),
    ],
)
def test_spellings_of_a_label(examples_of, label, spellings):
    examples = examples_of("Text;LABEL\n" + "".join(f"a;{spelling}\n" for spelling in spellings))
    assert examples == [Example("a", label)] * len(spellings)


def test_json_labels(examples_of):
    rows = [{"text": "a", "label": label} for label in (True, False, 1, 0, 0.9, "toxic")]
    assert [example.label for example in examples_of(json.dumps(rows), "a.json")] == [1, 0, 1, 0, 1, 1]


@pytest.mark.parametrize("label", ["", "2", "-1", "nan", "inf", "maybe", "positive"])
def test_a_bad_label_names_its_line(examples_of, label):
    with pytest.raises(UserError, match=f"line 6: the label is '{label}'"):
        examples_of(f'Title\ntext,label\n"two\nlines",1\n\nb,{label}\n')


def test_the_kaggle_layout(examples_of):
    header = '"id","comment_text","toxic","severe_toxic","obscene","threat","insult","identity_hate"\n'
    assert examples_of(header + '"0a","you\nfool",1,0,0,0,1,0\n') == [Example("you\nfool", 1, None, (0, 0, 0, 1, 0))]


def test_dynescape_names(examples_of):
    row = {"comment_text": "fool", "toxic": 1, "insult": 1, "pert_comment_text": "f00l"}
    assert examples_of(json.dumps([row]), "a.json") == [Example("f00l", 1, "fool", (None, None, None, 1, None))]


def test_blank_optional_cells_are_unknown(examples_of):
    examples = examples_of("text,label,original,threat\nf00l,1,fool,0\nhi,0,,\nho,0, , \n")
    assert examples == [Example("f00l", 1, "fool", (None, None, 0, None, None)), Example("hi", 0), Example("ho", 0)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "has no rows"),
        ("text,label\n,\n", "has no rows"),
        ("text,label\n,1\n ,0\n", "has no rows with a text"),
        ("text,verdict\na,1\n", "no 'label' column among 'text, verdict'"),
        ("text,label,Toxic\na,1,0\n", "'label' or 'Toxic'; choose one with --label-column"),
        ("text,label,target\na,1,0.2\n", "'label' or 'target'"),
        ("text,target\na,women\nb,no\n", "no 'label' column among 'text, target'; name one with --label-column"),
        ("text,label,threat\na,1,high\n", "line 2: the threat is 'high'"),
    ],
)
def test_bad_files(examples_of, content, message):
    with pytest.raises(UserError, match=message):
        examples_of(content)


def test_a_target_is_the_label_only_if_it_holds_labels(examples_of):
    assert examples_of("target,text\n0.8,a\n0,b\n") == [Example("a", 1), Example("b", 0)]
    assert examples_of("target,text,label\nwomen,a,1\n,b,0\n") == [Example("a", 1), Example("b", 0)]
    assert examples_of("target,text,label\n,a,1\n") == [Example("a", 1)]


def test_named_columns_win_over_the_usual_ones(examples_of):
    content = "text,label,Toxic,My Verdict\nnote,0,you fool,yes\n"
    assert examples_of(content, text_column="toxic", label_column="my-verdict") == [Example("you fool", 1)]
    assert examples_of(content, text_column="toxic") == [Example("you fool", 0)]
    with pytest.raises(UserError, match="no 'gold' column among"):
        examples_of(content, label_column="gold")


def test_rows_without_a_text_are_counted(tmp_path, capsys):
    (path := tmp_path / "a.csv").write_text("text,label\na,0\n,1\n ,1\n")
    assert len(labelled_rows(path)) == 3
    assert f"no text: 2, first at {path}, line 3" in capsys.readouterr().err


def test_unlabelled_rows_are_skipped_and_counted_only_on_request(tmp_path, capsys):
    (path := tmp_path / "queue.csv").write_text("body,label\na,1\nb,\nc, \nd,0\n")
    kept = labelled_rows(path, skip_unlabelled=True)
    assert [(row.number, example) for row, example in kept] == [(1, Example("a", 1)), (4, Example("d", 0))]
    said = capsys.readouterr().err
    assert "2 of 4" in said and "'body'" in said and "'label'" in said
    with pytest.raises(UserError, match="line 3: the label is ''"):
        read_examples(path)
    path.write_text("body,label\na,\n")
    with pytest.raises(UserError, match="no labels yet"):
        labelled_rows(path, skip_unlabelled=True)


def test_a_nested_text_that_has_no_label_is_left_out_aloud(tmp_path, capsys):
    (path := tmp_path / "a.json").write_text(json.dumps([{"text": "fool", "label": 1, "parent": {"text": "hello"}}]))
    assert [example for _, example in labelled_rows(path)] == [Example("fool", 1)]
    assert "no 'label': 1, first at" in capsys.readouterr().err
