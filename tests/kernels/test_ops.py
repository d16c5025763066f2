"""The choice of backend, and what the front door refuses."""

import subprocess
import sys
from pathlib import Path

import pytest
import torch

from minicontiguard.kernels import ops

CPU, CUDA = torch.device("cpu"), torch.device("cuda")
F = torch.ones(2, 4)
HEAD = ops.Head(torch.ones(3, 4), torch.ones(3), torch.ones(2, 3), torch.ones(2))


def test_auto_picks_triton_on_cuda_alone():
    pytest.importorskip("triton")
    assert [ops.choose(CUDA), ops.choose(CPU), ops.choose(CUDA, "torch")] == ["triton", "torch", "torch"]


def test_without_triton_auto_picks_torch_and_forcing_is_refused(monkeypatch):
    monkeypatch.setitem(sys.modules, "triton", None)
    assert ops.choose(CUDA) == "torch"
    with pytest.raises(ValueError, match=r"not installed.*pip install"):
        ops.choose(CUDA, "triton")


def test_triton_on_a_cpu_needs_the_interpreter(monkeypatch):
    pytest.importorskip("triton")
    monkeypatch.setenv("TRITON_INTERPRET", "1")
    assert ops.choose(CPU, "triton") == "triton"
    monkeypatch.delenv("TRITON_INTERPRET")
    with pytest.raises(ValueError, match=r"cannot run on cpu.*TRITON_INTERPRET=1"):
        ops.choose(CPU, "triton")


def test_the_torch_backend_never_imports_triton():
    script = """
import sys, torch
from minicontiguard.kernels import ops
f, head = torch.ones(1, 1), ops.Head(*map(torch.ones, [(1, 1), 1, (2, 1), 2]))
backend = ops.choose(f.device)
ops.unlearning_loss(f, ops.less_discriminative_mask(f, head, 2, backend), head, backend)
assert "triton" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], cwd=Path(__file__).parents[2], check=True)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: ops.choose(CPU, "cuda"), "no backend 'cuda'"),
        (lambda: ops.attributions(F, HEAD, 2, "auto"), "no backend 'auto'"),
        (lambda: ops.attributions(F, HEAD, 0, "triton"), "1 to 1,024 steps"),
        (lambda: ops.attributions(F, HEAD, 10**6, "triton"), "1 to 1,024 steps"),
        (lambda: ops.attributions(F[0], HEAD, 2, "triton"), "the features must"),
        (lambda: ops.attributions(F[:0], HEAD, 2, "triton"), "the features must"),
        (lambda: ops.attributions(F[:1].expand(2**29, 4), HEAD, 2, "triton"), "split the batch"),
        (lambda: ops.less_discriminative_mask(F[:, :3], HEAD, 2, "triton"), "the head must"),
        (lambda: ops.unlearning_loss(F, F > 0, HEAD._replace(w2=torch.ones(3, 3)), "triton"), "the head must"),
        (lambda: ops.unlearning_loss(F, F[0] > 0, HEAD, "triton"), "the mask must"),
        (lambda: ops.unlearning_loss(F, F, HEAD, "triton"), "the mask must"),
    ],
)
def test_bad_input_is_refused(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
