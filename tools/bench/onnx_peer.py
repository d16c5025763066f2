"""A BERT's weights in ONNX Runtime, with dynamic int8 products.

The graph is written in the fused operators that ONNX Runtime's BERT optimiser aims for. An exported graph would have to
be matched to them by pattern, and a pattern missed would slow the peer without a sign. It ends at the hidden states,
so the peer is spared the pooling and the head.
"""

import logging
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
import onnxruntime  # type: ignore[import-untyped]
import torch
from onnx import TensorProto, helper, numpy_helper
from onnxruntime.quantization import quantize_dynamic  # type: ignore[import-untyped]

from minicontiguard.network.bert import Bert

CONTRIB = "com.microsoft"


def graph(bert: Bert) -> onnx.ModelProto:
    """In float32. Each value is named after the module that makes it, and each weight as in our state dict."""
    nodes = []

    def add(operator: str, inputs: Sequence[str], *outputs: str, **attributes: float) -> str:
        domain = None if operator == "MatMul" else CONTRIB
        nodes.append(helper.make_node(operator, inputs, outputs, outputs[0], None, domain, None, **attributes))
        return outputs[0]

    def product(x: str, linear: str) -> str:
        return add("MatMul", [x, f"{linear}.weight"], linear)

    def residual(x: str, inner: str, linear: str, norm: str) -> str:
        inputs = [product(inner, linear), x, f"{norm}.weight", f"{norm}.bias", f"{linear}.bias"]
        return add("SkipLayerNormalization", inputs, norm, epsilon=bert.config.layer_norm_eps)

    tables = ["words.weight", "positions.weight", "segments.weight", "norm.weight", "norm.bias"]
    inputs = ["ids", "segments", *tables, "mask"]
    x = add("EmbedLayerNormalization", inputs, "norm", "lengths", epsilon=bert.config.layer_norm_eps)
    for layer in (f"layers.{n}" for n in range(len(bert.layers))):
        inputs = [x, f"{layer}.qkv.weight", f"{layer}.qkv.bias", "lengths"]
        mixed = add("Attention", inputs, f"{layer}.qkv", num_heads=bert.config.num_attention_heads)
        x = residual(x, mixed, f"{layer}.attention_out", f"{layer}.attention_norm")
        inner = add("BiasGelu", [product(x, f"{layer}.up"), f"{layer}.up.bias"], f"{layer}.gelu")
        x = residual(x, inner, f"{layer}.down", f"{layer}.norm")

    weights = [
        numpy_helper.from_array(weight.numpy().T if name.startswith("layers") else weight.numpy(), name)
        for name, weight in bert.state_dict().items()
    ]
    given = [helper.make_tensor_value_info(name, TensorProto.INT32, ["B", "T"]) for name in ("ids", "segments", "mask")]
    states = helper.make_tensor_value_info(x, TensorProto.FLOAT, ["B", "T", bert.config.hidden_size])
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid(CONTRIB, 1)]
    body = helper.make_graph(nodes, "bert", given, [states], weights)
    return helper.make_model(body, opset_imports=opsets, ir_version=8)


def session(model: bytes) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    options.add_session_config_entry("session.force_spinning_stop", "1")  # or it would spin in its rival's turn
    return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])


class OnnxEncoder:
    def __init__(self, bert: Bert) -> None:
        logging.getLogger().addFilter(lambda record: "pre-process" not in record.getMessage())  # it is fused already
        with tempfile.TemporaryDirectory() as scratch:
            path = Path(scratch) / "int8.onnx"
            options = {"DefaultTensorType": TensorProto.FLOAT}  # type inference does not know the fused operators
            # Without VNNI, the full range of weights overflows.
            quantize_dynamic(
                graph(bert), path, ["MatMul", "Attention"], per_channel=True, reduce_range=True, extra_options=options
            )
            self.session = session(path.read_bytes())

    def __call__(self, ids: np.ndarray, mask: np.ndarray) -> np.ndarray:
        """Hidden states [B, T, D]."""
        given = {"ids": ids.astype(np.int32), "segments": np.zeros(ids.shape, np.int32), "mask": mask.astype(np.int32)}
        return self.session.run(None, given)[0]
