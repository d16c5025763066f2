"""The open sets in other languages, and our own sentences in them."""

import random
import unicodedata
import zipfile

import pytest

from minicontiguard.config import FIFTY_LANGUAGES
from minicontiguard.data.counterfactuals import FOREIGN, Counterfactuals, foreign_lines
from minicontiguard.data.domains import capped, load, load_test
from minicontiguard.data.frames import CLOSE, OPEN, unmark
from minicontiguard.data.open import readers
from minicontiguard.errors import UserError
from minicontiguard.records import Dataset, Domain, Example

NO_DATA = Dataset([], [])
OTHERS = [code for code in FIFTY_LANGUAGES.split(",") if code != "en"]


@pytest.fixture
def folder(tmp_path):
    """One English set, one German set and one Chinese set."""
    splits = ("train", "dev", "test")
    edos = [f"{split} {label},{label},{split},none" for split in splits for label in ("sexist", "not sexist")]
    gahd = [f"{split} Satz {label},{label},{split}" for split in splits for label in (0, 1)]
    files = {
        "edos/edos_labelled_aggregated.csv": ["text,label_sexist,split,label_vector", *edos],
        "gahd/gahd.csv": ["text,label,split", *gahd],
        **{f"cold/{split}.csv": ["\ufeff,label,TEXT", f"7,0,{split}你好", f"8,1,{split}滚开"] for split in splits},
    }
    for name, lines in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("\n".join(lines), "utf-8")
    return tmp_path


def names(dataset):
    return [domain.name for domain in dataset.domains]


def test_all_the_sets_are_those_in_the_models_languages(folder):
    assert names(load(str(folder))) == names(load_test(str(folder))) == ["edos"]
    assert names(load(str(folder), languages=["en", "zh"])) == ["edos", "cold"]
    assert names(load_test(str(folder), ["gahd"])) == ["gahd"]
    with pytest.raises(UserError, match="no set in a language that the model reads"):
        load(str(folder), languages=["fi"])


def test_an_english_run_does_not_read_the_other_sets(folder):
    (folder / "gahd" / "gahd.csv").write_text("nothing\nlike it")
    assert names(load(str(folder))) == ["edos"]
    with pytest.raises(UserError, match="does not hold gahd"):
        load(str(folder), languages=["en", "de"])


def test_not_hate_is_not_taken_for_harmless(folder):
    assert [(e.label, e.hate_only) for e in readers.gahd(folder / "gahd").train] == [(0, True), (1, False)]


def test_germeval_is_split_by_tabs_alone(tmp_path):
    lines = '"Na gut |LBR| dann eben morgen\tOTHER\tOTHER\nDu "Held", du Trottel\tOFFENSE\tINSULT\n'
    for name in ("training", "test"):
        (tmp_path / f"germeval2018.{name}.txt").write_text(lines, "utf-8")
    test = readers.germeval2018(tmp_path).test
    assert [(e.text, e.label) for e in test] == [('"Na gut\ndann eben morgen', 0), ('Du "Held", du Trottel', 1)]


def test_mlma_keeps_the_tweets_that_its_raters_agreed_on(tmp_path):
    rows = ["rt bonjour @url,normal", "bof,offensive_normal", "quel abruti,abusive_hateful", "j'ai peur,fearful"]
    with zipfile.ZipFile(tmp_path / "hate_speech_mlma.zip", "w") as archive:
        archive.writestr("hate_speech_mlma/fr_dataset.csv", "\n".join(["tweet,sentiment", *rows]))
    assert {e.text: e.label for e in readers.mlma_french(tmp_path).train} == {"bonjour": 0, "quel abruti": 1}


def test_a_cap_evens_out_the_labels_and_spares_the_test_split():
    rows = [Example(str(n), int(n < 10)) for n in range(100)]
    domain = capped(Domain("forum", rows, rows, rows), per_label=40, seed=0)
    assert sorted(e.label for e in domain.train) == 40 * [0] + 10 * [1]
    assert sorted(e.label for e in domain.valid) == [0, 0, 1, 1] and domain.test == rows


@pytest.mark.parametrize("code", OTHERS)
def test_each_language_has_well_formed_sentences_of_both_labels(code):
    lines = foreign_lines([code])
    assert len({line.text for line in lines}) == len(lines) >= 40
    assert 0.45 < sum(line.label for line in lines) / len(lines) < 0.55
    for line in lines:
        text, spans = unmark(line.text)
        assert OPEN not in text and CLOSE not in text and unicodedata.is_normalized("NFC", line.text), line
        assert bool(spans) == any(line.fine) == bool(line.label), line


def test_only_the_models_languages_are_drawn_with_their_spans():
    def thai(examples):
        return [e for e in examples if any(unicodedata.name(char, "").startswith("THAI") for char in e.text)]

    assert not thai(Counterfactuals(NO_DATA, ["en", "ru"]).pools[FOREIGN, 0])
    drawn = thai(Counterfactuals(NO_DATA, ["en", "th"]).draw(400, [], random.Random(0)))
    marked = [example for example in drawn if example.spans]
    assert len(drawn) > 200 and len(marked) > 80 and all(example.label for example in marked)
    assert {label for kind, label in Counterfactuals(NO_DATA, ["en"]).pools if kind == FOREIGN} == {0}
