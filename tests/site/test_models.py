"""Preparing a model. The real checkpoint is converted and run by the browser tests."""

import json
import struct
import tarfile
import threading
from concurrent.futures import ThreadPoolExecutor
from urllib.request import urlopen

import gguf
import numpy as np
import pytest

from file_host import REVISION, Served
from pagelm._core.errors import InputError, UnavailableError
from pagelm._site import cli
from pagelm._site.models import resolve
from pagelm._site.models.bundle import read_settings
from pagelm._site.models.hub import choose_gguf
from pagelm._site.server import SiteServer

CONFIG = {
    "model_type": "llama",
    "hidden_size": 32,
    "intermediate_size": 64,
    "num_hidden_layers": 1,
    "num_attention_heads": 8,
    "num_key_value_heads": 2,
    "vocab_size": 5,
    "max_position_embeddings": 128,
    "rms_norm_eps": 1e-5,
    "eos_token_id": 0,
    "tie_word_embeddings": True,
}
TOKENIZER = {
    "decoder": {"type": "ByteLevel"},
    "model": {"vocab": {"<end>": 0, "a": 1, "b": 2, "ab": 3}, "merges": ["a b"]},
    "added_tokens": [{"id": 0, "content": "<end>", "special": True}],
}
SHAPES = {
    "embed_tokens": (5, 32),
    "norm": (32,),
    "layers.0.input_layernorm": (32,),
    "layers.0.post_attention_layernorm": (32,),
    "layers.0.self_attn.q_proj": (32, 32),
    "layers.0.self_attn.k_proj": (8, 32),
    "layers.0.self_attn.v_proj": (8, 32),
    "layers.0.self_attn.o_proj": (32, 32),
    "layers.0.mlp.gate_proj": (64, 32),
    "layers.0.mlp.up_proj": (64, 32),
    "layers.0.mlp.down_proj": (32, 64),
}


def safetensors():
    """In bfloat16. Every value is the number of its row."""
    header, data = {}, b""
    for name, shape in SHAPES.items():
        values = np.indices(shape)[0].astype(np.float32)
        encoded = (values.view(np.uint32) >> 16).astype("<u2").tobytes()
        offsets = [len(data), len(data) + len(encoded)]
        header[f"model.{name}.weight"] = {"dtype": "BF16", "shape": shape, "data_offsets": offsets}
        data += encoded
    text = json.dumps(header).encode()
    return struct.pack("<Q", len(text)) + text + data


def checkpoint(**config):
    settings = {"eos_token": "<end>", "chat_template": "{{ messages }}"}
    return {
        "config.json": json.dumps(CONFIG | config).encode(),
        "tokenizer.json": json.dumps(TOKENIZER).encode(),
        "tokenizer_config.json": json.dumps(settings).encode(),
        "model.safetensors": safetensors(),
    }


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "cache"


@pytest.fixture
def model(tmp_path):
    writer = gguf.GGUFWriter(tmp_path / "made.gguf", "llama")
    writer.add_tensor("output.weight", np.ones((64, 64), np.float32))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return (tmp_path / "made.gguf").read_bytes()


def prepare(spec, cache):
    return resolve(str(spec), cache).prepare(lambda message: None)


def weights_in(cache):
    return [*cache.rglob("*.gguf"), *cache.rglob("*.pagelm"), *cache.rglob("*.safetensors")]


def test_a_checkpoint_is_converted(host, cache):
    host.publish(checkpoint())
    path = prepare("acme/tiny", cache)
    settings = read_settings(path)
    assert (settings["layers"], settings["headSize"], settings["stopTokens"]) == (1, 4, [0])
    with tarfile.open(path) as bundle:
        assert bundle.getnames()[-2:] == ["vocabulary.onnx", "layer-0.onnx"]
        assert json.load(bundle.extractfile("tokenizer.json")) == TOKENIZER


def test_serve_offers_the_larger_model_and_fetches_it_only_for_a_visitor(
    host, site, model_file, embedding_file, tmp_path, monkeypatch
):
    def ask(server, name):
        with urlopen(server.url + name) as response:
            return json.load(response)

    def visit(server):
        threading.Thread(target=serve_forever, args=[server, 0.02], daemon=True).start()
        host.neighbours.append(server.server_address)
        ask(server, ask(server, "model.json")["parts"])
        (larger,) = ask(server, "model.json?for=choices")["choices"]
        seen.append((larger["size"] > 0, weights_in(tmp_path / "models"), weights_asked()))
        ask(server, larger["parts"])
        seen.append((len(weights_in(tmp_path / "models")), len(weights_asked())))
        server.shutdown()

    def weights_asked():
        return [name for name in host.downloads if name.endswith(".safetensors")]

    seen, serve_forever = [], SiteServer.serve_forever
    host.publish(checkpoint())
    monkeypatch.setattr(cli, "DEFAULT_MODEL", str(model_file))
    monkeypatch.setattr(cli, "LARGER_MODEL", "acme/tiny")
    monkeypatch.setattr(cli, "cache_dir", lambda: tmp_path)
    monkeypatch.setattr(SiteServer, "serve_forever", visit)
    cli.main(["serve", "--port", "0", "--no-open", "--embedding-model", str(embedding_file)])
    assert seen == [(True, [], []), (1, 1)]


def test_the_size_is_known_before_the_weights_are_fetched(host, cache):
    host.publish(checkpoint())
    before = resolve("acme/tiny", cache).describe()
    assert not any(name.endswith(".safetensors") for name in host.downloads)
    path = prepare("acme/tiny", cache)
    assert abs(path.stat().st_size - before.size) < 50_000
    assert weights_in(cache) == [path]
    assert path.name == before.file_name


def test_a_second_start_needs_no_network(host, cache):
    host.publish(checkpoint())
    path = prepare("acme/tiny", cache)
    host.files.clear()
    assert prepare("acme/tiny", cache) == path
    assert resolve("acme/tiny", cache).describe().size == path.stat().st_size


def test_a_conversion_by_an_earlier_version_serves_only_until_the_hub_answers(host, cache):
    folder = cache / "tiny-8a499c1524cc"
    folder.mkdir(parents=True)
    old = folder / "tiny-Q8_0-0123456789ab.gguf"
    old.write_bytes(b"GGUF")
    plan = {"file_name": old.name, "size": 4, "revision": REVISION, "files": [*checkpoint()]}
    (folder / "plan.json").write_text(json.dumps(plan))

    host.files["api/models/acme/tiny"] = Served(b"Down", status=400)
    assert prepare("acme/tiny", cache) == old
    host.publish(checkpoint())
    new = prepare("acme/tiny", cache)
    assert (new.parent, new.suffix) == (folder, ".pagelm")


def test_a_bundle_works_as_a_file_and_at_a_url_unless_it_is_cut(host, cache, bundle_file):
    whole = bundle_file.read_bytes()
    host.files["large.pagelm"] = Served(whole)
    for spec in (str(bundle_file), host.url + "large.pagelm"):
        info = resolve(spec, cache).describe()
        assert (info.name, info.size, info.file_name[-7:]) == ("large", len(whole), ".pagelm")
        assert prepare(spec, cache).read_bytes() == whole
    for length in (100, 1024, 2000, 3584):
        bundle_file.write_bytes(whole[:length])
        with pytest.raises(InputError, match="damaged or incomplete"):
            resolve(str(bundle_file), cache)


def test_a_repository_with_gguf_files_is_not_converted(host, cache, model):
    host.publish({"tiny-f16.gguf": b"other", "tiny-q4_k_m.gguf": model, **checkpoint()})
    assert prepare("acme/tiny", cache).read_bytes() == model


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (checkpoint(model_type="qwen2"), "its architecture is qwen2"),
        (checkpoint(rope_scaling={"factor": 8}), "it uses rope_scaling"),
        (checkpoint(model_type="granitemoehybrid", layer_types=["mamba"]), "it has mamba layers"),
        (checkpoint(model_type="granitemoehybrid", num_local_experts=8), "uses num_local_experts"),
        (checkpoint() | {"tokenizer_config.json": b"{}"}, "it has no chat template"),
        (checkpoint(num_hidden_layers=2), "its files lack 'model.layers.1"),
        (checkpoint(intermediate_size=96), "has the shape"),
        (checkpoint() | {"config.json": b"<html>"}, "damaged"),
        (checkpoint() | {"model.safetensors": safetensors()[:-100]}, "damaged"),
        (checkpoint() | {"model.safetensors": b"version https://git-lfs"}, "damaged"),
        ({"README.md": b"Hello"}, "holds neither"),
        ({"tiny.gguf": b"<html>"}, "is not a GGUF model"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_repository_that_cannot_be_used_says_why(host, cache, files, cause):
    host.publish(files)
    with pytest.raises(InputError, match=cause):
        prepare("acme/tiny", cache)
    assert weights_in(cache) == []


def test_a_missing_repository_is_named(host, cache):
    with pytest.raises(InputError, match="no repository acme/tiny"):
        prepare("acme/tiny", cache)


def test_the_choice_among_gguf_files():
    files = ["m-Q8_0.gguf", "m-Q4_K_M.gguf", "mmproj-Q4_K_M.gguf", "m-F16-00001-of-00002.gguf"]
    assert choose_gguf("a/b", files, None) == "m-Q4_K_M.gguf"
    assert choose_gguf("a/b", files, "q8_0") == "m-Q8_0.gguf"
    with pytest.raises(InputError, match=r"It has m-Q8_0\.gguf, m-Q4_K_M\.gguf\."):
        choose_gguf("a/b", files, "F16")


def test_concurrent_callers_download_a_url_once(host, cache, model):
    host.files["my modèle.gguf"] = Served(model)
    url = host.url + "my modèle.gguf?download=true"
    assert resolve(url, cache).describe().size == len(model)
    with ThreadPoolExecutor(4) as pool:
        [path] = set(pool.map(lambda _: prepare(url, cache), range(4)))
    assert path.read_bytes() == model
    assert host.downloads == ["my modèle.gguf"]


@pytest.mark.parametrize(
    ("fault", "error", "cause"),
    [
        ({"cut_at": 9000}, UnavailableError, "bytes early"),
        ({"cut_at": 9000, "tells_length": False}, InputError, "damaged or incomplete"),
        ({"cut_at": 10, "tells_length": False}, InputError, "damaged or incomplete"),
        ({"status": 503}, UnavailableError, "503"),
        ({"body": b"<html>Sign in</html>"}, InputError, "is not a GGUF model"),
        ({"body": b""}, InputError, "is not a GGUF model"),
    ],
)
def test_a_bad_download_leaves_nothing_and_can_be_retried(host, cache, model, fault, error, cause):
    url = host.url + "m.gguf?signature=secret"
    host.files["m.gguf"] = Served(**{"body": model} | fault)
    with pytest.raises(error, match=cause) as raised:
        prepare(url, cache)
    assert "secret" not in str(raised.value)
    assert weights_in(cache) == []

    host.files["m.gguf"] = Served(model)
    assert prepare(url, cache).read_bytes() == model


def test_a_file_gets_a_new_name_when_it_changes(tmp_path, cache, model):
    file = tmp_path / "my model.gguf"
    file.write_bytes(model)
    source = resolve(str(file), cache)
    before = source.describe()
    file.write_bytes(model + bytes(32))
    assert source.describe().file_name != before.file_name
    assert prepare(file, cache) == file


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("notes.txt", "is not a GGUF model"),
        ("models/missing.gguf", "does not exist"),
        ("models/missing.GGUF", "does not exist"),
        ("~nobody-here/a.gguf", "does not exist"),
        ("http://ann:secret@127.0.0.1/a.gguf", "^(?!.*secret).*password"),
        (".", "is a folder"),
        ("", "does not exist"),
        ("https://", "names no server"),
    ],
)
def test_a_bad_name_is_refused_at_once(tmp_path, cache, monkeypatch, spec, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes.txt").write_text("Hello")
    with pytest.raises(InputError, match=cause):
        resolve(spec, cache)
