import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

from minicontiguard import Detector, UserError
from minicontiguard.data import domains
from minicontiguard.network.engines import available, int8, load_network, portable
from minicontiguard.network.model import Model

needs_int8 = pytest.mark.skipif(not int8.is_supported(), reason="needs an x86 processor with AVX2")


@pytest.fixture(scope="module")
def texts():
    return [example.text for domain in domains.load_test("starter").domains for example in domain.test[:8]]


@pytest.fixture(scope="module")
def windows(detector, texts):
    """Every third one has auxiliary text."""
    reader = detector.reader
    return [w for n, text in enumerate(texts) for w in reader.enriched(reader.read(text), texts[n - 1] * (n % 3 == 0))]


def test_numpy_agrees_with_torch_in_float64(detector, windows):
    wanted = Model.load(detector.folder).double().log_odds(windows)
    assert load_network(detector.folder, "numpy")(windows) == pytest.approx(wanted, abs=2e-3)


def test_gelu_without_erf():
    x = torch.linspace(-30, 30, 10_001)
    assert portable.gelu(x.numpy()) == pytest.approx(torch.nn.functional.gelu(x.double()).numpy(), abs=3e-5)


@needs_int8
@pytest.mark.parametrize("tokens", [1, 7, 129])
def test_int8_products_are_exact_on_whole_numbers_even_at_the_extremes(tokens):
    torch.manual_seed(tokens)
    linear, x = torch.nn.Linear(70, 33).requires_grad_(False), torch.randint(-127, 128, (tokens, 70)).float()
    linear.weight.copy_(torch.randint(-63, 64, (33, 70)))
    x[:, 0], x[0], linear.weight[:, 0], linear.weight[0] = 127, 127, 63, 63
    wanted = x.double() @ linear.weight.double().T + linear.bias
    assert int8.Int8Linear(linear)(x) == pytest.approx(wanted, abs=0.1)


@needs_int8
def test_int8_rounds_each_token_to_the_nearest_of_its_own_steps():
    linear = torch.nn.Linear(4, 4).requires_grad_(False)
    linear.weight.copy_(torch.eye(4))
    linear.bias.zero_()
    x = torch.tensor([[127, 0.4, -0.6, 99.7], [-254, 2.9, -3.1, 0.9], [0, 0, 0, 0]])
    wanted = np.array([[127, 0, -1, 100], [-254, 2, -4, 0], [0, 0, 0, 0]])
    assert int8.Int8Linear(linear)(x).numpy() == pytest.approx(wanted, abs=1e-3)


@needs_int8
def test_int8_stays_near_float32(detector, windows):
    rounded, exact = (load_network(detector.folder, engine)(windows) for engine in ("int8", "float32"))
    assert 0 < np.abs(rounded - exact).mean() < 0.03 * exact.std()


@pytest.mark.parametrize("engine", available())
def test_a_window_is_blind_to_its_neighbours(detector, windows, engine):
    network = load_network(detector.folder, engine)
    assert np.vstack([network([window]) for window in windows]) == pytest.approx(network(windows), abs=1e-5)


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
