"""Builds the int8 ONNX graph of a BERT checkpoint, without torch. The graph reads one text."""

import struct
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from gguf.utility import SafetensorsLocal
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper

_RUNTIME_OPERATORS = {"DynamicQuantizeMatMul", "Gelu", "MultiHeadAttention"}
_RUNTIME_DOMAIN = "com.microsoft"


class Bert:
    """Settings or weights that cannot be converted raise `ValueError` or `KeyError`."""

    def __init__(self, config: dict[str, Any]) -> None:
        for option, usual in (("hidden_act", "gelu"), ("position_embedding_type", "absolute")):
            if config.get(option, usual) != usual:
                raise ValueError(f"its {option} is {config[option]}, not {usual}")
        self._config = config
        self._width: int = config["hidden_size"]
        self._inner: int = config["intermediate_size"]
        self._layers: int = config["num_hidden_layers"]

    def graph_size(self) -> int:
        """In bytes, to within a per cent."""
        width, inner, config = self._width, self._inner, self._config
        words = config["vocab_size"] * (width + 4)
        positions = 4 * config["max_position_embeddings"] * width
        layer = 4 * width * width + 2 * width * inner + 8 * (7 * width + inner)
        return int(words + positions + self._layers * layer)

    def graph(self, checkpoint: Path) -> bytes:
        graph = _EncoderGraph(checkpoint, self._config.get("layer_norm_eps", 1e-12))
        state = self._embeddings(graph)
        for index in range(self._layers):
            state = self._layer(graph, f"encoder.layer.{index}", state)
        return graph.finish(state, self._width)

    def _embeddings(self, graph: "_EncoderGraph") -> str:
        def table(name: str, rows: int) -> NDArray[np.float32]:
            return graph.weight(f"embeddings.{name}_embeddings.weight", rows, self._width)

        config = self._config
        steps, scales = _quantized(table("word", config["vocab_size"]))
        words = graph.node("Gather", graph.constant(steps), "input_ids")
        words = graph.node("Cast", words, to=TensorProto.FLOAT)
        words = graph.node("Mul", words, graph.node("Gather", graph.constant(scales), "input_ids"))
        # One text has one token type, the first.
        places = table("position", config["max_position_embeddings"])
        places = places + table("token_type", config.get("type_vocab_size", 2))[0]
        start, length = (
            graph.constant(np.zeros(1, np.int64)),
            graph.node("Shape", words, start=1, end=2),
        )
        used = graph.node("Slice", graph.constant(places), start, length)
        return graph.normalized_sum("embeddings", words, used, self._width)

    def _layer(self, graph: "_EncoderGraph", name: str, state: str) -> str:
        width, inner = self._width, self._inner
        projections = [
            graph.dense(f"{name}.attention.self.{part}", state, width, width)
            for part in ("query", "key", "value")
        ]
        heads = self._config["num_attention_heads"]
        attended = graph.node("MultiHeadAttention", *projections, num_heads=heads)
        attended = graph.dense(f"{name}.attention.output.dense", attended, width, width)
        state = graph.normalized_sum(f"{name}.attention.output", state, attended, width)
        hidden = graph.node("Gelu", graph.dense(f"{name}.intermediate.dense", state, width, inner))
        hidden = graph.dense(f"{name}.output.dense", hidden, inner, width)
        return graph.normalized_sum(f"{name}.output", state, hidden, width)


class _EncoderGraph:
    """Each method that adds to the graph gives the name of the new value."""

    def __init__(self, checkpoint: Path, epsilon: float) -> None:
        try:
            tensors = SafetensorsLocal(checkpoint).tensors
            for tensor in tensors.values():
                tensor.mmap_bytes()  # Fails if the file ends before the tensor does.
        except (ValueError, struct.error) as error:
            raise ValueError(f"its files are damaged ({error})") from error
        self._tensors = {name.removeprefix("bert."): tensor for name, tensor in tensors.items()}
        self._epsilon = epsilon
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []

    def weight(self, name: str, *shape: int) -> NDArray[np.float32]:
        tensor = self._tensors[name]
        if tensor.shape != shape:
            raise ValueError(f"{name} has the shape {tensor.shape}, not {shape}")
        values = gguf.dequantize(tensor.mmap_bytes(), gguf.GGMLQuantizationType[tensor.dtype])
        return np.asarray(values, np.float32).reshape(shape)

    def constant(self, values: NDArray[Any]) -> str:
        self._constants.append(numpy_helper.from_array(values, f"c{len(self._constants)}"))
        return self._constants[-1].name

    def node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        output = f"v{len(self._nodes)}"
        domain = _RUNTIME_DOMAIN if operator in _RUNTIME_OPERATORS else None
        self._nodes.append(
            helper.make_node(operator, inputs, [output], domain=domain, **attributes)
        )
        return output

    def dense(self, name: str, value: str, inputs: int, outputs: int) -> str:
        steps, scales = _quantized(self.weight(f"{name}.weight", outputs, inputs))
        matrix = self.constant(steps.T), self.constant(scales[:, 0])
        bias = self.constant(self.weight(f"{name}.bias", outputs))
        return self.node("DynamicQuantizeMatMul", value, *matrix, "", bias)

    def normalized_sum(self, name: str, left: str, right: str, width: int) -> str:
        scale, bias = (
            self.constant(self.weight(f"{name}.LayerNorm.{part}", width))
            for part in ("weight", "bias")
        )
        total = self.node("Add", left, right)
        return self.node("LayerNormalization", total, scale, bias, epsilon=self._epsilon)

    def finish(self, state: str, width: int) -> bytes:
        ids = helper.make_tensor_value_info("input_ids", TensorProto.INT64, [1, "tokens"])
        states = helper.make_tensor_value_info(state, TensorProto.FLOAT, [1, "tokens", width])
        graph = helper.make_graph(self._nodes, "bert", [ids], [states], self._constants)
        operators = [helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIME_DOMAIN, 1)]
        model = helper.make_model(graph, opset_imports=operators, ir_version=8)
        return bytes(model.SerializeToString())


def _quantized(matrix: NDArray[np.float32]) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Whole steps, and the size of a step in each row."""
    scales = np.maximum(np.abs(matrix).max(axis=1, keepdims=True), 1e-12) / np.float32(127)
    return np.rint(matrix / scales).astype(np.int8), scales
