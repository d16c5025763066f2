"""Both backends against float64 autograd. Triton runs on the GPU if there is one, else in its interpreter."""

from importlib.util import find_spec

import numpy as np
import pytest
import torch
from torch.nn import functional as F

from minicontiguard.kernels import ops, reference

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
STEPS = 5
# B, D, H: the least possible, whole tiles, and ragged edges with several tiles or turns along each axis.
SHAPES = [(1, 1, 1), (16, 64, 32), (19, 70, 37), (131, 9, 5), (3, 5, 133)]
TOLERANCE = {torch.float32: 1e-5, torch.bfloat16: 3e-2}

needs_triton = pytest.mark.skipif(not find_spec("triton"), reason="Triton is not installed")


@pytest.fixture(params=["torch", pytest.param("triton", marks=needs_triton)])
def backend(request):
    return ops.choose(DEVICE, request.param)


@pytest.fixture(autouse=True)
def poison(monkeypatch):
    """Fresh tensors start as NaN (or true), so an element that a kernel never writes fails its test."""
    monkeypatch.setattr(torch.Tensor, "new_empty", lambda self, *a, **k: self.new_zeros(*a, **k).fill_(torch.nan))


def problem(B, D, H, dtype=torch.float32):
    seeded = torch.Generator().manual_seed(B + D + H)
    f, w1, b1, w2, b2, coin = (
        torch.randn(shape, generator=seeded).to(DEVICE) for shape in [(B, D), (H, D), (H,), (2, H), (2,), (B, D)]
    )
    return f.to(dtype), coin > -0.3, ops.Head(w1 / D**0.5, b1, w2 / H**0.5, b2)


def logits(f, head):
    w1, b1, w2, b2 = (tensor.double() for tensor in head)
    return F.linear(F.gelu(F.linear(f.double(), w1, b1)), w2, b2)


def step_by_step(f, head, steps=STEPS, output=lambda logits: logits):
    """Eq. 8 as printed: a forward and a backward pass for each node and class."""
    total = f.new_zeros((2, *f.shape), dtype=torch.float64)
    for node, weight in zip(*np.polynomial.legendre.leggauss(steps), strict=True):
        point = (f.double() * (node + 1) / 2).requires_grad_()
        for y in range(2):
            total[y] += weight / 2 * torch.autograd.grad(output(logits(point, head))[:, y].sum(), point)[0]
    return total * f


def true_loss(f, mask, head):
    scores = logits(f * mask, head)
    return F.cross_entropy(scores, torch.full_like(scores, 0.5))


def loss_and_gradients(loss_of, f, mask, head, scale=1.0):
    leaves = [tensor.detach().requires_grad_() for tensor in (f, *head)]
    loss = loss_of(leaves[0], mask, ops.Head(*leaves[1:]))
    return loss, *torch.autograd.grad(scale * loss, leaves)


def ours(backend):
    return lambda f, mask, head: ops.unlearning_loss(f, mask, head, backend)


def assert_near(got, expected, tolerance):
    torch.testing.assert_close(got.double(), expected.double(), rtol=0, atol=tolerance * expected.abs().max().item())


def check_attributions(f, head, backend):
    expected, tolerance = step_by_step(f, head), TOLERANCE[f.dtype]
    assert_near(ops.attributions(f, head, STEPS, backend), expected, tolerance)

    mask = ops.less_discriminative_mask(f, head, STEPS, backend)
    beyond_rounding = expected.abs().amin(0) > tolerance * expected.abs().max()
    assert mask.dtype == torch.bool
    assert beyond_rounding.any()
    assert torch.equal(mask[beyond_rounding], (expected[0] * expected[1] > 0)[beyond_rounding])


def check_loss(f, mask, head, backend, scale=1.0):
    got = loss_and_gradients(ours(backend), f, mask, head, scale)
    for mine, expected in zip(got, loss_and_gradients(true_loss, f, mask, head, scale), strict=True):
        assert_near(mine, expected, TOLERANCE[f.dtype])


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_attributions_and_mask_match_autograd(backend, shape):
    f, _, head = problem(*shape)
    check_attributions(f, head, backend)


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_loss_and_gradients_match_autograd(backend, shape):
    check_loss(*problem(*shape), backend)


@needs_triton
@pytest.mark.parametrize(("enough", "side"), [(1, 64), (9, 32)])
@pytest.mark.parametrize("dtype", TOLERANCE, ids=str)
def test_the_tiles_of_large_batches(monkeypatch, enough, side, dtype):
    from minicontiguard.kernels import tiles, unlearning

    monkeypatch.setattr(tiles, "ENOUGH_PROGRAMS", enough)
    monkeypatch.setattr(unlearning, "SHARES_AT_ONCE", 64)
    assert tiles.tiling(67, 70, dtype).side == side
    f, mask, head = problem(67, 73, 70, dtype)
    check_attributions(f, head, "triton")
    check_loss(f, mask, head, "triton")


def test_the_reference_takes_a_long_path_in_parts(monkeypatch):
    monkeypatch.setattr(reference, "PATH_ELEMENTS", 2 * 4 * 6)
    f, _, head = problem(4, 9, 6)
    check_attributions(f, head, "torch")


@pytest.mark.parametrize("head_dtype", TOLERANCE, ids=str)
def test_bfloat16_features_give_float32_results(backend, head_dtype):
    f, mask, head = problem(7, 40, 20, torch.bfloat16)
    head = ops.Head(*(tensor.to(head_dtype) for tensor in head))
    check_attributions(f, head, backend)
    check_loss(f, mask, head, backend)
    assert ops.attributions(f, head, 1, backend).dtype == torch.float32
    assert ops.unlearning_loss(f, mask, head, backend).dtype == torch.float32


@pytest.mark.parametrize("dtype", TOLERANCE, ids=str)
def test_autocast_changes_no_bit(backend, dtype):
    f, mask, head = problem(5, 20, 12, dtype)
    autocast = torch.autocast(DEVICE.type, torch.bfloat16)
    for operation in (ops.attributions, ops.less_discriminative_mask):
        assert torch.equal(autocast(operation)(f, head, STEPS, backend), operation(f, head, STEPS, backend))
    inside, outside = (loss_and_gradients(loss, f, mask, head) for loss in (autocast(ours(backend)), ours(backend)))
    assert all(map(torch.equal, inside, outside))


def test_non_contiguous_input(backend):
    def strided(tensor):
        return torch.stack([torch.ones_like(tensor), tensor], dim=-1)[..., 1]

    f, mask, head = problem(6, 21, 18)
    f, mask, head = f.T.contiguous().T, strided(mask), ops.Head(*map(strided, head))
    assert not any(tensor.is_contiguous() for tensor in (f, mask, *head))
    check_attributions(f, head, backend)
    check_loss(f, mask, head, backend)


@pytest.mark.parametrize("scale", [-0.3, 65536.0])
def test_a_scaled_loss(backend, scale):
    check_loss(*problem(6, 21, 18), backend, scale)


@pytest.mark.parametrize("fill", [False, True])
def test_empty_and_full_masks(backend, fill):
    f, mask, head = problem(6, 21, 18)
    check_loss(f, mask.fill_(fill), head, backend)


def test_a_confident_head_does_not_overflow(backend):
    f, mask, head = problem(6, 21, 18)
    check_loss(f, mask, head._replace(w2=1000 * head.w2), backend)


def test_backward_twice_gives_the_same_bits(backend):
    f, mask, head = problem(19, 21, 18)
    leaves = [tensor.requires_grad_() for tensor in (f, *head)]
    loss = ops.unlearning_loss(f, mask, head, backend)
    first, second = (torch.autograd.grad(3 * loss, leaves, retain_graph=True) for _ in range(2))
    assert all(map(torch.equal, first, second))


def test_attributions_add_up_to_the_change_in_each_logit(backend):
    f, _, head = problem(6, 21, 18)
    total = ops.attributions(f.requires_grad_(), head, 16, backend).sum(-1).T
    assert_near(total, logits(f, head) - logits(0 * f, head), 1e-5)
    assert not total.requires_grad


def test_tiny_features_keep_their_mask_and_zeros_are_left_out(backend):
    f, _, head = problem(6, 21, 18)
    f = f * 1e-30
    f[:, 3] = 0
    expected = step_by_step(f, head).prod(0) > 0
    assert expected.any()
    assert torch.equal(ops.less_discriminative_mask(f, head, STEPS, backend), expected)


def test_attributing_probabilities_as_printed_would_mask_nothing(backend):
    f, _, head = problem(16, 48, 32)
    as_printed = step_by_step(f, head, output=lambda logits: logits.softmax(-1))
    assert not (as_printed[0] * as_printed[1] > 0).any()
    assert 0.25 < ops.less_discriminative_mask(f, head, STEPS, backend).float().mean() < 0.75


@pytest.mark.parametrize("y", [0, 1])
def test_the_reference_agrees_with_captum(y):
    f, _, head = problem(8, 384, 128)
    captum = pytest.importorskip("captum.attr").IntegratedGradients(lambda f: logits(f, head))
    expected = captum.attribute(f.double(), target=y, n_steps=STEPS, method="gausslegendre")
    assert_near(ops.attributions(f, head, STEPS, "torch")[y], expected, 1e-5)
