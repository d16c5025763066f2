import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from minicontiguard import Detector, UserError
from minicontiguard.data import domains
from minicontiguard.network.bert import Bert
from minicontiguard.network.early_exit import RAMP, EarlyExit
from minicontiguard.network.engines import available, eager, load_engine, onednn, portable
from minicontiguard.network.engines.eager import TorchEngine
from minicontiguard.network.mixtures import Mixture
from minicontiguard.network.model import Model
from minicontiguard.network.windows import Window

ALWAYS = EarlyExit([np.inf], [np.inf])

needs_int8 = pytest.mark.skipif(not onednn.works("int8"), reason="needs an x86 processor with AVX2")


@pytest.fixture(scope="module")
def texts():
    return [example.text for domain in domains.load_test("starter").domains for example in domain.test[:8]]


@pytest.fixture(scope="module")
def windows(detector, texts):
    """Every third one has auxiliary text."""
    reader = detector.reader
    auxiliary = [texts[n - 1] if n % 3 == 0 else None for n in range(len(texts))]
    windows = [
        window for own in map(reader.with_auxiliary, reader.read_all(texts), auxiliary) for window in own.windows
    ]
    assert sum(isinstance(token, Mixture) for window in windows for token in window.ids) > 100
    return windows


def engine_of(detector, name):
    return Detector.load(detector.folder, engine=name).engine


@pytest.mark.parametrize("pooling", ["evidence", "mean+max", "cls"])
@pytest.mark.parametrize("early", [None, ALWAYS])
def test_numpy_agrees_with_torch_in_float64(detector, windows, pooling, early):
    torch.manual_seed(0)
    model = Model(detector.loaded_from().model().encoder, pooling, hidden=8, exit_layer=1)
    weights = {name: weight.numpy().copy() for name, weight in model.state_dict().items()}
    got = portable.PortableEngine(model.architecture, weights)(windows, early)
    wanted = TorchEngine(model.double())(windows, early)
    assert got.logits == pytest.approx(wanted.logits, abs=2e-3)
    for window, ours, theirs in zip(windows, got.evidence, wanted.evidence, strict=True):
        assert ours[1 : len(window.ids) - 1] == pytest.approx(theirs[1 : len(window.ids) - 1], abs=2e-3)


@pytest.fixture(scope="module")
def deep_model(detector):
    """Of three layers, with an exit after each of the first two."""
    torch.manual_seed(0)
    encoder = Bert(replace(detector.source.saved.manifest.network.bert, num_hidden_layers=3))
    model = Model(encoder, "evidence", hidden=8, exit_layer=1, own_words=8192, exits=2).requires_grad_(False)
    for name, weight in model.named_parameters():
        if "norm" not in name:
            weight.normal_(std=0.3)
    return model.architecture, {name: weight.numpy() for name, weight in model.state_dict().items()}


@pytest.mark.parametrize("engine", available())
def test_a_window_is_answered_by_the_first_sure_exit_or_the_last_head(deep_model, windows, engine, monkeypatch):
    ramp = 0.4  # as this network's logits lie close together
    monkeypatch.setattr("minicontiguard.network.early_exit.RAMP", ramp)
    network, windows = load_engine(*deep_model, engine), windows * 3
    by_head = network.logits_by_head(windows, exits=2)
    lows, highs = np.quantile(by_head[:, :2], [0.3, 0.7], axis=0)
    found = network(windows, EarlyExit(lows + ramp / 2, highs - ramp / 2))

    beyond = np.maximum(lows - by_head[:, :2], by_head[:, :2] - highs)
    answering = []
    for window, own_beyond, own_logits, logits in zip(windows, beyond, by_head, found.logits, strict=True):
        head = 2 if window.aux else next(n for n, distance in enumerate([*own_beyond, np.inf]) if distance > -ramp / 2)
        if head == 2 or own_beyond[head] > ramp / 2:
            assert logits[0] == pytest.approx(own_logits[head], abs=1e-4)
            answering.append(head)
    assert set(answering) == {0, 1, 2}
    assert found.shares.sum(1) == pytest.approx(1)


def test_a_score_does_not_jump_at_an_exits_bound(deep_model, windows):
    network, window = load_engine(*deep_model, "numpy"), windows[1:2]
    [[first, _, last]] = network.logits_by_head(window, exits=2)
    bounds = np.linspace(first - RAMP, first + 2 * RAMP, 301)
    logits = [network(window, EarlyExit([bound, -np.inf], [np.inf] * 2)).logits[0, 0] for bound in bounds]
    assert [logits[0], logits[-1]] == pytest.approx([last, first], abs=1e-4)
    assert np.abs(np.diff(logits)).max() < abs(last - first) / 50


def on_a_device(deep_model, windows, monkeypatch):
    """What scoring does, in order. The meta device has no numbers, so any wait that is not counted here fails."""
    events = []

    class Recorder(TorchDispatchMode):
        def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
            events.append("operator")
            return operator(*args, **kwargs or {})

    def trace(frame, event, argument):
        events.append("line")
        return trace if "minicontiguard" in frame.f_globals["__name__"] else events.pop() and None

    monkeypatch.setattr(eager, "on_host", lambda tensor: events.append("wait") or np.zeros(tensor.shape, np.float32))
    engine, tracer = TorchEngine(Model.of(*deep_model).to("meta")), sys.gettrace()
    with Recorder():
        sys.settrace(trace)
        try:
            engine(windows, EarlyExit([-1, -1], [1, 1]))
        finally:
            sys.settrace(tracer)
    return events


def test_a_device_is_given_all_its_work_before_any_wait_and_python_does_not_loop_over_words(deep_model, monkeypatch):
    def windows_of(words):
        return [Window("", tuple(n % 2 * n or Mixture((n, row), (0.5, 0.5)) for n in range(words))) for row in range(9)]

    short, long = (on_a_device(deep_model, windows_of(words), monkeypatch) for words in (6, 60))
    assert "operator" in short and "operator" not in short[short.index("wait") :]
    assert short.count("line") == long.count("line") > 100


def test_gelu_without_erf():
    x = torch.linspace(-30, 30, 10_001)
    assert portable.gelu(x.numpy().copy()) == pytest.approx(torch.nn.functional.gelu(x.double()).numpy(), abs=3e-5)


@needs_int8
@pytest.mark.parametrize("tokens", [1, 7, 129])
def test_int8_products_are_exact_on_whole_numbers_even_at_the_extremes(tokens):
    torch.manual_seed(tokens)
    linear, x = torch.nn.Linear(70, 33).requires_grad_(False), torch.randint(-127, 128, (tokens, 70)).float()
    linear.weight.copy_(torch.randint(-63, 64, (33, 70)))
    x[:, 0], x[0], linear.weight[:, 0], linear.weight[0] = 127, 127, 63, 63
    wanted = x.double() @ linear.weight.double().T + linear.bias
    assert onednn.Int8Product(linear.weight, linear.bias)(x) == pytest.approx(wanted, abs=0.1)


@needs_int8
def test_int8_rounds_each_token_to_the_nearest_of_its_own_steps():
    x = torch.tensor([[127, 0.4, -0.6, 99.7], [-254, 2.9, -3.1, 0.9], [0, 0, 0, 0]])
    wanted = np.array([[127, 0, -1, 100], [-254, 2, -4, 0], [0, 0, 0, 0]])
    assert onednn.Int8Product(torch.eye(4), torch.zeros(4))(x).numpy() == pytest.approx(wanted, abs=1e-3)


@pytest.mark.parametrize(("name", "error"), [("int8", 0.03), ("bfloat16", 0.01)])
def test_a_rounding_engine_stays_near_float32(detector, windows, name, error):
    if name not in available():
        pytest.skip(f"this processor has no {name}")
    rounded, exact = (engine_of(detector, engine)(windows).logits for engine in (name, "float32"))
    assert 0 < np.abs(rounded - exact).mean() < error * exact.std()


@pytest.mark.parametrize("engine", available())
def test_a_window_is_blind_to_its_neighbours(detector, windows, engine):
    network = engine_of(detector, engine)
    assert np.vstack([network([window]).logits for window in windows]) == pytest.approx(
        network(windows).logits, abs=1e-5
    )


@pytest.mark.parametrize("engine", available())
def test_the_shipped_detector_scores_a_text_alone_as_it_does_among_longer_and_shorter_ones(texts, engine):
    shipped = Detector.load(engine=engine)
    texts = [" ".join(texts[n : n + n % 9 + 1]) for n in range(60)]
    assert [shipped.score([text])[0] for text in texts] == pytest.approx(shipped.score(texts), abs=1e-5)


@needs_int8
@pytest.mark.parametrize("fault", [lambda x, gelu: x.no_such_operator, lambda x, gelu: torch.zeros(8, 32)])
def test_an_operator_that_is_missing_or_wrong_is_reported_and_float32_is_used(monkeypatch, capsys, fault):
    monkeypatch.setattr(onednn, "works", onednn.works.__wrapped__)
    monkeypatch.setattr(onednn.Int8Product, "__call__", staticmethod(fault))
    assert "int8" not in available() and "int8 operators are missing" in capsys.readouterr().err
    monkeypatch.setattr(onednn.FloatProduct, "__call__", staticmethod(fault))
    assert available()[0] == "float32"


@needs_int8
def test_with_onednn_held_to_avx2_the_default_is_int8_without_a_complaint():
    script = "from minicontiguard.network.engines import available; print(available()[0])"
    limited, root = os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2"}, Path(__file__).parents[2]
    done = subprocess.run([sys.executable, "-c", script], cwd=root, env=limited, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("int8\n", "")


def test_an_unknown_engine_is_refused(run):
    with pytest.raises(UserError, match="float32"):
        Detector.load(run, engine="steam")


def test_predict_needs_neither_torch_nor_requests_and_train_says_what_it_needs(run, texts):
    script = "import sys; sys.modules.update(torch=None, requests=None); from minicontiguard.cli import main; main()"

    def command(*arguments):
        root = Path(__file__).parents[2]
        return subprocess.run([sys.executable, "-c", script, *arguments], cwd=root, capture_output=True, text=True)

    lines = command("predict", "--model", run, "--format", "jsonl", "--", *texts).stdout.splitlines()
    wanted = Detector.load(run, engine="float32").score(texts)
    assert [json.loads(line)["score"] for line in lines] == pytest.approx(wanted, abs=1e-3)
    assert command("train").stderr == "minicontiguard: this command needs the torch package; install it with pip\n"
