"""Check the Triton kernels on a GPU: error against float64, then time and peak memory against their rivals.

Then time a whole training step and scoring against transformers. Nothing is downloaded.
Run as `python -m tools.gpu_check`. The exit status depends on the errors alone.
"""

import argparse
import statistics
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from typing import NamedTuple

import torch
import transformers
from torch import Tensor
from torch.nn import functional as F

from minicontiguard.kernels import ops, reference
from tools.bench import whole

# The largest error allowed, as a share of the result's largest element.
TOLERANCE = {torch.float32: 2e-5, torch.bfloat16: 3e-2}

Loss = Callable[[Tensor, Tensor, ops.Head], Tensor]
Case = tuple[Tensor, Tensor, ops.Head]  # features, a mask and a head


class Plan(NamedTuple):
    batches: tuple[int, ...]
    width: int  # both D and H
    steps: int
    rounds: int
    calls: int  # in each round
    compiler: str
    layers: int  # of the whole model
    texts: int  # that it scores
    training_steps: int


FULL = Plan(
    batches=(8, 32, 512, 4096),
    width=768,
    steps=16,
    rounds=5,
    calls=20,
    compiler="inductor",
    layers=12,
    texts=1024,
    training_steps=40,
)
SMOKE = Plan(batches=(3,), width=16, steps=2, rounds=1, calls=1, compiler="eager", layers=1, texts=2, training_steps=1)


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


def rivals(f: Tensor, mask: Tensor, head: ops.Head, plan: Plan) -> dict[str, Sequence[Callable[[], object]]]:
    """For each job: Triton, factorised torch, the same under torch.compile, and step-by-step autograd."""
    torch.compiler.reset()  # past a few shapes, torch.compile would quietly go back to eager
    compiled = partial(torch.compile, backend=plan.compiler, fullgraph=True, dynamic=False)
    compiled_mask = torch.no_grad()(compiled(reference.less_discriminative_mask))
    losses: list[Loss] = [partial(ops.unlearning_loss, backend=backend) for backend in ("triton", "torch")]
    losses += [compiled(reference.unlearning_loss), autograd_loss]
    masks: list[Callable[[], Tensor]] = [
        partial(ops.less_discriminative_mask, f, head, plan.steps, "triton"),
        partial(ops.less_discriminative_mask, f, head, plan.steps, "torch"),
        partial(compiled_mask, f, head, reference.quadrature(plan.steps, f.device)),
        lambda: autograd_attributions(f, head, plan.steps).prod(0) > 0,
    ]

    def both(mask_of: Callable[[], Tensor], loss_of: Loss) -> object:
        return with_gradients(loss_of, f, mask_of(), head)

    return {
        "mask": masks,
        "loss and gradients": [partial(with_gradients, loss, f, mask, head) for loss in losses],
        "both": [partial(both, *pair) for pair in zip(masks, losses, strict=True)],
    }


def microseconds(call: Callable[[], object], plan: Plan, device: torch.device) -> float:
    """The median wall time of a call, launch overhead included. A first round compiles and warms up."""
    synchronize = torch.get_device_module(device).synchronize
    rounds = []
    for _ in range(1 + plan.rounds):
        start = time.perf_counter()
        for _ in range(plan.calls):
            call()
        synchronize()
        rounds.append((time.perf_counter() - start) / plan.calls)
    return 1e6 * statistics.median(rounds[1:])


def peak_mebibytes(call: Callable[[], object]) -> float:
    """What a call allocates beyond its inputs."""
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    call()
    return (torch.cuda.max_memory_allocated() - before) / 2**20


def print_row(*cells: object) -> None:
    print("| " + " | ".join(str(cell).removeprefix("torch.") for cell in cells) + " |", flush=True)


def print_heading(*names: str) -> None:
    print()
    print_row(*names)
    print_row(*["---"] * len(names))


def report_errors(cases: list[Case], steps: int) -> list[str]:
    """Print the table of errors, and name the results that are too far out."""
    found = [errors(*case, steps) for case in cases]
    print_heading("type", "batch", *found[0])
    failures = []
    for (f, _, _), row in zip(cases, found, strict=True):
        print_row(f.dtype, len(f), *(f"{error:.1e}" for error in row.values()))
        # Written so that NaN fails.
        failures += [f"{name} ({f.dtype}, {len(f)})" for name, error in row.items() if not error <= TOLERANCE[f.dtype]]
    return failures


def costs(calls: Sequence[Callable[[], object]], plan: Plan, device: torch.device) -> list[str]:
    """A cell for each call: its time, that as a multiple of the first call's, and on a GPU its peak memory."""
    times = [microseconds(call, plan, device) for call in calls]
    memories = [f", {peak_mebibytes(call):.1f} MiB" if device.type == "cuda" else "" for call in calls]
    return [f"{taken:,.0f} µs ({taken / times[0]:.2f}×){memory}" for taken, memory in zip(times, memories, strict=True)]


def report_costs(cases: list[Case], plan: Plan) -> None:
    print_heading("type", "batch", "job", "Triton", "torch", "`torch.compile`", "autograd")
    for f, mask, head in cases:
        for job, calls in rivals(f, mask, head, plan).items():
            print_row(f.dtype, len(f), job, *costs(calls, plan, f.device))


def report_whole_model(plan: Plan, device: torch.device) -> None:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    shape = transformers.BertConfig(
        hidden_size=plan.width,
        num_hidden_layers=plan.layers,
        num_attention_heads=max(1, plan.width // 64),
        intermediate_size=4 * plan.width,
    )
    print_heading("type", f"job, with {plan.layers} layers", "ours", "transformers")
    for precision in ("float32", "bfloat16"):
        for job, calls in whole.jobs(shape, precision, plan.texts, steps=plan.training_steps):
            print_row(precision, job, *costs(calls, plan._replace(calls=1, rounds=min(plan.rounds, 3)), device))


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--smoke", action="store_true", help="tiny sizes that Triton's interpreter can run")
    plan = SMOKE if parser.parse_args(arguments).smoke else FULL
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    if plan is FULL and device.type != "cuda":
        sys.exit("torch sees no CUDA GPU: run this on one, or try --smoke with TRITON_INTERPRET=1")
    try:
        ops.choose(device, "triton")
    except ValueError as refusal:
        sys.exit(str(refusal))
    import triton

    hardware = torch.cuda.get_device_name() if device.type == "cuda" else "Triton's interpreter (times mean nothing)"
    print(
        f"{hardware}; torch {torch.__version__}, Triton {triton.__version__}; D = H = {plan.width}, {plan.steps} steps"
    )
    cases = [make_case(batch, plan.width, dtype, device) for dtype, batch in product(TOLERANCE, plan.batches)]
    if failures := report_errors(cases, plan.steps):
        sys.exit(f"too far from float64: {', '.join(failures)}")
    report_costs(cases, plan)
    report_whole_model(plan, device)


if __name__ == "__main__":
    main()
