"""Packing an embedding model. The browser tests run the default one."""

import json
import struct
import tarfile

import numpy as np
import onnx
import pytest

from pagelm._core.errors import InputError
from pagelm._site.models import resolve, resolve_embedding
from pagelm._site.models.bundle import read_settings

CONFIG = {
    "model_type": "bert",
    "hidden_size": 8,
    "intermediate_size": 16,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
    "vocab_size": 5,
    "max_position_embeddings": 64,
}
DENSE = {f"attention.self.{part}": (8, 8) for part in ("query", "key", "value")} | {
    "attention.output.dense": (8, 8),
    "intermediate.dense": (16, 8),
    "output.dense": (8, 16),
}
NORMS = ("embeddings", "encoder.layer.0.attention.output", "encoder.layer.0.output")
SHAPES = {
    "embeddings.word_embeddings.weight": (5, 8),
    "embeddings.position_embeddings.weight": (64, 8),
    "embeddings.token_type_embeddings.weight": (2, 8),
    **{f"{name}.LayerNorm.{part}": (8,) for name in NORMS for part in ("weight", "bias")},
    **{f"encoder.layer.0.{name}.weight": shape for name, shape in DENSE.items()},
    **{f"encoder.layer.0.{name}.bias": shape[:1] for name, shape in DENSE.items()},
}
RANDOM = np.random.default_rng(1)
WEIGHTS = {name: RANDOM.standard_normal(shape, np.float32) for name, shape in SHAPES.items()}


def safetensors():
    header, data = {}, b""
    for name, values in WEIGHTS.items():
        offsets = [len(data), len(data) + values.nbytes]
        header[name] = {"dtype": "F32", "shape": values.shape, "data_offsets": offsets}
        data += values.tobytes()
    text = json.dumps(header).encode()
    return struct.pack("<Q", len(text)) + text + data


def modules(*names):
    return [{"type": f"sentence_transformers.models.{name}"} for name in names]


FILES = {
    "config.json": CONFIG,
    "tokenizer.json": {"truncation": {"max_length": 32}},
    "tokenizer_config.json": {},
    "modules.json": modules("Transformer", "Pooling"),
    "model.safetensors": safetensors(),
}


@pytest.fixture
def pack(host, tmp_path):
    """Takes changes to `FILES`, in which None removes a file."""

    def pack(changes):
        files = {name: body for name, body in (FILES | changes).items() if body is not None}
        as_json = {
            name: json.dumps(files[name]).encode()
            for name in files
            if not isinstance(files[name], bytes)
        }
        host.publish(files | as_json)
        return resolve_embedding("acme/tiny", tmp_path).prepare(lambda message: None)

    return pack


def graph_of(path):
    with tarfile.open(path) as archive:
        return archive.extractfile("model.onnx").read()


def test_a_published_graph_is_packed_as_it_is(pack, tmp_path):
    path = pack({"onnx/model_quantized.onnx": b"graph", "modules.json": None})
    settings = read_settings(path)
    assert (graph_of(path), settings["pooling"], settings["window"]) == (b"graph", "mean", 32)
    assert resolve_embedding(str(path), tmp_path).prepare(print) == path
    with pytest.raises(InputError, match="is an embedding model"):
        resolve(str(path), tmp_path)


@pytest.mark.parametrize(
    ("name", "prefix"),
    [("e5-small-v2", "query: "), ("multilingual-e5", "query: "), ("base5", None)],
)
def test_an_e5_model_gets_its_prefix(host, tmp_path, name, prefix):
    files = {n: json.dumps(FILES[n]).encode() for n in FILES if n.endswith(".json")}
    host.publish(files | {"onnx/model_quantized.onnx": b"graph"}, f"acme/{name}")
    path = resolve_embedding(f"acme/{name}", tmp_path).prepare(print)
    assert read_settings(path).get("prefix") == prefix


def test_a_checkpoint_becomes_an_int8_graph_with_its_own_pooling(pack):
    pooling = {"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}
    limits = {"max_seq_length": 500}
    path = pack({"1_Pooling/config.json": pooling, "sentence_bert_config.json": limits})
    assert (read_settings(path)["pooling"], read_settings(path)["window"]) == ("cls", 64)

    model = onnx.load_from_string(graph_of(path))
    onnx.checker.check_model(model)
    constants = {each.name: onnx.numpy_helper.to_array(each) for each in model.graph.initializer}
    products = [node for node in model.graph.node if node.op_type == "DynamicQuantizeMatMul"]
    for name, node in zip(DENSE, products, strict=True):
        steps, scales = (constants[each] for each in node.input[1:3])
        assert steps.dtype == np.int8
        original = WEIGHTS[f"encoder.layer.0.{name}.weight"]
        assert steps * scales == pytest.approx(original.T, abs=0.02)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"config.json": CONFIG | {"model_type": "llama"}}, "its architecture is llama"),
        ({"config.json": CONFIG | {"hidden_act": "relu"}}, "its hidden_act is relu"),
        ({"config.json": CONFIG | {"num_hidden_layers": 2}}, "its files lack 'encoder.layer.1"),
        ({"config.json": b"<html>"}, "damaged"),
        ({"model.safetensors": safetensors()[:-100]}, "damaged"),
        ({"tokenizer.json": None}, "it has no tokenizer.json"),
        ({"modules.json": None}, "it has neither"),
        ({"modules.json": modules("Transformer", "Dense")}, "it has a Dense module"),
        ({"1_Pooling/config.json": {"pooling_mode_lasttoken": True}}, "it pools by lasttoken"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_repository_that_would_run_wrongly_is_refused(pack, tmp_path, changes, cause):
    with pytest.raises(InputError, match=cause):
        pack(changes)
    assert not list(tmp_path.rglob("*.pagelm"))


def test_a_language_model_is_no_embedding_model(model_file, tmp_path):
    with pytest.raises(InputError, match="is not an embedding model"):
        resolve_embedding(str(model_file), tmp_path)
