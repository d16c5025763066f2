"""The Triton kernels: their error against float64, and their time and peak memory against their rivals."""

import statistics
import subprocess
import sys
from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional as F

from minicontiguard.kernels import ops, reference
from tools.bench.timing import print_heading, print_row
from tools.gpu_check.setup import Setup, Sizes, fail_if_any

# The largest error allowed, as a share of the result's largest element.
TOLERANCE = {torch.float32: 2e-5, torch.bfloat16: 3e-2}
TESTS = Path(__file__).parents[2] / "tests" / "kernels"

Loss = Callable[[Tensor, Tensor, ops.Head], Tensor]
Case = tuple[Tensor, Tensor, ops.Head]  # features, a mask and a head


def make_case(batch: int, width: int, dtype: torch.dtype, device: torch.device) -> Case:
    torch.manual_seed(batch)
    shapes = [(batch, width), (width, width), (width,), (2, width), (2,), (batch, width)]
    f, w1, b1, w2, b2, coin = (torch.randn(shape).to(device) for shape in shapes)
    head = ops.Head(*(tensor.requires_grad_() for tensor in (w1 / width**0.5, b1, w2 / width**0.5, b2)))
    return f.to(dtype).requires_grad_(), coin > 0, head


def logits(f: Tensor, head: ops.Head) -> Tensor:
    w1, b1, w2, b2 = (tensor.to(f.dtype) for tensor in head)
    return F.linear(F.gelu(F.linear(f, w1, b1)), w2, b2)


def autograd_attributions(f: Tensor, head: ops.Head, steps: int) -> Tensor:
    """Eq. 8 step by step: a forward pass for each node, and a backward pass for each class."""
    f, head = f.detach(), ops.Head(*(tensor.detach().to(f.dtype) for tensor in head))
    total = f.new_zeros((2, *f.shape))
    for beta, weight in reference.quadrature(steps, torch.device("cpu")).T.tolist():
        point = (beta * f).requires_grad_()
        for y, logit in enumerate(logits(point, head).sum(0)):
            total[y].add_(torch.autograd.grad(logit, point, retain_graph=True)[0], alpha=weight)
    return total * f


def autograd_loss(f: Tensor, mask: Tensor, head: ops.Head) -> Tensor:
    scores = logits(f * mask, head)
    return F.cross_entropy(scores, torch.full_like(scores, 0.5))


def with_gradients(loss_of: Loss, f: Tensor, mask: Tensor, head: ops.Head) -> tuple[Tensor, ...]:
    loss = loss_of(f, mask, head)
    return loss.detach(), *torch.autograd.grad(loss, (f, *head))


def relative_error(got: Tensor, exact: Tensor) -> Tensor:
    return (got - exact).abs().max() / exact.abs().max()


def errors(f: Tensor, mask: Tensor, head: ops.Head, steps: int) -> dict[str, float]:
    """Each kernel against float64 autograd. The mask's error is the largest attribution whose sign it mistook."""
    exact = autograd_attributions(f.double(), head, steps)
    mistaken = ops.less_discriminative_mask(f, head, steps, "triton") != (exact.prod(0) > 0)
    found = {
        "attributions": relative_error(ops.attributions(f, head, steps, "triton"), exact),
        "mask": (exact.abs().amin(0) * mistaken).max() / exact.abs().max(),
    }
    ours = with_gradients(partial(ops.unlearning_loss, backend="triton"), f, mask, head)
    theirs = with_gradients(autograd_loss, f.double(), mask, head)
    found.update(zip(("loss", "df", "dW1", "db1", "dW2", "db2"), map(relative_error, ours, theirs), strict=True))
    return {name: error.item() for name, error in found.items()}


def rivals(f: Tensor, mask: Tensor, head: ops.Head, sizes: Sizes) -> dict[str, Sequence[Callable[[], object]]]:
    """For each job: Triton, factorised torch, the same under torch.compile, and step-by-step autograd."""
    torch.compiler.reset()  # past a few shapes, torch.compile would quietly go back to eager
    compiled = partial(torch.compile, backend=sizes.compiler, fullgraph=True, dynamic=False)
    compiled_mask = torch.no_grad()(compiled(reference.less_discriminative_mask))
    losses: list[Loss] = [partial(ops.unlearning_loss, backend=backend) for backend in ("triton", "torch")]
    losses += [compiled(reference.unlearning_loss), autograd_loss]
    masks: list[Callable[[], Tensor]] = [
        partial(ops.less_discriminative_mask, f, head, sizes.path_steps, "triton"),
        partial(ops.less_discriminative_mask, f, head, sizes.path_steps, "torch"),
        partial(compiled_mask, f, head, reference.quadrature(sizes.path_steps, f.device)),
        lambda: autograd_attributions(f, head, sizes.path_steps).prod(0) > 0,
    ]

    def both(mask_of: Callable[[], Tensor], loss_of: Loss) -> object:
        return with_gradients(loss_of, f, mask_of(), head)

    return {
        "mask": masks,
        "loss and gradients": [partial(with_gradients, loss, f, mask, head) for loss in losses],
        "both": [partial(both, *pair) for pair in zip(masks, losses, strict=True)],
    }


def microseconds(call: Callable[[], object], setup: Setup) -> float:
    """The median wall time of a call, launch overhead included. A first round compiles and warms up."""
    rounds = []
    for _ in range(1 + setup.sizes.rounds):
        start = setup.clock()
        for _ in range(setup.sizes.calls):
            call()
        rounds.append((setup.clock() - start) / setup.sizes.calls)
    return 1e6 * statistics.median(rounds[1:])


def peak_mebibytes(call: Callable[[], object]) -> float:
    """What a call allocates beyond its inputs."""
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    call()
    return (torch.cuda.max_memory_allocated() - before) / 2**20


def costs(calls: Sequence[Callable[[], object]], setup: Setup) -> list[str]:
    """A cell for each call: its time, that as a multiple of the first call's, and on a GPU its peak memory."""
    times = [microseconds(call, setup) for call in calls]
    memories = [f", {peak_mebibytes(call):.1f} MiB" if setup.on_gpu else "" for call in calls]
    return [f"{taken:,.0f} µs ({taken / times[0]:.2f}×){memory}" for taken, memory in zip(times, memories, strict=True)]


def run_tests(setup: Setup) -> None:
    """The kernels' own tests, which have the odd shapes."""
    if subprocess.call([sys.executable, "-m", "pytest", "-q", TESTS / "test_equations.py", TESTS / "test_ops.py"]):
        sys.exit("the kernels' tests failed")


def check_errors(setup: Setup) -> None:
    sizes = setup.sizes
    found = {
        (dtype, batch): errors(*make_case(batch, sizes.width, dtype, setup.device), sizes.path_steps)
        for dtype, batch in product(TOLERANCE, sizes.batches)
    }
    print_heading("type", "batch", *next(iter(found.values())))
    failures = []
    for (dtype, batch), row in found.items():
        print_row(dtype, batch, *(f"{error:.1e}" for error in row.values()))
        # Written so that NaN fails.
        failures += [f"{name} ({dtype}, {batch})" for name, error in row.items() if not error <= TOLERANCE[dtype]]
    fail_if_any(failures, "too far from float64")


def report_costs(setup: Setup) -> None:
    """Each case costs three compilations, so float32 is timed at the size of a training step alone."""
    sizes = setup.sizes
    cases = [*product([torch.bfloat16], sizes.batches), (torch.float32, sizes.batches[0])]
    job_heading = f"job, with D = H = {sizes.width} and {sizes.path_steps} steps"
    print_heading("type", "batch", job_heading, "Triton", "torch", "`torch.compile`", "autograd")
    for dtype, batch in cases:
        for job, calls in rivals(*make_case(batch, sizes.width, dtype, setup.device), sizes).items():
            print_row(dtype, batch, job, *costs(calls, setup))
