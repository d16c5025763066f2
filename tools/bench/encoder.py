"""The encoder alone: against ONNX Runtime on the same tokens, and against the machine's matrix products."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import torch
from onnx import TensorProto, helper, numpy_helper

from minicontiguard.network.architecture import BertConfig
from minicontiguard.network.windows import Window
from tools.bench.onnx_peer import OnnxEncoder, session
from tools.bench.peers import tuned
from tools.bench.setup import Row, Setup
from tools.bench.timing import figure, race, spread

SIDE = 1024  # of the square matrices that stand for the machine's limit
PRODUCTS_A_ROUND = 4


def operations(config: BertConfig, windows: Sequence[Window]) -> int:
    """Multiplications and additions in the matrix products of a plain BERT without padding."""
    width, lengths = config.hidden_size, [len(window.ids) for window in windows]
    linear = (4 * width + 2 * config.intermediate_size) * width * sum(lengths)
    attention = 2 * width * sum(length**2 for length in lengths)
    return 2 * config.num_hidden_layers * (linear + attention)


def onnx_product(a: np.ndarray, b: np.ndarray) -> Callable[[], object]:
    given = helper.make_tensor_value_info("a", TensorProto.UINT8, a.shape)
    result = helper.make_tensor_value_info("c", TensorProto.INT32, a.shape)
    node = helper.make_node("MatMulInteger", ["a", "b"], ["c"])
    graph = helper.make_graph([node], "product", [given], [result], [numpy_helper.from_array(b, "b")])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    runtime = session(model.SerializeToString())
    return lambda: runtime.run(None, {"a": a})


def products() -> dict[str, Callable[[], object]]:
    """One large matrix product in each type."""
    int8 = torch.randint(0, 64, (SIDE, SIDE), dtype=torch.int8)
    float32 = int8.float()
    return {
        "torch's float32": lambda: float32 @ float32.T,
        "ONNX Runtime's int8": onnx_product(int8.byte().numpy(), int8.numpy()),
    }


def rows(setup: Setup) -> Iterator[Row]:
    detector, bert = setup.detector(), setup.network().encoder
    rounds = [[window for text in texts for window in detector.reader.read(text).windows] for texts in setup.rounds()]
    onnx = tuned(OnnxEncoder(bert), [window.ids for window in rounds[0]])
    times = race([detector.engine, lambda windows: onnx([window.ids for window in windows])], rounds)
    ours, theirs = [sum(len(window.ids) for window in windows) for windows in rounds[1:]] / times
    measure = "The encoder alone against ONNX Runtime int8, on the same tokens"
    yield Row(measure, spread(ours, " tokens/s"), spread(theirs, " tokens/s"), spread(ours / theirs, "×"))

    reached = [operations(bert.config, windows) / 1e9 for windows in rounds[1:]] / times[0]
    for name, product in products().items():
        limit = 2 * SIDE**3 / 1e9 / race([lambda call: call()], [product] * PRODUCTS_A_ROUND * len(rounds))
        share = f"{figure(100 * np.median(reached) / np.median(limit))}%"
        measure = f"The encoder against one large matrix product in {name}"
        yield Row(measure, spread(reached, " GFLOP/s"), spread(limit, " GFLOP/s"), share)
