"""The GPU check's own code, in its smoke mode."""

import subprocess
from functools import partial

import pytest
import torch

from minicontiguard.kernels import ops
from minicontiguard.methods import METHODS
from tools.gpu_check import methods, steps
from tools.gpu_check.__main__ import PARTS, main

pytest.importorskip("triton")


@pytest.fixture
def table(run, capsys):
    """The cells of the table that a part prints."""

    def rows_of(part):
        capsys.readouterr()
        main([part, "--smoke", "--model", str(run)])
        return [line.strip("| ").split(" | ") for line in capsys.readouterr().out.splitlines() if "|" in line][2:]

    return rows_of


def test_every_rival_of_the_kernels_is_timed_at_every_job_in_both_types(table):
    assert [sum("µs" in cell for cell in row) for row in table("kernels")] == [4] * 6


@pytest.mark.parametrize(("part", "rows"), [("errors", 2), ("waits", 4), ("step", 6), ("scoring", 4)])
def test_a_part_prints_its_table(table, monkeypatch, part, rows):
    monkeypatch.setattr("tools.gpu_check.scoring.cores", lambda: 2)
    assert len(table(part)) == rows


@pytest.mark.parametrize(
    ("operation", "spoil", "named"),
    [
        ("attributions", lambda result: result * torch.nan, "attributions"),
        ("less_discriminative_mask", torch.logical_not, "mask"),
        ("unlearning_loss", lambda result: result * 1.001, "dW1"),
    ],
)
def test_a_wrong_kernel_fails_the_check(table, monkeypatch, operation, spoil, named):
    sound = getattr(ops, operation)
    monkeypatch.setattr(ops, operation, lambda *args, **options: spoil(sound(*args, **options)))
    with pytest.raises(SystemExit, match=f"too far from float64.*{named}"):
        table("errors")


def test_a_graph_that_loses_steps_fails_the_check(table, monkeypatch):
    def fit(sound, trainer, batches, passes, graphable):
        return sound(trainer, batches, passes - graphable)

    monkeypatch.setattr(steps, "fit_repeatedly", partial(fit, steps.fit_repeatedly))
    with pytest.raises(SystemExit, match="other weights"):
        table("graphs")


def test_a_broken_method_is_named_and_the_next_still_trains(table, monkeypatch, capsys):
    monkeypatch.setattr(methods, "METHODS", {name: METHODS[name] for name in ("lwf", "stream")})
    monkeypatch.setattr(METHODS["lwf"], "loss", lambda self, batch: 1 / 0)
    with pytest.raises(SystemExit, match=r"failed: lwf$"):
        table("methods")
    assert "| stream | 2 |" in capsys.readouterr().out


def test_a_part_that_crashes_hides_no_other(monkeypatch, capsys):
    def run(command, **options):
        assert command[4:] == ["--smoke"]
        return subprocess.CompletedProcess(command, -11 if command[3] in ("graphs", "step") else 0, "")

    monkeypatch.setattr(subprocess, "run", run)
    with pytest.raises(SystemExit, match=r"^failed: graphs, step$"):
        main(["--smoke"])
    assert capsys.readouterr().out.count("## ") == len(PARTS)


def test_without_a_gpu_it_says_so(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(SystemExit, match="no CUDA GPU"):
        main([])
