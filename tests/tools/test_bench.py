"""The bench's own code at tiny sizes: that its peers compute what we do, and that its method is the stated one."""

import random
import shutil
import sys
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import torch
import transformers

from minicontiguard import UserError
from minicontiguard.config import Config
from minicontiguard.data import domains
from minicontiguard.folder.manifest import WEIGHTS
from minicontiguard.folder.saved import SavedModel
from minicontiguard.folder.tensors import pack_weights
from minicontiguard.network.bert import load_bert
from minicontiguard.network.model import Head
from minicontiguard.records import Example
from tools.bench import attribution, commands, engines, onnx_peer, peers, scoring, timing, training
from tools.bench.__main__ import main, report
from tools.bench.setup import CHAT, DISGUISED, FORUM, GAME_CHAT, SMOKE, Setup

ROWS = [[2, 40, 3], [2, 7, 8, 9, 50, 60, 3], [2, 3], [2, 11, 12, 13, 3]]
STAND_INS = {CHAT: "swap", FORUM: "remove", DISGUISED: "insert", GAME_CHAT: "repeat"}


@cache
def validation(kind):
    return domains.load("starter", [STAND_INS[kind]]).domains[0].valid


@pytest.fixture(scope="module")
def setup(run, encoder, tmp_path_factory):
    detoxify = shutil.copytree(encoder, tmp_path_factory.mktemp("peer") / "detoxify")
    transformers.BertForSequenceClassification.from_pretrained(encoder).save_pretrained(detoxify)
    config = Config(encoder=str(encoder), hidden=16, batch_size=6, device="cpu", precision="float32")
    return Setup(run / "model", validation, SMOKE, str(detoxify), str(encoder), config)


def test_the_parts_print_a_ratio_for_every_bar(setup, capsys):
    report(setup, ["score", "first", "short", "long", "serve", "stages", "quality", "train", "attribution"])
    rows = [line[2:-2].split(" | ") for line in capsys.readouterr().out.split("| --- |\n")[1].splitlines()]
    assert [len(row) for row in rows] == [5] * 20
    barred = [(ratio, bar) for *_, ratio, bar in rows if bar]
    assert len(barred) == 14 and all(ratio[0] in "-0123456789" for ratio, _ in barred)


def test_no_timed_text_comes_twice_or_is_warmed_up_on(setup):
    examples = [Example(f"{disguise} {n}", 0, f"plain {n}") for n in range(20) for disguise in "ab"]
    setup = replace(setup, validation=lambda kind: examples * 2, sizes=SMOKE._replace(texts=None))
    numbers = [int(text.split()[1]) for text in setup.warm_up(CHAT) + setup.texts(CHAT)]
    assert setup.warm_up(CHAT) and sorted(numbers) == list(range(20))


def test_rivals_take_turns_at_going_first_and_the_first_round_does_not_count():
    order = []
    times = timing.race([lambda work, rival=rival: order.append(rival + work) for rival in "ab"], ["1", "2", "3"])
    assert order == ["a1", "b1", "b2", "a2", "a3", "b3"] and times.shape == (2, 2)


def test_a_peer_gets_every_row_sorted_by_length_at_its_fastest_batch_size(monkeypatch):
    monkeypatch.setattr(peers, "seconds", lambda call, sample: abs(len(call(sample)) - 2))
    run = peers.tuned(lambda ids, mask: (ids * mask).tolist(), ROWS, budgets=(1, 14, 100))
    assert run(ROWS) == [[ROWS[1], [*ROWS[3], 0, 0]], [ROWS[0], [*ROWS[2], 0]]]


def test_a_slow_peers_time_on_all_the_texts_is_foretold_from_a_sample(monkeypatch):
    """On a clock that a call moves by 100, and each token by 1, padding included."""
    rng, seen = random.Random(0), []
    rows = [[1] * min(512, 3 + round(rng.lognormvariate(3, 1))) for _ in range(3000)]
    monkeypatch.setattr(peers, "seconds", lambda call, work: call(work))
    peer = peers.Peer(lambda ids, mask: seen.append(ids.size) or 100 + ids.size, lambda texts: rows, 8000)
    peer.seconds(["text"])
    seen.clear()
    foretold = peer.seconds(["text"])
    assert sum(seen) < sum(map(len, rows)) / 10
    assert foretold == pytest.approx(min(sum(peers.run(peer.network, size, rows)) for size in peers.BUDGETS), rel=0.02)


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


def test_every_stage_takes_some_of_the_time_and_none_is_counted_twice(setup):
    spent = scoring.seconds_by_stage(setup.detector(), setup.texts(CHAT))
    assert len(spent) == 4 and min(spent.values()) > 0


def test_an_early_exit_that_cannot_tell_texts_apart_shows_as_a_loss(setup, tmp_path):
    saved = SavedModel.read(setup.model)
    weights = saved.weights()
    weights["early_head.second.bias"] = np.float32([0, 1000])
    SavedModel.of(saved.manifest, {**saved.files, WEIGHTS: pack_weights(weights)}).write(tmp_path / "model")
    row = next(engines.quality_rows(replace(setup, model=tmp_path / "model")))
    assert float(row.ours) == 50 < float(row.against)


def test_the_engines_are_given_the_stated_number_of_tokens(detector):
    windower = detector.reader.windower
    for tokens in (1, windower.settings.size - 2, 4096):
        lengths = [len(window.ids) for window in engines.windows_of(tokens, windower)]
        assert sum(lengths) - 2 * len(lengths) == tokens and max(lengths) <= windower.settings.size


def test_a_default_engine_that_is_slower_at_one_size_fails_the_bench(setup, monkeypatch, capsys):
    monkeypatch.setattr(engines, "speed_ups", lambda model, most: [(1, 2.0), (2, 0.8)])
    faster = timing.Outcome(0, 0, ["[[1, 2.0], [2, 1.5]]"])  # the child runs, but no test rests on its timings
    monkeypatch.setattr(engines, "launch", lambda *command: timing.launch(*command) and faster)
    with pytest.raises(SystemExit, match=r"below its bar: [^;]* in a call$"):
        report(setup, ["engines", "long"])
    assert "One text of" in capsys.readouterr().out


def test_both_trainers_take_the_same_steps(setup):
    config = replace(setup.config, learning_rate=0.01)
    ours, theirs = training.our_trainer(config), training.their_trainer(config)
    batch, passes = ours.preparer.samples(setup.examples(CHAT)[:10]), []
    first = training.fit_repeatedly(training.our_trainer(config), [batch], 1).sums
    sums = training.fit_repeatedly(ours, [batch, batch], 2, passes.append).sums
    assert passes == [1, 2] and "align" in sums and abs(sums["cls"] - 4 * first["cls"]) > 0.005
    torch.testing.assert_close(training.fit_repeatedly(theirs, [batch, batch], 2).sums, sums, atol=1e-3, rtol=0)


def test_captum_is_given_the_same_job():
    torch.manual_seed(0)
    head, f = Head(12, 7), torch.randn(3, 12)
    torch.testing.assert_close(attribution.by_captum(head, f).float(), attribution.by_ours(head, f))


def test_peak_memory_is_the_commands_own():
    idle, busy = (timing.launch(sys.executable, "-S", "-c", f"b'x' * {size}") for size in (0, 10**8))
    assert idle.megabytes < 50  # less than this process holds
    assert busy.megabytes - idle.megabytes == pytest.approx(100, abs=10)


def test_a_command_that_fails_gives_no_figure():
    with pytest.raises(UserError, match="failed: ZeroDivisionError"):
        timing.launch(sys.executable, "-S", "-c", "1 / 0")


def test_the_install_without_torch_gets_its_rows(setup):
    assert [row.bar for row in commands.speed([sys.executable], setup)] == ["30×", "1.2× at most", ""]


def test_a_link_counts_as_itself_on_disk(tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib" / "weights").write_bytes(bytes(10**6))
    (tmp_path / "lib64").symlink_to("lib")
    (tmp_path / "python").symlink_to(sys.executable)
    assert commands.megabytes(tmp_path) == pytest.approx(1, abs=1e-3)


def test_mistakes_are_named(tmp_path, capsys):
    with pytest.raises(SystemExit):
        main(["speed"])
    assert "no part 'speed'; choose from score" in capsys.readouterr().err
    with pytest.raises(SystemExit, match=r"no detector\.json"):
        main(["long", "--model", str(tmp_path)])
