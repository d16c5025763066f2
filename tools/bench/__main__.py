"""Measure speed and footprint beside the peers, on the same validation texts and threads, as a Markdown table."""

import argparse
import os
import platform
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from importlib.metadata import version
from pathlib import Path

import torch
import transformers

from minicontiguard import Detector, UserError
from minicontiguard.data import domains
from tools.bench import attribution, encoder, footprint, growth, scoring, training
from tools.bench.setup import FULL, SMOKE, Row, Setup, distinct_validation

PARTS: dict[str, Callable[[Setup], Iterator[Row]]] = {
    "score": scoring.throughput,
    "latency": scoring.latency,
    "encoder": encoder.rows,
    "train": training.rows,
    "attribution": attribution.rows,
    "size": footprint.size,
    "footprint": footprint.without_torch,
    "growth": growth.rows,
}
PACKAGES = ("torch", "transformers", "onnxruntime", "captum")


def processor() -> str:
    info = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.+)", info.read_text()) if info.exists() else None
    return named[1] if named else platform.machine()


def report(setup: Setup, parts: Sequence[str]) -> None:
    print(
        f"{processor()} ({torch.backends.cpu.get_cpu_capability()}), threads: {torch.get_num_threads()}; "
        f"{', '.join(f'{name} {version(name)}' for name in PACKAGES)}; model {setup.detector().id}.\n"
        "Timings are medians over interleaved rounds, with the lowest and the highest in brackets.\n\n"
        "| Measure | Ours | Against | Ratio |\n|---|---|---|---|"
    )
    for part in parts:
        for row in PARTS[part](setup):
            print(f"| {' | '.join(row)} |", flush=True)


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.bench", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)} (default: all)")
    parser.add_argument("--data", default="dynescape", help="as for `train` (default: %(default)s)")
    parser.add_argument("--model", metavar="DIR", help="a model folder (default: the shipped detector)")
    parser.add_argument("--smoke", action="store_true", help="tiny sizes, whose figures mean nothing")
    args = parser.parse_args(arguments)
    if unknown := [part for part in args.parts if part not in PARTS]:
        parser.error(f"there is no part '{unknown[0]}'; choose from {', '.join(PARTS)}")
    os.environ["RAYON_NUM_THREADS"] = str(torch.get_num_threads())  # the tokenizers' threads
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        folder = Detector.load(args.model).folder
        assert folder
        examples = distinct_validation(domains.load(args.data))
        report(Setup(folder.resolve(), examples, SMOKE if args.smoke else FULL), args.parts or list(PARTS))
    except UserError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
