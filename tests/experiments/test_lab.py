import json
from dataclasses import replace

import pytest

from minicontiguard import Detector
from minicontiguard.cli import main
from minicontiguard.data import domains
from minicontiguard.experiments import conduct, features
from minicontiguard.experiments.sizes import CANDIDATES, CHARACTER, ORDERS, SENTENCE, SIZES, WORD
from minicontiguard.methods import METHODS
from minicontiguard.records import DOMAINS
from minicontiguard.train import Trainer


def test_orders_are_four_permutations_that_keep_their_levels():
    level = {name: n for n, names in enumerate((CHARACTER, WORD, SENTENCE)) for name in names}
    orders = {name: tuple(order(DOMAINS)) for name, order in ORDERS.items()}
    assert len(set(orders.values())) == 4 and orders["raw"] == DOMAINS == orders["reversed"][::-1]
    assert [level[name] for name in orders["within-levels"]] == [level[name] for name in DOMAINS]
    assert sorted(orders["across-levels"], key=level.get) == list(DOMAINS)
    for names in (["spam"], ["Homo", "leet", "abbr", "emoji"]):
        assert all(sorted(order(names)) == sorted(names) for order in ORDERS.values())


def test_every_method_has_three_candidates_for_each_of_its_own_settings():
    methods = METHODS | {"no-disc": METHODS["contiguard"]}
    assert CANDIDATES.keys() == methods.keys()
    for method, lists in CANDIDATES.items():
        settings = {setting for candidates in lists for changes in candidates for setting in changes}
        assert all(hasattr(methods[method].Options(), setting) for setting in settings - {"learning_rate"})
        assert {len(candidates) for candidates in lists} == {3}


def test_the_plain_size_tunes_its_methods_over_the_same_learning_rates_and_keeps_values_that_were_tried():
    plain = SIZES["plain"]
    for method in plain.methods:
        assert CANDIDATES[method][0] == CANDIDATES["stream"][0]
        tried = {pair for candidates in CANDIDATES[method] for changes in candidates for pair in changes.items()}
        assert "learning_rate" in plain.tuned[method] and plain.tuned[method].items() <= tried


def test_a_size_for_choosing_scores_no_test_text(lab, dataset):
    for domain, given in zip(lab(size={"validation": True}).ordered(), dataset.domains, strict=True):
        assert domain.test and set(domain.test) <= set(given.valid)


def test_a_run_has_the_rows_of_train_fraction_and_the_same_test_texts_as_any_other(lab):
    one = lab().run("stream").plan.dataset.domains
    other = lab().run("stream", lab().ordered("reversed")).plan.dataset.domains
    assert [d.train for d in one] == [d.train for d in domains.load("starter", ["insert", "swap"], 0.04).domains]
    assert one == other[::-1] and [(len(d.valid), len(d.test)) for d in one] == [(4, 16)] * 2


def test_outcomes_line_up_text_by_text_whatever_the_order(lab):
    lab = lab()
    run, texts = lab.run("epi", lab.ordered("reversed")), [*lab.domains["insert"].test, *lab.domains["swap"].test]
    flagged = [score >= 0.5 for score in Detector.load(run.folder).score([example.text for example in texts])]
    assert any(flagged) and not all(flagged)
    assert run.right() == lab.test(run, texts) == [f == e.label for f, e in zip(flagged, texts, strict=True)]


def test_a_tuned_setting_reaches_its_method_alone(lab):
    tuned = lab(size={"tuned": {"contiguard": {"memory": 0}, "no-disc": {"memory": 2}}})
    assert tuned.run("contiguard").report["settings"]["memory"] == 0
    assert tuned.run("no-disc").report["settings"]["memory"] == 2
    assert tuned.run("dyndetect").report["settings"]["memory"] == 4


def test_an_interrupted_experiment_goes_on_to_the_same_figures(lab, tables, tmp_path, monkeypatch):
    whole, learn, learnt = tables("retention", lab()), Trainer.learn, []

    def interrupted_once(trainer, domain, *rest):
        learnt.append(domain.name)
        if len(learnt) == 4:
            raise KeyboardInterrupt
        return learn(trainer, domain, *rest)

    monkeypatch.setattr(Trainer, "learn", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        tables("retention", lab(out=tmp_path))
    assert tables("retention", lab(out=tmp_path)) == whole
    assert learnt == ["insert", "swap", "insert", "swap", "swap"]


def test_watching_a_run_does_not_change_it(lab, tmp_path, monkeypatch):
    watched = lab().run("contiguard")
    monkeypatch.setattr(features, "WATCHED", ())
    assert lab(out=tmp_path).run("contiguard").report["model"] == watched.report["model"]


def test_nothing_is_trained_scored_or_loaded_twice(lab, wild, monkeypatch):
    names, extras = ["cross-pattern", "memory", "noisyhate"], {"size": {"methods": ["contiguard"]}, "noisyhate": wild}
    first = list(conduct(names, lab(**extras)))
    assert first[2].runs[0] in first[1].runs
    monkeypatch.setattr(Trainer, "__init__", None)
    monkeypatch.setattr(Detector, "load", lambda *_, **__: pytest.fail("a detector was loaded"))
    assert list(conduct(names, lab(**extras))) == first


@pytest.fixture
def command(tiny, out, monkeypatch):
    monkeypatch.setitem(SIZES, "tiny", replace(tiny, settings={**tiny.settings, "encoder": "none"}))
    data = ["--data", "starter", "--domains", "insert,swap", "--encoder", tiny.settings["encoder"]]
    return lambda *more: ["experiment", *map(str, more), "--size", "tiny", *data, "--out", str(out)]


def test_the_command_prints_what_it_writes_and_obeys_its_flags(command, out, tmp_path, capsys):
    (tmp_path / "wild.csv").write_text('clean_version,perturbed_version\nyou idiot,"you, id10t"\nmoron,m0ron\n')
    flags = ["--methods", "stream", "--orders", "raw,reversed", "--seeds", "0", "--noisyhate", tmp_path / "wild.csv"]
    assert main(command("methods", "noisyhate", *flags)) == 0
    printed = capsys.readouterr().out
    assert printed == "".join((out / f"{name}.md").read_text() + "\n" for name in ("methods", "noisyhate"))
    assert "starter corpus" in printed and "Size tiny" in printed and "Trained on" in printed and "on 2 of" in printed
    assert len(json.loads((out / "methods.json").read_text())["runs"]) == 2 and (out / "methods.svg").exists()


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["nothing"], "invalid choice"),
        (["methods", "--methods", "ewc,best"], "no method 'best'"),
        (["methods", "--orders", "sorted"], "no order 'sorted'"),
        (["methods", "--seeds", "a"], "--seeds"),
        (["methods", "--fraction", "0"], "fraction is 0"),
        (["methods", "--test", "1"], "2 or more"),
        (["methods", "llm"], "--llm-url"),
        (["methods", "noisyhate"], "--noisyhate"),
        (["noisyhate", "--noisyhate", __file__], "'perturbed_version' column"),
    ],
)
def test_a_mistake_is_refused_before_any_training(arguments, complaint, command, refused, monkeypatch):
    monkeypatch.setattr(Trainer, "__init__", None)
    assert complaint in refused(*command(*arguments))
