"""Converts a Llama-architecture safetensors checkpoint to an 8-bit GGUF file, without torch."""

import json
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from gguf.utility import LocalTensor, SafetensorsLocal
from numpy.typing import NDArray

from pagelm._core.errors import InputError

# Part of the file's name: raise it when the same checkpoint would convert differently.
FORMAT_VERSION = 1

_Shape = tuple[int, ...]

_Q8_0 = gguf.GGMLQuantizationType.Q8_0
_Q8_0_BLOCK, _ = gguf.GGML_QUANT_SIZES[_Q8_0]
_STORED_TYPES = {name: gguf.GGMLQuantizationType[name] for name in ("BF16", "F16", "F32")}

# llama.cpp knows ways of splitting text by name. These are tokenizer.json's steps for each.
_PRE_TOKENIZERS = {("Digits", "ByteLevel"): "smollm", ("ByteLevel",): "gpt-2"}


class Checkpoint:
    """A folder of Transformers files. Only `convert` needs the weights to be there."""

    def __init__(self, folder: Path, name: str) -> None:
        self._folder = folder
        self._name = name
        with self._reading():
            self._config = self._read_json("config.json")
            self._check_architecture()
            self._heads: int = self._config["num_attention_heads"]
            self._kv_heads: int = self._config.get("num_key_value_heads") or self._heads
            self._head_size: int = (
                self._config.get("head_dim") or self._config["hidden_size"] // self._heads
            )
            self._shapes = self._tensor_shapes()
            self._tokenizer = self._read_json("tokenizer.json")
            self._pre_tokenizer = self._pre_tokenizer_name()
            self._tokens, self._token_types = self._vocabulary()
            self._special = gguf.SpecialVocab(folder, load_merges=True, n_vocab=len(self._tokens))

    def converted_size(self) -> int:
        """The size of the GGUF file, short only of a few kilobytes of headers."""
        tensors = sum(_stored_size(shape) for shape in self._shapes.values())
        strings = sum(8 + len(text.encode()) for text in (*self._tokens, *self._special.merges))
        return tensors + strings + 4 * len(self._token_types)

    def convert(self, target: Path) -> None:
        """Write the GGUF file, holding one tensor in memory at a time."""
        names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, self._config["num_hidden_layers"])
        with self._reading(), closing(gguf.GGUFWriter(target, "llama")) as writer:
            tensors: dict[str, LocalTensor] = {}
            for path in self._folder.glob("model*.safetensors"):
                tensors |= SafetensorsLocal(path).tensors
            self._write_settings(writer)
            self._write_tokenizer(writer)
            for name, shape in self._shapes.items():
                if tensors[name].shape != shape:
                    raise ValueError(f"{name} has the shape {tensors[name].shape}, not {shape}")
                writer.add_tensor_info(
                    names[name.removesuffix(".weight")] + ".weight",
                    shape,
                    np.dtype(np.float32),
                    _stored_size(shape),
                    _stored_type(shape),
                )
            writer.write_header_to_file()
            writer.write_kv_data_to_file()
            writer.write_ti_data_to_file()
            for name, shape in self._shapes.items():
                values = self._values(name, tensors[name])
                writer.write_tensor_data(gguf.quantize(values, _stored_type(shape)))

    def _check_architecture(self) -> None:
        config = self._config
        if config.get("model_type") != "llama":
            raise self._unsupported(f"its architecture is {config.get('model_type')}, not Llama")
        for option in ("rope_scaling", "attention_bias", "mlp_bias", "quantization_config"):
            if config.get(option):
                raise self._unsupported(f"it uses {option}")
        if self._rope().get("rope_type", "default") != "default":
            raise self._unsupported("it uses rope_scaling")

    def _rope(self) -> dict[str, Any]:
        return self._config.get("rope_parameters") or self._config

    def _pre_tokenizer_name(self) -> str:
        splitter = self._tokenizer.get("pre_tokenizer") or {}
        steps = tuple(step.get("type") for step in splitter.get("pretokenizers", [splitter]))
        if steps not in _PRE_TOKENIZERS:
            raise self._unsupported("its tokenizer is not of the SmolLM or GPT-2 kind")
        return _PRE_TOKENIZERS[steps]

    def _tensor_shapes(self) -> dict[str, _Shape]:
        config = self._config
        width, inner = config["hidden_size"], config["intermediate_size"]
        queries, keys = self._heads * self._head_size, self._kv_heads * self._head_size
        layer = {
            "input_layernorm": (width,),
            "self_attn.q_proj": (queries, width),
            "self_attn.k_proj": (keys, width),
            "self_attn.v_proj": (keys, width),
            "self_attn.o_proj": (width, queries),
            "post_attention_layernorm": (width,),
            "mlp.gate_proj": (inner, width),
            "mlp.up_proj": (inner, width),
            "mlp.down_proj": (width, inner),
        }
        shapes: dict[str, _Shape] = {"model.embed_tokens.weight": (config["vocab_size"], width)}
        for index in range(config["num_hidden_layers"]):
            shapes |= {f"model.layers.{index}.{part}.weight": layer[part] for part in layer}
        shapes["model.norm.weight"] = (width,)
        if not config.get("tie_word_embeddings"):
            shapes["lm_head.weight"] = (config["vocab_size"], width)
        return shapes

    def _vocabulary(self) -> tuple[list[str], list[int]]:
        # The embedding may have more rows than the tokenizer has tokens.
        tokens = [f"[PAD{index}]" for index in range(self._config["vocab_size"])]
        types: list[int] = [gguf.TokenType.UNUSED] * len(tokens)
        for text, index in self._tokenizer["model"]["vocab"].items():
            tokens[index], types[index] = text, gguf.TokenType.NORMAL
        for added in self._tokenizer.get("added_tokens", ()):
            kind = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
            tokens[added["id"]], types[added["id"]] = added["content"], kind
        return tokens, types

    def _write_settings(self, writer: gguf.GGUFWriter) -> None:
        config = self._config
        writer.add_name(self._name.rpartition("/")[2])
        writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
        writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
        writer.add_vocab_size(config["vocab_size"])
        writer.add_context_length(config["max_position_embeddings"])
        writer.add_embedding_length(config["hidden_size"])
        writer.add_feed_forward_length(config["intermediate_size"])
        writer.add_block_count(config["num_hidden_layers"])
        writer.add_head_count(self._heads)
        writer.add_head_count_kv(self._kv_heads)
        writer.add_key_length(self._head_size)
        writer.add_value_length(self._head_size)
        writer.add_rope_dimension_count(self._head_size)
        writer.add_rope_freq_base(self._rope().get("rope_theta", 10_000))
        writer.add_layer_norm_rms_eps(config["rms_norm_eps"])

    def _write_tokenizer(self, writer: gguf.GGUFWriter) -> None:
        writer.add_tokenizer_model("gpt2")
        writer.add_tokenizer_pre(self._pre_tokenizer)
        writer.add_token_list(self._tokens)
        writer.add_token_types(self._token_types)
        self._special.add_special_token.setdefault("bos", False)
        self._special.add_to_gguf(writer, quiet=True)

    def _values(self, name: str, tensor: LocalTensor) -> NDArray[np.float32]:
        values = gguf.dequantize(tensor.mmap_bytes(), _STORED_TYPES[tensor.dtype])
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            # Transformers rotates the two halves of a head together; llama.cpp, adjacent rows.
            halves = values.reshape(-1, 2, self._head_size // 2, tensor.shape[1])
            values = halves.swapaxes(1, 2)
        return np.asarray(values).reshape(tensor.shape)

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
            f"Cannot convert {self._name}: {cause}. Give --model a GGUF version of it: "
            "a repository, a file or a URL."
        )


def _stored_type(shape: _Shape) -> gguf.GGMLQuantizationType:
    is_matrix_of_blocks = len(shape) == 2 and shape[1] % _Q8_0_BLOCK == 0
    return _Q8_0 if is_matrix_of_blocks else gguf.GGMLQuantizationType.F32


def _stored_size(shape: _Shape) -> int:
    return int(np.prod(gguf.quant_shape_to_byte_shape(shape, _stored_type(shape))))
