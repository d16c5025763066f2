import errno
import json
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from minicontiguard import Detector, UserError
from minicontiguard.cli import main
from minicontiguard.config import RAW_TEXT, Config
from minicontiguard.data import domains
from minicontiguard.data.counterfactuals import Counterfactuals
from minicontiguard.methods import METHODS
from minicontiguard.methods.base import Phase
from minicontiguard.records import Dataset
from minicontiguard.runs.plan import Plan
from minicontiguard.train import Trainer, train

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="module")
def dataset():
    full = domains.load("starter", ["swap", "homoglyph", "maskword"], fraction=0.1)
    return Dataset([replace(d, valid=d.valid[:20], test=d.test[:20]) for d in full.domains], [])


@pytest.fixture
def plan(dataset, encoder):
    def make(method="contiguard", data=dataset, options=None, enricher=None, **settings):
        config = Config(**{"encoder": str(encoder), "hidden": 16, "min_steps": 0, **settings})
        return Plan(data, method, config, METHODS[method].Options(**options or {}), enricher)

    return make


def learnt(plan, count=None):
    trainer = Trainer(plan)
    for domain in plan.dataset.domains[:count]:
        trainer.learn(domain, lambda share: None)
    return trainer


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def outcome(folder):
    report = json.loads((folder / "report.json").read_text())
    return contents(folder / "model"), report | {"moments": [m | {"seconds": 0} for m in report["moments"]]}


def test_a_run_learns_and_reports_every_term(run, report):
    assert {path.name for path in run.glob("[!.]*")} == {"model", "report.json", "report.html", "run.json"}
    assert [len(moment["accuracy"]) for moment in report["moments"]] == [1, 2, 3]
    assert report["mean_accuracy"] > 0.75
    first, *_, last = (moment["terms"] for moment in report["moments"])
    assert set(last) == {"cls", "fine", "more", "less", "align", "masked", "spans", "early"}
    assert last["cls"] < first["cls"] and last["more"] < first["more"]
    assert 0.01 < last["masked"] < 0.99


@pytest.mark.parametrize("interruption", [signal.SIGKILL, signal.SIGINT])
def test_an_interrupted_run_resumes_to_the_same_bytes(quick, tmp_path, interruption):
    command = [*quick, "--domains", "swap,homo,mask", "--fraction", "0.15", "--dropout", "0.1", "--out"]
    assert main([*command, str(tmp_path / "whole")]) == 0
    threads = {"OMP_NUM_THREADS": str(torch.get_num_threads())}
    listen = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"  # a background job ignores it
    arguments = [
        sys.executable,
        "-c",
        f"{listen}; from minicontiguard.cli import main; main()",
        *command,
        tmp_path / "cut",
    ]
    with subprocess.Popen(arguments, cwd=ROOT, env=os.environ | threads, stderr=subprocess.PIPE) as process:
        while not list((tmp_path / "cut").glob("checkpoint-*")):
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.01)
        process.send_signal(interruption)
        assert b"Traceback" not in process.stderr.read()
    assert not (tmp_path / "cut" / "report.json").exists()
    assert main([*command, str(tmp_path / "cut")]) == 0
    assert outcome(tmp_path / "cut") == outcome(tmp_path / "whole")


def test_a_full_disk_costs_no_earlier_checkpoint(quick, tmp_path, refused, monkeypatch):
    command, save = [*quick, "--domains", "swap,homo", "--fraction", "0.1", "--out", str(tmp_path)], Trainer.save

    def fill_up(trainer, checkpoint):
        save(trainer, checkpoint)
        if len(trainer.moments) == 2:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(Trainer, "save", fill_up)
        assert "checkpoint-2: No space left" in refused(*command)
    assert [path.name for path in tmp_path.glob("*checkpoint*")] == ["checkpoint-1"]
    assert Detector.load(tmp_path / "checkpoint-1").score(["hello"])
    assert main(command) == 0


def test_another_run_is_never_overwritten(quick, run, refused, tmp_path):
    before = contents(run)
    assert "another run" in refused(*quick, "--domains", "swap", "--out", run)
    assert contents(run) == before
    (tmp_path / "thesis.txt").write_text("mine")
    assert "not a run's" in refused(*quick, "--domains", "swap", "--out", tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.txt"]


def test_a_long_moment_resumes_from_its_middle_to_the_same_bytes(plan, tmp_path, monkeypatch):
    long, taken, step = plan(epochs=3, batch_size=16, dropout=0.1, restore=False), [], Trainer.step
    train(long, tmp_path / "whole")

    def interrupted(*arguments):
        taken.append(None)
        if len(taken) == 28:
            raise KeyboardInterrupt
        step(*arguments)

    monkeypatch.setattr(Trainer, "step", interrupted)
    monkeypatch.setattr("minicontiguard.train.CHECK_EVERY", 4)
    monkeypatch.setattr("minicontiguard.train.SAVE_EVERY", 0)
    with pytest.raises(KeyboardInterrupt):
        train(long, tmp_path / "cut")
    report = train(long, tmp_path / "cut")
    assert outcome(tmp_path / "cut") == outcome(tmp_path / "whole") and not list(tmp_path.glob("cut/midway*"))
    assert len(taken) <= sum(moment["steps"] for moment in report["moments"]) + 4


def test_a_rerun_clears_what_a_kill_left_and_misses_a_model_that_is_gone(plan, tmp_path):
    train(plan(**RAW_TEXT), tmp_path)
    before = contents(tmp_path)
    for name in ("checkpoint-3", ".model.0123abcd.partial", ".checkpoint-3.0123abcd.partial"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "state.json").write_text("a comment")
    train(plan(**RAW_TEXT), tmp_path)
    assert contents(tmp_path) == before
    shutil.rmtree(tmp_path / "model")
    with pytest.raises(UserError, match="model/ is gone"):
        train(plan(**RAW_TEXT), tmp_path)


@pytest.mark.parametrize("name", ["unrounded.safetensors", "state.json", "model/model.safetensors"])
def test_a_truncated_checkpoint_is_named(plan, tmp_path, name):
    def stop(trainer):
        if len(trainer.moments) == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(plan(**RAW_TEXT), tmp_path, stop)
    path = tmp_path / "checkpoint-1" / name
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(UserError, match="checkpoint-1 is damaged"):
        train(plan(**RAW_TEXT), tmp_path)


def test_platforms_are_learnt_in_one_moment_and_one_without_a_training_split_is_held_out(plan, dataset, tmp_path):
    *learnt, held_out = dataset.domains
    reports = [
        train(
            plan(
                data=Dataset([*learnt, replace(held_out, train=[], valid=valid)], [], together=True), counterfactuals=0
            ),
            tmp_path / name,
        )
        for name, valid in [("with", held_out.valid), ("without", [])]
    ]
    assert [moment["examples"] for moment in reports[0]["moments"]] == [120] and len(reports[0]["domains"]) == 3
    assert reports[0]["model"] == reports[1]["model"]


class Waits(TorchDispatchMode):
    """Notes each operation that has to read a tensor's values on the host."""

    READING = ("_local_scalar_dense", "nonzero", "masked_select", "unique", "repeat_interleave", "equal", "is_nonzero")

    def __init__(self):
        super().__init__()
        self.found = []

    def __torch_dispatch__(self, operation, types, arguments=(), keywords=None):
        name = operation.__name__.partition(".")[0]
        masks = name in ("index", "index_put", "index_put_") and any(
            index is not None and index.dtype == torch.bool for index in arguments[1]
        )
        self.found += [name] if masks or name.lstrip("_").startswith(self.READING) or name in self.READING else []
        return operation(*arguments, **keywords or {})


@pytest.mark.parametrize("method", ["stream", "contiguard"])
def test_a_step_never_makes_the_host_wait(plan, monkeypatch, method):
    waits, step = Waits(), Trainer.step

    def watched(*arguments):
        with waits:
            step(*arguments)

    monkeypatch.setattr(Trainer, "step", watched)
    learnt(plan(method, exit_layer=1, restore=False, ngrams=False, device="cpu"), 2)
    assert waits.found == []
    with waits:
        torch.ones(2)[torch.ones(2) > 0].sum().item()
    assert waits.found == ["index", "_local_scalar_dense"]


def test_a_finished_run_is_reported_again_and_other_settings_get_another_folder(plan, tmp_path):
    first = train(plan("stream", **RAW_TEXT), tmp_path)
    assert train(plan("stream", **RAW_TEXT), tmp_path) == first
    assert plan().name() == plan().name() != plan(seed=1).name()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--domains", "swap,rot13"], "rot13"),
        (["--epochs", "0"], "epochs"),
        (["--learning-rate", "nan"], "learning_rate"),
        (["--method", "stream", "--memory", "5"], "--memory"),
        (["--method", "magic"], "magic"),
    ],
)
def test_a_mistake_is_named(quick, refused, tmp_path, arguments, cause):
    assert cause in refused(*quick, *arguments, "--out", tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_the_detector_depends_on_no_later_domain_no_test_text_and_no_validation_original(plan, dataset, tmp_path):
    one = dataset.domains[0]
    blinded = replace(one, valid=[replace(example, original="leak") for example in one.valid], test=[])
    whole, alone = Trainer(plan()), Trainer(plan())
    for trainer, domain, name in [(whole, one, "whole"), (alone, blinded, "alone")]:
        trainer.learn(domain, lambda share: None)
        trainer.save(tmp_path / name)
    assert contents(tmp_path / "whole" / "model") == contents(tmp_path / "alone" / "model")


def test_no_originals_is_as_if_the_data_had_none(plan, dataset, tmp_path):
    bare = Dataset([replace(d, train=[replace(e, original=None) for e in d.train]) for d in dataset.domains], [])
    learnt(plan(originals=False, counterfactuals=0), 1).save(tmp_path / "off")
    learnt(plan(data=bare, counterfactuals=0), 1).save(tmp_path / "absent")
    assert contents(tmp_path / "off" / "model") == contents(tmp_path / "absent" / "model")


def test_rehearsed_originals_come_once_as_they_are_and_once_with_new_edits(plan, dataset):
    examples = [example for example in dataset.domains[0].train if example.original != example.text]
    trainer = Trainer(plan(rehearse_originals=True, counterfactuals=0, restore=False))
    first, second = (
        [sample.example for sample in trainer.one_pass(Phase([]), examples, [], random.Random(seed))] for seed in (0, 1)
    )
    count = len(examples)
    assert [each.text for each in first[:count]] == [each.original for each in examples]
    assert [(each.original, each.label) for each in first[count:]] == [(e.original, e.label) for e in examples]
    assert sum(one.text != other.text for one, other in zip(first, second, strict=True)) > 0.9 * count


@pytest.mark.parametrize("round_layers", [False, True])
def test_saved_layers_are_whole_steps_of_the_int8_engine_only_if_they_were_rounded(plan, round_layers):
    weights = learnt(plan(round_layers=round_layers, restore=False, ngrams=False), 1).snapshot({}).weights()
    matrices = [weight for name, weight in weights.items() if ".layers." in name and weight.ndim == 2]
    in_steps = [63 * matrix / np.abs(matrix).max(1, keepdims=True) for matrix in matrices]
    assert [np.abs(steps - steps.round()).max() < 0.1 for steps in in_steps] == [round_layers] * 8


def test_built_in_text_never_repeats_a_comment_of_the_data():
    dataset = domains.load("starter")
    tested = {example.original for domain in dataset.domains for example in domain.test}
    assert not tested & {example.text for example in Counterfactuals(dataset).plain}


def test_memory_is_bounded_and_balanced_except_for_joint(plan, dataset):
    memory = learnt(plan(options={"memory": 6}, **RAW_TEXT)).method.memory
    assert sorted(example.label for example in memory) == [0] * 9 + [1] * 9
    assert learnt(plan("stream", **RAW_TEXT)).method.memory == []
    assert [moment["steps"] for moment in learnt(plan("joint", batch_size=60, **RAW_TEXT)).moments] == [1, 2, 3]


def test_early_stopping_ends_on_the_best_epoch(plan, monkeypatch):
    losses, weights = iter([0.5, 0.3, 0.4, 0.35, 0.0]), []

    def scripted(trainer, loss_of, samples):
        weights.append(trainer.model.head.first.weight.clone())
        return next(losses)

    monkeypatch.setattr(Trainer, "validation_loss", scripted)
    trainer = learnt(plan("stream", epochs=9, patience=2, **RAW_TEXT), 1)
    assert len(weights) == 4
    assert trainer.model.head.first.weight.equal(weights[1]) and not weights[1].equal(weights[3])


def test_a_training_step_is_the_same_with_either_kernels(plan):
    pytest.importorskip("triton")
    settings = {"batch_size": 60, "precision": "float32", **RAW_TEXT}
    triton, reference = (learnt(plan(kernels=kernels, **settings), 1) for kernels in ("triton", "torch"))
    assert "triton kernels" in str(triton.hardware) and triton.moments[0]["steps"] == 1
    assert triton.moments[0]["terms"] == pytest.approx(reference.moments[0]["terms"], abs=1e-3)
    for got, wanted in zip(triton.model.parameters(), reference.model.parameters(), strict=True):
        torch.testing.assert_close(got.grad, wanted.grad, atol=1e-5, rtol=1e-3)


def test_bfloat16_training_follows_float32(plan):
    half, full = (learnt(plan(precision=precision, **RAW_TEXT), 2) for precision in ("bfloat16", "float32"))
    assert half.moments[1]["terms"] == pytest.approx(full.moments[1]["terms"], abs=0.05)


class Teller:
    """An enricher that knows the answer to some texts."""

    name = "teller"

    def __init__(self, answers):
        self.answers, self.asked = answers, []

    def __call__(self, texts):
        self.asked += texts
        return [self.answers.get(text) for text in texts]


def test_the_gate_learns_from_auxiliary_text_and_the_model_works_without_it(plan, dataset, tmp_path, run):
    examples = [e for domain in dataset.domains for e in domain.train + domain.valid + domain.test]
    teller = Teller({e.text: ("kind", "hateful")[e.label] for e in examples})
    rates = {"learning_rate": 0.003, "head_learning_rate": 0.01, "min_steps": 40}
    report = train(plan(enricher=teller, **rates, **RAW_TEXT), tmp_path)
    assert report["mean_accuracy"] > 0.95 and report["enriched"] == 1
    assert set(teller.asked) == set(teller.answers)

    texts = [example.text for example in dataset.domains[0].test] + ["a text that it has no answer for"]
    alone = list(Detector.load(tmp_path).assess(texts))
    helped = list(Detector.load(tmp_path, enricher=teller).assess(texts))
    assert [found.enriched for found in helped] == [True] * 20 + [False]
    assert not any(found.enriched for found in alone) and helped[-1].score == pytest.approx(alone[-1].score, abs=1e-5)

    teller.asked, within = [], sorted(abs(found.score - 0.5) for found in alone)[5]
    Detector.load(tmp_path, enricher=teller, ask_within=within).score(texts)
    assert teller.asked == [t for t, found in zip(texts, alone, strict=True) if abs(found.score - 0.5) <= within]
    with pytest.raises(UserError, match="without an LLM"):
        Detector.load(run, enricher=teller)
