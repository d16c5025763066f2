"""Check and time the kernels, training and scoring on a GPU. Nothing is downloaded.

It needs torch, Triton, transformers and pytest. The exit status depends on the results, and never on the times.

parts:
  tests    runs the kernels' tests
  errors   compares the kernels' results with float64
  methods  trains each method on two small domains, and compares its scores on the GPU and the CPU
  graphs   checks that recording a ContiGuard step as a CUDA graph changes nothing
  waits    checks that no operation of a training step makes the host wait
  step     times a ContiGuard step at BERT-base size, against the same trainer with transformers' BERT
  scoring  times text to score in half precision, against a classifier of Detoxify's shape with random weights
  kernels  times the kernels against factorised torch, the same under torch.compile, and step-by-step autograd
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import torch
import transformers

from minicontiguard.kernels import ops
from tools.gpu_check import kernels, methods, scoring, steps
from tools.gpu_check.setup import FULL, SMOKE, Setup

Part = Callable[[Setup], None]

CHECKS: dict[str, Part] = {
    "tests": kernels.run_tests,
    "errors": kernels.check_errors,
    "methods": methods.check,
    "graphs": steps.check_graphs,
    "waits": steps.check_waits,
}
TIMINGS: dict[str, Part] = {"step": steps.report_times, "scoring": scoring.report, "kernels": kernels.report_costs}
PARTS = CHECKS | TIMINGS


def choose_device(smoke: bool) -> torch.device:
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    if device.type != "cuda" and not smoke:
        sys.exit("torch sees no CUDA GPU: run this on one, or try --smoke with TRITON_INTERPRET=1")
    try:
        ops.choose(device, "triton")
    except ValueError as refusal:
        sys.exit(str(refusal))
    return device


def versions(device: torch.device) -> str:
    import triton

    hardware = torch.cuda.get_device_name() if device.type == "cuda" else "Triton's interpreter (times mean nothing)"
    return (
        f"{hardware}; torch {torch.__version__}, Triton {triton.__version__}, transformers {transformers.__version__}"
    )


def run_apart(parts: Sequence[str], options: Sequence[str]) -> list[str]:
    """Give each part a process, as a CUDA error spoils all that follows it. Returns the parts that failed.

    The checks run side by side, and then each timing has the machine to itself.
    """

    def passes(part: str) -> bool:
        started = time.monotonic()
        command = [sys.executable, "-m", "tools.gpu_check", part, *options]
        done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        outcome = "FAILED" if done.returncode else "done"
        print(f"\n## {part}: {outcome} in {time.monotonic() - started:.0f} s\n{done.stdout}", end="", flush=True)
        return not done.returncode

    checks = [part for part in parts if part in CHECKS]
    with ThreadPoolExecutor(len(CHECKS)) as threads:
        passed = dict(zip(checks, threads.map(passes, checks), strict=True))
    passed |= {part: passes(part) for part in parts if part in TIMINGS}
    return [part for part in parts if not passed[part]]


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        prog="python -m tools.gpu_check", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)} (default: all)")
    parser.add_argument("--model", metavar="DIR", help="the model folder to score with (default: the shipped one)")
    parser.add_argument("--input", metavar="FILE", help="texts to score, one on each line (default: made-up ones)")
    parser.add_argument(
        "--smoke", action="store_true", help="run at tiny sizes; with TRITON_INTERPRET=1 it needs no GPU"
    )
    args = parser.parse_args(arguments)
    if unknown := [part for part in args.parts if part not in PARTS]:
        parser.error(f"there is no part '{unknown[0]}'; choose from {', '.join(PARTS)}")
    device = choose_device(args.smoke)

    if len(args.parts) == 1:
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        with tempfile.TemporaryDirectory() as scratch:
            PARTS[args.parts[0]](Setup(SMOKE if args.smoke else FULL, device, Path(scratch), args.model, args.input))
        return

    print(versions(device), flush=True)
    options = [f"--{name}={path}" for name, path in (("model", args.model), ("input", args.input)) if path]
    if args.smoke:
        options.append("--smoke")
    if failed := run_apart(args.parts or list(PARTS), options):
        sys.exit(f"failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
