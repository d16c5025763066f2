import pytest

from minicontiguard.data.domains import load, load_test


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


def test_testing_on_a_whole_file_says_how_much_of_it_training_takes(tmp_path):
    path = save(tmp_path / "mine.csv", [f"comment {number}" for number in range(100)])
    (domain,) = load(path).domains
    expected = f"trains on {len(domain.train)} of these 100 rows and validates on {len(domain.valid)}"
    assert expected in load_test(path).notes[-1]
