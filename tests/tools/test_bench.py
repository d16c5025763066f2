"""The bench's own code at tiny sizes: that its peers compute what we do, and that its method is the stated one."""

import shutil
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
import transformers
from torch.utils.flop_counter import FlopCounterMode

from minicontiguard import UserError
from minicontiguard.config import Config
from minicontiguard.data import domains
from minicontiguard.network.bert import load_bert
from minicontiguard.network.model import Head
from minicontiguard.network.windows import Window
from tools.bench import attribution, footprint, onnx_peer, peers, process, timing, training
from tools.bench.__main__ import main, report
from tools.bench.encoder import operations
from tools.bench.setup import FULL, SMOKE, Setup, distinct_validation

ROWS = [[2, 40, 3], [2, 7, 8, 9, 50, 60, 3], [2, 3], [2, 11, 12, 13, 3]]


@pytest.fixture(scope="module")
def setup(run, encoder, tmp_path_factory):
    detoxify = shutil.copytree(encoder, tmp_path_factory.mktemp("peer") / "detoxify")
    transformers.BertForSequenceClassification.from_pretrained(encoder).save_pretrained(detoxify)
    config = Config(encoder=str(encoder), hidden=16, batch_size=6, device="cpu")
    return Setup(run / "model", distinct_validation(domains.load("starter")), SMOKE, str(detoxify), config)


def test_each_part_prints_its_rows(setup, capsys, monkeypatch):
    monkeypatch.setattr("tools.bench.encoder.SIDE", 64)
    report(setup, ["score", "latency", "encoder", "train", "attribution", "size"])
    rows = [line.split(" | ") for line in capsys.readouterr().out.split("|---|\n")[1].splitlines()]
    assert [len(row) for row in rows] == [4] * 11
    assert all(row[3][0] in "-0123456789" for row in rows[:-1])
    assert rows[-1][1] == f"{sum(path.stat().st_size for path in setup.model.iterdir()) / 1e6:.1f} MB"


def test_no_text_comes_twice_and_too_few_are_refused(setup):
    texts = [text for texts in setup.rounds() for text in texts]
    assert len(set(texts)) == len(texts) == (1 + SMOKE.rounds) * SMOKE.texts
    with pytest.raises(UserError, match="too little validation text"):
        replace(setup, examples=setup.examples[:20], sizes=FULL).rounds()


def test_rivals_take_turns_and_the_first_round_does_not_count(monkeypatch):
    order = []
    monkeypatch.setattr(timing, "seconds", lambda rival, work: order.append(rival) or rival * work)
    assert timing.race([1, 10], [1, 2, 3]).tolist() == [[2, 3], [20, 30]]
    assert order == [1, 10, 10, 1, 1, 10]


def test_a_peer_gets_every_row_sorted_by_length_at_its_fastest_batch_size(monkeypatch):
    monkeypatch.setattr(peers, "seconds", lambda call, sample: abs(len(call(sample)) - 2))
    run = peers.tuned(lambda ids, mask: (ids * mask).tolist(), ROWS, budgets=(1, 14, 100))
    assert run(ROWS) == [[ROWS[1], [*ROWS[3], 0, 0]], [ROWS[0], [*ROWS[2], 0]]]


def test_the_onnx_peer_is_berts_function_in_int8(encoder, tmp_path):
    torch.manual_seed(0)
    theirs = transformers.BertModel.from_pretrained(encoder).requires_grad_(False)
    for weight in theirs.parameters():
        weight += 0.1 * torch.randn_like(weight)  # so that biases and attention matter
    theirs.save_pretrained(tmp_path)
    ((ids, mask),) = peers.sorted_batches(ROWS, 100)
    expected = theirs(torch.from_numpy(ids), torch.from_numpy(mask)).last_hidden_state.numpy()
    error = np.abs(onnx_peer.OnnxEncoder(load_bert(tmp_path))(ids, mask) - expected)[mask].mean()
    assert 1e-4 < error < 0.03  # in float32 it would be nearer


def test_the_count_of_operations_is_torchs(encoder):
    bert = transformers.BertModel.from_pretrained(encoder, add_pooling_layer=False, attn_implementation="eager")
    with FlopCounterMode(display=False) as counter:
        for row in ROWS:
            bert(torch.tensor([row]))
    assert operations(load_bert(encoder).config, [Window("", tuple(row)) for row in ROWS]) == counter.get_total_flops()


def test_both_trainers_take_the_same_steps(setup):
    config = replace(setup.config, min_steps=4, learning_rate=0.01)
    ours, theirs = training.our_trainer(config, "stream"), training.their_trainer(config, "stream")
    batch = ours.prepare(setup.examples[:6])
    losses = training.fit(ours, batch)["cls"]
    assert len(set(losses)) == 4
    assert training.fit(theirs, batch)["cls"] == pytest.approx(losses, abs=1e-4)


def test_captum_is_given_the_same_job():
    torch.manual_seed(0)
    head, f = Head(12, 7), torch.randn(3, 12)
    torch.testing.assert_close(attribution.by_captum(head, f).float(), attribution.by_ours(head, f))


def test_peak_memory_is_the_commands_own():
    idle, busy = (process.launch(sys.executable, "-S", "-c", f"b'x' * {size}") for size in (0, 10**8))
    assert idle.megabytes < 50  # less than this process holds
    assert busy.megabytes - idle.megabytes == pytest.approx(100, abs=10)


def test_a_command_that_fails_gives_no_figure():
    with pytest.raises(UserError, match="failed: ZeroDivisionError"):
        process.launch(sys.executable, "-S", "-c", "1 / 0")


def test_predict_gives_the_detectors_verdicts(setup, detector):
    texts = [*setup.texts[:20], "two\nlines"]
    verdicts = process.predict([sys.executable], setup.model, texts).verdicts()
    assert verdicts == [score >= 0.5 for score in detector.score(texts)]


def test_a_link_counts_as_itself_on_disk(tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib" / "weights").write_bytes(bytes(10**6))
    (tmp_path / "lib64").symlink_to("lib")
    (tmp_path / "python").symlink_to(sys.executable)
    assert footprint.megabytes(tmp_path) == pytest.approx(1, abs=1e-3)


def test_mistakes_are_named(tmp_path, capsys):
    with pytest.raises(SystemExit):
        main(["speed"])
    assert "no part 'speed'; choose from score" in capsys.readouterr().err
    with pytest.raises(SystemExit, match=r"no detector\.json"):
        main(["size", "--model", str(tmp_path)])
