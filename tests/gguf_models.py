"""8-bit GGUF files of two known checkpoints: one to test wllama, one as the benchmark's baseline.

`python tests/gguf_models.py REPOSITORY` prints the file's path.
"""

import json
import shutil
import sys
from contextlib import closing

import gguf
import numpy as np
from gguf.utility import SafetensorsLocal

from browsers import TEST_MODEL, report
from pagelm._site.cache import cached, key_of
from pagelm._site.models.repository import Repository

GRANITE = "ibm-granite/granite-4.0-350m"

# llama.cpp's names for each model's architecture, and for its way of splitting text.
_KINDS = {TEST_MODEL: ("llama", "smollm"), GRANITE: ("granite", "dbrx")}
_FILES = {
    "chat_template.jinja",
    "config.json",
    "model.safetensors",
    "tokenizer.json",
    "tokenizer_config.json",
}
_Q8_0 = gguf.GGMLQuantizationType.Q8_0
_VERSION = 1  # Raise it when the files would differ.


def gguf_model(name=TEST_MODEL):
    """The file's path in pagelm's cache. The first call downloads and converts."""
    file_name = f"{name.partition('/')[2]}-Q8_0.gguf"

    def fill(folder):
        repository, checkpoint = Repository(name), folder / "checkpoint"
        revision, files = repository.latest()
        repository.download(_FILES.intersection(files), revision, checkpoint, report)
        _convert(checkpoint, folder / file_name, *_KINDS[name])
        shutil.rmtree(checkpoint)

    return cached("test-gguf", key_of(name, _VERSION), fill) / file_name


def _convert(folder, target, architecture, splitter):
    config = json.loads((folder / "config.json").read_bytes())
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    with closing(gguf.GGUFWriter(target, architecture)) as writer:
        _write_settings(writer, config)
        _write_tokenizer(writer, folder, splitter, config["vocab_size"])
        for name, values in _tensors(folder, config):
            kind = _Q8_0 if values.ndim == 2 else gguf.GGMLQuantizationType.F32
            writer.add_tensor(f"{names[name]}.weight", gguf.quantize(values, kind), raw_dtype=kind)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()


def _tensors(folder, config):
    """Under Llama's names."""
    half_head = config["hidden_size"] // config["num_attention_heads"] // 2
    for key, tensor in SafetensorsLocal(folder / "model.safetensors").tensors.items():
        name = key.removesuffix(".weight").replace("shared_mlp.output_linear", "mlp.down_proj")
        values = gguf.dequantize(tensor.mmap_bytes(), gguf.GGMLQuantizationType[tensor.dtype])
        if name.endswith(("q_proj", "k_proj")):
            # Transformers rotates the two halves of a head together; llama.cpp, adjacent rows.
            values = values.reshape(-1, 2, half_head, tensor.shape[1]).swapaxes(1, 2)
        values = np.asarray(values).reshape(tensor.shape)
        layer, joined, _ = name.partition("shared_mlp.input_linear")
        if joined:
            halves = f"{layer}mlp.gate_proj", f"{layer}mlp.up_proj"
            yield from zip(halves, np.split(values, 2), strict=True)
        else:
            yield name, values


def _write_settings(writer, config):
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    setters = {
        "vocab_size": writer.add_vocab_size,
        "max_position_embeddings": writer.add_context_length,
        "hidden_size": writer.add_embedding_length,
        "intermediate_size": writer.add_feed_forward_length,
        "num_hidden_layers": writer.add_block_count,
        "num_attention_heads": writer.add_head_count,
        "num_key_value_heads": writer.add_head_count_kv,
        "rope_theta": writer.add_rope_freq_base,
        "rms_norm_eps": writer.add_layer_norm_rms_eps,
        "attention_multiplier": writer.add_attention_scale,
        "embedding_multiplier": writer.add_embedding_scale,
        "residual_multiplier": writer.add_residual_scale,
        "logits_scaling": writer.add_logit_scale,
    }
    for option, write in setters.items():
        if option in config:
            write(config[option])


def _write_tokenizer(writer, folder, splitter, size):
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    normal, control = gguf.TokenType.NORMAL, gguf.TokenType.CONTROL
    tokens = {index: (text, normal) for text, index in tokenizer["model"]["vocab"].items()}
    for added in tokenizer["added_tokens"]:
        kind = control if added["special"] else gguf.TokenType.USER_DEFINED
        tokens[added["id"]] = added["content"], kind
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(splitter)
    writer.add_token_list([tokens[index][0] for index in range(size)])
    writer.add_token_types([tokens[index][1] for index in range(size)])
    special = gguf.SpecialVocab(folder, load_merges=True, n_vocab=size)
    special.add_special_token.setdefault("bos", False)
    special.add_to_gguf(writer, quiet=True)


if __name__ == "__main__":
    print(gguf_model(sys.argv[1]))
