import pytest

from minicontiguard.data.domains import load, load_test
from minicontiguard.data.examples import read_examples
from minicontiguard.data.splits import History, about_lesson, about_training
from minicontiguard.errors import UserError
from minicontiguard.learn import distinct
from minicontiguard.records import Example


def save(path, texts):
    path.parent.mkdir(exist_ok=True)
    path.write_text("text,label\n" + "".join(f"{text},{number % 2}\n" for number, text in enumerate(texts)))
    return str(path)


@pytest.mark.parametrize("read", [load, load_test])
def test_a_folders_overlap_is_counted_across_its_domains(tmp_path, read):
    save(tmp_path / "a/train.csv", ["one", "two", "three"])
    save(tmp_path / "a/valid.csv", ["four", "Three"])
    save(tmp_path / "a/test.csv", ["ONE", "five", "six"])
    save(tmp_path / "b/train.csv", ["five", "seven"])
    save(tmp_path / "b/valid.csv", ["eight", "nine"])
    save(tmp_path / "b/test.csv", ["ten", "eleven"])
    counts = [note.partition(" comment")[0] for note in read(str(tmp_path)).notes if "repeat" in note]
    assert counts == ["Of 4 validation rows, 1 repeat a training", "Of 5 test rows, 2 repeat a training"]
    assert not any("repeat" in note for note in read(str(tmp_path), ["b"]).notes)


COMMENTS = [f"comment {number}" for number in range(100)]


def history_of(dataset):
    return History.of([{"domains": [domain.name for domain in dataset.domains], **about_training(dataset.domains)}])


def texts(examples):
    return {example.text for example in examples}


@pytest.mark.parametrize("fraction", [1, 0.2])
def test_a_file_that_was_trained_on_is_tested_on_its_test_split_under_any_name_or_order(tmp_path, fraction):
    trained = load(save(tmp_path / "mine.csv", COMMENTS), fraction=fraction)
    tested = load_test(save(tmp_path / "renamed.csv", COMMENTS[50:] + COMMENTS[:50]), history=history_of(trained))
    assert texts(tested.domains[0].test) == texts(trained.domains[0].test)
    assert "30 rows of renamed.csv, without the 70" in tested.notes[0]


def test_only_the_domains_that_were_learnt_lose_rows(tmp_path):
    rows = "".join(f"{text},{number % 2},{'ab'[number < 50]}\n" for number, text in enumerate(COMMENTS))
    (path := tmp_path / "mine.csv").write_text("text,label,domain\n" + rows)
    trained = load(str(path), ["a"])
    a, b = load_test(str(path), ["a", "b"], history=history_of(trained)).domains
    assert (a.test, len(b.test)) == (trained.domains[0].test, 50)


def test_another_file_is_tested_whole_with_a_warning_only_if_its_name_was_learnt(tmp_path):
    history = history_of(load(save(tmp_path / "mine.csv", COMMENTS)))
    other = load_test(save(tmp_path / "other.csv", COMMENTS[:60]), history=history)
    assert len(other.domains[0].test) == 60 and "train" not in " ".join(other.notes)
    edited = load_test(save(tmp_path / "mine.csv", COMMENTS[:60]), history=history)
    assert len(edited.domains[0].test) == 60 and "flatter" in edited.notes[1]


def test_lessons_are_remembered_down_a_chain_and_none_is_tested_on(tmp_path):
    path = save(tmp_path / "lesson.csv", [*COMMENTS[:10], "disputed", "disputed", ""])
    first = about_lesson({}, distinct(read_examples(path)))
    second = about_lesson(first, [Example(text, 0) for text in COMMENTS[50:]])
    with pytest.raises(UserError, match=r"every row of lesson\.csv.*--all-rows"):
        load_test(path, history=History.of([second]))


def test_a_few_texts_get_no_digest_that_a_guess_could_be_checked_against():
    assert about_lesson({}, [Example("what a florbin", 1)])["lessons"] == []
