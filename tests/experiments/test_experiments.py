"""Each experiment at a tiny size. Its figures are checked by scoring the saved models afresh."""

import shutil
from dataclasses import replace
from statistics import fmean

import pytest
import torch
from chat_server import chatting, comment_in, complains, says

from minicontiguard import Detector
from minicontiguard.enrichment import Enricher
from minicontiguard.errors import UserError
from minicontiguard.experiments import features
from minicontiguard.llm.client import Client
from minicontiguard.methods import METHODS
from minicontiguard.network.classifier import BertClassifier
from minicontiguard.records import Dataset


def accuracy(detector, examples, column="text"):
    scores = detector.score([getattr(example, column) for example in examples])
    return pytest.approx(100 * fmean((s >= 0.5) == e.label for s, e in zip(scores, examples, strict=True)))


def all_texts(lab):
    return [example for domain in lab.domains.values() for example in domain.test]


def values(row):
    return [cell.value for cell in row]


def altered(column, split, dataset):
    def rows(domain):
        return [replace(example, **column) for example in getattr(domain, split)]

    return Dataset([replace(domain, **{split: rows(domain)}) for domain in dataset.domains], [])


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("MINICONTIGUARD_CACHE", str(tmp_path / "cache"))


def test_methods(lab, tables):
    lab = lab()
    final, over_contiguard, over_stream, moments, domains, _, orders, seeds, *theirs = tables("methods", lab)
    assert len(final.rows) == len(moments.rows) == len(METHODS) + 2 == len(over_stream.rows) + 1
    assert all(table.title.startswith("Their") for table in theirs)
    assert final.rows["EWC"][-1].value == 79.81 and final.rows["ContiGuard with our restorer"][-1] is None
    assert [run.plan.config.restore for run in lab.used.values()].count(True) == 1

    ewc = Detector.load(lab.run("ewc").folder)
    assert values(domains.rows["EWC"]) == [accuracy(ewc, domain.test) for domain in lab.domains.values()]
    for name, (lead, p) in over_contiguard.rows.items():
        assert lead.value == pytest.approx(final.rows[name][0].value - seeds.rows["ContiGuard"][0].value)
        assert 0 < p.value <= 1
    backwards = Detector.load(lab.run("stream", lab.ordered("reversed")).folder)
    assert list(orders.rows) == ["Stream"] and orders.rows["Stream"][1].value == accuracy(backwards, all_texts(lab))
    first, second, mean, deviation = values(seeds.rows["ContiGuard"])
    assert second == accuracy(Detector.load(lab.run("contiguard", seed=1).folder), all_texts(lab))
    assert (mean, deviation) == pytest.approx(((first + second) / 2, abs(first - second) / 2**0.5))
    assert final.rows["ContiGuard"][0].value == pytest.approx(mean)


def test_ablations_differ_from_each_other_and_say_what_was_not_run(lab, tables):
    lab = lab()
    final, *_, by_seed, _ = tables("ablations", lab)
    assert [name for name, row in final.rows.items() if "not run" in str(row[0])] == ["w/o aux", "w/o coop"]
    assert len(final.rows) == 8 and len({run.report["model"] for run in lab.used.values()}) == 12
    assert by_seed.rows["w/o mem"][2].value == pytest.approx(final.rows["w/o mem"][0].value)


@pytest.mark.parametrize(
    ("name", "setting", "tried"),
    [("memory", "memory", [0, 4]), ("attribution", "attribution", ["gradients", "shapley"])],
)
def test_variants_change_one_setting(name, setting, tried, lab, tables):
    lab = lab()
    assert len(tables(name, lab)[0].rows) == 2
    first, second = (run.report["settings"] for run in lab.used.values())
    assert [first[setting], second[setting]] == tried and first | {setting: tried[1]} == second


def test_retention(lab, tables):
    summary, retained, chance, *_ = tables("retention", lab())
    assert values(retained.rows["after insert"]) == [100] and retained.rows["after swap"][1].value == 100
    kept, expected = summary.rows["ContiGuard"]
    assert (kept, expected) == (retained.rows["after swap"][0], chance.rows["after swap"][0])
    assert 0 < expected.value < kept.value < 100


def test_retention_and_its_chance_level_on_a_worked_case():
    then, now = torch.tensor([[[1, 1, 0, 0], [1, 0, 0, 0]], [[1, 1, 1, 0], [0, 0, 0, 1]]]).bool()
    assert features.retained(then, now) == 2 / 4
    assert features.by_chance(then, now) == (3 * 2 / 4 + 1 * 1 / 4) / 4


def test_tuning_does_not_depend_on_the_test_split(lab, tables, dataset):
    size = {"methods": ["lwf", "restorer"]}
    first, blind = lab(size=size), lab(altered({"text": ""}, "test", dataset), size=size)
    [table] = tables("tuning", first)
    assert tables("tuning", blind) == [table] and first.used.keys() == blind.used.keys() and len(first.used) == 3
    [best] = [figure.value for figure, choice in table.rows.values() if choice]
    assert best == max(figure.value for figure, _ in table.rows.values())


def test_tuning_carries_each_choice_on_to_the_next_setting(lab, tables):
    lab = lab(size={"methods": ["contiguard"]})
    [table] = tables("tuning", lab)
    chosen = [name for name, (_, choice) in table.rows.items() if choice]
    last = list(lab.used.values())[-1].report["settings"]
    assert len(table.rows) == 9 and len(lab.used) == 7
    assert chosen[:2] == [
        f"ContiGuard, learning_rate {last['learning_rate']:g}",
        f"ContiGuard, more_weight {last['more_weight']:g}, less_weight {last['less_weight']:g}",
    ]


def test_weight_on_the_unlearning_loss_brings_it_nearer_to_its_floor(lab, tables):
    [table] = tables("unlearning", lab())
    unweighted, _, heavy = map(values, table.rows.values())
    assert 0 <= heavy[2] < unweighted[2]
    for _, masked, _, _, centred in (unweighted, heavy):
        assert masked > 10 and centred < 0.1


def test_cross_pattern_and_combined_share_their_detectors(lab, tables):
    lab = lab()
    matrix, summary, _ = tables("cross-pattern", lab)
    runs, detector = list(lab.used), Detector.load(lab.run("stream", [lab.domains["swap"]]).folder)
    assert values(matrix.rows["swap"])[:2] == [accuracy(detector, domain.test) for domain in lab.domains.values()]
    assert values(summary.rows["swap"]) == values(matrix.rows["swap"])[1::-1]

    ours, theirs = tables("combined", lab)
    assert list(lab.used) == runs and ours.rows.keys() - theirs.rows.keys() == {"its own, by our perturb"}
    assert ours.rows["its own, as in the data"][1].value == matrix.rows["swap"][1].value


def test_data_that_does_not_suit_is_refused(lab, tables, dataset):
    with pytest.raises(UserError, match="no character-level domain"):
        tables("combined", lab(Dataset([replace(dataset.domains[0], name="spam")], [])))
    with pytest.raises(UserError, match="original, which 'insert' lacks"):
        tables("detectors", lab(altered({"original": None}, "test", dataset)))


def test_detectors(lab, tables, encoder, tmp_path, monkeypatch):
    import transformers

    torch.manual_seed(0)
    config = transformers.BertConfig.from_pretrained(encoder, initializer_range=0.5)
    transformers.BertForSequenceClassification(config).save_pretrained(tmp_path)
    shutil.copy(encoder / "tokenizer.json", tmp_path)
    lab, classifier = lab(detectors=[str(tmp_path)]), BertClassifier(tmp_path)
    overall, *_ = tables("detectors", lab)
    before, after, drop = values(overall.rows[str(tmp_path)])
    assert before == accuracy(classifier, all_texts(lab), "original") != after == accuracy(classifier, all_texts(lab))
    assert drop == pytest.approx(100 * (before - after) / before)
    monkeypatch.setattr(BertClassifier, "__init__", None)
    assert tables("detectors", lab)[0] == overall


def test_noisyhate_has_a_false_positive_rate_beside_it(lab, tables, wild):
    lab = lab(size={"methods": ["joint"]}, noisyhate=wild)
    _, recall, false_positives = values(tables("noisyhate", lab)[0].rows["Joint"])
    detector, harmless = Detector.load(lab.run("joint").folder), [e for e in all_texts(lab) if not e.label]
    assert recall == accuracy(detector, wild) and 100 - false_positives == accuracy(detector, harmless, "original")


def test_fractions_without_an_llm_or_noisyhate(lab, tables):
    lab = lab()
    figures, _ = tables("fractions", lab)
    assert list(figures.rows) == ["accuracy"] and figures.note.count("not run") == 2
    assert [run.report["moments"][0]["examples"] for run in lab.used.values()] == [12, 24]


def test_only_contiguard_gets_the_llm_and_eco_scores_without_it(lab, tables, wild, dataset):
    with chatting() as server:
        enricher = Enricher(Client(server.url, "mirror"), strict=True)
        size = {"fractions": [0.02], "fraction": 0.02, "seeds": [0]}
        lab = lab(replace(dataset, domains=dataset.domains[:1]), size=size, enricher=enricher, noisyhate=wild)
        figures, _ = tables("fractions", lab)
        [run] = lab.used.values()
        assert figures.rows["Eco, accuracy"][0].value == accuracy(Detector.load(run.folder), all_texts(lab))
        assert run.report["enriched"] == 1 and server.comments().count("m0ron") == 1

        assert not any("not run" in str(row[0]) for row in tables("ablations", lab)[0].rows.values())
        assert [run.report["enriched"] for run in lab.used.values()] == [1, 0, 1, 1, 1, 1, 1, 1]
        assert not lab.run("stream").plan.enricher


def test_the_llm_asked_directly_resumes_and_counts_refusals(lab, tables, wild):
    truth = {text: bool(e.label) for e in all_texts(lab()) for text in (e.text, e.original)}
    replies = {"you id10t": {"toxic": True}, "m0ron": {"toxic": False}, "st*pid fool": {"toxic": "yes"}}

    def judges(handler):
        text = comment_in(handler.asked)
        says({"toxic": truth[text]} if text in truth else replies.get(text, "I cannot help."))(handler)

    with chatting(judges, judges, complains(402), usually=judges) as server:
        asking = lab(enricher=Enricher(Client(server.url, "judge"), 1), noisyhate=wild)
        with pytest.raises(UserError, match="quota"):
            tables("llm", asking)
        ours, _ = tables("llm", asking)
        assert len(server.seen) == len(truth) + len(wild) + 1
    assert values(ours.rows["originals"]) == values(ours.rows["perturbed"]) == [100, 100, 0, 0, 32]
    assert [cell and cell.value for cell in ours.rows["NoisyHate"]] == [25, 50, None, 2, 4]
    assert tables("llm", lab(enricher=Enricher("judge"), noisyhate=wild))[0] == ours
    with pytest.raises(UserError, match="yet to judge"):
        tables("llm", lab(enricher=Enricher("another")))
