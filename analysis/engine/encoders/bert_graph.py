"""A BERT model's layers as an ONNX graph with 8-bit weights.

Ready-made 8-bit exports choose one scale for all the activations of a batch, so a post's vector moves with
its batch mates. This graph scales each token by itself. It also runs models that come with no export.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper

INPUT = "tokens"
_RUNTIME_OPS = "com.microsoft"
# Seven bits: with eight, the 16-bit sums of processors that lack VNNI would saturate.
_WEIGHT_RANGE = 63


def bert_graph(weights: Mapping[str, NDArray[np.float32]], config: Mapping[str, Any]) -> bytes:
    """The model from summed input embeddings (posts, tokens, width), unpadded, to last hidden states."""
    graph = _Graph(weights, config)
    state = graph.normalise(INPUT, "embeddings")
    for layer in range(config["num_hidden_layers"]):
        state = graph.layer(state, f"encoder.layer.{layer}")
    return graph.serialised(state)


class _Graph:
    def __init__(self, weights: Mapping[str, NDArray[np.float32]], config: Mapping[str, Any]) -> None:
        self.weights = weights
        self.config = config
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def layer(self, state: str, name: str) -> str:
        parts = [f"{name}.attention.self.{part}" for part in ("query", "key", "value")]
        joined = self.product(state, np.concatenate([self.weights[f"{part}.weight"] for part in parts]))
        self.nodes.append(helper.make_node("Split", [joined], parts, axis=2))
        attended = self.apply(
            "MultiHeadAttention",
            *parts,
            np.concatenate([self.weights[f"{part}.bias"] for part in parts]),
            num_heads=self.config["num_attention_heads"],
            domain=_RUNTIME_OPS,
        )
        state = self.residual(attended, state, f"{name}.attention.output")
        widened = self.apply(
            "BiasGelu",
            self.product(state, self.weights[f"{name}.intermediate.dense.weight"]),
            self.weights[f"{name}.intermediate.dense.bias"],
            domain=_RUNTIME_OPS,
        )
        return self.residual(widened, state, f"{name}.output")

    def residual(self, change: str, state: str, name: str) -> str:
        projected = self.product(change, self.weights[f"{name}.dense.weight"])
        return self.normalise(self.apply("Sum", projected, state, self.weights[f"{name}.dense.bias"]), name)

    def normalise(self, state: str, name: str) -> str:
        scale, shift = (self.weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return self.apply("LayerNormalization", state, scale, shift, epsilon=self.config["layer_norm_eps"])

    def product(self, state: str, matrix: NDArray[np.float32]) -> str:
        column_step = np.maximum(np.abs(matrix).max(axis=1), 1e-12) / _WEIGHT_RANGE
        columns = np.rint(matrix.T / column_step).astype(np.int8)
        highest = self.apply("ReduceMax", state, axes=[-1])
        lowest = self.apply("ReduceMin", state, axes=[-1])
        reach = self.apply("Max", highest, self.apply("Neg", lowest), np.float32(1e-12))
        step, zero = np.float32(1 / 127), np.uint8(128)
        rows = self.apply(
            "QuantizeLinear", self.apply("Mul", state, self.apply("Reciprocal", reach)), step, zero
        )
        product = self.apply(
            "MatMulIntegerToFloat", rows, columns, step, column_step, zero, domain=_RUNTIME_OPS
        )
        return self.apply("Mul", product, reach)

    def apply(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        output = f"value{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def constant(self, value: Any) -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def serialised(self, output: str) -> bytes:
        shape = ["posts", "tokens", self.config["hidden_size"]]
        ends = ([helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)] for name in (INPUT, output))
        graph = helper.make_graph(self.nodes, "bert", next(ends), next(ends), self.constants)
        operators = [helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIME_OPS, 1)]
        return helper.make_model(graph, ir_version=9, opset_imports=operators).SerializeToString()
