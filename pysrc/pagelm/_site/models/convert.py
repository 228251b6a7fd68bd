"""Converts a Llama or Granite safetensors checkpoint to a bundle of 8-bit graphs, without torch."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from gguf.utility import LocalTensor, SafetensorsLocal

from pagelm._core.errors import InputError
from pagelm._site.models.bundle import write_bundle
from pagelm._site.models.decoder_graphs import (
    Dimensions,
    Floats,
    Layer,
    layer_graph,
    vocabulary_graph,
)

# Part of the file's name: raise it when the same checkpoint would convert differently.
FORMAT_VERSION = 2

_ARCHITECTURES = ("llama", "granite", "granitemoehybrid")
_UNSUPPORTED_OPTIONS = (
    *("rope_scaling", "attention_bias", "mlp_bias"),
    *("quantization_config", "num_local_experts"),
)
_STORED_TYPES = {name: gguf.GGMLQuantizationType[name] for name in ("BF16", "F16", "F32")}
# What a graph holds beside its weights.
_GRAPH_BYTES = 75_000


class Checkpoint:
    """A folder of Transformers files. Only `convert` needs the weights to be there."""

    def __init__(self, folder: Path, name: str) -> None:
        self._folder = folder
        self._name = name
        self._tensors: dict[str, LocalTensor] = {}
        with self._reading():
            config = self._config = self._read_json("config.json")
            self._check_architecture()
            heads = config["num_attention_heads"]
            self._shape = Dimensions(
                width=config["hidden_size"],
                heads=heads,
                kv_heads=config.get("num_key_value_heads") or heads,
                head_size=config.get("head_dim") or config["hidden_size"] // heads,
                norm_epsilon=config["rms_norm_eps"],
                rope_theta=self._rope().get("rope_theta", 10_000),
            )
            self._is_hybrid = config["model_type"] == "granitemoehybrid"
            self._inner = config[f"{'shared_' if self._is_hybrid else ''}intermediate_size"]
            self._tokenizer_files = self._read_tokenizer()
            self._settings = self._read_settings()

    def converted_size(self) -> int:
        """The size of the bundle, to within a per cent."""
        shape, config = self._shape, self._config
        queries, keys = shape.heads * shape.head_size, shape.kv_heads * shape.head_size
        rows = queries + 2 * keys + 2 * self._inner + 4 * shape.width
        layer = shape.width * (2 * queries + 2 * keys + 3 * self._inner) + 4 * rows + _GRAPH_BYTES
        tables = 1 if config.get("tie_word_embeddings") else 2
        vocabulary = tables * config["vocab_size"] * (shape.width + 4)
        tokenizer = sum(map(len, self._tokenizer_files.values()))
        return int(layer * config["num_hidden_layers"] + vocabulary + tokenizer)

    def convert(self, target: Path) -> None:
        """Write the bundle, holding one layer in memory at a time."""
        with self._reading():
            for path in self._folder.glob("model*.safetensors"):
                self._tensors |= SafetensorsLocal(path).tensors
            write_bundle(target, self._settings, self._members())

    def _members(self) -> Iterator[tuple[str, bytes]]:
        yield from self._tokenizer_files.items()
        yield "vocabulary.onnx", self._vocabulary_graph()
        for index in range(self._config["num_hidden_layers"]):
            yield f"layer-{index}.onnx", layer_graph(self._shape, self._layer(index))

    def _vocabulary_graph(self) -> bytes:
        config, width = self._config, self._shape.width
        table = (config["vocab_size"], width)
        return vocabulary_graph(
            self._shape,
            self._weight("model.embed_tokens", *table),
            None if config.get("tie_word_embeddings") else self._weight("lm_head", *table),
            self._weight("model.norm", width),
            embedding_factor=config.get("embedding_multiplier", 1),
            logit_factor=1 / config.get("logits_scaling", 1),
        )

    def _layer(self, index: int) -> Layer:
        def weight(part: str, *shape: int) -> Floats:
            return self._weight(f"model.layers.{index}.{part}", *shape)

        shape, width, inner = self._shape, self._shape.width, self._inner
        queries, keys = shape.heads * shape.head_size, shape.kv_heads * shape.head_size
        # Granite is Llama with four constant factors.
        attention = np.float32(self._config.get("attention_multiplier", shape.head_size**-0.5))
        residual = np.float32(self._config.get("residual_multiplier", 1))
        qkv = [
            weight("self_attn.q_proj", queries, width) * attention,
            *(weight(f"self_attn.{part}_proj", keys, width) for part in "kv"),
        ]
        if self._is_hybrid:
            gate_and_up = [weight("shared_mlp.input_linear", 2 * inner, width)]
            down = weight("shared_mlp.output_linear", width, inner)
        else:
            gate_and_up = [weight(f"mlp.{part}_proj", inner, width) for part in ("gate", "up")]
            down = weight("mlp.down_proj", width, inner)
        return Layer(
            attention_norm=weight("input_layernorm", width),
            qkv=np.concatenate(qkv),
            attention_out=weight("self_attn.o_proj", width, queries) * residual,
            mlp_norm=weight("post_attention_layernorm", width),
            gate_and_up=np.concatenate(gate_and_up),
            down=down * residual,
        )

    def _weight(self, part: str, *shape: int) -> Floats:
        name = f"{part}.weight"
        tensor = self._tensors[name]
        if tensor.shape != shape:
            raise ValueError(f"{name} has the shape {tensor.shape}, not {shape}")
        values = gguf.dequantize(tensor.mmap_bytes(), _STORED_TYPES[tensor.dtype])
        return np.asarray(values).reshape(shape)

    def _check_architecture(self) -> None:
        config = self._config
        if config.get("model_type") not in _ARCHITECTURES:
            kind = config.get("model_type")
            raise self._unsupported(f"its architecture is {kind}, not Llama or Granite")
        for option in _UNSUPPORTED_OPTIONS:
            if config.get(option):
                raise self._unsupported(f"it uses {option}")
        if self._rope().get("rope_type", "default") != "default":
            raise self._unsupported("it uses rope_scaling")
        if others := set(config.get("layer_types") or ()) - {"attention", "full_attention"}:
            raise self._unsupported(f"it has {min(others)} layers")
        for option, usual in (("position_embedding_type", "rope"), ("hidden_act", "silu")):
            if config.get(option, usual) != usual:
                raise self._unsupported(f"its {option} is {config[option]}, not {usual}")

    def _rope(self) -> dict[str, Any]:
        return self._config.get("rope_parameters") or self._config

    def _read_tokenizer(self) -> dict[str, bytes]:
        tokenizer = self._read_json("tokenizer.json")
        if (tokenizer.get("decoder") or {}).get("type") != "ByteLevel":
            raise self._unsupported("its tokenizer is not a byte-level one, as GPT-2's is")
        settings = self._read_json("tokenizer_config.json")
        if (template := self._folder / "chat_template.jinja").is_file():
            settings["chat_template"] = template.read_text("utf-8")
        if not isinstance(settings.get("chat_template"), str):
            raise self._unsupported("it has no chat template, so it is not tuned for chat")
        files = {"tokenizer.json": tokenizer, "tokenizer_config.json": settings}
        return {
            name: json.dumps(content, ensure_ascii=False, separators=(",", ":")).encode()
            for name, content in files.items()
        }

    def _read_settings(self) -> dict[str, Any]:
        config = self._config
        if (self._folder / "generation_config.json").is_file():
            config = config | self._read_json("generation_config.json")
        return {
            "kind": "language",
            "name": self._name.rpartition("/")[2],
            "layers": config["num_hidden_layers"],
            "width": self._shape.width,
            "kvHeads": self._shape.kv_heads,
            "headSize": self._shape.head_size,
            "vocabularySize": config["vocab_size"],
            "trainedWindow": config["max_position_embeddings"],
            "stopTokens": np.ravel(config["eos_token_id"]).tolist(),
        }

    def _read_json(self, file_name: str) -> dict[str, Any]:
        path = self._folder / file_name
        if not path.is_file():
            raise self._unsupported(f"it has no {file_name}")
        return dict(json.loads(path.read_bytes()))

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except KeyError as error:
            raise self._unsupported(f"its files lack {error}") from error
        except (ValueError, TypeError, IndexError) as error:
            raise self._unsupported(f"its files are damaged ({error})") from error

    def _unsupported(self, cause: str) -> InputError:
        return InputError(
            f"Cannot convert {self._name}: {cause}.",
            advice="Give --model a GGUF version of it: a repository, a file or a URL.",
        )
