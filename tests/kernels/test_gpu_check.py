"""The GPU check's own code, in its smoke mode."""

import runpy
from importlib.util import find_spec
from pathlib import Path

import pytest
import torch

from minicontiguard.kernels import ops

needs_triton = pytest.mark.skipif(not find_spec("triton"), reason="Triton is not installed")


@pytest.fixture
def main():
    return runpy.run_path(str(Path(__file__).parents[2] / "tools" / "gpu_check.py"))["main"]


@needs_triton
def test_the_smoke_mode_times_every_rival_at_every_job_in_both_types(main, capsys):
    main(["--smoke"])
    *_, kernels, whole = (table.splitlines()[2:] for table in capsys.readouterr().out.split("\n\n"))
    assert [line.count("µs") for line in kernels] == [4] * 6
    assert [line.count("µs") for line in whole] == [2] * 6


@needs_triton
@pytest.mark.parametrize(
    ("operation", "spoil", "named"),
    [
        ("attributions", lambda result: result * torch.nan, "attributions"),
        ("less_discriminative_mask", torch.logical_not, "mask"),
        ("unlearning_loss", lambda result: result * 1.001, "dW1"),
    ],
)
def test_a_wrong_kernel_fails_the_check(main, monkeypatch, operation, spoil, named):
    sound = getattr(ops, operation)
    monkeypatch.setattr(ops, operation, lambda *args, **options: spoil(sound(*args, **options)))
    with pytest.raises(SystemExit, match=f"too far from float64.*{named}"):
        main(["--smoke"])


def test_without_a_gpu_it_says_so(main, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(SystemExit, match="no CUDA GPU"):
        main([])
