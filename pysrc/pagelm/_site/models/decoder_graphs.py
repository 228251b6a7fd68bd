"""The ONNX graphs of a Llama-like decoder: one for each layer, and one for the vocabulary.

A graph to a layer keeps WebAssembly's memory small: only that layer's attention cache is copied in
for a run, and only one layer's file is held twice while the model starts.

Weights and activations are multiplied as 8-bit integers, the one fast path of onnxruntime's
WebAssembly build. A few channels of a language model are a hundred times larger than the rest, and
would leave those no precision. So both sides are first turned by a Hadamard matrix, which spreads
each outlier over a block of channels and leaves the product as it was.
"""

from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray

Floats = NDArray[np.float32]

_MICROSOFT = "com.microsoft"
_LARGEST_BLOCK = 64
_LEVELS = 127
_ZERO = np.uint8(128)
_ONE = np.float32(1)
_TINY = np.float32(1e-20)


@dataclass(frozen=True)
class Dimensions:
    width: int
    heads: int
    kv_heads: int
    head_size: int
    norm_epsilon: float
    rope_theta: float


@dataclass(frozen=True)
class Layer:
    """Matrices have a row for each output. Any constant factors are already in them."""

    attention_norm: Floats
    qkv: Floats
    attention_out: Floats
    mlp_norm: Floats
    gate_and_up: Floats
    down: Floats


def layer_graph(shape: Dimensions, layer: Layer) -> bytes:
    """From `hidden` to `next_hidden`. `keys` and `values` are the tokens that were read before."""
    graph = _Graph()
    cache = ["past", shape.kv_heads, shape.head_size]
    hidden = graph.input("hidden", ["new", shape.width])
    qkv = graph.linear(graph.norm(hidden, layer.attention_norm, shape), layer.qkv)
    attended = _attention(
        graph, shape, qkv, graph.input("keys", cache), graph.input("values", cache)
    )
    hidden = graph.op("Add", hidden, graph.linear(attended, layer.attention_out))
    both = graph.linear(graph.norm(hidden, layer.mlp_norm, shape), layer.gate_and_up)
    gate, up = graph.split(both, [len(layer.gate_and_up) // 2] * 2, axis=1)
    gated = graph.op("Mul", graph.op("QuickGelu", gate, alpha=1.0, domain=_MICROSOFT), up)  # SiLU
    graph.output("next_hidden", graph.op("Add", hidden, graph.linear(gated, layer.down)))
    return graph.serialized()


def vocabulary_graph(
    shape: Dimensions,
    embeddings: Floats,
    head: Floats | None,
    norm: Floats,
    *,
    embedding_factor: float,
    logit_factor: float,
) -> bytes:
    """From `tokens` to `embeddings`, and from `hidden` to `logits`. Either input may be empty.

    They are one graph so that a table which serves both is stored once.
    """
    graph = _Graph()
    table = graph.matrix(embeddings)
    rows = graph.rows(table, graph.input("tokens", ["tokens"], onnx.TensorProto.INT32))
    turned_back = graph.turned(rows, shape.width)  # The matrix is its own inverse.
    graph.output("embeddings", graph.op("Mul", turned_back, np.float32(embedding_factor)))

    table = table if head is None else graph.matrix(head)
    norm = norm * np.float32(logit_factor)
    hidden = graph.norm(graph.input("hidden", ["positions", shape.width]), norm, shape)
    graph.output("logits", graph.product(graph.turned(hidden, shape.width), table))
    return graph.serialized()


def _attention(
    graph: "_Graph", shape: Dimensions, qkv: str, past_keys: str, past_values: str
) -> str:
    heads, kv_heads, size = shape.heads, shape.kv_heads, shape.head_size
    by_head = graph.reshape(qkv, -1, heads + 2 * kv_heads, size)
    rotating, values = graph.split(by_head, [heads + kv_heads, kv_heads], axis=1)
    queries, keys = graph.split(_rotated(graph, shape, rotating), [heads, kv_heads], axis=1)
    graph.output("new_keys", keys)
    graph.output("new_values", values)

    def times(left: str, past: str, new: str, *, transposed: int) -> str:
        # The cache has a row for each token, so that the page can add to it and cut it short.
        right = graph.op("Concat", past, new, axis=0)
        options = {"transBatchB": 1, "transB": transposed, "domain": _MICROSOFT}
        return graph.op("FusedMatMul", left, right, **options)

    # The heads that share a key are multiplied with it at once.
    queries = graph.reshape(graph.op("Transpose", queries, perm=[1, 0, 2]), kv_heads, -1, size)
    mask = graph.op(
        "Tile", graph.input("mask", ["new", "all"]), np.array([heads // kv_heads, 1], np.int64)
    )
    scores = graph.op("Add", times(queries, past_keys, keys, transposed=1), mask)
    mixed = times(graph.op("Softmax", scores, axis=2), past_values, values, transposed=0)
    by_token = graph.op("Transpose", graph.reshape(mixed, heads, -1, size), perm=[1, 0, 2])
    return graph.reshape(by_token, -1, heads * size)


def _rotated(graph: "_Graph", shape: Dimensions, by_head: str) -> str:
    half = shape.head_size // 2
    frequencies = (shape.rope_theta ** (-np.arange(half) / half)).astype(np.float32)
    positions = graph.reshape(graph.input("positions", ["new"]), -1, 1, 1)
    angles = graph.op("Mul", positions, frequencies)
    cos, sin = graph.op("Cos", angles), graph.op("Sin", angles)
    first, second = graph.split(by_head, [half, half], axis=2)
    return graph.op(
        "Concat",
        graph.op("Sub", graph.op("Mul", first, cos), graph.op("Mul", second, sin)),
        graph.op("Add", graph.op("Mul", second, cos), graph.op("Mul", first, sin)),
        axis=2,
    )


def _hadamard(width: int) -> Floats:
    """The largest one whose size divides `width`. It is symmetric and orthogonal."""
    matrix: NDArray[Any] = np.ones((1, 1))
    while len(matrix) < _LARGEST_BLOCK and width % (2 * len(matrix)) == 0:
        matrix = np.kron(matrix, [[1, 1], [1, -1]])
    return np.asarray(matrix / np.sqrt(len(matrix)), np.float32)


def _quantized(matrix: Floats) -> tuple[NDArray[np.uint8], Floats]:
    """The turned matrix in 8 bits, and a scale for each row."""
    hadamard = _hadamard(matrix.shape[1])
    turned = (matrix.reshape(-1, len(hadamard)) @ hadamard).reshape(matrix.shape)
    scales = np.maximum(np.maximum(turned.max(axis=1), -turned.min(axis=1)), _TINY) / _LEVELS
    turned /= scales[:, None]
    turned += float(_ZERO)
    return np.rint(turned, out=turned).astype(np.uint8), scales


class _Graph:
    """Values are passed around by name. An array in place of a name becomes a constant."""

    def __init__(self) -> None:
        self._graph = onnx.GraphProto(name="pagelm")
        self._names = (f"v{number}" for number in count())

    def input(self, name: str, shape: list[Any], kind: int = onnx.TensorProto.FLOAT) -> str:
        self._graph.input.append(onnx.helper.make_tensor_value_info(name, kind, shape))
        return name

    def output(self, name: str, value: str) -> None:
        self._graph.node.append(onnx.helper.make_node("Identity", [value], [name]))
        kind = onnx.TensorProto.FLOAT
        self._graph.output.append(onnx.helper.make_tensor_value_info(name, kind, None))

    def serialized(self) -> bytes:
        sets = [onnx.helper.make_opsetid("", 17), onnx.helper.make_opsetid(_MICROSOFT, 1)]
        model = onnx.helper.make_model(self._graph, opset_imports=sets, ir_version=8)
        return bytes(model.SerializeToString())

    def constant(self, array: Any) -> str:
        name = next(self._names)
        self._graph.initializer.append(onnx.numpy_helper.from_array(np.asarray(array), name))
        return name

    def ops(self, kind: str, outputs: int, *inputs: Any, **attributes: Any) -> list[str]:
        names = [each if isinstance(each, str) else self.constant(each) for each in inputs]
        results = [next(self._names) for _ in range(outputs)]
        self._graph.node.append(onnx.helper.make_node(kind, names, results, **attributes))
        return results

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        return self.ops(kind, 1, *inputs, **attributes)[0]

    def reshape(self, value: str, *shape: int) -> str:
        return self.op("Reshape", value, np.array(shape, np.int64))

    def split(self, value: str, sizes: list[int], *, axis: int) -> list[str]:
        return self.ops("Split", len(sizes), value, np.array(sizes, np.int64), axis=axis)

    def norm(self, value: str, weight: Floats, shape: Dimensions) -> str:
        return self.op("SimplifiedLayerNormalization", value, weight, epsilon=shape.norm_epsilon)

    def turned(self, value: str, width: int) -> str:
        hadamard = _hadamard(width)
        blocks = self.op("MatMul", self.reshape(value, -1, len(hadamard)), hadamard)
        return self.reshape(blocks, -1, width)

    def matrix(self, matrix: Floats) -> tuple[str, str]:
        weights, scales = _quantized(matrix)
        return self.constant(np.ascontiguousarray(weights.T)), self.constant(scales)

    def linear(self, value: str, matrix: Floats) -> str:
        return self.product(self.turned(value, matrix.shape[1]), self.matrix(matrix))

    def product(self, turned: str, matrix: tuple[str, str]) -> str:
        """Each token has a scale of its own, so that its neighbours cannot change its result."""
        peaks = self.op("Max", self.op("ReduceMax", self.op("Abs", turned), axes=[1]), _TINY)
        steps = self.op("Mul", peaks, np.float32(1 / _LEVELS))
        levels = self.op("QuantizeLinear", self.op("Div", turned, steps), _ONE, _ZERO)
        operands = (levels, matrix[0], _ONE, matrix[1], _ZERO, _ZERO)
        return self.op("Mul", self.op("MatMulIntegerToFloat", *operands, domain=_MICROSOFT), steps)

    def rows(self, matrix: tuple[str, str], tokens: str) -> str:
        columns = self.op(
            "DequantizeLinear", self.op("Gather", matrix[0], tokens, axis=1), _ONE, _ZERO
        )
        return self.op("Transpose", self.op("Mul", columns, self.op("Gather", matrix[1], tokens)))
