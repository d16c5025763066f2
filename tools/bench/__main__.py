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

from minicontiguard import UserError
from minicontiguard.folder.saved import model_folder
from tools.bench import attribution, commands, engines, scoring, training
from tools.bench.setup import FULL, SMOKE, Row, Setup, has_vnni, validation_from
from tools.bench.timing import print_heading, print_row

PARTS: dict[str, Callable[[Setup], Iterator[Row]]] = {
    "score": scoring.throughput,
    "first": scoring.first_lines,
    "short": scoring.latency,
    "long": scoring.long_text,
    "predict": commands.predict_rows,
    "serve": commands.serve_rows,
    "stages": scoring.stage_rows,
    "quality": engines.quality_rows,
    "engines": engines.speed_rows,
    "train": training.rows,
    "attribution": attribution.rows,
    "footprint": commands.footprint_rows,  # last, as it needs a package index
}
PACKAGES = ("torch", "transformers", "onnxruntime", "captum")


def processor() -> str:
    info = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.+)", info.read_text()) if info.exists() else None
    return named[1] if named else platform.machine()


def report(setup: Setup, parts: Sequence[str]) -> None:
    print(
        f"{processor()} ({torch.backends.cpu.get_cpu_capability()}, {'with' if has_vnni() else 'no'} VNNI), "
        f"threads: {torch.get_num_threads()}; "
        f"{', '.join(f'{name} {version(name)}' for name in PACKAGES)}; model {setup.detector().id}.\n"
        "Timings are medians over interleaved rounds, with the lowest and the highest in brackets."
    )
    print_heading("Measure", "Ours", "Against", "Ratio", "Bar")
    failed = []
    for part in parts:
        for row in PARTS[part](setup):
            print_row(row.measure, row.ours, row.against, row.ratio, row.bar)
            if row.fails:
                failed.append(row.measure)
    if failed:
        sys.exit(f"below its bar: {'; '.join(failed)}")


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.bench", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)} (default: all)")
    parser.add_argument(
        "--data", default="dynescape", help="the disguised texts, as for `train` (default: %(default)s)"
    )
    parser.add_argument("--open", default="open", metavar="DIR", help="the open sets' folder (default: download them)")
    parser.add_argument("--model", metavar="DIR", help="a model folder (default: the shipped detector)")
    parser.add_argument("--smoke", action="store_true", help="run at tiny sizes, to test the bench itself")
    args = parser.parse_args(arguments)
    if unknown := [part for part in args.parts if part not in PARTS]:
        parser.error(f"there is no part '{unknown[0]}'; choose from {', '.join(PARTS)}")
    os.environ["RAYON_NUM_THREADS"] = str(torch.get_num_threads())  # the tokenizers' threads
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        validation = validation_from(args.open, args.data)
        setup = Setup(model_folder(args.model).resolve(), validation, SMOKE if args.smoke else FULL)
        report(setup, args.parts or list(PARTS))
    except UserError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
