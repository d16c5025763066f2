"""What a run does for its report alone: the whole matrix, the examples and the control."""

import csv
import json
from dataclasses import replace

import pytest

from minicontiguard import Detector
from minicontiguard.cli import main
from minicontiguard.cli import train as command
from minicontiguard.config import RAW_TEXT, Config
from minicontiguard.data import domains, starter
from minicontiguard.measure.evaluation import accuracy
from minicontiguard.methods import METHODS
from minicontiguard.records import DOMAINS, Dataset
from minicontiguard.runs.plan import Plan
from minicontiguard.runs.report import Extras
from minicontiguard.runs.run import Run
from minicontiguard.train import Trainer, train

EVERYTHING = Extras(ahead=True, examples=True, control=True)


@pytest.fixture(scope="module")
def plan(encoder):
    full = domains.load("starter", ["swap", "alphabet"], fraction=0.1)
    data = Dataset([replace(d, valid=d.valid[:20], test=d.test[:20]) for d in full.domains], [])

    def make(method="contiguard", **settings):
        config = Config(**{"encoder": str(encoder), "hidden": 16, "min_steps": 0, "dropout": 0.1, **settings})
        return Plan(data, method, config, METHODS[method].Options())

    return make


@pytest.fixture(scope="module")
def whole(plan, tmp_path_factory):
    return train(plan(), tmp_path_factory.mktemp("whole"), extras=EVERYTHING)


def timeless(report):
    return json.loads(json.dumps(report | {"moments": [moment | {"seconds": 0} for moment in report["moments"]]}))


def test_the_extras_leave_no_trace_in_the_detector_and_cost_nothing_unasked(plan, whole, tmp_path):
    bare = train(plan(), tmp_path)
    assert bare["model"] == whole["model"]
    assert [moment["accuracy"] for moment in bare["moments"]] == [moment["accuracy"] for moment in whole["moments"]]
    assert "control" not in bare and not bare["examples"] and not {"ahead", "untrained"} & bare["moments"][0].keys()


def test_before_is_what_a_detector_gets_that_has_learnt_only_the_earlier_domains(plan, whole):
    first, second = plan().dataset.domains
    trainer = Trainer(plan())
    assert whole["learning"]["swap"]["before"] == accuracy(trainer.detector, first.test)
    trainer.learn(first, lambda share: None)
    assert whole["learning"]["alphabet"]["before"] == accuracy(trainer.detector, second.test)
    example = whole["examples"]["alphabet"]
    assert example["before"] == {"read": example["text"], "score": trainer.detector.score([example["text"]])[0]}
    assert example["label"] == 1 and example["after"]["read"] != example["text"]


def test_the_control_is_stream_on_raw_text(plan, whole, tmp_path):
    stream = train(plan("stream", **RAW_TEXT), tmp_path)
    assert whole["control"]["settings"] == stream["settings"] and whole["control"]["domains"] == stream["domains"]


def test_a_run_that_is_stopped_within_its_control_resumes_there(plan, whole, tmp_path, monkeypatch):
    begun, learn = [], Trainer.learn

    def stop_once(trainer, domain, *others):
        begun.append((trainer.plan.method, domain.name))
        if len(begun) == 4:
            raise KeyboardInterrupt
        return learn(trainer, domain, *others)

    monkeypatch.setattr(Trainer, "learn", stop_once)
    with pytest.raises(KeyboardInterrupt):
        train(plan(), tmp_path, extras=EVERYTHING)
    assert timeless(train(plan(), tmp_path, extras=EVERYTHING)) == timeless(whole)
    assert begun[3:] == [("stream", "alphabet")] * 2 and not (tmp_path / "control").exists()


def test_a_finished_run_can_be_given_a_control(plan, whole, tmp_path):
    train(plan(), tmp_path, extras=replace(EVERYTHING, control=False))
    train(plan(), tmp_path, extras=EVERYTHING)
    assert timeless(Run(tmp_path).report()) == timeless(whole) and Detector.load(tmp_path).id == whole["model"]


@pytest.mark.parametrize("method", ["epi", "soyo", "cear", "duct"])
def test_a_method_with_a_predictor_of_its_own_is_scored_before_it_has_one(plan, method, tmp_path):
    report = train(plan(method, **RAW_TEXT), tmp_path, extras=replace(EVERYTHING, control=False))
    assert all(own["gain"] == own["after"] - own["before"] for own in report["learning"].values())


def test_a_users_comments_are_quoted_only_on_request(quick, tmp_path):
    with (tmp_path / "mine.csv").open("w", newline="", encoding="utf-8") as file:
        rows = [(f"{comment.text} (private)", comment.label) for comment in starter.comments()[::40]]
        csv.writer(file).writerows([("text", "label"), *rows])
    for name, flags in [("unasked", []), ("asked", ["--examples"])]:
        data = ["--data", str(tmp_path / "mine.csv"), "--no-restore"]
        assert main([*quick, *data, *flags, "--out", str(tmp_path / name)]) == 0
        for file in ("report.json", "report.html"):
            assert ("(private)" in (tmp_path / name / file).read_text()) == bool(flags)


@pytest.fixture
def asked(monkeypatch, tmp_path):
    """The plan and the extras that a command line comes to."""

    def stop(plan, folder, extras):
        raise StopIteration(plan, extras)

    def ask(*arguments):
        with pytest.raises(StopIteration) as stopped:
            main(["train", *arguments, "--out", str(tmp_path / "run")])
        return stopped.value.args

    monkeypatch.setattr(command, "train", stop)
    return ask


def test_only_the_starter_data_gets_a_control_and_examples_unasked(asked, tmp_path):
    rows = "".join(f"comment {n},{n % 2}\n" for n in range(40))
    (tmp_path / "mine.csv").write_text(f"text,label\n{rows}")
    assert asked("--domains", "swap")[1] == EVERYTHING
    assert asked("--data", "starter", "--data", str(tmp_path / "mine.csv"))[1] == Extras(ahead=True)
    assert not asked("--domains", "swap", "--method", "stream", "--preset", "plain")[1].control


def test_a_run_of_all_nine_starter_domains_is_still_that_commands_run(asked, tmp_path):
    nine, _ = asked("--domains", ",".join(DOMAINS))
    assert nine.data_digest.startswith("cea4b76cbc638c4c")  # as in the release that had only those
    eleven, _ = asked("--domains", "all")
    assert nine.config == Config() != eleven.config
    with Run(tmp_path / "old").open(nine):
        assert Run(tmp_path / "old").continued(eleven).identity() == nine.identity()
