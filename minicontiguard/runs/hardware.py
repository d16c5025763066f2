"""The device, precision and kernels that suit this machine, and on a GPU, a training step as one CUDA graph."""

from collections.abc import Callable, Hashable
from contextlib import AbstractContextManager
from dataclasses import dataclass

import torch
from torch import Tensor

from minicontiguard.config import Config
from minicontiguard.errors import UserError
from minicontiguard.kernels import ops
from minicontiguard.network.engines.onednn import cpu_has_bfloat16
from minicontiguard.network.samples import LabelledBatch

Step = Callable[[LabelledBatch], None]


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    precision: str
    backend: str

    @classmethod
    def choose(cls, config: Config) -> "Hardware":
        if config.device == "cuda" and not torch.cuda.is_available():
            raise UserError("torch finds no CUDA device; use --device cpu")
        gpu = config.device != "cpu" and torch.cuda.is_available()
        device = torch.device("cuda" if gpu else "cpu")
        has_bfloat16 = torch.cuda.is_bf16_supported(including_emulation=False) if gpu else cpu_has_bfloat16()
        best = "bfloat16" if has_bfloat16 else "float32"
        try:
            backend = ops.choose(device, config.kernels)
        except ValueError as error:
            raise UserError(str(error)) from None
        return cls(device, best if config.precision == "auto" else config.precision, backend)

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.precision == "bfloat16")

    def level_memory(self) -> AbstractContextManager[None]:
        """oneDNN keeps code for each batch's size, which adds gigabytes over a run. Float32 is as fast without it."""
        return torch.backends.mkldnn.flags(enabled=self.precision != "float32", allow_tf32=None)

    def __str__(self) -> str:
        where = torch.cuda.get_device_name() if self.device.type == "cuda" else f"{torch.get_num_threads()} CPU threads"
        return f"{where}, {self.precision}, {self.backend} kernels"


class GraphedStep:
    """One launch in the place of a thousand, which is most of a small step's time.

    It runs a shape of batch as it is the first time, which compiles its kernels, and records it the second.
    The step must depend on the batch through its tensors alone, and leave its results in tensors made before.
    """

    def __init__(self, step: Step) -> None:
        self.step = step
        self.met: set[Hashable] = set()
        self.graphs: dict[Hashable, tuple[torch.cuda.CUDAGraph, list[Tensor]]] = {}
        self.memory = torch.cuda.graph_pool_handle()  # no two run at once, so they share it

    def __call__(self, batch: LabelledBatch) -> None:
        tensors = tensors_of(batch)
        shape = tuple(tensor.shape for tensor in tensors)
        if shape not in self.met:
            self.met.add(shape)
            self.step(batch)
            return
        if shape not in self.graphs:
            graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(graph, self.memory):
                self.step(batch)
            self.graphs[shape] = graph, tensors
        graph, inputs = self.graphs[shape]
        for recorded, given in zip(inputs, tensors, strict=True):
            recorded.copy_(given)
        graph.replay()


def tensors_of(batch: LabelledBatch) -> list[Tensor]:
    parts = [batch, batch.tokens, batch.aux, batch.joined, batch.joined and batch.joined.tokens]
    return [value for part in parts if part for value in vars(part).values() if isinstance(value, Tensor)]
