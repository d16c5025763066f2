"""A training step as a CUDA graph: one launch in the place of a thousand, which is most of a small step's time."""

from collections.abc import Callable, Hashable

import torch
from torch import Tensor

from minicontiguard.network.samples import LabelledBatch

Step = Callable[[LabelledBatch], None]


class GraphedStep:
    """Runs a shape of batch as it is the first time, which compiles its kernels, and records it the second.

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
