"""Compile the kernels for a GPU that need not be present: `compile_for.py ARCHITECTURE DTYPE B D H`.

The real entry points run on CPU tensors while each launch is turned into a compilation, so the tile sizes and
alignments are those of a real call. Prints a line of JSON for each launch.
"""

import json
import sys
from types import SimpleNamespace

import torch
import triton
from triton.backends.compiler import GPUTarget

from minicontiguard.kernels import ops


def compile_only(launch):
    def run(self, *args, grid, warmup, **options):
        kernel = launch(self, *args, grid=grid, warmup=True, **options)
        facts = {"name": kernel.name, "shared": kernel.metadata.shared, "ptx": kernel.asm["ptx"]}
        print(json.dumps({**facts, "cubin": kernel.asm["cubin"].hex()}))

    return run


def main(architecture, dtype, *shape):
    target = GPUTarget("cuda", int(architecture), 32)
    triton.runtime.driver.set_active(
        SimpleNamespace(get_current_target=lambda: target, get_current_device=lambda: 0, get_current_stream=lambda _: 0)
    )
    triton.JITFunction.run = compile_only(triton.JITFunction.run)

    B, D, H = map(int, shape)
    f = torch.empty(B, D, dtype=getattr(torch, dtype), requires_grad=True)
    head = ops.Head(torch.empty(H, D), torch.empty(H), torch.empty(2, H), torch.empty(2))
    ops.attributions(f, head, 50, "triton")
    mask = ops.less_discriminative_mask(f, head, 50, "triton")
    ops.unlearning_loss(f, mask, head, "triton").backward()


if __name__ == "__main__":
    main(*sys.argv[1:])
