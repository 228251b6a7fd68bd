import json
import random
import re
import shutil
from hashlib import sha256

import pytest

from pagelm._core.errors import UnavailableError
from pagelm._site.build import RECORD
from pagelm._site.cli import main
from pagelm._site.models.bundle import write_bundle
from pagelm._site.models.embedding import EmbeddingSource
from pagelm._site.notices import NOTICES
from pagelm._site.vendor import NPM, npm_install


def build(*arguments):
    main(["build", *map(str, arguments)])


def model_of(folder):
    return json.loads((folder / "model.json").read_bytes())


def fetched_ahead(folder):
    """The engines' files that the service worker asks for before any is used."""
    line = (folder / "service-worker.js").read_text().partition(";\n")[0]
    names = json.loads(line.removeprefix("const BUILD = "))
    ahead = set(names["files"]) - set(names["keptOnUse"])
    return {name for name in ahead if name.startswith(("onnx/", "wllama/"))}


@pytest.fixture(autouse=True)
def usual_embedding_model(monkeypatch, tmp_path_factory):
    file = tmp_path_factory.mktemp("embedding") / "small.pagelm"
    write_bundle(file, {"kind": "embedding"}, [])
    monkeypatch.setattr("pagelm._site.cli.DEFAULT_EMBEDDING_MODEL", str(file))


def test_a_build_holds_its_models_and_fetches_only_their_engines(tmp_path, model_file, bundle_file):
    folder = tmp_path / "site"
    build(folder)
    assert (model_of(folder)["embedding"], fetched_ahead(folder)) == (None, set())

    build(folder, "--embedding-model")
    assert (model_of(folder)["url"], model_of(folder)["embedding"]["name"]) == (None, "small")
    for_embeddings = fetched_ahead(folder)
    assert {"onnx/ort-wasm-simd-threaded.wasm", "onnx/tokenizers.js"} < for_embeddings

    build(folder, "--model", bundle_file)
    assert fetched_ahead(folder) - for_embeddings == {"onnx/jinja.js", "onnx/xgrammar.js"}

    build(folder, "--model", bundle_file, "--extra-model", model_file)
    info = model_of(folder)
    assert "wllama/wllama.wasm" in fetched_ahead(folder)
    for entry in (info, *info["choices"], info["embedding"]):
        assert (folder / entry["url"]).stat().st_size == entry["size"]
    assert [choice["name"] for choice in info["choices"]] == ["my model"]


def test_no_file_is_over_25_mib_and_the_parts_make_up_the_model(tmp_path, model_file):
    model_file.write_bytes(weights := b"GGUF" + random.Random(1).randbytes(30 * 2**20))
    build(folder := tmp_path / "site", "--model", model_file)
    parts = json.loads((folder / model_of(folder)["parts"]).read_bytes())
    bodies = [(folder / "models" / part["url"]).read_bytes() for part in parts]

    assert max(file.stat().st_size for file in folder.rglob("*")) <= 25 * 2**20
    assert b"".join(bodies) == weights
    assert [part["sha256"] for part in parts] == [sha256(body).hexdigest() for body in bodies]


def test_a_build_has_the_licences_of_what_it_redistributes(
    tmp_path, host, site, model_file, monkeypatch, capsys
):
    files = dict.fromkeys(["tokenizer.json", "tokenizer_config.json"], b"{}") | {
        "config.json": b'{"model_type": "bert", "max_position_embeddings": 8}',
        "onnx/model_quantized.onnx": b"graph",
        "NOTICE": b"Made by Acme.",
    }
    host.publish(files, cardData={"license": "cc-by-4.0"})
    monkeypatch.setattr("pagelm._site.cli.cache_dir", lambda: tmp_path)
    monkeypatch.setattr("pagelm._site.build._MOST_ON_GITHUB_PAGES", 10**6)
    build(folder := tmp_path / "site", "--model", model_file, "--embedding-model", "acme/tiny")
    text, said = (folder / NOTICES).read_text("utf-8"), capsys.readouterr().err
    wheels = [wheel.name.split("-")[1] for wheel in folder.glob("static/*/*.whl")]
    named = [*(f"{name} {version}" for name, version in NPM.items()), *wheels, "tesseract.js-core"]
    quoted = ["Made by Acme.", "cc-by-4.0", "Mozilla Public License", "UNICODE LICENSE", "Hynek"]
    assert [each for each in (*named, *quoted) if each not in text] == []
    assert "The model my model names no licence" in said
    assert "GitHub Pages takes at most 1 GB" in said


def test_any_other_file_over_25_mib_is_refused(tmp_path, site, monkeypatch):
    large = site | {"large.whl": bytes(25 * 2**20 + 1), "service-worker.js": b""}
    monkeypatch.setattr("pagelm._site.build.assemble", lambda *_, **__: large)
    with pytest.raises(SystemExit, match=r"large\.whl .* more than 25 MiB"):
        build(tmp_path / "site")
    assert not (tmp_path / "site").exists()


def test_a_build_without_its_wasm_is_an_error(tmp_path, monkeypatch):
    modules = tmp_path / "cache/npm/key/node_modules"
    shutil.copytree(
        npm_install(NPM, print) / "pyodide",
        modules / "pyodide",
        ignore=shutil.ignore_patterns("*.wasm"),
    )
    monkeypatch.setenv("PAGELM_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("pagelm._site.vendor.npm_install", lambda *_: modules)

    with pytest.raises(SystemExit, match=r"pyodide\.asm\.wasm is missing"):
        build(tmp_path / "site")
    assert not (tmp_path / "site").exists()
    assert not modules.exists()


def test_only_an_embedding_model_that_was_asked_for_can_fail_a_build(
    tmp_path, model_file, monkeypatch, capsys
):
    def offline(*_):
        raise UnavailableError("The hub cannot be reached.")

    monkeypatch.setattr("pagelm._site.cli.DEFAULT_EMBEDDING_MODEL", "acme/small")
    monkeypatch.setattr(EmbeddingSource, "prepare", offline)
    build(tmp_path / "site", "--model", model_file)
    assert model_of(tmp_path / "site")["embedding"] is None
    assert "without an embedding model. The hub cannot" in capsys.readouterr().err
    with pytest.raises(SystemExit, match="The hub cannot be reached"):
        build(tmp_path / "site", "--model", model_file, "--embedding-model")


def test_a_rebuild_replaces_its_own_files_and_keeps_the_owners(tmp_path, model_file):
    folder = tmp_path / "new" / "site"
    build(folder, "--model", model_file)
    assert (folder / model_of(folder)["url"]).read_bytes() == model_file.read_bytes()
    worker = (folder / "service-worker.js").read_text()
    assert not re.search(r'"models/[^/"]+"', worker)

    (folder / "CNAME").write_text("mine")
    build(folder)
    assert model_of(folder)["url"] is None
    assert not list((folder / "models").glob("*.*"))
    assert (folder / "CNAME").read_text() == "mine"
    assert (folder / "service-worker.js").read_text() != worker


def test_a_rebuild_keeps_a_page_that_the_owner_has_changed(tmp_path, site, monkeypatch):
    build(tmp_path)
    (tmp_path / "index.html").write_text("mine")
    newer = site | {"examples/embed.html": b"newer", "service-worker.js": b""}
    monkeypatch.setattr("pagelm._site.build.assemble", lambda *_, **__: dict(newer))

    for _ in range(2):
        build(tmp_path)
        assert (tmp_path / "index.html").read_text() == "mine"
    assert (tmp_path / "examples/embed.html").read_text() == "newer"
    assert '"index.html"' not in (tmp_path / "service-worker.js").read_text()


@pytest.mark.parametrize("record", [None, "{", '{"files": 3}', '{"files": ["../outside"]}'])
def test_a_folder_that_is_not_a_build_is_left_alone(tmp_path, record):
    folder = tmp_path / "thesis"
    folder.mkdir()
    (folder / "index.html").write_text("mine")
    if record:
        (folder / RECORD).write_text(record)
    before = sorted(folder.iterdir())

    with pytest.raises(SystemExit, match="is not a pagelm build"):
        build(folder)
    assert sorted(folder.iterdir()) == before
    assert (folder / "index.html").read_text() == "mine"


def test_a_file_of_the_owners_is_not_replaced_by_a_new_file_of_ours(tmp_path):
    (tmp_path / RECORD).write_text('{"files": []}')
    (tmp_path / "pagelm.js").write_text("mine")

    with pytest.raises(SystemExit, match=r"your own .*pagelm\.js"):
        build(tmp_path)
    assert (tmp_path / "pagelm.js").read_text() == "mine"


def test_a_file_is_no_place_for_a_site(model_file):
    with pytest.raises(SystemExit, match="is a file"):
        build(model_file)


def test_a_missing_model_is_reported_before_anything_is_written(tmp_path):
    with pytest.raises(SystemExit, match="does not exist"):
        build(tmp_path / "site", "--model", tmp_path / "typo.gguf")
    assert not (tmp_path / "site").exists()
