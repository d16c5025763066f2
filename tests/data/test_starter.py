import re

import pytest

from minicontiguard.data import starter
from minicontiguard.data.domains import load, load_test
from minicontiguard.records import DOMAINS, FINE_LABELS, SPLITS


@pytest.fixture(scope="module")
def dataset():
    return load("starter")


def test_the_corpus_is_large_distinct_and_balanced():
    comments = starter.comments()
    distinct = {" ".join(comment.text.casefold().split()) for comment in comments}
    assert len(distinct) == len(comments) >= 2000 and "" not in distinct
    assert 0.45 <= sum(comment.label for comment in comments) / len(comments) <= 0.55


def test_the_corpus_files_are_well_formed():
    harmless, toxic = (
        (starter.CORPUS / f"starter-{kind}.tsv").read_text(encoding="utf-8").splitlines()
        for kind in ("harmless", "toxic")
    )
    assert (harmless[0], toxic[0]) == ("text", "tags\ttext")
    assert [line for line in harmless if "\t" in line] == []
    assert [line for line in toxic[1:] if not re.fullmatch(r"(-|[sotih]{1,5})\t[^\t]+", line)] == []


def test_tags_become_the_finer_labels(tmp_path, monkeypatch):
    (tmp_path / "starter-harmless.tsv").write_text('text\n"Fine" by me\n')
    (tmp_path / "starter-toxic.tsv").write_text("tags\ttext\n-\ta\nti\tb\nsoh\tc\n")
    monkeypatch.setattr(starter, "CORPUS", tmp_path)
    found = [
        (comment.text, comment.label, [name for name, value in zip(FINE_LABELS, comment.fine, strict=True) if value])
        for comment in starter.comments()
    ]
    assert found == [
        ('"Fine" by me', 0, []),
        ("a", 1, []),
        ("b", 1, ["threat", "insult"]),
        ("c", 1, ["severe_toxic", "obscene", "identity_hate"]),
    ]


def test_eleven_balanced_domains_of_disguised_corpus_comments(dataset):
    labels = {comment.text: (comment.label, comment.fine) for comment in starter.comments()}
    names = [domain.name for domain in dataset.domains]
    assert names[2:4] == ["alphabet", "codeword"] and names[:2] + names[4:] == list(DOMAINS)
    for domain in dataset.domains:
        for split, size in starter.SIZES.items():
            examples = getattr(domain, split)
            assert len({example.original for example in examples}) == size
            assert sum(example.label for example in examples) == size / 2
            assert all(labels[example.original] == (example.label, example.fine) for example in examples)
            assert sum(example.text != example.original for example in examples) > 0.8 * size


def test_no_comment_is_in_two_splits_of_any_domains(dataset):
    pools = [{example.original for domain in dataset.domains for example in getattr(domain, split)} for split in SPLITS]
    assert sum(map(len, pools)) == len(set.union(*pools))
    assert len(pools[0]) > 1.5 * starter.SIZES["train"]  # the domains draw different samples


def test_a_domain_is_the_same_however_it_is_asked_for(dataset):
    assert load("starter", ["swap"], seed=7).domains == [dataset.domains[4]]
    assert load_test("starter", ["swap"]).domains[0].test == dataset.domains[4].test


def test_the_notes_say_what_it_is(dataset):
    assert all(words in " ".join(dataset.notes) for words in ("model-labelled", "demonstration", "--data dynescape"))
