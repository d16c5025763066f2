"""The interpreter accepts code that the compiler does not, so the kernels are also compiled for real GPUs."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

pytest.importorskip("triton")

HERE = Path(__file__).parent
# What a block may use on the smallest Ampere cards; an A100 allows 163 KiB and an H100 227.
SHARED_MEMORY = 99 * 1024


@pytest.mark.parametrize(("architecture", "dtype", "batch"), [(80, "float32", 32), (90, "bfloat16", 4096)])
def test_every_launch_compiles_to_a_cubin(tmp_path, architecture, dtype, batch):
    environment = {**os.environ, "PYTHONPATH": str(HERE.parents[1]), "TRITON_CACHE_DIR": str(tmp_path)}
    environment.pop("TRITON_INTERPRET", None)
    command = [sys.executable, HERE / "compile_for.py", *map(str, (architecture, dtype, batch, 768, 768))]
    output = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, check=True).stdout
    kernels = [json.loads(line) for line in output.splitlines()]

    names = {kernel["name"] for kernel in kernels}
    assert names == {"walk_path", "attribute", "forward_hidden", "forward_loss", "gradients"}
    for kernel in kernels:
        assert bytes.fromhex(kernel["cubin"]).startswith(b"\x7fELF")
        assert f".target sm_{architecture}" in kernel["ptx"]
        assert kernel["shared"] <= SHARED_MEMORY
        assert not re.search(r"\.tf32|\b(atom|red)\.", kernel["ptx"])
        uses_tensor_cores = bool(re.search(r"mma(\.sync|_async)", kernel["ptx"]))
        assert uses_tensor_cores == (dtype == "bfloat16" and kernel["name"] != "forward_loss")
